"""Point picks, and the lines on which they were made. Everything is in metres on one flat grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import scipy
import shapely

from underfoot.arrays import FloatArray, IntArray

Polyline: TypeAlias = tuple[tuple[float, float], ...]
# Each line's id, and the stretches of it that were assessed.
Paths: TypeAlias = Mapping[str, Sequence[Polyline]]

# A line shows an apex only where it cuts across a target, not where it runs along one.
LEAST_CROSSING_SINE = float(np.sin(np.radians(25)))
PARALLEL_COSINE = float(np.cos(np.radians(15)))
_APART_M = 1e5  # between lines on a third axis, so that one tree can search a single line


@dataclass(frozen=True)
class GridPick:
    x_m: float
    y_m: float
    depth_m: float | None
    uncertainty_m: float  # of x and y
    line: str


@dataclass(frozen=True, eq=False)
class Crossings:
    """Where survey lines cut across a straight stretch, in order along it."""

    along_m: FloatArray
    xy_m: FloatArray
    line: IntArray
    sine: FloatArray  # of the angle between the two
    pitch_m: FloatArray  # the usual distance along the stretch from one such line to the next


class SurveyGrid:
    def __init__(self, picks: Sequence[GridPick], paths: Paths) -> None:
        self.xy_m = np.array([(pick.x_m, pick.y_m) for pick in picks], dtype=float).reshape(-1, 2)
        self.depth_m = np.array([pick.depth_m for pick in picks], dtype=float)
        numbers = {name: number for number, name in enumerate(dict.fromkeys([*paths, *(pick.line for pick in picks)]))}
        self.line = np.array([numbers[pick.line] for pick in picks], dtype=int)
        self._tree = scipy.spatial.cKDTree(np.column_stack([self.xy_m, self.line * _APART_M]))

        # The wobble of a walked line would otherwise set the angle at which it crosses.
        stretches = [
            (numbers[name], shapely.get_coordinates(shapely.LineString(path).simplify(0.05)))
            for name in paths
            for path in paths[name]
        ]
        pieces = [(number, *start, *end) for number, xy in stretches for start, end in pairwise(xy)]
        table = np.array(pieces, dtype=float).reshape(-1, 5)
        table = table[(table[:, 1:3] != table[:, 3:]).any(axis=1)]
        self._piece_line, self._starts, self._steps = (
            table[:, 0].astype(int),
            table[:, 1:3],
            table[:, 3:] - table[:, 1:3],
        )
        self._lengths_m = np.hypot(*self._steps.T)
        self.length_m = float(self._lengths_m.sum())

        self.heading, middles = np.zeros((len(numbers), 2)), np.zeros((len(numbers), 2))
        for number in np.unique(self._piece_line):
            own = self._piece_line == number
            ends = np.vstack([self._starts[own], self._starts[own] + self._steps[own]])
            middles[number], self.heading[number] = straight_fit(ends)
        self.spacing_m = np.array([self._spacing_m(heading, middles) for heading in self.heading])

        # How far along its line a pick may be from where it is expected: never as far as the next target.
        to_next_m = self._tree.query(self._tree.data, k=[2], distance_upper_bound=_APART_M / 2)[0]
        self.widest_gate_m = 0.45 * float(np.median(to_next_m)) if len(picks) else np.inf
        doubt_m = float(np.median([pick.uncertainty_m for pick in picks])) if len(picks) else 0.0
        self.gate_m = min(float(np.clip(2.5 * doubt_m, 0.05, 1.0)), self.widest_gate_m)

    def crossings(self, start: FloatArray, heading: FloatArray, first_m: float, last_m: float) -> Crossings:
        """Between two distances from a point along a unit direction."""
        across = heading[0] * self._steps[:, 1] - heading[1] * self._steps[:, 0]
        piece = np.flatnonzero(np.abs(across) >= LEAST_CROSSING_SINE * self._lengths_m)
        (x, y), (step_x, step_y), across = (self._starts[piece] - start).T, self._steps[piece].T, across[piece]
        along_m, share = (x * step_y - y * step_x) / across, (x * heading[1] - y * heading[0]) / across
        met = np.flatnonzero((share >= 0) & (share < 1) & (along_m >= first_m) & (along_m <= last_m))
        met = met[np.argsort(along_m[met])]
        line, sine = self._piece_line[piece[met]], np.abs(across[met]) / self._lengths_m[piece[met]]
        return Crossings(along_m[met], start + along_m[met, None] * heading, line, sine, self.spacing_m[line] / sine)

    def nearest(self, xy_m: FloatArray, line: IntArray, count: int = 1) -> tuple[FloatArray, IntArray]:
        """(n, count) distances to the picks nearest these points on these lines, and their indexes; inf for none."""
        where = np.column_stack([xy_m, line * _APART_M])
        return self._tree.query(where, k=list(range(1, count + 1)), distance_upper_bound=_APART_M / 2)

    def _spacing_m(self, heading: FloatArray, middles: FloatArray) -> float:
        """Between the lines parallel to this one. The channels of an array lie closer, so the wider gaps count."""
        parallel = np.abs(self.heading @ heading) > PARALLEL_COSINE
        gaps_m = np.diff(np.sort(middles[parallel] @ [heading[1], -heading[0]]))
        return float(np.quantile(gaps_m[gaps_m > 0.02], 0.75, method="lower")) if (gaps_m > 0.02).any() else 1.0


def run_one_way(paths: Sequence[Polyline]) -> bool:
    """Whether next to all of their length is parallel, so that no line crosses what lies along them."""
    steps = np.array([complex(*end) - complex(*start) for path in paths for start, end in pairwise(path)])
    # With its angle doubled, a step and its reverse are alike.
    doubled = np.sum(np.abs(steps) * np.exp(2j * np.angle(steps)))
    return bool(abs(doubled) > PARALLEL_COSINE * np.abs(steps).sum())


def straight_fit(xy_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The middle and the unit direction, from first towards last, of the best straight line through (n, 2) points."""
    middle = xy_m.mean(axis=0)
    (xx, xy), (_, yy) = (xy_m - middle).T @ (xy_m - middle)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    heading = np.array([np.cos(angle), np.sin(angle)])
    return middle, heading if heading @ (xy_m[-1] - xy_m[0]) >= 0 else -heading
