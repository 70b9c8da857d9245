"""The pieces by which an asset is rated: lengths of a centre-line, or cells of a site."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
import shapely

from underfoot.arrays import IntArray
from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.notation import DEFAULT_SEGMENT_M
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.geo.positions import Positions, in_site
from underfoot.geo.site import Site

DEFAULT_CELL_M = 10.0
MOST_SEGMENTS = 100_000
SWATH_M = 2.0  # a line is taken to cover a site for half this on either side
HOLE_REACHES_M = (0.05, 0.1, 0.25)  # Ground this near a hole, and not as near a line, is part of the hole.
_WOBBLE_M = 0.5  # of a line that is walked straight
_SLIVER = 0.01  # a piece under this share of a full one joins its neighbour


@dataclass(frozen=True)
class SegmentShape:
    """A length has the four distances and chainages; a cell has `bounds_m`."""

    name: str
    geometry: GeoJson | None  # None for a cell of a grid that is not on the map
    start_m: float | None = None  # continuous distance
    end_m: float | None = None
    start_chainage_m: float | None = None
    end_chainage_m: float | None = None
    bounds_m: tuple[float, float, float, float] | None = None  # least x, least y, greatest x, greatest y


@dataclass(frozen=True)
class Cover:
    """The ground that some traces passed over, or that some photos show."""

    intervals_m: tuple[tuple[float, float], ...] = ()  # of continuous distance along a centre-line
    paths_m: tuple[tuple[tuple[float, float], ...], ...] = ()  # in a site's x and y
    areas_m: tuple[GeoJson, ...] = ()  # polygons, likewise
    holes_m: tuple[tuple[tuple[float, float], ...], ...] = ()  # paths for which the lines beside them do not speak


def cut_segments(shape: Shape, size_m: float | None = None) -> list[SegmentShape]:
    """Lengths that start on round chainages and never span an equation, or square cells."""
    if size_m is not None and not size_m > 0:
        raise InputError("The size of a segment must be above zero.")
    if isinstance(shape, Site):
        return _cells(shape, size_m or DEFAULT_CELL_M)
    size_m = size_m or DEFAULT_SEGMENT_M[shape.notation]
    runs = shape.labels.runs(0, shape.length_m)
    _limit(sum(label_m[-1] - label_m[0] for _, label_m in runs) / size_m, size_m)
    segments = []
    for knot_m, label_m in runs:
        steps = np.arange(np.ceil(label_m[0] / size_m + _SLIVER), label_m[-1] / size_m - _SLIVER)
        cuts_m = [knot_m[0], *np.interp(steps * size_m, label_m, knot_m), knot_m[-1]]
        segments += [segment_between(shape, float(start_m), float(end_m)) for start_m, end_m in pairwise(cuts_m)]
    return segments


def segment_between(alignment: Alignment, start_m: float, end_m: float, name: str = "") -> SegmentShape:
    first_m, last_m = round(alignment.chainage_at(start_m), 3), round(alignment.chainage_at(end_m, back=True), 3)
    name = name or f"{alignment.format(first_m)} to {alignment.format(last_m)}"
    return SegmentShape(name, alignment.geometry(start_m, end_m), start_m, end_m, first_m, last_m)


def segment_indexes(shape: Shape, segments: Sequence[SegmentShape], positions: Positions) -> IntArray:
    """Which of an asset's segments holds each position; -1 for none. A boundary belongs to the later segment."""
    found = np.full(len(positions), -1)
    if segments and isinstance(shape, Site):
        cells = shapely.STRtree(shapely.box(*np.array([segment.bounds_m for segment in segments]).T))
        known = np.flatnonzero(np.isfinite(in_site(shape, positions)[:, 0]))
        point, cell = cells.query(shapely.points(positions.x_m[known], positions.y_m[known]))
        np.maximum.at(found, known[point], cell)
    elif segments:
        start_m, end_m = np.array([(segment.start_m, segment.end_m) for segment in segments]).T
        order = np.argsort(start_m)
        index = order[(np.searchsorted(start_m[order], positions.distance_m + 1e-6, side="right") - 1).clip(0)]
        inside = (positions.distance_m >= start_m[index] - 1e-3) & (positions.distance_m <= end_m[index] + 1e-3)
        found[inside] = index[inside]
    return found


def merge_intervals(intervals_m: Iterable[Any]) -> list[tuple[float, float]]:
    """The same ground in order, with overlaps counted once. Each is a start and an end."""
    given = np.array(intervals_m if isinstance(intervals_m, np.ndarray) else list(intervals_m)).reshape(-1, 2)
    start_m, end_m = given[np.argsort(given[:, 0], kind="stable")].T
    reached_m = np.maximum.accumulate(end_m)
    cuts = np.flatnonzero(start_m[1:] > reached_m[:-1])
    firsts, lasts = [*start_m[:1].tolist(), *start_m[cuts + 1].tolist()], reached_m[cuts].tolist()
    return list(zip(firsts, lasts + reached_m[-1:].tolist(), strict=True))


