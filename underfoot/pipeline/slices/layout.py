"""How a survey's lines lie against each other: their two directions, their neighbours, and how far apart they are."""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray, IntArray
from underfoot.pipeline.slices.lines import LineGroup

MOST_POINTS = 40_000  # along all the lines together
TRANSECTS = 160  # in each direction
LEAST_SHARE = 0.08  # of all the length; less in one direction is only turns and stray lines
SAME_PATH_M = 0.015  # a second pass this close is no neighbour
STRAIGHT = 0.5  # how alike the headings along a line must be for all of it to count in one direction
HEADING_M = 0.5  # on each side; over less, the wobble of a GPS track would set the heading


@dataclass(frozen=True)
class Neighbour:
    """A place on one line, and the nearest place straight across from it."""

    line: int
    along_m: float
    other_line: int
    other_along_m: float
    offset_m: float  # positive to the left
    is_opposed: bool  # the two were walked in opposite directions


@dataclass(frozen=True, eq=False)
class Layout:
    xy_m: FloatArray  # points along all the lines
    axis: FloatArray  # the unit vector of direction 0; direction 1 lies across it
    neighbours: tuple[list[Neighbour], list[Neighbour]]  # in each direction
    line_directions: list[int]  # the one that most of each line runs in

    def spacing_m(self, direction: int) -> float | None:
        """The wider of the usual gaps between its lines; None if most of their length has no neighbour."""
        gaps_m = [abs(one.offset_m) for one in self.neighbours[direction]]
        return float(np.quantile(gaps_m, 0.75, method="lower")) if len(gaps_m) >= TRANSECTS / 2 else None


def headings(xy_m: FloatArray, step_m: float, uncertainty_m: float) -> FloatArray:
    """Unit vectors along (n, 2) evenly spaced points; zero where that is unknown."""
    index, reach = np.arange(len(xy_m)), max(round((HEADING_M + 2 * uncertainty_m) / step_m), 1)
    known = np.flatnonzero(np.isfinite(xy_m[:, 0]))
    first, last = (known[0], known[-1]) if len(known) else (0, 0)
    steps = np.nan_to_num(xy_m[np.clip(index + reach, first, last)] - xy_m[np.clip(index - reach, first, last)])
    return steps / np.maximum(np.hypot(*steps.T), 1e-9)[:, None]


def directions(heading: FloatArray, axis: FloatArray) -> IntArray:
    """0 where one line runs along the axis, either way, and 1 where it runs across."""
    doubled = (heading @ [1, 1j] / (axis @ [1, 1j])) ** 2
    if abs(doubled.mean()) > STRAIGHT:
        doubled[:] = doubled.mean()
    return (doubled.real < 0).astype(int)


def layout_of(group: LineGroup) -> Layout:
    step_m = sum(line.length_m for line in group.lines) / MOST_POINTS
    along = [np.linspace(0, line.length_m, round(line.length_m / step_m) + 2) for line in group.lines]
    paths = [line.xy_m(along_m, group.epsg) for line, along_m in zip(group.lines, along, strict=True)]
    heads = [headings(path, step_m, line.uncertainty_m) for path, line in zip(paths, group.lines, strict=True)]
    heading, xy_m, along_m = np.vstack(heads), np.vstack(paths), np.concatenate(along)
    angle = np.angle(((heading @ [1, 1j]) ** 4).sum()) / 4
    axis = np.array([np.cos(angle), np.sin(angle)])
    ways = [directions(one, axis) for one in heads]
    direction = np.concatenate(ways)
    line, known = np.repeat(np.arange(len(paths)), list(map(len, paths))), np.isfinite(xy_m[:, 0])

    def neighbours(wanted: int) -> list[Neighbour]:
        own = np.flatnonzero(known & (direction == wanted))
        if len(own) < LEAST_SHARE * known.sum():
            return []
        return _neighbours(xy_m[own], heading[own], line[own], along_m[own], np.diff(own) == 1)

    return Layout(xy_m[known], axis, (neighbours(0), neighbours(1)), [round(one.mean()) for one in ways])


def _neighbours(
    xy_m: FloatArray, heading: FloatArray, line: IntArray, along_m: FloatArray, follows: np.ndarray
) -> list[Neighbour]:
    """What transects, square to the lines, meet first on each side. A line that snakes is its own neighbour."""
    found, joined = [], follows & (line[1:] == line[:-1])
    for at in np.random.default_rng(0).integers(len(xy_m), size=TRANSECTS):
        ahead_m = xy_m @ heading[at] - xy_m[at] @ heading[at]
        met = np.flatnonzero(joined & ((ahead_m[1:] > 0) != (ahead_m[:-1] > 0)))
        share = ahead_m[met] / (ahead_m[met] - ahead_m[met + 1])
        crossing_m = xy_m[met] + share[:, None] * (xy_m[met + 1] - xy_m[met])
        left_m = (crossing_m - xy_m[at]) @ [-heading[at, 1], heading[at, 0]]
        other_along_m, cosine = along_m[met] + share * (along_m[met + 1] - along_m[met]), heading[met] @ heading[at]
        # On its own line, only a later or an earlier leg counts, and no wobble of the track.
        is_other = (line[met] != line[at]) | (np.abs(other_along_m - along_m[at]) > 2 * np.abs(left_m) + HEADING_M)
        for side in (1, -1):
            if len(beside := np.flatnonzero(is_other & (side * left_m > SAME_PATH_M))):
                i = beside[np.abs(left_m[beside]).argmin()]
                found.append(Neighbour(line[at], along_m[at], line[met[i]], other_along_m[i], left_m[i], cosine[i] < 0))
    return found
