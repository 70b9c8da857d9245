"""Where an asset is: drawn, imported, taken from a survey, or a grid with no place on the map."""

import re
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms import previews
from underfoot.frontend.forms.action import Action, choice, crs, file, layer, length, shown, text, text_box
from underfoot.frontend.forms.asset_settings import Moving, water_side
from underfoot.geo.notation import NOTATIONS
from underfoot.geo.plane import GeoJson
from underfoot.geo.records import to_json
from underfoot.geo.site import Site
from underfoot.inspections import assets
from underfoot.inspections.models import Asset, Project, Role, Survey
from underfoot.inspections.shapes import shape_of

_SOURCES = {
    "draw": _("Draw it"),
    "file": _("Import a file"),
    "survey": _("Take a survey's track"),
    "grid": _("A local grid"),
    "later": _("Decide later"),
}


class _Shape(Action):
    role = Role.MANAGER
    on_map = True

    source = shown(choice(_("Where it is"), _SOURCES, widget=forms.RadioSelect, initial="draw"), wide=True)
    points = text_box(
        _("Points"),
        "52.0907, 5.1214",
        _("Latitude, longitude: one a line. Click the map, or type them."),
        "source=draw",
    )
    file = file(
        _("File"),
        _("GeoJSON, GeoPackage, zipped Shapefile, KML, GPX, DXF, LandXML, CSV or Excel."),
        "source=file",
        required=True,
    )
    crs = crs("source=file")
    layer = layer("source=file")
    survey = shown(
        forms.ModelChoiceField(
            None, label=_("Survey"), help_text=_("The survey's longest track; for a site, the outline of all.")
        ),
        "source=survey",
    )
    size_x_m = length(_("Grid along x"), when="source=grid", required=True, min_value=0.01)
    size_y_m = length(_("Grid along y"), when="source=grid", required=True, min_value=0.01)

    def offer_surveys(self, project: Project) -> None:
        tracked = Survey.objects.filter(asset__project=project, lines__track__isnull=False)
        field = self.fields["survey"]
        field.queryset = tracked.distinct().select_related("asset")
        field.label_from_instance = lambda survey: f"{survey.asset}: {survey}"
        if not tracked.exists():
            field.help_text = gettext(
                "No survey here has a track yet. Decide later, upload one, then see the asset's settings."
            )

    def is_import(self) -> bool:
        return self.cleaned_data["source"] == "file"

    def shape(self, kind: str) -> dict[str, Any]:
        """The changes that give an asset of this kind its shape, unless that comes from a file."""
        values = self.cleaned_data
        match values["source"]:
            case "draw":
                return {"geometry": _drawn(values["points"], area=kind in assets.AREAS)}
            case "survey":
                values["survey"].asset.kind = kind  # never saved: it decides between a line and an outline
                return {"geometry": assets.geometry_of_survey(values["survey"])}
            case "grid":
                return {"geometry": None, "grid": {"size_m": [values["size_x_m"], values["size_y_m"]]}}
        return {}


def _drawn(typed: str, *, area: bool) -> GeoJson:
    points = []
    for row in filter(str.strip, typed.splitlines()):
        try:
            lat, lon = map(float, re.split(r"[\s,;\uff0c]+", row.strip()))
        except ValueError:
            raise InputError('"{}" is not a latitude and longitude, such as 52.0907, 5.1214.', row[:40]) from None
        points.append([lon, lat])
    if len(points) < 2 + area:
        raise InputError(
            "An outline needs three points or more." if area else "A centre-line needs two points or more."
        )
    if area:
        return {"type": "Polygon", "coordinates": [[*points, points[0]]]}
    return {"type": "LineString", "coordinates": points}


class CreateAsset(_Shape):
    key, button = "asset", _("Create asset")
    field_order = ["name", "kind", "notation", "start", "water_side"]
    _LINEAR = "kind=" + " ".join(kind for kind in Asset.Kind.values if kind not in assets.AREAS)

    name = text(_("Name"), _("Each track of a railway is an asset of its own."), required=True)
    kind = choice(_("Kind"), Asset.Kind.choices, _("It decides which detectors run."))
    notation = choice(_("Chainage is written in"), NOTATIONS, when=_LINEAR)
    start = text(_("Chainage at the first point"), _("Zero if left empty."), _LINEAR)
    water_side = water_side("kind=embankment")

    def prepare(self) -> None:
        self.offer_surveys(self.subject)

    def save(self) -> str:
        name, kind = self.cleaned_data["name"], self.cleaned_data["kind"]
        entered = {"chainage": self.given("notation", "start"), **self.given("water_side")}
        if self.is_import():
            options = self.given("crs", "layer") | entered
            self.asset = assets.create_asset_from(self.cleaned_data["file"], self.subject, name, kind, **options)
        else:
            self.asset = assets.create_asset(self.subject, name, kind, **entered, **self.shape(kind))
        self.next = reverse("asset", args=[self.asset.pk])
        return ""

    def preview(self) -> previews.Preview:
        return previews.of_asset(self.asset.pk, "geometry")


class ChangeShape(Moving, _Shape):
    key, button = "shape", _("Replace the geometry")

    def prepare(self) -> None:
        self.offer_surveys(self.subject.project)
        self.fields["source"].choices = list(_SOURCES.items())[:-1]

    def save(self) -> str:
        asset, self.before = self.subject, self.subject.geometry
        if self.is_import():
            changes = assets.geometry_in(self.cleaned_data["file"], asset, **self.given("crs", "layer"))
        else:
            changes = self.shape(asset.kind)
        if "grid" not in changes:
            changes["grid"] = {"size_m": None}  # which would take the place of the new outline
        elif isinstance(site := shape_of(asset), Site):
            changes["grid"]["origin"] = to_json(site.plane)  # An outline ties x and y to the map too.
        assets.change_asset(asset, **changes)
        self.next = reverse("asset", args=[self.subject.pk])
        return gettext("The geometry was replaced, and the findings were placed on it.")

    def preview(self) -> previews.Preview:
        return previews.of_asset(self.subject.pk, "geometry", self.before)
