"""Which of the paths through a section is which interface. Where that cannot be told, there is a gap.

Arrays are (paths, stations), with the paths of each station in order of depth, and NaN after those that were seen.
"""

import numpy as np
import scipy

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.pipeline.layers.paths import along
from underfoot.pipeline.layers.sections import PERIOD, StationGrid
from underfoot.pipeline.layers.structures import PAVEMENT, TRACK_BED
from underfoot.radar.travel import LIGHT_M_PER_NS

NONE = -1
THICKEST_ASPHALT_M, THINNEST_ASPHALT_M = 0.36, 0.08
THINNEST_BASE_M, THICKEST_BASE_M = 0.07, 0.6
THINNEST_BALLAST_M, THICKEST_BALLAST_M = 0.25, 0.9
THINNEST_WHOLE_BED_M, THINNEST_SUB_BALLAST_M = 0.33, 0.1
NEIGHBOURS_M, FAR_M = 25.0, 400.0  # on each side


def _row_m(sampling: StationGrid, permittivity: float) -> float:
    return sampling.row_ns * LIGHT_M_PER_NS / 2 / permittivity**0.5


def _usual(values: FloatArray, sampling: StationGrid) -> FloatArray:
    """The median of the known values near each station; NaN if there are too few, or none is near."""
    known, reach = np.flatnonzero(np.isfinite(values)), sampling.stations(NEIGHBOURS_M)
    if len(known) < sampling.stations(5):
        return np.full(len(values), np.nan)
    usual = np.interp(
        np.arange(len(values)), known, scipy.ndimage.median_filter(values[known], reach | 1, mode="mirror")
    )
    return np.where(scipy.ndimage.maximum_filter1d(np.isfinite(values), 4 * reach), usual, np.nan)


def _moves_together(rows: FloatArray, sampling: StationGrid) -> tuple[BoolArray, BoolArray]:
    """Whether the second path rises and falls with the first; and whether the first moves enough for that to show."""
    lag, is_pair = sampling.stations(3), np.isfinite(rows[1])
    weight = along(is_pair.astype(float), sampling.stations(0.75))
    smooth = along(np.where(is_pair, rows[:2], 0).T, sampling.stations(0.75)).T / np.maximum(weight, 1e-9)
    moves = np.zeros(smooth.shape)
    moves[:, :-lag] = (smooth[:, lag:] - smooth[:, :-lag]) * (is_pair[lag:] & is_pair[:-lag])
    first, second = np.where((np.abs(moves) < 3 * PERIOD).all(axis=0), moves, 0).clip(-PERIOD, PERIOD)
    together, moved, pairs = along(np.c_[first * second, first * first, first != 0], sampling.stations(NEIGHBOURS_M)).T
    return together > 0.4 * moved + 1e-9, moved > (0.25 * PERIOD) ** 2 * pairs


def of_pavement(rows: FloatArray, sampling: StationGrid) -> IntArray:
    """(2, stations): the path that is the bottom of the asphalt, and the one that is the bottom of the base."""
    asphalt_m, base_m = (_row_m(sampling, permittivity) for permittivity in PAVEMENT.permittivities)
    top_m, below_m = rows[0] * asphalt_m, (rows[1:] - rows[0]) * base_m
    fits = (below_m > THINNEST_BASE_M) & (below_m < THICKEST_BASE_M)
    lower = np.where(fits.any(axis=0), 1 + fits.argmax(axis=0), NONE)
    is_pair = (top_m < THICKEST_ASPHALT_M) & (lower != NONE)
    second = np.take_along_axis(rows, lower.clip(0)[None], 0)[0]
    usual_upper, usual_lower = (_usual(np.where(is_pair, one, np.nan), sampling) for one in (rows[0], second))
    # The first that is seen may be the bottom of the base, under asphalt whose own bottom is hidden or faint.
    is_lower = ~is_pair & (np.abs(rows[0] - usual_lower) < np.abs(rows[0] - usual_upper))
    could_hide = sampling.first_row * asphalt_m > THINNEST_ASPHALT_M
    is_doubtful = np.isnan(usual_upper) & could_hide & (top_m > 2 * THINNEST_ASPHALT_M + THINNEST_BASE_M)
    is_upper = (top_m < THICKEST_ASPHALT_M) & ~is_lower & ~is_doubtful
    return np.array([np.where(is_upper, 0, NONE), np.where(is_lower, 0, np.where(is_pair, lower, NONE))])