def lengths_within(segments: Sequence[SegmentShape], intervals_m: Iterable[tuple[float, float]]) -> list[float]:
    """Metres of each length of a centre-line that the intervals cover, with overlaps counted once."""
    edges_m = np.array(merge_intervals(intervals_m)).ravel()
    if not len(edges_m) or not segments:
        return [0.0] * len(segments)
    so_far_m = np.append(0, np.cumsum(np.diff(edges_m) * (np.arange(len(edges_m) - 1) % 2 == 0)))
    bounds_m = np.array([(segment.start_m, segment.end_m) for segment in segments])
    return np.diff(np.interp(bounds_m, edges_m, so_far_m))[:, 0].tolist()


def coverage(shape: Shape, segments: Sequence[SegmentShape], covers: Sequence[Cover]) -> list[float]:
    """The share of each segment, 0 to 1, that was passed over."""
    if not segments:
        return []
    if isinstance(shape, Alignment):
        covered_m = lengths_within(segments, [interval for cover in covers for interval in cover.intervals_m])
        length_m = np.diff([(segment.start_m, segment.end_m) for segment in segments])[:, 0]
        return np.minimum(covered_m / length_m, 1).round(6).tolist()
    paths = [shapely.LineString(path) for cover in covers for path in cover.paths_m]
    areas = [shapely.geometry.shape(area) for cover in covers for area in cover.areas_m]
    swath = shapely.union_all([*areas, *(path.buffer(SWATH_M / 2, cap_style="flat") for path in paths)])
    if holes := [shapely.LineString(path) for cover in covers for path in cover.holes_m]:
        for reach_m in HOLE_REACHES_M:
            lost, kept = (shapely.union_all(shapely.buffer(some, reach_m, cap_style="flat")) for some in (holes, paths))
            swath = swath.difference(lost.difference(kept))
    cells = shapely.intersection(shapely.box(*np.array([segment.bounds_m for segment in segments]).T), shape.outline)
    return np.minimum(shapely.area(shapely.intersection(cells, swath)) / shapely.area(cells), 1).round(6).tolist()


def crossed_both_ways(cells: Sequence[SegmentShape], covers: Sequence[Cover]) -> list[bool]:
    """Whether each cell has at least one line across those that run its main way."""
    paths = shapely.simplify([shapely.LineString(path) for cover in covers for path in cover.paths_m], _WOBBLE_M)
    xy_m, path = shapely.get_coordinates(paths, return_index=True)
    legs_m = np.stack([xy_m[:-1], xy_m[1:]], axis=1)[path[:-1] == path[1:]]
    bounds_m = np.array([cell.bounds_m for cell in cells]).reshape(-1, 4)
    boxes, legs = shapely.box(*bounds_m.T), shapely.linestrings(legs_m)
    cell, leg = shapely.STRtree(legs).query(boxes, "intersects")
    inside_m = shapely.length(shapely.intersection(boxes[cell], legs[leg]))
    x_m, y_m = (legs_m[leg, 1] - legs_m[leg, 0]).T
    # With angles doubled, lines add up whichever way they were walked, and lines at right angles cancel.
    doubled, main_m = 2 * np.arctan2(y_m, x_m), np.zeros(len(cells), complex)
    np.add.at(main_m, cell, inside_m * np.exp(1j * doubled))
    across_m = (np.bincount(cell, inside_m, len(cells)) - np.abs(main_m)) / 2
    return (across_m >= 0.5 * (bounds_m[:, 2:] - bounds_m[:, :2]).min(axis=1)).tolist()


def _cells(site: Site, size_m: float) -> list[SegmentShape]:
    west, south, east, north = np.array(site.outline.bounds) / size_m
    _limit((east - west + 1) * (north - south + 1), size_m)

    def edges_m(low: float, high: float) -> list[tuple[float, float]]:
        inner = np.arange(np.ceil(low + _SLIVER), high - _SLIVER)
        return list(pairwise((np.array([low, *inner, high]) * size_m).round(6).tolist()))

    cells = []
    for row, (y0, y1) in enumerate(edges_m(south, north), start=1):
        for column, (x0, x1) in enumerate(edges_m(west, east)):
            cell = shapely.box(x0, y0, x1, y1).intersection(site.outline).buffer(0)
            if cell.area > 0:
                geometry = to_geojson(shapely.transform(cell, site.plane.degrees)) if site.plane else None
                cells.append(SegmentShape(f"{_letters(column)}{row}", geometry, bounds_m=(x0, y0, x1, y1)))
    return cells


def _letters(column: int) -> str:
    """A, B ... Z, AA, as in a spreadsheet."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + ascii_uppercase[column % 26]


def _limit(count: float, size_m: float) -> None:
    if count > MOST_SEGMENTS:
        raise InputError("Segments of {:m} would number over {:,}: choose a larger size.", size_m, MOST_SEGMENTS)
