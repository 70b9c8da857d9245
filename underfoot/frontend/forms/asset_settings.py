"""An asset's settings. Each change moves the findings and rates the segments at once."""

from typing import Any

from django import forms
from django.contrib import messages
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from underfoot import units
from underfoot.errors import InputError
from underfoot.frontend.forms import previews
from underfoot.frontend.forms.action import Action, choice, crs, file, layer, length, number, text, text_box, tick
from underfoot.geo.files.columns import LENGTH_UNITS_M
from underfoot.geo.files.markers import parse_equation
from underfoot.geo.notation import NOTATIONS
from underfoot.geo.records import to_json
from underfoot.geo.segments import DEFAULT_CELL_M
from underfoot.inspections import assets
from underfoot.inspections.formatting.wording import chainage, setting
from underfoot.inspections.models import Asset, RadarLine, Role
from underfoot.inspections.presentation import decks, rows
from underfoot.inspections.shapes import alignment_of
from underfoot.pipeline.decks.detector import GREATEST_THRESHOLD_DB, LEAST_THRESHOLD_DB

_UNITS = {unit: unit for unit in LENGTH_UNITS_M}


def water_side(when: str = "") -> forms.Field:
    sides = {"": _("Not known"), "left": _("On the left"), "right": _("On the right")}
    return choice(_("The water is"), sides, _("Facing increasing chainage."), when, required=False)


def _left_unplaced(asset: Asset, count: int) -> str:
    if asset.is_linear:
        said = ngettext(
            "This left {count:,} radar line with no position, and so in no segment.",
            "This left {count:,} radar lines with no position, and so in no segment.",
            count,
        )
    else:
        said = ngettext(
            "This left {count:,} radar line with no position, and so in no cell.",
            "This left {count:,} radar lines with no position, and so in no cell.",
            count,
        )
    remedy = gettext("Correct the position on each survey's page, or change this back.")
    return f"{said.format(count=count)} {remedy}"


class Moving(Action):
    """A change to an asset, which says how many radar lines it has left with no position."""

    def attempt(self) -> str | previews.Preview | None:
        placed = RadarLine.objects.filter(survey__asset=self.subject, is_placed=True)
        before = set(placed.values_list("pk", flat=True))
        outcome = super().attempt()
        if isinstance(outcome, str) and (lost := before - set(placed.values_list("pk", flat=True))):
            messages.warning(self.request, _left_unplaced(self.subject, len(lost)))
        return outcome


class _Setting(Moving):
    role = Role.MANAGER


class _OfLine(_Setting):
    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_linear


class _OfSite(_Setting):
    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return not subject.is_linear and subject.segments.exists()


class _Import(_Setting):
    def is_import(self) -> bool:
        return True

    def preview(self) -> previews.Preview:
        return previews.of_asset(self.subject.pk, self.key)


class General(_Setting):
    key, title = "general", _("Name and rating")

    name = text(_("Name"), required=True)
    kind = choice(_("Kind"), Asset.Kind.choices, _("It decides the rules, and which detectors run on new surveys."))
    minimum_cover_m = length(
        _("Minimum cover"),
        _("A pipe, bar or conductor above this depth becomes a defect."),
        min_value=0,
        max_value=100,
        is_fine=True,
    )
    segment_size_m = length(_("Length of a segment"), _("Left empty, a round length in the notation."), min_value=0.01)

    def prepare(self) -> None:
        self.initial = {name: getattr(self.subject, name) for name in self.fields}
        size = self.fields["segment_size_m"]
        if not self.subject.is_linear:
            size.label, size.help_text = (
                gettext("Side of a cell ({unit})").format(unit=size.unit.symbol),
                gettext("Left empty, {length}.").format(length=setting(DEFAULT_CELL_M)),
            )
        elif self.subject.segment_table:
            size.help_text = gettext("A table gives the segments now. Changing this replaces it.")

    def save(self) -> str:
        assets.change_asset(self.subject, **{name: self.cleaned_data[name] for name in self.changed_data})
        if "kind" in self.changed_data and self.subject.surveys.exists():
            return gettext("The settings were saved. Run its surveys again, to look for the defects of its new kind.")
        return gettext("The settings were saved.")


