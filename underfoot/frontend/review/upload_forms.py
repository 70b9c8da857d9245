"""Describing an upload, and starting or discarding it."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.analyses.registry import default_searches
from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, day, text
from underfoot.frontend.forms.corrections import setup_fields
from underfoot.frontend.forms.flights import flight_fields
from underfoot.frontend.forms.positioning import Positioning
from underfoot.frontend.forms.surveys import detectors_field
from underfoot.geo.records import from_json
from underfoot.inspections.formatting.wording import SETUP_FIELDS
from underfoot.inspections.intake import drafts, supplied_tracks
from underfoot.inspections.models import Role, Stage, Status, Survey
from underfoot.inspections.surveying import surveys

_WITH_TRACKS = (*supplied_tracks.SUFFIXES, ".zip")


class Upload(Positioning):
    """The upload form of an asset or a draft. The files follow by tus, once all this has been accepted."""

    key, button = "upload", _("Upload and check")

    name = text(_("Name"), _("The folder's or the file's, if left empty."))
    surveyed_on = day(_("Surveyed on"), _("By the instrument's clock, if left empty."))
    detectors = detectors_field()
    paths = forms.JSONField(required=False, widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.draft = self.subject if isinstance(self.subject, Survey) else None
        self.asset = self.draft.asset if self.draft else self.subject
        self.offer(self.asset, without=("tie_points",))
        self.fields["kind"].help_text = gettext(
            "You can change this afterwards, for all lines or each, or give tie points."
        )
        self.fields["file"].label = gettext("Track file")
        del self.fields["typed"]
        self.fields |= setup_fields() | flight_fields()
        self.initial: dict[str, Any] = {"detectors": default_searches(self.asset.kind)}
        if not self.asset.geometry and self.asset.grid.get("size_m"):  # GPS fixes have no place on a local grid.
            self.initial["kind"] = "grid_layout"
        if draft := self.draft:
            self.show(self.asset, draft)
            self.initial |= {"name": draft.name, "surveyed_on": draft.surveyed_on, "crs": draft.track_crs}
            self.initial |= draft.entered | draft.flight | {"detectors": draft.asked_detectors}

    def parts(self) -> dict[str, list[forms.BoundField]]:
        return {
            "position": [self[name] for name in Positioning.base_fields if name in self.fields],
            "about": [self[name] for name in ("name", "surveyed_on", "detectors")],
            "setup": [self[name] for name in SETUP_FIELDS],
            "flight": [self[name] for name in flight_fields()],
        }

    def save(self) -> str:
        spec, paths = self.spec(), from_json(list[str], self.cleaned_data["paths"] or [])
        if spec["kind"] == "track" and not any(name.lower().endswith(_WITH_TRACKS) for name in paths):
            raise InputError("Choose the track file.")
        options = {
            # With nothing said, a line takes its own GPS if it has any, or else a track among the files.
            "positioning": None if spec == {"kind": "gps"} else spec,
            "expected": paths,
            "setup": self.given(*SETUP_FIELDS),
            "flight": self.given(*flight_fields()),
            **{name: self.cleaned_data[name] for name in ("name", "surveyed_on", "detectors", "crs")},
        }
        if self.draft:
            drafts.change_draft(self.draft, **options)
        draft = self.draft or drafts.create_draft(self.asset, self.request.user, **options)
        self.next = reverse("draft", args=[draft.pk])
        return ""


class Start(Action):
    key, role, button, is_button = "start", Role.INSPECTOR, _("Start the analysis"), True

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return (
            subject.status == Status.DRAFT
            and subject.stage == Stage.READY
            and not (subject.error or subject.unsent_files())
        )

    def save(self) -> str:
        drafts.start(self.subject)
        return ""


class DiscardUpload(Action):
    key, role, button, is_button = "discard", Role.INSPECTOR, _("Discard this upload"), True
    confirm = _("Discard this upload? The files on your own machine are not touched.")

    def save(self) -> str:
        self.next = reverse("upload", args=[self.subject.asset_id])
        surveys.delete_survey(self.subject)
        return gettext("The upload was discarded.")
