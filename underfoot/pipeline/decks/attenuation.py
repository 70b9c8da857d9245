"""How much weaker each bar's echo is than that of a bar at the same depth in the deck's sound concrete."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.pipeline.decks.bars import Bars

FEWEST_BARS = 5  # Fewer cannot show what sound concrete gives.
BARS_FOR_OWN_LEVEL = 20
SPREADING_DB = 20  # for ten times the two-way time
SHORTEST_NS = 0.5  # Nearer the antenna, an echo grows no stronger.
# The loss in sound concrete, less any gain that was recorded. Its upper end keeps out the line that would run from
# sound bars to those in salty concrete, which are both later and weaker.
LOSSES_DB_PER_NS = np.arange(-12, 6.01, 0.25)
USUAL_LOSS_DB_PER_NS, LOSS_SPREAD_DB_PER_NS = 0.0, 20.0
STRONGEST_QUANTILE, SOUND_RANGE_DB, SOUND_SCATTER_DB = 0.9, 3.0, 1.0
MOST_FITTED = 20_000


def with_attenuation(lines: Sequence[Bars]) -> list[Bars]:
    """Lines of one session share their sound level, so that one which lies wholly in bad concrete shows it."""
    sessions = defaultdict(list)
    for index, bars in enumerate(lines):
        sessions[bars.session].append(index)
    judged = [replace(bars, attenuation_db=np.full(len(bars.trace), np.nan)) for bars in lines]
    for members in sessions.values():
        some = [lines[index] for index in members]
        times_ns, picks = _times_ns(some), np.flatnonzero(np.concatenate([bars.is_pick for bars in some]))
        if len(picks) < FEWEST_BARS:
            continue
        picks = picks[:: 1 + len(picks) // MOST_FITTED]
        amplitude_db = np.concatenate([bars.amplitude_db for bars in some])
        level_db, loss = _sound_concrete(np.concatenate(times_ns)[picks], amplitude_db[picks])
        for index, bars, twt_ns in zip(members, some, times_ns, strict=True):
            corrected_db = _corrected(twt_ns, bars.amplitude_db, loss)
            # A line that is stronger than the rest, by drift or by better contact, would hide part of its loss.
            own_db = _sound_level(corrected_db[bars.is_pick]) if bars.is_pick.sum() >= BARS_FOR_OWN_LEVEL else level_db
            judged[index] = replace(bars, attenuation_db=max(level_db, own_db) - corrected_db)
    return judged


def _times_ns(lines: Sequence[Bars]) -> list[FloatArray]:
    """Two-way times by one time zero. A shallow echo drags the middle of the direct wave, but not its onset."""
    usual_ns = np.median([bars.lag_ns for bars in lines if bars.lag_ns is not None] or [0])
    return [bars.twt_ns + (0 if bars.lag_ns is None else bars.lag_ns - usual_ns) for bars in lines]


def _corrected(twt_ns: FloatArray, amplitude_db: FloatArray, loss_db_per_ns: float) -> FloatArray:
    return amplitude_db + SPREADING_DB * np.log10(np.maximum(twt_ns, SHORTEST_NS)) + loss_db_per_ns * twt_ns


def _sound_level(corrected_db: FloatArray) -> float:
    strongest_db = np.quantile(corrected_db, STRONGEST_QUANTILE, method="lower")
    return float(np.median(corrected_db[corrected_db > strongest_db - SOUND_RANGE_DB]))


def _sound_concrete(twt_ns: FloatArray, amplitude_db: FloatArray) -> tuple[float, float]:
    """Its level, and its loss in dB/ns: the one by which most of the strongest bars come out alike."""

    def tried(loss: float) -> tuple[float, float, float]:
        corrected_db = _corrected(twt_ns, amplitude_db, loss)
        level_db = _sound_level(corrected_db)
        alike = np.exp(-0.5 * np.square((corrected_db - level_db) / SOUND_SCATTER_DB)).mean()
        return alike - ((loss - USUAL_LOSS_DB_PER_NS) / LOSS_SPREAD_DB_PER_NS) ** 2, level_db, loss

    return max(map(tried, LOSSES_DB_PER_NS.tolist()))[1:]
