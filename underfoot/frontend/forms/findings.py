"""Judging a finding or a span, and putting right which sightings are one defect."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, day, length, shown, text, tick
from underfoot.frontend.forms.confirmations import OfVersion, WithDepth
from underfoot.inspections.maps.places import find_place
from underfoot.inspections.models import Reason, Role, State
from underfoot.inspections.models.utility_runs import RUN_LABEL
from underfoot.inspections.reviewing import known_depths, regrouping, reviews, span_reviews


class _VerdictForm(OfVersion):
    key = "review"

    verdict = choice(_("Verdict"), State.choices)
    repaired_on = day(_("Repaired on"))
    note = text(_("Note"), max_length=2000)

    def clean(self) -> None:
        """One form has a button for each verdict, so it may hold what goes with another."""
        for name, verdict in {"repaired_on": State.REPAIRED, "reason": State.REJECTED}.items():
            if self.cleaned_data.get("verdict") != verdict:
                self.cleaned_data.pop(name, None)


class ReviewDefect(_VerdictForm):
    reason = choice(_("Reason"), [("", _("Reason to reject")), *Reason.choices], required=False)

    def prepare(self) -> None:
        super().prepare()
        if self.subject.label == RUN_LABEL:  # That it is a pipe is no reason to reject a pick of a pipe.
            self.fields["reason"].choices = [one for one in self.fields["reason"].choices if one[0] != Reason.UTILITY]

    def save(self) -> str:
        with self.telling_of_a_clash():
            reviews.review(self.subject, self.request.user, **self.cleaned_data)
        return ""


class ReviewSpan(_VerdictForm):
    on_site = tick(_("Checked on site"))

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return span_reviews.can_be_reviewed(subject)

    def save(self) -> str:
        with self.telling_of_a_clash():
            span_reviews.review(self.subject, self.request.user, **self.cleaned_data)
        return ""


class Calibrate(WithDepth):
    key, title, button = "calibrate", _("Know its true depth?"), _("Calibrate")

    depth_m = length(
        _("True depth to the top"), _("It calibrates every line that saw it."), required=True, min_value=0.001
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.best_finding.line_id is not None

    def save(self) -> str:
        with self.asking_again() as is_sure:
            known_depths.set_for_defect(self.subject, self.cleaned_data["depth_m"], is_sure=is_sure)
        return ""


class SplitDefect(OfVersion):
    key, title, button = "split", _("Not all the same thing?"), _("Split off")

    findings = shown(
        forms.ModelMultipleChoiceField(
            None,
            label=_("Sightings of something else"),
            help_text=_("They become a defect of their own, and keep their reviews."),
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": _("Choose the sightings to split off.")},
        ),
        wide=True,
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.findings.count() > 1

    def prepare(self) -> None:
        super().prepare()
        field = self.fields["findings"]
        field.queryset = self.subject.findings.prefetch_related("survey", "line", "photo")
        field.label_from_instance = lambda one: ", ".join(
            filter(None, [one.survey.when, str(one.source), one.chainage])
        )

    def save(self) -> str:
        values = self.cleaned_data
        with self.telling_of_a_clash():
            new = regrouping.split(self.subject, self.request.user, list(values["findings"]), values["version"])
        count = len(values["findings"])
        said = ngettext("{count:,} sighting became {reference}.", "{count:,} sightings became {reference}.", count)
        return said.format(count=count, reference=new.reference)


class Merge(Action):
    key, role, title, button = "merge", Role.INSPECTOR, _("The same thing as another?"), _("Merge")

    other = text(_("Reference of the other"), _("The older reference is kept, and both histories."), required=True)

    def save(self) -> str:
        asset = self.subject.asset
        try:
            other = asset.defects.filter(pk=find_place(asset, self.cleaned_data["other"]).defect).first()
        except InputError:
            other = None
        if other is None:
            raise InputError("{} has no finding with that reference.", asset.name)
        kept = regrouping.merge(self.subject, other, self.request.user)
        self.next = reverse("finding", args=[kept.pk])
        return gettext("They are now one defect, {reference}.").format(reference=kept.reference)
