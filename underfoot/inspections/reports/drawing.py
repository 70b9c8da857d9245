"""A plan of an asset as SVG, with a scale bar and north. It needs no base map."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from math import atan2, degrees

import numpy as np
import shapely

from underfoot import units
from underfoot.arrays import FloatArray
from underfoot.geo.plane import Plane
from underfoot.inspections.presentation import palette
from underfoot.inspections.presentation.features import STYLES, Feature
from underfoot.inspections.reports.canvas import WIDTH, Canvas, Figure, round_down

MARGIN, FOOT = 48.0, 34.0
_LEAST_HEIGHT = 70.0
_LEAST_SPAN_M = 1.0
_MOST_LABELS = 100
_MOST_DESCRIBED = 8  # With more runs than this, each is labelled with its reference alone.
_CROWD = 300  # With more findings than this, inventory is drawn small, so that the ratings show.

Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Caption:
    """Words at a place, such as a chainage."""

    text: str
    at: shapely.Point


@dataclass(frozen=True, eq=False)
class Underlay:
    """A picture that the features are drawn over."""

    png: bytes
    corners_m: FloatArray  # (4, 2), clockwise from its top left


def lengthwise(start: Sequence[float], end: Sequence[float]) -> Plane:
    """The plane in which a line between these longitudes and latitudes runs from left to right."""
    east_m, north_m = Plane(*start).metres(np.array([end]))[0]
    return Plane(start[0], start[1], degrees(atan2(east_m, north_m)) - 90)


def in_metres(feature: Feature, plane: Plane) -> Feature:
    geometry, extent = shapely.transform([feature.geometry, feature.extent], plane.metres)
    return replace(feature, geometry=geometry, extent=extent)


def bounds_of(features: Sequence[Feature]) -> Bounds:
    return tuple(shapely.total_bounds([feature.geometry for feature in features]))


def _flag(feature: Feature) -> tuple[str, float, float, str]:
    if feature.kind == "run":  # At its upper end, where it is clear of its neighbours.
        x, y = min(shapely.get_coordinates(feature.geometry)[[0, -1]].tolist(), key=lambda end: end[1])
        return feature.caption, x, y, palette.INK
    at = feature.geometry.centroid
    if feature.kind == "structure":
        return feature.title[:24], at.x, at.y, palette.STRUCTURE
    return feature.title.split()[0], at.x, at.y, palette.INK


class Drawing(Canvas):
    """Features in metres, fitted to the sheet. `north_deg` is clockwise from the top, or None where it is unknown."""

    greatest_height = 480.0

    def __init__(
        self, bounds_m: Bounds, north_deg: float | None, *, has_axes: bool = False, underlay: Underlay | None = None
    ) -> None:
        super().__init__()
        self._underlay = underlay
        self.north_deg, self.has_axes, self._bounds_m = north_deg, has_axes, bounds_m
        low, high = np.reshape(bounds_m, (2, 2))
        size_m = np.maximum(high - low, [_LEAST_SPAN_M, 1e-6])
        self.scale = self._rounded(min((WIDTH - 2 * MARGIN) / size_m[0], self.greatest_height / size_m[1]))
        self.height = max(size_m[1] * self.scale, _LEAST_HEIGHT) + 2 * MARGIN
        self._centre_m = (low + high) / 2

    def plan(self, title: str, features: Sequence[Feature], captions: Sequence[Caption] = ()) -> Figure:
        if self._underlay:
            self._lay_under(self._underlay)
        order = list(STYLES)
        shown = [seen for feature in features if (seen := self._on_sheet(feature))]
        shown.sort(key=lambda feature: order.index(feature.style))
        self._is_crowded = sum(feature.kind == "finding" for feature in shown) > _CROWD
        # Outlines go under all of their kind, or those of marks that overlap would blot out their colours.
        for _, group in groupby(shown, lambda feature: (feature.kind, STYLES[feature.style].is_prominent)):
            for step, feature in product((self._outline, self._draw), group):
                step(feature)
        self._scale_bar()
        self._north()
        if self.has_axes:
            self._axes()
        self._label(shown[::-1], captions)
        used = {feature.style for feature in shown}
        return self.figure(title, self.height + FOOT, [STYLES[key] for key in reversed(order) if key in used])

    def _rounded(self, scale: float) -> float:
        """The pixels to a metre that are used, given the most that fit."""
        return scale

    def _pixels(self, xy_m: FloatArray) -> FloatArray:
        return (xy_m - self._centre_m) * [self.scale, -self.scale] + [WIDTH / 2, self.height / 2]

    def _lay_under(self, underlay: Underlay) -> None:
        origin, right, _, bottom = self._pixels(underlay.corners_m)
        matrix = " ".join(f"{value:.3f}" for value in (*(right - origin), *(bottom - origin), *origin))
        href = f"data:image/png;base64,{b64encode(underlay.png).decode()}"
        self.add("image", href=href, width=1, height=1, preserveAspectRatio="none", transform=f"matrix({matrix})")

    def _on_sheet(self, feature: Feature) -> Feature | None:
        moved = shapely.transform([feature.geometry, feature.extent], self._pixels)
        geometry, extent = shapely.simplify(shapely.clip_by_rect(moved, 0, 0, WIDTH, self.height), 0.2)
        return None if geometry.is_empty else replace(feature, geometry=geometry, extent=extent)

    def _outline(self, feature: Feature) -> None:
        style, shape = STYLES[feature.style], feature.geometry
        if feature.extent:
            self.path(feature.extent, palette.INK, 7)
        if style.mark == "band" and not shape.area:
            self.path(shape, palette.OUTLINE, style.width + 2, style.dashed)
        elif style.mark == "dot" and style.is_prominent:  # A defect has its segment's colour.
            self.add("circle", cx=shape.x, cy=shape.y, r=style.width * 0.4 + 2, fill="#fff", stroke=palette.INK)

    def _draw(self, feature: Feature) -> None:
        style, shape = STYLES[feature.style], feature.geometry
        if feature.extent:
            self.path(feature.extent, style.colour, 5)
        if style.mark == "dot":
            radius = 1.2 if self._is_crowded and not style.is_prominent else style.width * 0.4
            edge = "#fff" if self._underlay else "none"
            self.add("circle", cx=shape.x, cy=shape.y, r=radius, fill=style.colour, stroke=edge)
        elif isinstance(shape, shapely.Point):
            self.path(shape.buffer(8), style.colour, 1, fill=f"{style.colour}50")
        elif style.mark == "band" and shape.area:
            self.path(shape, palette.OUTLINE, 0.6, style.dashed, fill=f"{style.colour}60")
        elif style.mark == "area":
            self.path(shape, style.colour, 0.6, style.dashed, fill=f"{style.colour}38")
        elif style.mark == "halo":
            halo = shape if shape.area else shape.buffer(style.width / 2, cap_style="flat")
            self.path(halo, style.colour, 1, fill=f"{style.colour}50")
        else:
            self.path(shape, style.colour, style.width, style.dashed and style.mark == "line")

    def _label(self, shown: list[Feature], captions: Sequence[Caption]) -> None:
        """The more important first; a label that would cover another is left out."""
        for caption in captions:
            at = shapely.transform(caption.at, self._pixels)
            if self.text(caption.text, at.x, at.y + 28, room=14):
                self.path(shapely.LineString([(at.x, at.y + 6), (at.x, at.y + 16)]), palette.OUTLINE, 1)
        wanted = [feature for feature in shown if STYLES[feature.style].is_prominent]
        if len(wanted) > _MOST_LABELS or self._underlay:  # It would be chance which fitted, or they would hide it.
            wanted = [feature for feature in wanted if feature.kind == "structure"][:_MOST_LABELS]
        runs = [feature for feature in shown if feature.kind == "run"]
        if len(runs) > _MOST_DESCRIBED:
            runs = [replace(run, caption=run.title.split()[0]) for run in runs[:_MOST_LABELS]]
        self.flags(
            [_flag(feature) for feature in (*runs, *wanted)],
            7,
            (13, 27, 41, -13, -27) if runs else (13, -13, 27, -27, 41),
        )
        for cell in shown:
            west, north, east, south = cell.geometry.bounds
            if cell.kind == "segment" and cell.geometry.area and min(east - west, south - north) > 32:
                self.text(cell.title, west + 5 + 3.5 * len(cell.title), north + 15)

    def _axes(self) -> None:
        """A site's own x and y, in which its tables give positions."""
        step_m = round_down(units.of(130 / self.scale)) * units.current().size_m
        west, south, east, north = self._bounds_m
        left, bottom = self._pixels(np.array([west, south]))
        for name, low, high in (("x", west, east), ("y", south, north)):
            for value_m in np.arange(np.ceil(low / step_m - 0.01), high / step_m + 0.01) * step_m + 0:
                x, y = self._pixels(np.array([value_m, value_m]))
                self.text(f"{name} {units.of(value_m):g}", *((x, bottom + 20) if name == "x" else (left - 24, y + 4)))

    def _scale_bar(self) -> None:
        unit, most_m = units.current(), 0.2 * WIDTH / self.scale
        symbol, size_m = (
            (unit.long_symbol, unit.long_size_m) if most_m >= unit.long_size_m else (unit.symbol, unit.size_m)
        )
        length = round_down(most_m / size_m)
        left, right, y = 20.0, 20 + length * size_m * self.scale, self.height + FOOT - 12
        self.path(shapely.LineString([(left, y - 5), (left, y), (right, y), (right, y - 5)]), palette.INK, 1.5)
        self.text(f"{length:g} {symbol}", (left + right) / 2, y - 6)

    def _north(self) -> None:
        """Draw north; or, on a grid that is not tied to the map, the way that its axes run."""
        x, y = WIDTH - 44, self.height + FOOT - 36
        for name, angle_deg in [("x", 90.0), ("y", 0.0)] if self.north_deg is None else [("N", self.north_deg)]:
            turned = f"translate({x} {y}) rotate({angle_deg})"
            shape = "M0 0V-12M-2.5 -9L0 -16L2.5 -9Z" if self.north_deg is None else "M0 -15L6 11L0 6L-6 11Z"
            self.add("path", d=shape, transform=turned, fill=palette.INK, stroke=palette.INK)
            across, up = np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))
            self.text(name, x + 24 * across, y - 24 * up + 4)
