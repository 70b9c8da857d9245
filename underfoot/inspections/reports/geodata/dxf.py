"""A DXF plan. Conductors, pipes and findings lie at their depths, below a ground level of z = 0."""

import io
import re
from math import atan2, cos, degrees, dist, radians, sin

import shapely
from PIL import ImageColor

from underfoot.errors import InputError
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Rating
from underfoot.inspections.models.utility_runs import RUN_LABEL
from underfoot.inspections.presentation import headline, palette, rows
from underfoot.inspections.presentation.features import STYLES, Feature
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.presentation.sign_off_state import sign_off_text
from underfoot.inspections.reports.geodata import layers, systems
from underfoot.units import FOOT_M

_TALLEST_TEXT_M = 2.0
_PICK_DEPTHS = "PICK_DEPTHS"
_SWITCHED_OFF = (_PICK_DEPTHS, "TRACK")  # They would crowd out the conductors.
# The map's darkest colours would be lost on the dark screen that most people draw on.
_BRIGHTER = {palette.INVENTORY: "#1e90e0", palette.RATING_COLOURS[Rating.ACT_NOW]: "#f01e1e"}


def dxf(asset: Asset, part: ReportScope, code: str) -> bytes:
    system = systems.for_cad(asset, code)
    entries = list(layers.entries(asset, part, system.frame, system.accuracy_m))
    placed = [(entry, entry.feature, system.placed(entry.geometry)) for entry in entries if entry.feature]
    if not placed:
        raise InputError("Nothing of {} has a position yet, so there is nothing to draw.", asset.name)
    plan = _Plan(system.unit_m, shapely.total_bounds([shape for *_, shape in placed]))
    for entry, feature, shape in placed:
        plan.draw(entry, feature, shape)
    unplaced = sum((entry.layer == "defects" or entry.is_run) and not entry.feature for entry in entries)
    notes = [
        headline.subject(asset, part),
        f"Coordinates: {system.title}. Depths are to the top, below the surface (z = 0).",
        "Check on site before digging. What was not detected may still be there.",
    ]
    if job := headline.job(asset.project):
        notes.append(job)
    if any(entry.is_run for entry in entries):
        notes.append(f"{sign_off_text(asset)}. A run marked ? is not reviewed. Quality levels are the user's.")
    if unplaced:
        notes.append(f"Not drawn: {wording.counted(unplaced, 'finding')} with no position in these coordinates.")
    # The runs stand in place of the linked lines that they were made from.
    has_conductors = rows.linked_lines(asset, part).exclude(label=RUN_LABEL).exists()
    return plan.finished(notes, _SWITCHED_OFF if has_conductors else (*_SWITCHED_OFF, "LINKED", "LINKED_DEPTHS"))


