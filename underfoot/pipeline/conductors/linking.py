"""Picks that line up across survey lines, joined into conductors, pipes or bars."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import comb

import numpy as np
import scipy

from underfoot.arrays import BoolArray
from underfoot.geo.plane import lengths_along
from underfoot.pipeline.conductors.survey_grid import (
    LEAST_CROSSING_SINE,
    PARALLEL_COSINE,
    GridPick,
    Paths,
    SurveyGrid,
    straight_fit,
)

FEWEST_PICKS = 3
MOST_MISSES = 2  # lines in a row with no pick, across which a run carries on
WIDEST_HOLE = 3.5  # line spacings of unsurveyed ground, likewise
_ROUNDS = 4
_STEERING_PICKS = 8
_CHANCE = 0.02  # a run is dropped if strays would form more like it than this in a survey

_Chain = list[tuple[int, int]]  # each pick's index, and the lines that showed nothing just before it


@dataclass(frozen=True)
class LinkedRun:
    """One conductor, pipe or bar, as far as it could be followed."""

    points: tuple[tuple[float, float, float | None], ...]  # x, y and depth at each pick
    picks: tuple[int, ...]  # indexes into the picks that were linked
    missed: int  # lines that cross it and show no pick
    length_m: float


def link_picks(picks: Sequence[GridPick], paths: Paths) -> list[LinkedRun]:
    """Each pick joins at most one run; the rest are strays. So are picks on a line with no path.

    Pairs of neighbouring picks are followed both ways. A regular mesh lines up along its diagonals too, so the
    chains that hold the most such pairs take their picks first, and later rounds try what is left.
    """
    if len(picks) < FEWEST_PICKS:
        return []
    grid = SurveyGrid(picks, paths)
    free = np.full(len(picks), True)
    chains: list[_Chain] = []
    for rank in range(_ROUNDS):
        found: list[_Chain] = []
        holder: dict[int, set[int]] = {}
        votes: Counter[int] = Counter()
        for first, second in _seeds(grid, free, rank):
            shared = holder.get(first, set()) & holder.get(second, set())
            if not shared:
                shared = {len(found)}
                found.append(_followed(grid, free, first, second))
                for pick, _ in found[-1]:
                    holder.setdefault(pick, set()).update(shared)
            votes.update(shared)
        for index in sorted(votes, key=lambda index: (-votes[index], -len(found[index]))):
            for chain in _sound_parts(found[index], free):
                free[[pick for pick, _ in chain]] = False
                chains.append(chain)
    strays = int(free.sum())
    runs = [_run(grid, chain) for chain in chains if not _could_be_chance(grid, chain, strays)]
    return sorted(runs, key=lambda run: run.points[0][:2])


def _seeds(grid: SurveyGrid, free: BoolArray, rank: int) -> list[tuple[int, int]]:
    """Each free pick with its nearest free picks on parallel lines close by; the squarest pairs first."""
    pairs: list[tuple[float, int, int]] = []
    index = np.flatnonzero(free)
    tree = scipy.spatial.cKDTree(grid.xy_m[index])
    for line in np.unique(grid.line[index]):
        own = index[grid.line[index] == line]
        heading, reach_m = grid.heading[line], WIDEST_HOLE * grid.spacing_m[line]
        middle = grid.xy_m[own].mean(axis=0)
        near = index[tree.query_ball_point(middle, np.hypot(*(grid.xy_m[own] - middle).T).max() + reach_m)]
        aside_m = np.abs((grid.xy_m[near] - middle) @ [heading[1], -heading[0]])
        parallel = np.abs(grid.heading[grid.line[near]] @ heading) > PARALLEL_COSINE
        others = near[parallel & (grid.line[near] != line) & (aside_m <= reach_m)]
        if len(others) <= rank:
            continue
        gap_m, nearest = scipy.spatial.cKDTree(grid.xy_m[others]).query(grid.xy_m[own], k=[rank + 1])
        partner, gap_m = others[nearest[:, 0]], np.maximum(gap_m[:, 0], 1e-9)
        sine = np.abs((grid.xy_m[partner] - grid.xy_m[own]) @ [heading[1], -heading[0]]) / gap_m
        good = (sine >= LEAST_CROSSING_SINE) & (gap_m <= reach_m) & (gap_m > 0.02)
        pairs += zip((-sine[good]).tolist(), own[good].tolist(), partner[good].tolist(), strict=True)
    return [(first, second) for _, first, second in sorted(pairs)]


def _followed(grid: SurveyGrid, free: BoolArray, first: int, second: int) -> _Chain:
    gap = grid.xy_m[second] - grid.xy_m[first]
    between = grid.crossings(grid.xy_m[first], gap / np.hypot(*gap), 0, float(np.hypot(*gap))).line
    chain = [(first, 0), (second, int(((between != grid.line[first]) & (between != grid.line[second])).sum()))]
    for _ in range(2):
        while onward := _next_picks(grid, free, [pick for pick, _ in chain[-_STEERING_PICKS:]]):
            if onward[0][0] in dict(chain):
                break  # a ring
            chain += onward
        chain = [(pick, missed) for (pick, _), (_, missed) in zip(chain[::-1], [(0, 0), *chain[:0:-1]], strict=True)]
    return chain


def _next_picks(grid: SurveyGrid, free: BoolArray, recent: list[int]) -> _Chain:
    """The next pick straight ahead of these, or the next few once the direction is well known."""
    middle, heading = straight_fit(grid.xy_m[recent])
    along_m = (grid.xy_m[recent] - middle) @ heading
    ahead = grid.crossings(middle, heading, along_m[-1] - grid.gate_m / 2, np.inf)
    look = slice(4 * (MOST_MISSES + 1))
    distance_m, nearest = grid.nearest(ahead.xy_m[look], ahead.line[look], count=3)
    used, depth_m, spread = set(grid.line[recent].tolist()), grid.depth_m[recent[-1]], float(along_m @ along_m)
    onward: _Chain = []
    missed, last_m = 0, along_m[-1]
    for at_m, line, sine, pitch_m, distances_m, picks in zip(
        ahead.along_m, ahead.line, ahead.sine, ahead.pitch_m, distance_m.tolist(), nearest.tolist(), strict=False
    ):
        if line in used:
            continue
        if at_m - last_m > WIDEST_HOLE * pitch_m or missed > MOST_MISSES or len(onward) >= max(len(recent) // 2 - 1, 1):
            break
        # The gate opens with the error of the fitted line at that distance.
        gate_m = min(grid.gate_m * np.sqrt(1 + at_m**2 / max(spread, 1e-9) / 4) / np.sqrt(sine), grid.widest_gate_m)
        # A target that drops out of sight and comes back at another depth is more likely a different one.
        steepest = 0.5 if missed else 1.0
        costs = [
            (away_m / gate_m + step, pick)
            for away_m, pick in zip(distances_m, picks, strict=True)
            if away_m <= gate_m and free[pick] and (step := _depth_step(depth_m, grid.depth_m[pick])) <= steepest
        ]
        last_m = at_m
        if costs:
            onward.append((min(costs)[1], missed))
            used.add(line)
            missed = 0
        else:
            missed += 1
    return onward


def _depth_step(before_m: float, after_m: float) -> float:
    """1 is the largest step that one target is taken to make. An unknown depth is no evidence."""
    step = abs(after_m - before_m) / max(0.6 * max(before_m, after_m), 0.05)
    return step if step == step else 0.0


def _sound_parts(chain: _Chain, free: BoolArray) -> list[_Chain]:
    """The parts of a chain left without other runs' picks, and without lone picks beyond or between misses."""
    before = [MOST_MISSES, *(missed for _, missed in chain[1:]), MOST_MISSES]
    parts: list[_Chain] = [[]]
    gap = 0
    for (pick, missed), sides in zip(chain, pairwise(before), strict=True):
        gap += missed
        if not free[pick] or (min(sides) > 0 and sum(sides) > MOST_MISSES + 1):
            gap += 1
            continue
        if gap > MOST_MISSES:
            parts.append([])
        parts[-1].append((pick, gap if parts[-1] else 0))
        gap = 0
    kept = sum(map(len, parts))
    return [
        part
        for part in parts
        if len(part) >= FEWEST_PICKS and 2 * sum(missed for _, missed in part) <= len(part) and 2 * kept > len(chain)
    ]


