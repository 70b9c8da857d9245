"""Gives each linked line of pipes or bars to a utility run, and derives the runs' courses and depths.

Linked lines are made anew by every placement. A run is known again by its picks, or else by its course and depth.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.geo.assets import Shape
from underfoot.geo.plane import lengths_along
from underfoot.geo.positions import from_map
from underfoot.geo.site import Site
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, LinkedLine, UtilityRun
from underfoot.inspections.models.utility_runs import RUN_LABEL
from underfoot.inspections.shapes import stored
from underfoot.pipeline.conductors import courses
from underfoot.pipeline.conductors.plan import SAME_COURSE_M, on_map

_DERIVED = ("is_detected", "finding_ids", "plan", "geometry", "length_m", "depth_m", "least_depth_m")
_DEPTH_SHARE, _DEPTH_M = 0.3, 0.02  # by which two surveys may differ on the depth of one target


@dataclass(eq=False)
class _Course:
    run: UtilityRun
    points: FloatArray  # (n, 3) on the plan, with NaN for an unknown depth
    is_mapped: bool
    links: list[LinkedLine] = field(default_factory=list)
    is_adrift: bool = False  # It was drawn on the globe, and the asset has since been moved from under it.


def follow_links(asset: Asset, shape: Shape | None) -> None:
    """Call with the asset locked, after linked lines or runs have changed."""
    links = list(LinkedLine.objects.filter(survey__asset=asset, label=RUN_LABEL, is_superseded=False))
    runs = list(asset.utility_runs.all())
    known = [_course_of(run, shape) for run in runs if run.joined_into_id is None]
    left = _match_by_course(_match_by_picks(links, known), known)
    first = max((run.number for run in runs), default=0) + 1
    new = [
        _Course(UtilityRun(asset=asset, number=number), _points(link), link.geometry is not None, [link])
        for number, link in enumerate(left, first)
    ]
    for course in (*known, *new):
        _derive(course, shape)
    bulk.update([course.run for course in known], _DERIVED)
    bulk.insert([course.run for course in new])


def drawn_on_plan(points: FloatArray, frame: str, shape: Shape | None) -> FloatArray:
    """(n, 2) metres, with NaN for a point of the globe that has no place on the asset's plan."""
    return points if frame == "grid" else from_map(shape, points, np.zeros(len(points))).on_plan()


def _points(record: LinkedLine | UtilityRun) -> FloatArray:
    return np.array(record.plan, dtype=float)


def _course_of(run: UtilityRun, shape: Shape | None) -> _Course:
    if run.drawn_points:
        xy_m = drawn_on_plan(np.array(run.drawn_points, dtype=float), run.drawn_frame, shape)
        if np.isfinite(xy_m).all():
            is_tied = isinstance(shape, Site) and shape.grid.origin is not None
            depths_m = np.full(len(xy_m), run.depth_m, dtype=float)
            return _Course(run, np.column_stack([xy_m, depths_m]), run.drawn_frame == "globe" or is_tied)
        return _Course(run, _points(run), True, is_adrift=True)
    return _Course(run, _points(run), run.geometry is not None)


def _match_by_picks(links: Sequence[LinkedLine], known: Sequence[_Course]) -> list[LinkedLine]:
    """Gives the links that are left. A run that a person has changed comes first, and may take several."""
    holders = defaultdict(list)
    for course in known:
        for pk in course.run.finding_ids:
            holders[pk].append(course)
    pairs = [
        (shared, link, course)
        for link in links
        for course, shared in Counter(one for pk in link.finding_ids for one in holders[pk]).items()
        if 2 * shared > min(len(link.finding_ids), len(course.run.finding_ids))
    ]
    left = dict.fromkeys(links)
    for _, link, course in sorted(pairs, key=lambda pair: (not pair[2].run.version, -pair[0])):
        # Picks that a correction has taken off a drawn course are shown again, as a run of their own.
        is_off = course.run.drawn_points and courses.lie_on(_points(link), course.points).sum() < 2
        if link in left and not is_off and (course.run.version or not course.links):
            course.links.append(link)
            del left[link]
    return list(left)


def _match_by_course(links: Sequence[LinkedLine], known: Sequence[_Course]) -> list[LinkedLine]:
    """Gives the links that are left. The nearest pairs are taken first."""
    left = dict.fromkeys(links)
    for _, link, course in sorted(_near_pairs(links, known), key=lambda pair: (not pair[2].run.version, pair[0])):
        has_room = course.run.version or not course.links
        if link in left and has_room and not any(_side_by_side(link, one, course) for one in course.links):
            course.links.append(link)
            del left[link]
    return list(left)


def _near_pairs(links: Sequence[LinkedLine], known: Sequence[_Course]) -> Iterator[tuple[float, LinkedLine, _Course]]:
    tree = shapely.STRtree([shapely.LineString(course.points[:, :2]) for course in known] if links else [])
    for link in links:
        picks = _points(link)
        for index in sorted(tree.query(shapely.LineString(picks[:, :2]), "dwithin", SAME_COURSE_M)):
            course = known[index]
            is_comparable = course.is_mapped == (link.geometry is not None) and _as_deep(link, course.run)
            if is_comparable and courses.lie_on(picks, course.points).mean() > 0.5:
                away_m = shapely.distance(shapely.points(picks[:, :2]), tree.geometries[index])
                yield float(np.median(away_m)), link, course


def _as_deep(link: LinkedLine, run: UtilityRun) -> bool:
    if link.depth_m is None or run.depth_m is None:
        return True
    return abs(link.depth_m - run.depth_m) <= _DEPTH_M + _DEPTH_SHARE * max(link.depth_m, run.depth_m)


def _side_by_side(link: LinkedLine, other: LinkedLine, course: _Course) -> bool:
    one_m, other_m = (courses.along(_points(one), course.points) for one in (link, other))
    return bool(min(one_m.max(), other_m.max()) > max(one_m.min(), other_m.min()))


def _derive(course: _Course, shape: Shape | None) -> None:
    run, points, is_mapped = course.run, course.points, course.is_mapped
    ids = np.array([pk for link in course.links for pk in link.finding_ids], dtype=int)
    pieces = [_points(link) for link in course.links]
    if run.drawn_points:
        picks = np.vstack([np.empty((0, 3)), *pieces])
        is_on = courses.lie_on(picks, points)
        ids, points = ids[is_on], courses.with_depths(points, picks[is_on])
    elif pieces:
        points, is_mapped = courses.joined(pieces), all(link.geometry is not None for link in course.links)
    if run.entered_depth_m is not None:
        points[:, 2] = run.entered_depth_m
    depths_m = points[np.isfinite(points[:, 2]), 2]
    run.is_detected, run.finding_ids = bool(len(ids)), ids.tolist() or run.finding_ids
    run.plan = [[x_m, y_m, None if np.isnan(depth_m) else depth_m] for x_m, y_m, depth_m in points.tolist()]
    run.length_m = float(lengths_along(points[:, :2])[-1])
    run.depth_m = float(np.median(depths_m)) if len(depths_m) else None
    run.least_depth_m = float(depths_m.min()) if len(depths_m) else None
    if (pieces or run.drawn_points) and not course.is_adrift:
        run.geometry = stored(on_map(shape, run.plan)) if shape and is_mapped else None
