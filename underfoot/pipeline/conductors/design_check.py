"""What was found, against what was meant to be built.

Radar cannot show that a conductor is broken or absent: only that lines crossed its place and did not detect it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

import numpy as np
import shapely
from shapely.ops import substring

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.pipeline.conductors.crossings import LineCrossing, crossings_along, touching
from underfoot.pipeline.conductors.expected_mesh import expected_mesh
from underfoot.pipeline.conductors.families import plan_of
from underfoot.pipeline.conductors.linking import MOST_MISSES, LinkedRun
from underfoot.pipeline.conductors.survey_grid import GridPick, Paths, Polyline, SurveyGrid

Status: TypeAlias = Literal["shallow", "not detected", "not surveyed", "not on the drawing"]

DEPTH_TOLERANCE = 0.15  # of the design depth, unless the design gives its own
_SHORTEST_M = 0.01
_MOST_BY_CHANCE = 5


@dataclass(frozen=True)
class Design:
    """Any of a depth, a spacing and a drawing. A drawing takes the place of the spacing."""

    depth_m: float | None = None
    depth_tolerance_m: float | None = None  # 0 makes the depth a least cover
    spacing_m: float | None = None  # between conductors that run along y; and along x, unless that differs
    spacing_along_x_m: float | None = None
    drawing: tuple[Polyline, ...] = ()
    position_tolerance_m: float = 0.5  # between a conductor and where it is drawn

    def __post_init__(self) -> None:
        sizes_m = (self.depth_m, self.spacing_m, self.spacing_along_x_m, self.position_tolerance_m)
        if any(size_m is not None and size_m < 0.01 for size_m in sizes_m) or (self.depth_tolerance_m or 0) < 0:
            raise InputError("A design's depth, spacing and position tolerance are in metres, and at least 0.01.")
        if any(len(set(line)) < 2 for line in self.drawing):
            raise InputError("Each line of a drawing needs two different points.")

    @property
    def least_depth_m(self) -> float:
        depth_m = self.depth_m or 0.0
        return depth_m - (DEPTH_TOLERANCE * depth_m if self.depth_tolerance_m is None else self.depth_tolerance_m)


@dataclass(frozen=True)
class DesignSpan:
    status: Status
    points: Polyline
    length_m: float
    crossings: int  # how many times survey lines cut across it
    picks: tuple[int, ...] = ()  # indexes of the picks on it
    least_depth_m: float | None = None


def check_design(
    design: Design, runs: Sequence[LinkedRun], picks: Sequence[GridPick], paths: Paths
) -> list[DesignSpan]:
    """The spans that need attention, given the runs that `link_picks` made of the same picks and paths."""
    grid = SurveyGrid(picks, paths)
    found = [shapely.LineString(plan_of(run)) for run in runs]
    pitch_m = float(np.median(grid.spacing_m)) if len(grid.spacing_m) else 0.0
    spacing_m = design.spacing_m or design.spacing_along_x_m
    tolerance_m = min(max(design.position_tolerance_m, grid.gate_m), grid.widest_gate_m)
    spans: list[DesignSpan] = []
    if design.drawing:
        drawn = shapely.line_merge(shapely.MultiLineString(design.drawing))
        expected = list(shapely.get_parts(drawn))
        near_drawn = shapely.union_all(shapely.buffer(expected, tolerance_m))
        for run, line in zip(runs, found, strict=True):
            if line.intersection(near_drawn).length < line.length / 2:
                spans.append(_span("not on the drawing", line, len(run.picks) + run.missed, run.picks, grid))
                expected.append(line)
    elif spacing_m:
        expected = expected_mesh(runs, (spacing_m, design.spacing_along_x_m or spacing_m), 1.5 * pitch_m)
    else:
        expected = found
    mesh, linked = shapely.STRtree(expected), {pick for run in runs for pick in run.picks}
    most_misses = _misses_by_chance(runs)
    for conductor in expected:
        joints_m = _joints_m(conductor, mesh, pitch_m)
        looks = crossings_along(conductor, joints_m, grid, tolerance_m)
        edges_m = [0.0, *(edge_m for look in looks for edge_m in (look.start_m, look.end_m)), conductor.length]
        for start_m, end_m in zip(edges_m[::2], edges_m[1::2], strict=True):
            if end_m - start_m > _SHORTEST_M:
                spans.append(_span("not surveyed", substring(conductor, start_m, end_m), 0, (), grid))
        for status, some in _verdicts(looks, len(joints_m), grid, linked, design.least_depth_m, most_misses):
            on_it = tuple(look.pick for look in some if look.pick is not None and status == "shallow")
            if some[-1].end_m - some[0].start_m > _SHORTEST_M:
                line = substring(conductor, some[0].start_m, some[-1].end_m)
                spans.append(_span(status, line, len(some), on_it, grid))
    # With only a depth, nothing says where a conductor should be.
    return spans if design.drawing or spacing_m else [span for span in spans if span.status == "shallow"]


def _verdicts(
    looks: list[LineCrossing], joints: int, grid: SurveyGrid, linked: set[int], least_depth_m: float, most_misses: int
) -> Iterator[tuple[Status, list[LineCrossing]]]:
    """A few misses, or one shallow pick, are the detector's own error, unless they are all that a span shows."""
    bays = {bay: list(group) for bay, group in groupby(looks, key=lambda look: look.bay)}
    unseen: set[LineCrossing] = set()
    shallow: set[LineCrossing] = set()
    for own in bays.values():
        hits = [index for index, look in enumerate(own) if look.pick is not None]
        # Among misses, a pick that is alone or joins no run is a stray.
        if len(hits) == 1 and len(own) > 3:
            hits = []
        elif 2 * len(hits) <= len(own):
            hits = [index for index in hits if own[index].pick in linked]
        unseen.update(set(own) - {own[index] for index in hits})
        shallow.update(own[index] for index in hits if grid.depth_m[own[index].pick] < least_depth_m)
        # A miss between two shallow picks, or between one and a joint, does not end a shallow span.
        for before, after in pairwise([-1, *hits, len(own)]):
            sides = [own[index] for index in (before, after) if 0 <= index < len(own)]
            if sides and after - before <= MOST_MISSES + 1 and shallow.issuperset(sides):
                shallow.update(own[before + 1 : after])

    def fills_its_span(look: LineCrossing, chosen: set[LineCrossing]) -> bool:
        is_stub = joints > 1 and look.bay in (0, joints) and len(bays[look.bay]) < 2
        return not is_stub and chosen.issuperset(bays[look.bay])

    for some in touching(looks, unseen):
        in_bay = Counter(look.bay for look in some)
        sure = [look for look in some if in_bay[look.bay] > most_misses or fills_its_span(look, unseen)]
        if sure or len(some) > most_misses:
            yield "not detected", sure or some
    for some in touching(looks, shallow):
        if len(set(some) - unseen) > 1 or any(fills_its_span(look, shallow) for look in some):
            yield "shallow", some