def _could_be_chance(grid: SurveyGrid, chain: _Chain, strays: int) -> bool:
    """Any two strays make a line; each further pick needs one more to fall in its gate."""
    missed = sum(missed for _, missed in chain)
    in_gate = min(3 * grid.gate_m * strays / grid.length_m, 1)
    return len(chain) < 20 and strays * comb(len(chain) + missed, missed) * in_gate ** (len(chain) - 2) > _CHANCE


def _run(grid: SurveyGrid, chain: _Chain) -> LinkedRun:
    picks = [pick for pick, _ in chain]
    middle, heading = straight_fit(grid.xy_m[picks])
    straight = middle + np.outer((grid.xy_m[picks] - middle) @ heading, heading)
    # Scatter about a straight line is error in the picks; anything more is a bend.
    is_straight = np.quantile(np.hypot(*(grid.xy_m[picks] - straight).T), 0.9) <= grid.gate_m / 2
    xy_m = straight if is_straight else grid.xy_m[picks]
    depths_m = [None if np.isnan(depth_m) else depth_m for depth_m in grid.depth_m[picks].tolist()]
    points = [(x, y, depth_m) for (x, y), depth_m in zip(xy_m.tolist(), depths_m, strict=True)]
    way = 1 if heading[np.abs(heading).argmax()] > 0 else -1
    return LinkedRun(
        tuple(points[::way]), tuple(picks[::way]), sum(m for _, m in chain), float(lengths_along(xy_m)[-1])
    )
