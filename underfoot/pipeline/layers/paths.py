"""The best path through a section, and how far it can be believed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.pipeline.layers.sections import PERIOD, TURN, FlatSection, StationGrid, peak_near, shifted

WINDOW, OVERLAP = 128, 20  # stations. Windows are solved side by side, which is what makes it quick.
ROW_COST, JUMP_COST = 0.22, 4.5  # in units of the clutter's strength
STEPS = 200  # to such a unit. Paths are summed in 16-bit integers, which is quicker.
FAINTEST = 0.012  # of the surface echo: anything fainter may be a multiple
CLUTTER_M, LOCAL_M, SUSTAINED_M = 4.0, 0.75, 3.0  # on each side of a station
CLUTTER_SCORE, CLEAR_SCORE = 1.25, 2.0  # what a path through clutter reaches; and one along a plain interface
SHORTEST_M, LEAST_NEARBY_M, NEARBY_M = 3.0, 10.0, 25.0
BARRED = -3.0


@dataclass(frozen=True, eq=False)
class Path:
    row: FloatArray
    confidence: FloatArray  # 0 to 1
    echo: np.ndarray  # its complex value


def along(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean over so many stations on each side."""
    return scipy.ndimage.uniform_filter1d(values, 2 * reach + 1, axis=0, mode="reflect")


