"""The course of one pipe or bar on a flat plan: joined from pieces, or drawn and given the depths of its picks."""

from collections.abc import Sequence

import numpy as np
import shapely

from underfoot.arrays import BoolArray, FloatArray
from underfoot.geo.plane import lengths_along

_NEAREST_M, _FARTHEST_M = 0.05, 0.5


def joined(pieces: Sequence[FloatArray]) -> FloatArray:
    """Pieces of (n, 2 or more) points as one course. Each is added by the nearest ends, and may be turned round."""
    course, *rest = pieces
    while rest:
        ways = [
            (index, *pair)
            for index, piece in enumerate(rest)
            for turned in (piece, piece[::-1])
            for pair in ((course, turned), (turned, course))
        ]
        index, before, after = min(ways, key=lambda way: float(np.hypot(*(way[1][-1, :2] - way[2][0, :2]))))
        course = np.vstack([before, after])
        del rest[index]
    return course


def lie_on(picks: FloatArray, course: FloatArray) -> BoolArray:
    """Which of (n, 3) picks are on a course. Radar tells two targets apart from about half their depth."""
    within_m = np.clip(np.nan_to_num(picks[:, 2] / 2), _NEAREST_M, _FARTHEST_M)
    return shapely.distance(shapely.points(picks[:, :2]), shapely.LineString(course[:, :2])) <= within_m


def along(points: FloatArray, course: FloatArray) -> FloatArray:
    """How far along a course each point lies."""
    return shapely.line_locate_point(shapely.LineString(course[:, :2]), shapely.points(points[:, :2]))


def with_depths(course: FloatArray, picks: FloatArray) -> FloatArray:
    """(n, 3): the course, with a point added at each pick. Its depths are theirs, or NaN if they have none."""
    picks = picks[np.isfinite(picks[:, 2])]
    if not len(picks):
        return np.column_stack([course[:, :2], np.full(len(course), np.nan)])
    corners_m, picks_m = lengths_along(course[:, :2]), along(picks, course)
    at_m, order = np.unique(np.concatenate([corners_m, picks_m]).round(6)), picks_m.argsort()
    xy_m = [np.interp(at_m, corners_m, course[:, axis]) for axis in (0, 1)]
    return np.column_stack([*xy_m, np.interp(at_m, picks_m[order], picks[order, 2])])
