"""A line on the earth, measured: from a position to distance and offset, and back."""

from functools import cached_property

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.plane import EARTH, Plane, right_of

LONGEST_M = 5_000_000
_LONGEST_PIECE_M = 1000
_WIDEST_JOIN_M = 25  # between the ends of two parts of one centre-line


class Centreline:
    """Distances are geodesic, so they are true at any length; the plane only finds the nearest piece."""

    def __init__(self, lonlat: FloatArray) -> None:
        lonlat = lonlat[np.concatenate([[True], _piece_lengths_m(lonlat) > 1e-4])]
        if len(lonlat) < 2:
            raise InputError("A centre-line needs two different points.")
        if _piece_lengths_m(lonlat).sum() > LONGEST_M:
            raise InputError("The centre-line is longer than {:,} km: split it into several assets.", LONGEST_M // 1000)
        self.lonlat = _with_short_pieces(lonlat)
        self.plane = Plane.around(self.lonlat[:, 0], self.lonlat[:, 1])
        self._lengths_m = _piece_lengths_m(self.lonlat)
        self.vertex_m = np.concatenate([[0.0], np.cumsum(self._lengths_m)])
        self.length_m = float(self.vertex_m[-1])
        self._xy = self.plane.metres(self.lonlat)
        self._steps = np.diff(self._xy, axis=0)
        self._headings = self._steps / np.hypot(*self._steps.T)[:, None]

    @cached_property
    def _pieces(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.linestrings(np.stack([self._xy[:-1], self._xy[1:]], axis=1)), node_capacity=4)

    def locate(self, lonlat: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For (n, 2) points: distance along, offset to the right, and how far each is from the line. NaN stays NaN.

        Past either end the line runs straight on, so a distance may be negative or exceed the length.
        """
        result = np.full((3, len(lonlat)), np.nan)
        xy = self.plane.metres(lonlat)
        known = np.flatnonzero(np.isfinite(xy).all(axis=1))
        xy = xy[known]
        piece = self._pieces.query_nearest(shapely.points(xy), all_matches=False)[1]
        last = len(self._steps) - 1
        step, from_start = self._steps[piece], xy - self._xy[piece]
        share = (from_start * step).sum(axis=1) / (step**2).sum(axis=1)
        away_m = np.hypot(*(from_start - np.clip(share, 0, 1)[:, None] * step).T)
        share = np.clip(share, np.where(piece == 0, -np.inf, 0), np.where(piece == last, np.inf, 1))
        aside = from_start - share[:, None] * step
        # Outside a sharp corner, only the two pieces together tell left from right.
        neighbour = np.clip(piece + (share >= 1) - (share <= 0), 0, last)
        side = np.sign((aside * right_of(self._headings[piece] + self._headings[neighbour])).sum(axis=1))
        result[:, known] = self.vertex_m[piece] + share * self._lengths_m[piece], side * np.hypot(*aside.T), away_m
        return result[0], result[1], result[2]

    def lonlat_at(self, distance_m: FloatArray, offset_m: FloatArray | float = 0.0) -> FloatArray:
        piece = np.clip(np.searchsorted(self.vertex_m, distance_m, side="right") - 1, 0, len(self._steps) - 1)
        share = (distance_m - self.vertex_m[piece]) / self._lengths_m[piece]
        aside = right_of(self._headings[piece]) * np.reshape(offset_m, (-1, 1))
        return self.plane.degrees(self._xy[piece] + share[:, None] * self._steps[piece] + aside)

    def between(self, start_m: float, end_m: float) -> FloatArray:
        """The (n, 2) vertices from one distance to a greater one."""
        first, last = np.searchsorted(self.vertex_m, [start_m + 1e-3, end_m - 1e-3])
        ends = self.lonlat_at(np.array([start_m, end_m]))
        return np.vstack([ends[0], self.lonlat[first:last], ends[1]])


def join_parts(lines: shapely.Geometry) -> FloatArray:
    """One run of vertices from parts in any order and direction. It runs the way that most of their length does."""
    parts = [shapely.get_coordinates(part) for part in shapely.get_parts(lines) if not part.is_empty]
    if len(parts) == 1:
        return parts[0]
    plane = Plane.around(*np.array([part[0] for part in parts]).T)
    ends = plane.metres(np.array([part[[0, -1]] for part in parts]).reshape(-1, 2))  # part i has rows 2i and 2i + 1
    free = np.arange(len(ends)) > 1
    tips = [ends[0], ends[1]]
    chain = [(0, True)]  # each part, and whether it runs as drawn
    while free.any():
        gaps_m = np.where(free, [np.hypot(*(ends - tip).T) for tip in tips], np.inf)
        at_tail, end = divmod(int(np.argmin(gaps_m)), len(ends))
        if gaps_m[at_tail, end] > _WIDEST_JOIN_M:
            lon, lat = parts[end // 2][-(end % 2)]
            raise InputError(
                "The parts do not join into one line: the one that ends at {:.5f}, {:.5f} is {:,.0f m} from either "
                "end of the rest. Import each line or branch as its own asset.",
                lat,
                lon,
                gaps_m[at_tail, end],
            )
        chain.insert(len(chain) * at_tail, (end // 2, end % 2 != at_tail))
        tips[at_tail] = ends[end ^ 1]
        free[[end, end ^ 1]] = False
    in_order = [parts[index] if as_drawn else parts[index][::-1] for index, as_drawn in chain]
    _refuse_doubling_back(plane, in_order)
    vote = sum(_piece_lengths_m(parts[index]).sum() * (1 if as_drawn else -1) for index, as_drawn in chain)
    return np.vstack(in_order)[:: 1 if vote >= 0 else -1]


def _refuse_doubling_back(plane: Plane, chain: list[FloatArray]) -> None:
    """Two tracks side by side have ends close enough to join, and would give a line of twice the length."""
    lines = [shapely.LineString(plane.metres(part)) for part in chain]
    for before, after, part in zip(lines, lines[1:], chain[1:], strict=False):
        shorter, longer = sorted([before, after], key=shapely.length)
        beside = shapely.distance(shorter.interpolate([0, 0.5, 1], normalized=True), longer)
        if shorter.length > 4 * _WIDEST_JOIN_M and beside.max() < _WIDEST_JOIN_M:
            raise InputError(
                "Two parts run side by side from {:.5f}, {:.5f}. Import each track or carriageway as its own asset.",
                part[0, 1],
                part[0, 0],
            )


def _piece_lengths_m(lonlat: FloatArray) -> FloatArray:
    return np.asarray(EARTH.line_lengths(lonlat[:, 0], lonlat[:, 1]))


def _with_short_pieces(lonlat: FloatArray) -> FloatArray:
    """Long pieces gain vertices, so that each is as straight in the plane as on the earth."""
    extra = (_piece_lengths_m(lonlat) // _LONGEST_PIECE_M).astype(int)
    long, (lon, lat) = np.flatnonzero(extra), lonlat.T
    added = [EARTH.npts(lon[index], lat[index], lon[index + 1], lat[index + 1], extra[index]) for index in long]
    return np.insert(lonlat, np.repeat(long + 1, extra[long]), np.vstack(added), axis=0) if added else lonlat