def clutter_of(section: FlatSection, sampling: StationGrid) -> FloatArray:
    """The usual strength round each place. The mean of square roots is hardly raised by an interface itself."""
    block, count = 4, len(section.values)
    firsts = np.arange(0, count, block)
    roots = np.sqrt(section.envelope[[firsts, np.minimum(firsts + block // 2, count - 1)]]).mean(axis=0)
    roots[:, : sampling.first_row] = roots[:, sampling.first_row : sampling.first_row + PERIOD].mean(axis=1)[:, None]
    roots = scipy.ndimage.uniform_filter1d(along(roots, sampling.stations(CLUTTER_M / block)), 5 * PERIOD, axis=1)
    near_surface = np.interp(np.arange(roots.shape[1]) - sampling.first_row, [PERIOD / 2, 1.5 * PERIOD], [3, 1])
    least = faintest(section, sampling) * near_surface.astype(np.float32)  # Some of the surface echo's tail is left.
    return np.repeat(np.maximum(roots * roots, least), block, axis=0)[:count]


def faintest(section: FlatSection, sampling: StationGrid) -> np.float32:
    return np.float32(FAINTEST * np.median(section.surface) * (1 if sampling.is_in_air else 0.2) + 1e-20)


def scores_of(values: np.ndarray, clutter: FloatArray, sampling: StationGrid) -> FloatArray:
    """Under a horn, the echo of a denser layer has the phase of the surface's, and is preferred."""
    smooth = values + values
    smooth[1:-1] += values[2:]
    smooth[1:-1] += values[:-2]
    score = np.abs(smooth)
    if sampling.is_in_air:
        score += 4 * values.real
    score /= clutter
    score *= 1 / 8 if sampling.is_in_air else 1 / 4
    score[:, : sampling.first_row] = score[:, -PERIOD // 2 :] = BARRED
    return np.minimum(score, 5, out=score)


def best_rows(score: FloatArray) -> IntArray:
    """The row at each station that gives the highest sum, less a cost for each row moved, which a jump limits."""
    stations, rows = score.shape
    row_cost, jump_cost = round(ROW_COST * STEPS), round(JUMP_COST * STEPS)
    whole = np.multiply(score, STEPS, out=np.empty(score.shape, np.int16), casting="unsafe")
    at = np.arange(-OVERLAP, WINDOW + OVERLAP)[:, None] + np.arange(0, stations, WINDOW)
    windows = whole[at.clip(0, stations - 1)]
    windows[(at < 0) | (at >= stations)] = 0  # Or a stone at the end of the line would count many times over.
    total = np.ascontiguousarray(windows.transpose(0, 2, 1))  # (step, row, window)
    best, paid, by_jump = (np.full_like(total[0], -jump_cost) for _ in range(3))
    moves = [(np.int16(row_cost * by), best[by:], best[:-by], paid[:-by], paid[by:]) for by in (1, 2, 4)]
    for before, here in pairwise(total):
        np.maximum(before - before.max(axis=0), by_jump, out=best)
        for price, lower, upper, from_above, from_below in moves:
            np.subtract(best, price, out=paid)
            np.maximum(lower, from_above, out=lower)
            np.maximum(upper, from_below, out=upper)
        here += best
    apart = np.abs(np.arange(rows)[:, None] - np.arange(rows))
    cost = np.where(apart < 8, row_cost * apart, jump_cost).astype(np.int16)
    path = np.empty(at.shape, int)
    total = np.ascontiguousarray(total.transpose(0, 2, 1))
    path[-1] = total[-1].argmax(axis=1)
    for step in range(len(total) - 2, OVERLAP - 1, -1):
        path[step] = (total[step] - cost.take(path[step + 1], axis=0)).argmax(axis=1)
    return path[OVERLAP:-OVERLAP].T.ravel()[:stations]


def bar(score: FloatArray, rows: IntArray, above: int, below: int) -> None:
    """Keep later paths off this one."""
    near = np.clip(rows[:, None] + np.arange(-above, below + 1), 0, score.shape[1] - 1)
    score.put(near + score.shape[1] * np.arange(len(score))[:, None], BARRED)


def timed(values: np.ndarray, rows: IntArray, sampling: StationGrid) -> tuple[FloatArray, np.ndarray, FloatArray]:
    """The echo along a path: its fractional row, its value, and the radians by which it strays from its usual phase."""
    row = peak_near(values, rows, 2)
    echo = shifted(values, row, 1)[:, 0]
    # An interface keeps its phase, but for a change of sign. Timing by that is steadier than by the envelope.
    usual = 0 if sampling.is_in_air else np.angle(along(np.exp(2j * np.angle(echo)), sampling.stations(25))) / 2
    lead = (np.angle(echo) - usual + np.pi / 2) % np.pi - np.pi / 2
    return row - lead / TURN, echo, lead


def steadied(row: FloatArray) -> FloatArray:
    """Without the leaps of single stations. A step stays sharp."""
    return scipy.ndimage.median_filter(row, 3, mode="nearest")


def follow(section: FlatSection, score: FloatArray, rows: IntArray, sampling: StationGrid) -> Path:
    """Time the echo along a path to a fraction of a row, and judge it."""
    stations, (row, echo, lead) = np.arange(len(rows)), timed(section.values, rows, sampling)
    moved = np.minimum(np.abs(np.diff(rows, prepend=rows[0])), PERIOD / 2)
    merit = np.minimum(score[stations, rows].clip(0), 1.5 * CLEAR_SCORE) - 0.5 * ROW_COST * moved
    merit *= 0.75 + 0.25 * np.cos(2 * lead)
    local, sustained = (along(merit, sampling.stations(reach_m)) for reach_m in (LOCAL_M, SUSTAINED_M))
    confidence = (np.minimum(local + 0.35, sustained) - CLUTTER_SCORE) / (CLEAR_SCORE - CLUTTER_SCORE)
    # Just under the surface, it must be an echo of its own, and no flank of what lies above.
    over = np.abs(section.values[stations, (rows - PERIOD + 1).clip(0)])
    is_flank = along(over, sampling.stations(LOCAL_M)) > 0.9 * along(np.abs(echo), sampling.stations(LOCAL_M))
    confidence[is_flank & (rows < sampling.first_row + PERIOD)] = 0
    if sampling.is_in_air:  # One that outshines the surface so soon after it is the surface, which was mistaken.
        confidence[(np.abs(echo) > section.surface) & (rows < 3 * PERIOD)] = 0
    return Path(steadied(row), confidence.clip(0, 1), echo)


def is_sustained(is_seen: BoolArray, sampling: StationGrid) -> BoolArray:
    """Soil has short streaks of its own. A layer that was laid shows over a good part of the ground nearby."""
    reach = sampling.stations(NEARBY_M)
    counts = scipy.ndimage.uniform_filter1d(is_seen.astype(float), 2 * reach + 1, mode="constant") * (2 * reach + 1)
    return is_seen & (counts >= sampling.stations(LEAST_NEARBY_M))


def long_runs(is_seen: BoolArray, rows: FloatArray, sampling: StationGrid, least_m: float = SHORTEST_M) -> BoolArray:
    """Leaves out what is seen only briefly, as a stone, a pipe or a lucky run of clutter is."""
    labels, _ = scipy.ndimage.label(is_seen)
    is_seen = is_seen & (np.bincount(labels)[labels] >= sampling.stations(least_m))
    pieces = np.cumsum(np.abs(np.diff(rows, prepend=rows[0])) > 1.5 * PERIOD)
    return is_seen & (np.bincount(pieces, is_seen)[pieces] >= sampling.stations(0.75))