class DeckThreshold(_Setting):
    key, title = "deck", _("Deterioration of a deck")
    intro = _("A change finds the deterioration again at once, in every survey. Reviewed findings stay as they are.")

    deterioration_db = number(
        _("Threshold (dB)"),
        _(
            "The attenuation, corrected for depth, from which concrete counts as deteriorated. "
            "6 dB is half the amplitude."
        ),
        required=True,
        min_value=LEAST_THRESHOLD_DB,
        max_value=GREATEST_THRESHOLD_DB,
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(decks.surveys_of(subject))

    def prepare(self) -> None:
        self.initial = {"deterioration_db": self.subject.deterioration_db}

    def save(self) -> str:
        assets.change_asset(self.subject, **self.cleaned_data)
        return gettext("The threshold was saved.")


class WaterSide(_OfLine):
    key, title = "water", _("Water side")
    intro = _("A boil or a leak matters on the land side. With this set, each finding says which side it is on.")

    water_side = water_side()

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.is_linear and subject.kind == Asset.Kind.EMBANKMENT

    def prepare(self) -> None:
        self.initial = {"water_side": self.subject.water_side}

    def save(self) -> str:
        assets.change_asset(self.subject, **self.cleaned_data)
        return gettext("The water side was saved.")


class ChangeChainage(_OfLine):
    key, title = "chainage", _("Chainage")

    notation = choice(_("Written in"), NOTATIONS)
    start = text(_("Chainage at the start"), _("Markers, if there are any, decide this and the direction."))
    against_line = tick(_("Chainage runs against the direction in which the line was drawn"))
    equations = text_box(
        _("Equations"), "K50+622.760 = K50+621.166", _("One a line: the chainage back = the one ahead.")
    )

    def prepare(self) -> None:
        asset, stored = self.subject, self.subject.chainage
        equations = (
            f"{chainage(asset, one['back_m'])} = {chainage(asset, one['ahead_m'])}"
            for one in stored.get("equations", ())
        )
        self.initial = {
            "notation": asset.notation,
            "start": chainage(asset, stored.get("start_m", 0)),
            "against_line": stored.get("against_line"),
            "equations": "\r\n".join(equations),  # as a browser sends it back
        }

    def save(self) -> str:
        """What was left alone is not read again, for it is rounded, and may be in the notation that is being left."""
        changes = {name: self.cleaned_data[name] for name in self.changed_data}
        if changes.get("start") == "":
            changes["start_m"] = 0
        if "equations" in changes:
            typed = filter(str.strip, changes["equations"].splitlines())
            changes["equations"] = to_json([parse_equation(row, self.cleaned_data["notation"]) for row in typed])
        assets.change_asset(self.subject, chainage=changes)
        if changes.keys() - {"notation"} and rows.lines(self.subject).filter(positioning__kind="chainage").exists():
            return gettext(
                "The chainage was saved. Lines that were given a start chainage keep it, and so move with it."
            )
        return gettext("The chainage was saved.")


class Markers(_Import, _OfLine):
    key, title, button = "markers", _("Markers"), _("Import markers")

    file = file(_("File"), _("CSV, Excel, GeoJSON, GeoPackage, zipped Shapefile, KML, GPX or LandXML."))
    typed = text_box(_("Or type them"), "chainage, lat, lon\nK12+000, 52.0907, 5.1214")
    crs = crs()
    layer = layer()
    column = text(_("Column of the labels"), _('If it is not headed "chainage".'))
    unit = choice(_("Unit of bare numbers"), {"": _("By the notation")} | _UNITS, required=False)

    def prepare(self) -> None:
        self.present = len(self.subject.chainage.get("markers", ()))
        self.intro = gettext("Posts are seldom where measured length puts them. Chainage is interpolated between them.")

    def save(self) -> str:
        with self.table() as table:
            asset = assets.import_markers(self.subject, table, **self.given("crs", "column", "unit", "layer"))
        used = alignment_of(asset).markers_used
        left_out = len(asset.chainage["markers"]) - used
        said = ngettext("Chainage now follows {count:,} marker.", "Chainage now follows {count:,} markers.", used)
        too_far = gettext("It leaves out {count:,} too far from the line.").format(count=left_out) if left_out else ""
        return f"{said.format(count=used)} {too_far}".rstrip()


class SegmentTable(_Import, _OfLine):
    key, title, button = "segments", _("Segments from a table"), _("Import segments")
    intro = _("In place of equal lengths. They may leave gaps, but may not overlap.")

    file = file(_("CSV or Excel file"))
    typed = text_box(_("Or type them"), "name, from, to\nNorth approach, K0+000, K0+240")

    def prepare(self) -> None:
        self.present = len(self.subject.segment_table)

    def save(self) -> str:
        with self.table() as table:
            asset = assets.import_segments(self.subject, table)
        count = asset.segments.count()
        said = ngettext("The asset now has {count:,} segment.", "The asset now has {count:,} segments.", count)
        return said.format(count=count)


class Structures(_Import):
    key, title, button = "structures", _("Structures"), _("Import structures")
    intro = _("Bridges, switches, manholes and the like. A finding on one is tagged, and never hidden.")

    file = file(_("File"), _("CSV, Excel, GeoJSON, GeoPackage, zipped Shapefile, KML, GPX or DXF."))
    typed = text_box(_("Or type them"), "name, type, from, to\nMill bridge, bridge, K0+120, K0+145")
    crs = crs()
    layer = layer()

    def prepare(self) -> None:
        self.present = self.subject.structures.count()
        if not self.subject.is_linear:
            self.fields["typed"].widget.attrs["placeholder"] = "name, type, x, y\nMH 1, manhole, 4.5, 12"

    def save(self) -> str:
        with self.table() as table:
            asset = assets.import_structures(self.subject, table, **self.given("crs", "layer"))
        count = asset.structures.count()
        said = ngettext("The asset now has {count:,} structure.", "The asset now has {count:,} structures.", count)
        return said.format(count=count)


class TieGrid(_OfSite):
    key, title = "grid", _("The site's grid on the map")
    intro = _("Say where the grid's corner (x 0, y 0) is, and lines positioned by x and y appear on the map.")

    lat = number(_("Latitude of the corner"), min_value=-90, max_value=90)
    lon = number(_("Longitude of the corner"), min_value=-180, max_value=180)
    bearing_deg = number(_("Bearing of the y axis (°)"), _("Clockwise from true north. x is to its right."))

    def prepare(self) -> None:
        self.initial = self.subject.grid.get("origin") or {}

    def save(self) -> str:
        origin = self.given(*self.fields)
        if origin and not origin.keys() >= {"lat", "lon"}:
            raise InputError("The corner needs both a latitude and a longitude.")
        assets.change_asset(self.subject, grid={"origin": origin or None})
        return gettext("The grid was saved.")


class ChangeDesign(_Setting):
    key, title = "design", _("Design")
    intro = _("Linked conductors, pipes or bars are checked against it, for spans that are shallow or not detected.")

    depth_m = length(_("Design depth"), min_value=0.01)
    depth_tolerance_m = length(_("May be shallower by"), _("Left empty, 15% of the depth."), min_value=0)
    position_tolerance_m = length(_("May lie aside by"), min_value=0.01)
    spacing_m = length(_("Spacing"), _("A drawing takes its place."), min_value=0.01)
    spacing_along_x_m = length(_("Spacing of those along x"), _("Only if it differs."), min_value=0.01)

    def prepare(self) -> None:
        self.initial = self.subject.design or {}
        self.fields["position_tolerance_m"].help_text = gettext("Left empty, {length}.").format(length=setting(0.5))

    def save(self) -> str:
        drawing = {"drawing": lines} if (lines := self.initial.get("drawing")) else {}
        assets.change_asset(self.subject, design=self.given(*self.fields) | drawing)
        return gettext("The design was saved.")


class ImportDrawing(_Import, _OfSite):
    key, title, button = "drawing", _("Design drawing"), _("Import the drawing")

    file = file(_("File"), _("DXF, GeoJSON, GeoPackage, zipped Shapefile or KML."), required=True)
    crs = text(_("Coordinate system"), _("An EPSG code. Leave it empty for a drawing in the site's own x and y."))
    unit = choice(_("Unit of the drawing"), _UNITS, initial=lambda: units.current().symbol)
    layer = text(_("Layer"), _("That holds the conductors, if there are several."))

    def prepare(self) -> None:
        self.present = len((self.subject.design or {}).get("drawing", ()))

    def save(self) -> str:
        asset = assets.import_design(self.subject, self.cleaned_data["file"], **self.given("crs", "unit", "layer"))
        count = len(asset.design["drawing"])
        said = ngettext("The design now has {count:,} line.", "The design now has {count:,} lines.", count)
        return said.format(count=count)


class Clear(_Setting):
    """Takes back one of the imports."""

    key, is_button = "clear", True

    what = forms.ChoiceField(
        choices={key: key for key in (Markers.key, SegmentTable.key, Structures.key, ImportDrawing.key)}
    )

    def save(self) -> str:
        match self.cleaned_data["what"]:
            case Markers.key:
                assets.change_asset(self.subject, chainage={"markers": []})
            case SegmentTable.key:
                assets.change_asset(self.subject, segment_table=[])
            case ImportDrawing.key:
                assets.change_asset(self.subject, design=(self.subject.design or {}) | {"drawing": []})
            case _:
                assets.set_structures(self.subject, [])
        return gettext("What was imported has been removed.")


class DeleteAsset(Action):
    key, role, title, button = "delete", Role.MANAGER, _("Delete this asset"), _("Delete for good")
    intro = _("Only an asset that has no surveys and no reports can be deleted.")

    def prepare(self) -> None:
        self.confirm = gettext("Delete {name}? This cannot be undone.").format(name=self.subject)

    def save(self) -> str:
        assets.delete_asset(self.subject)
        self.next = reverse("project", args=[self.subject.project_id])
        return gettext("{name} was deleted.").format(name=self.subject)


SETTINGS = (
    General,
    DeckThreshold,
    WaterSide,
    ChangeChainage,
    TieGrid,
    Markers,
    SegmentTable,
    Structures,
    ChangeDesign,
    ImportDrawing,
    DeleteAsset,
)
