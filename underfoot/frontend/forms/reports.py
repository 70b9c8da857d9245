"""Asking for a report or an export."""

import re

from django import forms
from django.urls import reverse
from django.utils.translation import get_language, gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from underfoot import units
from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, length, shown, text
from underfoot.inspections.models import Report, Role, Status
from underfoot.inspections.presentation import slices
from underfoot.inspections.reports.reporting import request_report
from underfoot.languages import catalogues


class RequestReport(Action):
    key, role, title, button = "report", Role.VIEWER, _("Issue a report or an export"), _("Issue")
    look = "primary"
    intro = _(
        "It records the asset as it stands now, and never changes afterwards. "
        "Review the findings first: those not reviewed are rated “verify”."
    )

    format = choice(_("Format"), Report.Format.choices, initial=Report.Format.PDF)
    scope = choice(
        pgettext_lazy("scope of a report", "Of"),
        {"whole": _("The whole asset"), "range": _("A range of chainage")},
        initial="whole",
    )
    start = text(pgettext_lazy("chainage", "From"), _("The start, if left empty."), "scope=range")
    end = text(
        pgettext_lazy("chainage", "To"), _("The end, if left empty. It is widened to whole segments."), "scope=range"
    )
    segment = shown(forms.ModelChoiceField(None, empty_label=None), "scope=segment")
    crs = text(_("Coordinate system"), _("An EPSG code, such as EPSG:28992. Optional."), "format=geojson gpkg dxf")
    step_m = length(_("Step"), _("Each row is the mean over this length. Optional."), "format=layers_csv")
    slices = text(_("Depth slices"), "", "format=pdf")
    language = choice(_("Language"), catalogues.NAMES, "", "format=pdf dig_list", required=False)

    def prepare(self) -> None:
        scopes, segments = self.fields["scope"], self.subject.segments.only("asset", "name")
        scopes.choices = scopes.choices[: 1 + self.subject.is_linear]
        if segments.exists():
            scopes.choices += [("segment", gettext("One segment") if self.subject.is_linear else gettext("One cell"))]
        self.fields["segment"].queryset = segments
        self.fields["segment"].label = gettext("Segment") if self.subject.is_linear else gettext("Cell")
        self.initial = {"language": get_language(), "slices": self.request.GET.get("slices", "")}
        if (format := self.request.GET.get("format")) in Report.Format.values:
            self.initial["format"] = format
        if asked := self.request.GET.get("segment"):
            self.initial |= {"scope": "segment", "segment": asked}
        if self.subject.kind == "site":
            advice = gettext("Depths in {unit}, such as “0.3, 0.6-0.9”, or “none”. If left empty, the most telling.")
        else:
            advice = gettext("Depths in {unit}, such as “0.3, 0.6-0.9”, or “none”. If left empty, none.")
        self.fields["slices"].help_text = advice.format(unit=units.current().symbol)
        if not slices.results_of(self.subject).exclude(status=Status.DONE, rasters=[]).exists():
            del self.fields["slices"]

    def clean_slices(self) -> list[list[float]] | None:
        typed = self.cleaned_data["slices"].strip().lower()
        if typed in ("", "none"):
            return [] if typed else None
        number, unit = r"(\d+(?:\.\d*)?|\.\d+)", units.current()
        one = re.compile(rf"{number}(?:\s*(?:-|\u2013|to)\s*{number})?\s*(?:{unit.symbol})?")
        # A comma between digits may be a decimal one, so it needs a space to part two depths. A Chinese one does not.
        found = [one.fullmatch(part.strip()) for part in re.split(r"[;\uff1b\uff0c\u3001]|,\s", typed)]
        if not all(found):
            raise forms.ValidationError(
                gettext("Give depths with a decimal point, and a comma and a space between them.")
            )
        return [[float(end) * unit.size_m for end in match.groups() if end] for match in found if match]

    def save(self) -> str:
        part = self.given("language", "start", "end", "segment", "crs", "step_m")
        if self.cleaned_data["scope"] == "range" and not part.keys() & {"start", "end"}:
            raise InputError("Give a chainage to start from, or one to end at.")
        part["slice_depths_m"] = self.cleaned_data.get("slices") if self.cleaned_data["format"] == "pdf" else None
        request_report(self.subject, self.request.user, self.cleaned_data["format"], **part)
        return ""


class RequestDigList(Action):
    key, role, is_button = "digs", Role.VIEWER, True

    format = choice(_("Format"), Report.Format.choices)

    def save(self) -> str:
        request_report(self.subject, self.request.user, self.cleaned_data["format"])
        self.next = reverse("reports", args=[self.subject.pk])
        return ""