def of_track_bed(rows: FloatArray, sampling: StationGrid) -> IntArray:
    """(2, stations): the path that is the bottom of the clean ballast, and the one that is the bottom of it all."""
    clean_m, fouled_m = (_row_m(sampling, permittivity) for permittivity in TRACK_BED.permittivities)
    top_m = rows[0] * clean_m
    second_m = top_m + (rows[1] - rows[0]) * fouled_m
    # The top of fouling comes and goes over a bottom that stays. The bottom of a sub-ballast follows the ballast's,
    # and lies deeper than clean ballast ever reaches.
    is_parallel, does_move = _moves_together(rows, sampling)
    could_be_bottom = (top_m > THINNEST_BALLAST_M) & (
        second_m > np.nan_to_num(_reached_m(top_m, sampling)) + THINNEST_SUB_BALLAST_M
    )
    is_sub_ballast, is_doubtful = could_be_bottom & is_parallel, could_be_bottom & ~is_parallel & ~does_move
    is_fouled = (second_m < THICKEST_BALLAST_M) & (second_m > THINNEST_BALLAST_M) & ~is_sub_ballast
    usual_m = _usual(np.where(is_fouled, second_m, np.where(top_m > THINNEST_BALLAST_M, top_m, np.nan)), sampling)
    is_fouled &= ~(second_m > 1.2 * usual_m) | (top_m < 0.8 * usual_m)
    is_seen = top_m < THICKEST_BALLAST_M
    # Alone and shallow, it is the top of fouling that hides the bottom. Alone and late, it lies under slow fouling.
    is_bottom = is_seen & (top_m > THINNEST_BALLAST_M) & ~(top_m < 0.75 * usual_m)
    is_seen &= ~(top_m > 1.2 * usual_m) | is_sub_ballast
    lower = np.where(is_fouled, 1, np.where(is_bottom & is_seen, 0, NONE))
    return np.array([np.where(is_seen, 0, NONE), np.where(is_doubtful & is_fouled, NONE, lower)])


def without_sub_ballast(rows: FloatArray, sampling: StationGrid) -> FloatArray:
    """Given the rows of the clean ballast's bottom and of the ballast's, leaves out what may be a deeper interface.

    Clean ballast reaches the ballast's bottom somewhere. A layer that it never enters may be a sub-ballast.
    """
    clean_m, fouled_m = (_row_m(sampling, permittivity) for permittivity in TRACK_BED.permittivities)
    top_m = rows[0] * clean_m
    known = np.flatnonzero(np.isfinite(top_m))
    if not len(known):
        return rows
    above = np.fmin(np.interp(np.arange(len(top_m)), known, rows[0, known]), rows[1])
    bottom_m = above * clean_m + (rows[1] - above) * fouled_m
    reached_m = _reached_m(top_m, sampling)
    is_deeper = np.array([top_m, bottom_m]) > reached_m + THINNEST_SUB_BALLAST_M
    return np.where(is_deeper & (reached_m > THINNEST_WHOLE_BED_M), np.nan, rows)


def _reached_m(top_m: FloatArray, sampling: StationGrid) -> FloatArray:
    """How deep the clean ballast gets, at its best, in the track round each station. NaN where too little is known."""
    known = np.flatnonzero(np.isfinite(top_m))
    if len(known) < sampling.stations(5):
        return np.full(len(top_m), np.nan)
    some = known[::4]
    size = min(sampling.stations(2 * FAR_M / 4), 2 * len(some) - 2) | 1
    return np.interp(np.arange(len(top_m)), some, scipy.ndimage.percentile_filter(top_m[some], 85, size, mode="mirror"))
