"""Routes from typed positions: a start chainage, tie points, or a line of a grid."""

from dataclasses import replace
from typing import Literal

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import Plane, interpolate, lengths_along
from underfoot.geo.positioning import ByChainage, ByTiePoints, OnGrid, Sampling, TiePoint
from underfoot.geo.route import GRID_M, PACE, RUN_ON, START_M, WHEEL, Route, headings, shifted, with_midpoints
from underfoot.messages import Message, Warnings, phrase

_HEADINGS = {"+x": (1, 0), "-x": (-1, 0), "+y": (0, 1), "-y": (0, -1)}
_NO_SPACING = phrase(
    "The line has no trace spacing, so it cannot be placed from its start alone. Enter its spacing or {}."
)


def chainage_route(sampling: Sampling, by: ByChainage, shape: Shape | None, warnings: Warnings) -> Route | None:
    alignment = _alignment(shape)
    start = np.array([alignment.distance_of(by.start_m, by.occurrence), by.offset_m])
    if by.end_m is not None:
        expected_m = (sampling.traces - 1) * (sampling.trace_spacing_m or 0)
        ends_m = alignment.distances_of(by.end_m) if expected_m else []
        # Where the end's label repeats, the wheel says which was reached.
        end_m = min(ends_m, key=lambda at_m: abs(abs(at_m - start[0]) - expected_m), default=None)
        end = np.array([alignment.distance_of(by.end_m, by.occurrence) if end_m is None else end_m, by.offset_m])
        return _tied("alignment", _ends(sampling), np.array([start, end]), START_M, sampling, warnings)
    if not sampling.trace_spacing_m:
        warnings.add("no_spacing", _NO_SPACING, phrase("its end chainage"))
        return None
    return _by_wheel("alignment", start, (-1 if by.decreasing else 1, 0), START_M, sampling)


def grid_route(sampling: Sampling, on: OnGrid, warnings: Warnings) -> Route | None:
    start, heading = np.array([on.x_m, on.y_m]), _HEADINGS[on.heading]
    if on.length_m:
        points = start + np.outer([0, on.length_m], heading)
        return replace(_tied("grid", _ends(sampling), points, GRID_M, sampling, warnings), plane=on.origin)
    if not sampling.trace_spacing_m:
        warnings.add("no_spacing", _NO_SPACING, phrase("its length"))
        return None
    return replace(_by_wheel("grid", start, heading, GRID_M, sampling), plane=on.origin)


def tie_point_route(sampling: Sampling, by: ByTiePoints, shape: Shape | None, warnings: Warnings) -> Route:
    warnings += by.warnings
    ties = sorted(by.points, key=lambda tie: _trace_of(tie, sampling))
    trace = np.array([_trace_of(tie, sampling) for tie in ties])
    for twice in trace[1:][np.diff(trace) == 0][:1]:
        raise InputError("Two tie points are at trace {:g}. Remove one.", twice)
    chainage_m, lon, lat, x_m, y_m = np.array([(t.chainage_m, t.lon, t.lat, t.x_m, t.y_m) for t in ties], dtype=float).T
    if np.isfinite(chainage_m).all() and (isinstance(shape, Alignment) or np.isnan(lon + lat).any()):
        alignment = _alignment(shape)
        along = [
            (alignment.distance_of(at_m, t.occurrence), t.offset_m) for at_m, t in zip(chainage_m, ties, strict=True)
        ]
        return _tied("alignment", trace, np.array(along), START_M, sampling, warnings)
    if np.isfinite(lon + lat).all():
        plane = Plane.around(lon, lat)
        route = _tied("map", trace, plane.metres(np.column_stack([lon, lat])), START_M, sampling, warnings)
        return replace(route, plane=plane, uncertainty_m=np.hypot(route.uncertainty_m, by.datum_accuracy_m))
    if np.isfinite(x_m + y_m).all():
        return _tied("grid", trace, np.column_stack([x_m, y_m]), GRID_M, sampling, warnings)
    raise InputError("The tie points of one line must all be chainages, all longitudes and latitudes, or all x and y.")


def _alignment(shape: Shape | None) -> Alignment:
    if not isinstance(shape, Alignment):
        raise InputError("A chainage needs an asset with a centre-line. On a site, use a grid, tie points or a track.")
    return shape


