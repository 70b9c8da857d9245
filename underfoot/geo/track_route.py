"""A route from satellite fixes or a supplied track."""

from dataclasses import replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.alignment import FAR_M, Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import Plane, interpolate, lengths_along
from underfoot.geo.positioning import ByTrack, Sampling
from underfoot.geo.restarts import restarts_in, running_on
from underfoot.geo.route import PACE, RUN_ON, Route, headings, shifted, with_midpoints
from underfoot.geo.track_cleaning import fresh, plausible, travelled
from underfoot.geo.track_timing import traces_of
from underfoot.messages import Message, Warnings, phrase

UNSTATED_ACCURACY_M = 3.0
LONGEST_RUN_ON_M = 50.0  # past the last fix; what lies beyond stays unknown
_GAP_M = (10.0, 100.0)  # a stretch between fixes is a gap at five times the usual one, held within these
_FOLLOW_STEP_M = 5.0


def track_route(sampling: Sampling, by: ByTrack, shape: Shape | None, warnings: Warnings) -> Route | None:
    track = by.track
    warnings += track.warnings
    if track.dropped:
        warnings.add("fixes_dropped", "{:,} GPS records held no usable fix and were dropped.", track.dropped)
    route = _through_fixes(sampling, by, warnings) if track.lon else None
    if route is None:
        warnings.add(
            "track_too_short",
            "The track has fewer than two distinct positions along this line, so the line is not placed.",
        )
        return None
    baseline_m = float(np.clip(3 * np.median(route.uncertainty_m), 0.5, 10))
    route = _across_gaps(route, sampling, shape, warnings)
    route = _to_the_ends(route, sampling, baseline_m, warnings)
    heading = headings(route.points, baseline_m, route.travelled_m)
    right_m = by.antenna_right_m + sampling.offset_m
    points = shifted(route.points, heading, by.antenna_forward_m, right_m)
    return replace(route, points=points, uncertainty_m=np.hypot(route.uncertainty_m, track.datum_accuracy_m))


def _through_fixes(sampling: Sampling, by: ByTrack, warnings: Warnings) -> Route | None:
    track, count = by.track, len(by.track.lon)
    keys = np.array(track.keys) if track.keys else np.arange(count) * (-1.0 if by.reverse else 1.0)
    plane = Plane.around(track.lon, track.lat)
    accuracy_m = np.broadcast_to(by.accuracy_m or track.accuracy_m or UNSTATED_ACCURACY_M, count)
    rows = np.column_stack([keys, plane.metres(np.column_stack([track.lon, track.lat])), accuracy_m])
    if per_trace := {"trace": 1, "distance": sampling.trace_spacing_m}.get(track.keyed_by):
        _join_pieces(rows, per_trace, sampling, warnings)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows[fresh(rows[:, 0], rows[:, 1:3], can_stand_still=not sampling.trace_spacing_m)]
    # The corners of a drawn line are unevenly spaced on purpose; only a log is dense enough to judge without keys.
    if track.keys or count > 100:
        keep = plausible(rows[:, 0], rows[:, 1:3], rows[:, 3])
        if not track.keys and keep.mean() < 0.95:
            keep[:] = True
        if not keep.all():
            warnings.add(
                "fixes_dropped", "{:,} of {:,} fixes jumped away from the track and were dropped.", (~keep).sum(), count
            )
        rows = rows[keep]
    rows = _one_per_key(rows)
    if len(rows) < 2:
        return None
    along_m = travelled(rows[:, 1:3], float(np.median(rows[:, 3])))
    rows[:, 0], doubt_m = traces_of(by, rows[:, 0], along_m, sampling, warnings)
    rows = _one_per_key(np.column_stack([rows, along_m]))
    # Of a longer track, one fix on each side of the line is all that is needed.
    first, last = np.searchsorted(rows[:, 0], 0, side="right") - 1, np.searchsorted(rows[:, 0], sampling.traces - 1)
    rows = rows[max(first, 0) : last + 1]
    if len(rows) < 2:
        return None
    return Route("map", rows[:, 0], rows[:, 1:3], np.hypot(rows[:, 3], doubt_m), rows[:, 4], plane)


def _join_pieces(rows: FloatArray, per_trace: float, sampling: Sampling, warnings: Warnings) -> None:
    """Makes keys run on where they start again. Rows that are merely out of order give a shorter path once sorted."""
    restarts, xy_m = restarts_in(rows[:, 0] / per_trace), rows[:, 1:3]
    listed_m, sorted_m = (lengths_along(one)[-1] for one in (xy_m, xy_m[np.argsort(rows[:, 0], kind="stable")]))
    if not len(restarts) or sorted_m <= listed_m:
        return
    try:
        traces, doubt = running_on(rows[:, 0] / per_trace, restarts, sampling.traces)
    except InputError as error:
        raise InputError("The track {}. Number them through the whole line.", error) from None
    rows[:, 0], rows[:, 3] = traces * per_trace, np.hypot(rows[:, 3], doubt * listed_m / sampling.traces)
    warnings.add(
        "track_joined", "The track's numbers start again, so its {} pieces were put end to end.", len(restarts) + 1
    )


def _one_per_key(rows: FloatArray) -> FloatArray:
    """The mean of the rows that share a value in the first column, by which they are sorted."""
    first = np.flatnonzero(np.append(True, np.diff(rows[:, 0]) > 1e-9))
    return np.add.reduceat(rows, first) / np.diff(first, append=len(rows))[:, None]