class _Plan:
    def __init__(self, unit_m: float, bounds: list[float]) -> None:
        import ezdxf
        from ezdxf.enums import InsertUnits

        self._unit_m, self._bounds = unit_m, bounds
        known = {1.0: InsertUnits.Meters, FOOT_M: InsertUnits.Feet}
        self._drawing = ezdxf.new("R2010", ["linetypes"], known.get(round(unit_m, 4), InsertUnits.Unitless))
        self._space = self._drawing.modelspace()
        self._height = min(max(dist(bounds[:2], bounds[2:]), 1) / 150, _TALLEST_TEXT_M / unit_m)
        for name, value in (("$LTSCALE", self._height), ("$PDMODE", 3), ("$PDSIZE", self._height / 2)):
            self._drawing.header[name] = value

    def draw(self, entry: layers.LayerItem, feature: Feature, shape: shapely.Geometry) -> None:
        style = STYLES[feature.style]
        layer = self._layer(feature.style, style.colour, style.dashed)
        if entry.layer == "linked_lines":
            self._course(shape, entry.depths_m, layer)
            known_m = [depth_m for depth_m in entry.depths_m if depth_m is not None]
            ends = dict.fromkeys(map(wording.depth, (min(known_m, default=None), max(known_m, default=None))))
            self._along(shape, f"depth {' to '.join(ends)}", "LINKED_DEPTHS", 0.25, above=True)
        elif entry.is_run:
            self._course(shape, entry.depths_m, layer)
            self._layer(labels := f"{feature.style} labels", style.colour)
            self._along(shape, ", ".join(filter(None, [feature.caption, entry.values["owner"]])), labels, 0.5, True)
        elif entry.layer == "defects":
            self._finding(feature, shape, entry.depths_m[0], layer)
        else:
            self._outline(shape, layer)
        if entry.layer in ("segments", "structures", "spans", "work_lengths"):
            self._name(feature, shape)

    def finished(self, notes: list[str], switched_off: tuple[str, ...]) -> bytes:
        west, south, east, north = self._bounds
        for row, note in enumerate(notes):
            self._text(note, (west, south - (4 + 2 * row) * self._height), "NOTES")
        for layer in self._drawing.layers:
            if layer.dxf.name in switched_off:
                layer.off()
        size = max(east - west, north - south) + 30 * self._height
        self._drawing.set_modelspace_vport(size, ((west + east) / 2, (south + north) / 2))
        text = io.StringIO()
        self._drawing.write(text)
        return self._drawing.encode(text.getvalue())

    def _layer(self, title: str, colour: str | None = None, dashed: bool = False) -> dict[str, str]:
        """With no colour, or in ink or white, it is black on a light screen and white on a dark one."""
        name = title.upper().replace(" ", "_")
        if name not in self._drawing.layers:
            layer = self._drawing.layers.add(name, linetype="DASHED" if dashed else "Continuous")
            if colour and colour not in (palette.INK, "#ffffff"):
                layer.rgb = ImageColor.getrgb(_BRIGHTER.get(colour, colour))[:3]
            if name == "LINKED" or name.startswith(("SPAN_", "RUN_")):
                layer.dxf.lineweight = 50  # hundredths of a millimetre
        return {"layer": name}

    def _outline(self, shape: shapely.Geometry, layer: dict[str, str]) -> None:
        for part in shapely.get_parts(shape):
            if isinstance(part, shapely.Point):
                self._space.add_point(part.coords[0], layer)
                continue
            for run in shapely.get_rings(part) if part.area else [part]:
                self._space.add_lwpolyline(run.coords, dxfattribs=layer)

    def _course(self, line: shapely.LineString, depths_m: list[float | None], layer: dict[str, str]) -> None:
        known_m = [depth_m for depth_m in depths_m if depth_m is not None]
        if len(known_m) < len(depths_m):
            self._outline(line, layer)
        else:
            picks = zip(line.coords, known_m, strict=True)
            self._space.add_polyline3d([(*at, -depth_m / self._unit_m) for at, depth_m in picks], dxfattribs=layer)

    def _finding(self, feature: Feature, at: shapely.Point, depth_m: float | None, layer: dict[str, str]) -> None:
        self._space.add_point((at.x, at.y, -(depth_m or 0) / self._unit_m), layer)
        depth, beside = "" if depth_m is None else wording.depth(depth_m), (at.x + self._height, at.y)
        if STYLES[feature.style].is_prominent:
            self._space.add_circle((at.x, at.y), self._height * 0.7, layer)
            self._text(feature.title + (depth and f", depth {depth}"), beside, "FINDING_NAMES")
        elif depth and feature.style == "finding inventory":
            self._text(depth, beside, _PICK_DEPTHS)

    def _name(self, feature: Feature, shape: shapely.Geometry) -> None:
        layer = f"{feature.kind} names"
        if isinstance(shape, shapely.LineString):
            self._along(shape, feature.title, layer, 0.5, above=feature.kind == "work")
        else:
            self._text(feature.title, shape.centroid.coords[0], layer)

    def _along(self, line: shapely.LineString, words: str, layer: str, share: float, above: bool = False) -> None:
        before, after = (line.interpolate(share + step, normalized=True) for step in (-0.05, 0.05))
        angle_deg = (degrees(atan2(after.y - before.y, after.x - before.x)) + 80) % 180 - 80
        at, gap = line.interpolate(share, normalized=True), self._height * (1.2 if above else -1.2)
        beside = at.x - gap * sin(radians(angle_deg)), at.y + gap * cos(radians(angle_deg))
        self._text(words, beside, layer, angle_deg, "MIDDLE_CENTER")

    def _text(
        self,
        words: str,
        at: tuple[float, ...],
        layer: str,
        angle_deg: float = 0,
        align: str = "MIDDLE_LEFT",
    ) -> None:
        from ezdxf.enums import MTextEntityAlignment, TextEntityAlignment

        # In a TEXT, %% starts a code and ^ a control character.
        plain = "".join(filter(str.isprintable, words)).replace("%%", "% %").replace("^", "^ ")
        attributes = self._layer(layer)
        if plain.isascii():
            text = self._space.add_text(plain, height=self._height, rotation=angle_deg, dxfattribs=attributes)
            text.set_placement(at, align=TextEntityAlignment[align])
            return
        # GDAL reads any DXF as Latin-1, and knows these escapes only in an MTEXT.
        escaped = re.sub(r"[^ -~]|[\\{}]", lambda found: f"\\U+{min(ord(found[0]), 0xFFFD):04X}", plain)
        mtext = self._space.add_mtext(escaped, attributes | {"char_height": self._height})
        mtext.set_location(at, angle_deg, MTextEntityAlignment[align])
