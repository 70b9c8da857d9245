"""Asking for a report or an export."""

from django import forms
from django.urls import reverse

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, shown, text
from underfoot.inspections.models import Report, Role
from underfoot.inspections.presentation.headline import piece
from underfoot.inspections.reports.reporting import request_report


class RequestReport(Action):
    key, role, title, button = "report", Role.VIEWER, "Issue a report or an export", "Issue"
    look = "primary"
    intro = (
        "It records the asset as it stands now, and never changes afterwards. "
        "Review the findings first: those not reviewed are rated “verify”."
    )

    format = choice("Format", Report.Format.choices, initial=Report.Format.PDF)
    scope = choice("Of", {"whole": "The whole asset", "range": "A range of chainage"}, initial="whole")
    start = text("From", "The start, if left empty.", "scope=range")
    end = text("To", "The end, if left empty. It is widened to whole segments.", "scope=range")
    segment = shown(forms.ModelChoiceField(None, empty_label=None), "scope=segment")
    crs = text("Coordinate system", "An EPSG code, such as EPSG:28992. Optional.", "format=geojson gpkg dxf")

    def prepare(self) -> None:
        scopes, segments = self.fields["scope"], self.subject.segments.only("asset", "name")
        scopes.choices = scopes.choices[: 1 + self.subject.is_linear]
        if segments.exists():
            scopes.choices += [("segment", f"One {piece(self.subject)}")]
        self.fields["segment"].queryset, self.fields["segment"].label = segments, piece(self.subject).capitalize()
        if asked := self.request.GET.get("segment"):
            self.initial = {"scope": "segment", "segment": asked}

    def save(self) -> str:
        part = self.given("start", "end", "segment", "crs")
        if self.cleaned_data["scope"] == "range" and not part.keys() & {"start", "end"}:
            raise InputError("Give a chainage to start from, or one to end at.")
        request_report(self.subject, self.request.user, self.cleaned_data["format"], **part)
        return ""


class RequestDigList(Action):
    key, role, is_button = "digs", Role.VIEWER, True

    format = choice("Format", Report.Format.choices)

    def save(self) -> str:
        request_report(self.subject, self.request.user, self.cleaned_data["format"])
        self.next = reverse("reports", args=[self.subject.pk])
        return ""
