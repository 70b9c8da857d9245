"""Naming and dating a survey, cancelling it, running it again, and removing it."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.analyses.registry import SEARCHES
from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, day, shown, text
from underfoot.inspections.models import Role
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import surveys
from underfoot.inspections.surveying.deletion_preview import DeletionPreview, preview_deletion


def detectors_field() -> forms.Field:
    titles = {key: detector.title for key, detector in SEARCHES.items()}
    errors = {"required": _("Choose at least one thing to look for.")}
    widget = forms.CheckboxSelectMultiple
    return shown(
        forms.MultipleChoiceField(label=_("Look for"), choices=titles, widget=widget, error_messages=errors), wide=True
    )


class SetDetails(Action):
    key, role, title, button = "details", Role.INSPECTOR, _("Name and date"), _("Save the name and date")
    intro = _("Surveys are compared in the order of their dates. A change keeps every review.")

    name = text(_("Name"), required=True)
    surveyed_on = day(_("Surveyed on"), _("The day of its upload, if left empty."))

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_finished

    def prepare(self) -> None:
        self.initial = {"name": self.subject.name, "surveyed_on": self.subject.surveyed_on}

    def save(self) -> str:
        surveys.set_details(self.subject, self.cleaned_data["name"], self.cleaned_data["surveyed_on"])
        return gettext("The name and date were saved.")


class Rerun(Action):
    key, role, title, button = "rerun", Role.INSPECTOR, _("Run the detectors again"), _("Run again")
    intro = _(
        "Needed after a change of antenna, spacing or sampling. What is found again keeps its reference and review."
    )

    detectors = detectors_field()

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_finished

    def prepare(self) -> None:
        self.initial = {"detectors": self.subject.asked_detectors}

    def save(self) -> str:
        surveys.rerun(self.subject, self.cleaned_data["detectors"])
        return ""


class DeleteSurvey(Action):
    key, role, title, button = "delete", Role.MANAGER, _("Delete this survey"), _("Delete for good")

    seen = forms.CharField(required=False, widget=forms.HiddenInput)  # the work that the page said would be lost

    def prepare(self) -> None:
        loss = preview_deletion(self.subject)
        self.intro = loss.summary
        self.confirm = gettext("Delete {name}? {loss} This cannot be undone.").format(
            name=self.subject, loss=loss.summary
        )
        self.initial = {"seen": _human_work(loss)}

    def save(self) -> str:
        with locked(self.subject.asset_id):
            if self.cleaned_data["seen"] not in ("", now := _human_work(preview_deletion(self.subject))):
                self.data = self.data.copy()
                self.data["seen"] = now
                raise InputError("It was reviewed after this page was opened, so it was not deleted. Look again first.")
            surveys.delete_survey(self.subject)
        self.next = reverse("surveys", args=[self.subject.asset_id])
        return gettext("{name} was deleted.").format(name=self.subject)


def _human_work(loss: DeletionPreview) -> str:
    return f"{loss.reviews} {loss.field_checks} {loss.checked_stretches} {loss.layer_corrections}"


class Cancel(Action):
    key, role, button, is_button = "cancel", Role.INSPECTOR, _("Cancel"), True

    def save(self) -> str:
        surveys.cancel(self.subject)
        return ""


class Retry(Action):
    key, role, button, is_button = "retry", Role.INSPECTOR, _("Try again"), True

    def save(self) -> str:
        surveys.retry(self.subject)
        return ""