def _ends(sampling: Sampling) -> FloatArray:
    return np.array([0.0, max(sampling.traces - 1, 1)])


def _trace_of(tie: TiePoint, sampling: Sampling) -> float:
    if tie.trace is not None:
        trace = tie.trace
    elif tie.mark is not None:
        if not 1 <= tie.mark <= len(sampling.marks):
            raise InputError("A tie point is at mark {}, but the line has {} marks.", tie.mark, len(sampling.marks))
        trace = sampling.marks[tie.mark - 1]
    elif sampling.trace_spacing_m and tie.along_m is not None:
        trace = tie.along_m / sampling.trace_spacing_m
    else:
        raise InputError("The line has no trace spacing, so its tie points must name traces or marks, not distances.")
    if not 0 <= trace <= 1.02 * sampling.traces:
        raise InputError(
            "A tie point is at trace {:,.0f}, but the line runs from 0 to {:,}.", trace, sampling.traces - 1
        )
    return trace


def _by_wheel(
    frame: Literal["alignment", "grid"], start: FloatArray, heading: tuple[int, int], start_m: float, sampling: Sampling
) -> Route:
    trace = _ends(sampling)
    travelled_m = trace * (sampling.trace_spacing_m or 0)
    points = start + np.outer(travelled_m, heading)
    return Route(frame, trace, _beside(frame, points, sampling), start_m + WHEEL * travelled_m, travelled_m)


def _tied(
    frame: Literal["map", "alignment", "grid"],
    trace: FloatArray,
    points: FloatArray,
    tie_m: float,
    sampling: Sampling,
    warnings: Warnings,
) -> Route:
    """Even speed between the ties, and straight on to the line's ends."""
    step_m = np.diff(lengths_along(points))
    if not step_m.any():
        raise InputError("The line would start and end at the same place. Check the positions entered.")
    pace_m, spacing_m = step_m / np.diff(trace), sampling.trace_spacing_m
    doubt = np.full(len(pace_m), PACE)
    if spacing_m:
        disagreement = np.abs(pace_m / spacing_m - 1)
        doubt = np.maximum(WHEEL, disagreement)
        warnings += [
            Message(
                "ties_disagree",
                "Traces {:,.0f} to {:,.0f} span {:,.1f m} by the positions entered, but {:,.1f m} by the trace "
                "spacing.",
                trace[index],
                trace[index + 1],
                step_m[index],
                step_m[index] / pace_m[index] * spacing_m,
            )
            for index in np.flatnonzero((disagreement > 0.05) & (step_m > 0))[:3]
        ]
    knots, from_tie = with_midpoints(trace)
    uncertainty_m = tie_m + from_tie * np.append(np.repeat(doubt * (spacing_m or pace_m), 2), 0)
    points = interpolate(knots, trace, points)
    for end, edge in zip((0, -1), _ends(sampling), strict=True):
        beyond = edge - knots[end]
        if beyond > 0 if end else beyond < 0:
            run_m = beyond * (spacing_m or pace_m[end])
            error = 2 * WHEEL if spacing_m and frame == "alignment" else RUN_ON
            heading = (
                (np.sign(np.diff(points[::2, 0])[end]), 0) if frame == "alignment" else headings(points, 1e-3)[end]
            )
            at = len(knots) * -end
            knots = np.insert(knots, at, edge)
            points = np.insert(points, at, points[end] + run_m * np.array(heading), axis=0)
            uncertainty_m = np.insert(uncertainty_m, at, tie_m + error * abs(run_m))
            if abs(run_m) > 1:
                where = phrase("after the last") if end else phrase("before the first")
                warnings.add(
                    "extrapolated", "The {:,.0f m} {} tie point are extrapolated, and less certain.", abs(run_m), where
                )
    return Route(frame, knots, _beside(frame, points, sampling), uncertainty_m, lengths_along(points))


def _beside(frame: str, points: FloatArray, sampling: Sampling) -> FloatArray:
    """Moved over to this channel. Distance and offset are a mirror image of x and y: right is the second axis."""
    return shifted(points, headings(points, 1e-3), 0, -sampling.offset_m if frame == "alignment" else sampling.offset_m)