def _across_gaps(route: Route, sampling: Sampling, shape: Shape | None, warnings: Warnings) -> Route:
    """Doubt grows with distance from a fix. Through a tunnel or cutting the route follows the centre-line."""
    advance, step_m = np.diff(route.trace), np.diff(route.travelled_m)
    # The straight line between two fixes may be much shorter than the way that was taken.
    span_m = np.maximum(step_m, advance * (sampling.trace_spacing_m or np.median(step_m / advance)))
    gaps = np.flatnonzero(span_m > np.clip(5 * np.median(span_m), *_GAP_M))
    if sampling.trace_spacing_m:
        leaps = gaps[step_m[gaps] > 5 * advance[gaps] * sampling.trace_spacing_m]
        gaps = np.setdiff1d(gaps, leaps)
        warnings += [
            Message(
                "track_leaps",
                "The track leaps {:,.0f m} at trace {:,.0f}, where the wheel measured {:,.1f m}. The fixes on one "
                "side are off by about that much.",
                step_m[leap],
                route.trace[leap],
                advance[leap] * sampling.trace_spacing_m,
            )
            for leap in leaps[:3]
        ]
    ways = {gap: way for gap in gaps.tolist() if (way := _along_the_asset(route, gap, span_m[gap], shape)) is not None}
    extra = [np.linspace(route.trace[gap], route.trace[gap + 1], len(way)) for gap, way in ways.items()]
    trace = np.unique(np.concatenate([with_midpoints(route.trace)[0], *extra]))
    points = interpolate(trace, route.trace, route.points)
    for (gap, way), at in zip(ways.items(), extra, strict=True):
        inside = slice(*np.searchsorted(trace, at[[0, -1]]))
        points[inside] = interpolate(trace[inside], at, way)
        step_m[gap] = np.hypot(*np.diff(way, axis=0).T).sum()
    before = (np.searchsorted(route.trace, trace, side="right") - 1).clip(0, len(advance) - 1)
    share = (trace - route.trace[before]) / advance[before]
    uncertainty_m = np.interp(trace, route.trace, route.uncertainty_m)
    uncertainty_m += PACE * np.minimum(share, 1 - share) * span_m[before]
    if len(gaps):
        worst = int(gaps[span_m[gaps].argmax()])
        how = phrase("follow the centre-line") if worst in ways else phrase("are interpolated in a straight line")
        warnings.add(
            "track_gaps",
            "The track has {} gaps with no fix, the longest {:,.0f m} (traces {:,.0f} to {:,.0f}). Positions "
            "there {}, and are less certain."
            if len(gaps) > 1
            else "The track has {} gap with no fix, the longest {:,.0f m} (traces {:,.0f} to {:,.0f}). Positions "
            "there {}, and are less certain.",
            len(gaps),
            span_m[worst],
            route.trace[worst],
            route.trace[worst + 1],
            how,
        )
    travelled_m = np.interp(trace, route.trace, np.append(0, np.cumsum(step_m)))
    return Route("map", trace, points, uncertainty_m, travelled_m, route.plane)


def _along_the_asset(route: Route, gap: int, span_m: float, shape: Shape | None) -> FloatArray | None:
    if not isinstance(shape, Alignment) or route.plane is None:
        return None
    distance_m, offset_m, away_m = shape.line.locate(route.plane.degrees(route.points[gap : gap + 2]))
    length_m = abs(distance_m[1] - distance_m[0])
    if not (away_m.max() <= FAR_M and 0.7 * span_m <= length_m <= 1.3 * span_m):
        return None
    start, end = np.column_stack([distance_m, offset_m])
    along = np.linspace(start, end, int(length_m / _FOLLOW_STEP_M) + 2)
    way = route.plane.metres(shape.line.lonlat_at(along[:, 0], along[:, 1]))
    way[[0, -1]] = route.points[gap : gap + 2]
    return way


def _to_the_ends(route: Route, sampling: Sampling, baseline_m: float, warnings: Warnings) -> Route:
    rows = np.column_stack([route.trace, route.points, route.uncertainty_m, route.travelled_m])
    heading = headings(route.points, 2 * baseline_m, route.travelled_m)
    pace_m = sampling.trace_spacing_m or max(route.mean_pace_m, 1e-9)
    for end, way, missing in ((0, -1, route.trace[0]), (-1, 1, sampling.traces - 1 - route.trace[-1])):
        if missing <= 0:
            continue
        reached = min(missing, LONGEST_RUN_ON_M / pace_m)
        run_m = reached * pace_m
        knot = rows[end] + [way * reached, *(way * run_m * heading[end]), RUN_ON * run_m, way * run_m]
        rows = np.insert(rows, len(rows) * -end, knot, axis=0)
        if run_m > 2:
            lost = (
                Message("", " The {:,.0f} traces beyond have no position.", missing - reached)
                if reached < missing
                else ""
            )
            where = phrase("after the last") if end else phrase("before the first")
            warnings.add(
                "extrapolated", "The {:,.0f m} {} fix are extrapolated, and less certain.{}", run_m, where, lost
            )
    return Route("map", rows[:, 0], rows[:, 1:3], rows[:, 3], rows[:, 4], route.plane)
