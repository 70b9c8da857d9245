"""Naming and dating a survey, cancelling it, running it again, and removing it."""

from typing import Any

from django import forms
from django.urls import reverse

from underfoot.analyses.registry import SEARCHES
from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, day, shown, text
from underfoot.inspections.models import Role
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import surveys
from underfoot.inspections.surveying.deletion_preview import DeletionPreview, preview_deletion


def detectors_field() -> forms.Field:
    titles = {key: detector.title for key, detector in SEARCHES.items()}
    errors = {"required": "Choose at least one thing to look for."}
    widget = forms.CheckboxSelectMultiple
    return shown(
        forms.MultipleChoiceField(label="Look for", choices=titles, widget=widget, error_messages=errors), wide=True
    )


class SetDetails(Action):
    key, role, title, button = "details", Role.INSPECTOR, "Name and date", "Save the name and date"
    intro = "Surveys are compared in the order of their dates. A change keeps every review."

    name = text("Name", required=True)
    surveyed_on = day("Surveyed on", "The day of its upload, if left empty.")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_finished

    def prepare(self) -> None:
        self.initial = {"name": self.subject.name, "surveyed_on": self.subject.surveyed_on}

    def save(self) -> str:
        surveys.set_details(self.subject, self.cleaned_data["name"], self.cleaned_data["surveyed_on"])
        return "The name and date were saved."


class Rerun(Action):
    key, role, title, button = "rerun", Role.INSPECTOR, "Run the detectors again", "Run again"
    intro = "Needed after a change of antenna, spacing or sampling. What is found again keeps its reference and review."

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
    key, role, title, button = "delete", Role.MANAGER, "Delete this survey", "Delete for good"

    seen = forms.CharField(required=False, widget=forms.HiddenInput)  # the work that the page said would be lost

    def prepare(self) -> None:
        loss = preview_deletion(self.subject)
        self.intro, self.confirm = loss.summary, f"Delete {self.subject}? {loss.summary} This cannot be undone."
        self.initial = {"seen": _human_work(loss)}

    def save(self) -> str:
        with locked(self.subject.asset_id):
            if self.cleaned_data["seen"] not in ("", now := _human_work(preview_deletion(self.subject))):
                self.data = self.data.copy()
                self.data["seen"] = now
                raise InputError("It was reviewed after this page was opened, so it was not deleted. Look again first.")
            surveys.delete_survey(self.subject)
        self.next = reverse("surveys", args=[self.subject.asset_id])
        return f"{self.subject} was deleted."


def _human_work(loss: DeletionPreview) -> str:
    return f"{loss.reviews} {loss.field_checks} {loss.checked_stretches}"


class Cancel(Action):
    key, role, button, is_button = "cancel", Role.INSPECTOR, "Cancel", True

    def save(self) -> str:
        surveys.cancel(self.subject)
        return ""


class Retry(Action):
    key, role, button, is_button = "retry", Role.INSPECTOR, "Try again", True

    def save(self) -> str:
        surveys.retry(self.subject)
        return ""