def _misses_by_chance(runs: Sequence[LinkedRun]) -> int:
    """The most in a row that the detector's miss rate on this survey would explain, in one survey out of ten."""
    missed = sum(run.missed for run in runs)
    crossings = missed + sum(len(run.picks) for run in runs)
    counts = range(MOST_MISSES, _MOST_BY_CHANCE)
    return next((n for n in counts if not missed or crossings * (missed / crossings) ** (n + 1) < 0.1), _MOST_BY_CHANCE)


def _joints_m(conductor: shapely.LineString, mesh: shapely.STRtree, pitch_m: float) -> FloatArray:
    """Distances along a conductor at which others meet it."""
    others = [other for other in mesh.geometries[mesh.query(conductor, "dwithin", 0.05)] if other is not conductor]
    joints = shapely.points(shapely.get_coordinates(shapely.shortest_line(conductor, others))[::2])
    joints_m = np.unique(shapely.line_locate_point(conductor, joints).round(3))
    # In a mesh finer than the survey, one line speaks for several spans.
    return np.empty(0) if len(joints_m) > 1 and np.median(np.diff(joints_m)) < pitch_m else joints_m


def _span(
    status: Status, line: shapely.Geometry, crossings: int, picks: tuple[int, ...], grid: SurveyGrid
) -> DesignSpan:
    depth_m = float(np.fmin.reduce(grid.depth_m[list(picks)], initial=np.inf))
    return DesignSpan(status, tuple(line.coords), line.length, crossings, picks, depth_m if depth_m < np.inf else None)
