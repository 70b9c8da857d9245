"""Checks a track bed's picks against the scatter round them: clean stones scatter, and what lies under them is quiet.

Rows are NaN where nothing was picked. A check that has no room to be made contradicts nothing.
"""

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.pipeline.layers.paths import along
from underfoot.pipeline.layers.sections import PERIOD, FlatSection, StationGrid

REACH_M = 3.0  # on each side of a station
PULSE, BAND = PERIOD - 1, round(1.5 * PERIOD)  # rows: that an echo fills on each side; that are judged beyond those
LEAST_OVER_BELOW, PLAIN_OVER_BELOW = 5.0, 6.0  # the echo of the fouling's top, against the scatter under it
LONG_M, LONG_OVER_BELOW = 6.0, 3.0  # Stones give no such long piece that rises and falls, so it needs less.
LEAST_OVER_LEVEL = 1.6  # and against what all stations share at that row
LEVEL_ROWS = PERIOD / 3  # the standard deviation below which a piece of a path is level
LEAST_ABOVE = 0.55  # the scatter just above the clean ballast's bottom, against that halfway up


def is_false_top(section: FlatSection, top: FloatArray, bottom: FloatArray, sampling: StationGrid) -> BoolArray:
    """Where an echo above the bottom is no top of fouling. Each unbroken piece stands or falls as a whole.

    Under a lucky run of stones the scatter goes on. An echo of the sleepers is level, and shows all along the line.
    """
    last = np.fmin(top + PULSE + BAND, bottom - PULSE)
    has_room = last - top >= PULSE + PERIOD / 2
    below = _envelope(section, np.linspace(top + PULSE, np.where(has_room, last, np.nan), 3), sampling).min(axis=0)
    (echo,) = _envelope(section, top[None], sampling)
    pieces = np.cumsum(~(np.abs(np.diff(top, prepend=top[0])) < PERIOD / 2) | (top == bottom))
    is_level = _mean_of(pieces, np.square(top - _mean_of(pieces, top))) < LEVEL_ROWS**2
    is_shared = echo < LEAST_OVER_LEVEL * np.interp(top, np.arange(len(section.level)), section.level)
    is_long = ~is_level & (np.bincount(pieces)[pieces] >= sampling.stations(LONG_M))
    fails = (echo < np.where(is_long, LONG_OVER_BELOW, LEAST_OVER_BELOW) * below) | (
        is_level & is_shared & ~(echo > PLAIN_OVER_BELOW * below)
    )
    return (top != bottom) & (_mean_of(pieces, fails) > 0.5)


def ends_above(section: FlatSection, top: FloatArray, sampling: StationGrid) -> BoolArray:
    """Where the clean ballast has ended above its pick, at an interface that gave no echo."""

    def mean(first: FloatArray, last: FloatArray) -> FloatArray:
        return _envelope(section, np.linspace(first, np.where(last >= first, last, np.nan), 3), sampling).mean(axis=0)

    just_above = mean(np.maximum(top - PULSE - BAND, sampling.first_row), top - PULSE)
    return just_above < LEAST_ABOVE * mean(np.maximum(0.3 * top, sampling.first_row + PERIOD), 0.6 * top)


def _mean_of(pieces: IntArray, values: np.ndarray) -> FloatArray:
    """At each station, the mean over its piece."""
    return np.bincount(pieces, values)[pieces] / np.bincount(pieces)[pieces]


def _envelope(section: FlatSection, courses: FloatArray, sampling: StationGrid) -> FloatArray:
    """Along each of some courses, (courses, stations), as a mean over the stations nearby."""
    is_known = np.isfinite(courses).all(axis=0)
    rows = np.where(is_known, courses + 0.5, 0).astype(int).clip(0, section.envelope.shape[1] - 1)
    taken = section.envelope[np.arange(courses.shape[1]), rows] * is_known
    *totals, share = along(np.vstack([taken, is_known]).T, sampling.stations(REACH_M)).T
    return np.where(is_known & (share > 0.25), totals / np.maximum(share, 0.25), np.nan)
