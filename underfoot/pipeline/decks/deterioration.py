"""From the bars of a deck's lines to the stretches that have deteriorated, and to those of which nothing is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from underfoot.arrays import BoolArray
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.messages import Message, code_of
from underfoot.pipeline.decks.attenuation import with_attenuation
from underfoot.pipeline.decks.bars import Bars
from underfoot.pipeline.decks.detector import DEFAULT_THRESHOLD_DB, LABEL
from underfoot.pipeline.lines.detection import LineResult

BRIDGING_SHARE = 0.5  # of the threshold: one bar that has lost this much does not part two stretches
FEWEST_BARS = 2  # One weak bar alone may be thinner than the rest, or lie askew.
NO_BARS = Message("no_bars", "no mat of bars was picked: there is none, or bad concrete has absorbed its echoes")
TOO_FEW_BARS = Message("too_few_bars", "too few bars were picked to show what sound concrete gives")


def assess_deck(
    picked: Sequence[tuple[Bars, LineResult]], traces: Sequence[int], threshold_db: float = DEFAULT_THRESHOLD_DB
) -> list[tuple[Bars, LineResult]]:
    """What `pick_bars` gave for each line of one deck, completed. `traces` is the number that each line has.

    It may be given its own results, to judge them by another threshold.
    """
    judged = with_attenuation([bars for bars, _ in picked])
    return [
        _assess_line(bars, result, count, threshold_db)
        for bars, (_, result), count in zip(judged, picked, traces, strict=True)
    ]


def _assess_line(bars: Bars, searched: LineResult, traces: int, threshold_db: float) -> tuple[Bars, LineResult]:
    is_judged = bool(bars.is_assessed.any())
    # The strongest echo where a bar is missing can show that it has faded. It cannot show that the concrete is sound.
    is_known = bars.is_pick | (bars.attenuation_db >= threshold_db)
    bars = replace(bars, attenuation_db=np.where(is_known, bars.attenuation_db, np.nan), threshold_db=threshold_db)
    found: tuple[list[Detection], list[Detection]] = [], []
    for rows in _stretches(bars, threshold_db):
        is_weak = bool(rows.stop - rows.start < FEWEST_BARS)
        found[is_weak].append(_detection(bars, rows, searched.measured.period_samples, threshold_db, is_weak))
    reason = TOO_FEW_BARS if len(bars.trace) and not is_judged else NO_BARS
    faults = [gap for gap in searched.not_assessed if code_of(gap.reason) not in (NO_BARS.code, TOO_FEW_BARS.code)]
    unpicked = _unpicked(bars, bars.is_pick & is_judged, faults, traces, reason)
    gaps = sorted([*faults, *unpicked], key=lambda gap: gap.first_trace)
    return bars, LineResult(tuple(found[0]), tuple(gaps), searched.measured, tuple(found[1]))


def _stretches(bars: Bars, threshold_db: float) -> list[slice]:
    is_past = bars.attenuation_db >= threshold_db
    is_past[1:-1] |= is_past[:-2] & is_past[2:] & (bars.attenuation_db[1:-1] >= BRIDGING_SHARE * threshold_db)
    follows = is_past[1:] & is_past[:-1] & (bars.first_trace[1:] - bars.last_trace[:-1] < 1)
    starts, ends = is_past.copy(), is_past.copy()
    starts[1:] &= ~follows
    ends[:-1] &= ~follows
    return list(map(slice, np.flatnonzero(starts), np.flatnonzero(ends) + 1))


def _detection(bars: Bars, rows: slice, period: float, threshold_db: float, is_weak: bool) -> Detection:
    """Its score rises from 0.5 at the threshold, or from half that for one bar. Its depth is that of its bars."""
    samples, mean_db = bars.sample[rows], np.average(bars.attenuation_db[rows], weights=bars.length_m[rows])
    score = (1 - 0.5 * min(threshold_db / float(mean_db), 1) ** 2) / (2 if is_weak else 1)
    corners = (
        bars.first_trace[rows][0],
        max(samples.min() - period, 0),
        bars.last_trace[rows][-1],
        samples.max() + period,
    )
    first, top, last, bottom = np.round(corners, 2).tolist()
    return Detection(LABEL, round(float(score), 4), (first, top, last, bottom), round(float(np.median(samples)), 2))


def _unpicked(
    bars: Bars, is_assessed: BoolArray, faults: Sequence[NotAssessed], traces: int, reason: Message
) -> list[NotAssessed]:
    """The stretches that no bar speaks for, and that no fault accounts for."""
    spans = [*zip(bars.first_trace[is_assessed], bars.last_trace[is_assessed], strict=True)]
    spans += [(fault.first_trace, fault.last_trace) for fault in faults]
    gaps, reached = [], 0.0
    for first, last in [*sorted(spans), (traces - 1, traces - 1)]:
        if first - reached >= 1:
            gaps.append(NotAssessed(int(reached), int(np.ceil(first)), reason))
        reached = max(reached, last)
    return gaps
