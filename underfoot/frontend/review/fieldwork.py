"""On site, with a phone: the suspects nearby, and what was found at one of them."""

from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from underfoot import units
from underfoot.analyses.labels import is_on_photos
from underfoot.frontend.forms.action import choice, length, number, shown
from underfoot.frontend.forms.confirmations import WithDepth
from underfoot.frontend.views.page import about, paged, show
from underfoot.geo.plane import EARTH
from underfoot.inspections.browsing import worklist
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Defect, FieldCheck, Project, Role
from underfoot.inspections.presentation.defect_facts import defect_facts
from underfoot.inspections.reviewing import checks

LISTED = 30
_POINTS = (
    _("north"),
    _("north-east"),
    _("east"),
    _("south-east"),
    _("south"),
    _("south-west"),
    _("west"),
    _("north-west"),
)
_VELOCITIES = {
    "calibrated": _("calibrated velocity"),
    "entered": _("entered velocity"),
    "fitted": _("fitted velocity"),
    "pooled": _("pooled velocity"),
    "assumed": _("assumed velocity"),
}
_WATER = {"": _("No water, or not seen"), "clear": _("It runs clear"), "soil": _("It carries soil")}


class PositionForm(forms.Form):
    template_name_div = "frontend/parts/fields.html"

    lat = number(_("Latitude"), required=True, min_value=-90, max_value=90)
    lon = number(_("Longitude"), required=True, min_value=-180, max_value=180)
    accuracy = forms.FloatField(required=False, min_value=0, widget=forms.HiddenInput)
    inventory = forms.BooleanField(label=_("Pipes, bars and conductors too"), required=False)
    mine = forms.BooleanField(label=_("Only my work"), required=False)


def _roughly(length_m: float) -> str:
    return f"{units.of(length_m):,.0f} {units.current().symbol}"


def _depth(defect: Defect) -> str:
    if defect.depth_m is None:
        return gettext("Depth unknown")
    basis = (
        gettext("measured on site")
        if defect.true_depth_m
        else f"{wording.depth_range(defect)}, {_VELOCITIES[defect.velocity_source]}"
    )
    return gettext("{depth} to its top ({basis})").format(depth=wording.depth(defect.depth_m), basis=basis)


def _suspect(defect: Any, lon: float, lat: float) -> dict[str, Any]:
    bearing_deg = EARTH.inv(lon, lat, defect.geometry.x, defect.geometry.y)[0]
    with wording.in_units(defect.asset.project):
        return {
            "defect": defect,
            "away": _roughly(defect.away_m),
            "depth": "" if is_on_photos(defect.label) else _depth(defect),
            "direction": _POINTS[round(bearing_deg / 45) % 8],
            "place": " ".join([wording.place(defect), wording.uncertainty(defect)]),
        }


@never_cache
@login_required
def nearby(request: HttpRequest) -> HttpResponse:
    form = PositionForm(request.GET if request.GET.keys() - {"page", "places"} else None, label_suffix="")
    own = {
        "own_work": paged(request, worklist.assigned_to(request.user)),
        "own_places": paged(request, worklist.places_assigned_to(request.user), "places"),
    }
    if not form.is_valid():
        return show(request, "review/nearby", None, form=form, **own)
    here = form.cleaned_data
    defects = Defect.objects.visible_to(request.user).current().select_related("asset__project", "survey")
    if here["mine"]:
        defects = defects.filter(assignee=request.user)
    near = worklist.near(defects, here["lon"], here["lat"], inventory=here["inventory"])
    listed = list(near[:LISTED])
    project = listed[0].asset.project if listed else Project.objects.visible_to(request.user).first()
    with wording.in_units(project or Project()):
        unit, accuracy = units.current(), here["accuracy"] and _roughly(here["accuracy"])
    return show(
        request,
        "review/nearby",
        None,
        form=form,
        here=here,
        **own,
        suspects=[_suspect(defect, here["lon"], here["lat"]) for defect in listed],
        within=f"{worklist.NEAR_M / unit.long_size_m:.2g} {unit.long_symbol}",
        accuracy=accuracy,
        beyond=max(near.count() - LISTED, 0),
        may_check=set(Project.objects.visible_to(request.user, Role.INSPECTOR).values_list("pk", flat=True)),
    )


class Check(WithDepth):
    key, button = "check", _("Save the check")

    found = shown(choice(_("What was there"), FieldCheck.Found.choices, widget=forms.RadioSelect), wide=True)
    water = shown(choice(_("The water"), _WATER, widget=forms.RadioSelect, required=False, initial=""), wide=True)
    depth_m = length(
        _("True depth to its top"), _("If it was dug or cored. It calibrates every line that saw it."), min_value=0.001
    )
    photo = shown(
        forms.FileField(label=_("Photo"), required=False, widget=forms.FileInput({"accept": "image/*"})), wide=True
    )
    note = shown(
        forms.CharField(label=_("Note"), required=False, max_length=2000, widget=forms.Textarea({"rows": 2})), wide=True
    )
    visit = forms.CharField(required=False, max_length=100, initial=lambda: uuid4().hex, widget=forms.HiddenInput)

    def prepare(self) -> None:
        del self.fields["depth_m" if is_on_photos(self.subject.label) else "water"]

    def save(self) -> str:
        carries_soil = {"clear": False, "soil": True}.get(self.cleaned_data.get("water", ""))
        given = self.given("found", "depth_m", "note", "photo")
        given |= {"carries_soil": carries_soil, "key": self.cleaned_data["visit"]}
        with self.asking_again() as is_sure:
            checks.record_check(self.subject, self.request.user, is_sure=is_sure, **given)
        self.next = reverse("field-check", args=[self.subject.pk])
        return gettext("The check of {reference} was saved.").format(reference=self.subject.reference)


@about(Defect, Role.INSPECTOR)
def field_check(request: HttpRequest, defect: Defect) -> HttpResponse:
    known = {"asset": defect.asset, "defect": defect, "best": defect.best_finding, "facts": defect_facts(defect)}
    return show(request, "review/check", defect, [Check], **known)
