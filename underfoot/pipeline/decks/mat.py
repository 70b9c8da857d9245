"""Which of a line's hyperbolas are the top mat of bars, and where the mat has gaps. Distances rise along the line."""

from collections.abc import Sequence

import numpy as np
import scipy

from underfoot.arrays import BoolArray, FloatArray, IntArray

WIDEST_PITCH_M = 0.5
SAME_BAR_M = 0.04
HIDING_M = 0.25  # A pick with shallower ones this near on both sides lies under the mat.
HIDDEN_PERIODS = 0.6
STRAY_PERIODS = 1.5  # from the time of its neighbours
FEWEST_BARS = 3  # in a row
GAP_PITCHES = 1.6
LONGEST_FADED_M = 3.0  # A longer gap may well be the end of the deck.


def top_mat(along_m: FloatArray, periods: FloatArray, is_sure: BoolArray) -> IntArray:
    """The indices of the picks that are top bars. `periods` is each echo's time, in periods of the antenna."""
    kept = np.flatnonzero(~_is_hidden(along_m, periods, is_sure))
    if len(kept) < FEWEST_BARS:
        return kept[:0]
    kept = kept[np.abs(periods[kept] - scipy.ndimage.median_filter(periods[kept], 5, mode="mirror")) < STRAY_PERIODS]
    kept = kept[np.diff(along_m[kept], prepend=-np.inf) > SAME_BAR_M]
    rows = np.split(kept, 1 + np.flatnonzero(np.diff(along_m[kept]) > WIDEST_PITCH_M))
    return np.concatenate([kept[:0], *(row for row in rows if len(row) >= FEWEST_BARS and is_sure[row].any())])


def _is_hidden(along_m: FloatArray, periods: FloatArray, is_sure: BoolArray) -> BoolArray:
    """A lower mat, a multiple and the crossing of two tails all lie under or between top bars."""
    sure_m, sure_periods = along_m[is_sure], periods[is_sure]
    hidden = np.ones(len(along_m), bool)
    for from_m, to_m in ((-HIDING_M, SAME_BAR_M), (-SAME_BAR_M, HIDING_M)):
        firsts, stops = np.searchsorted(sure_m, [along_m + from_m, along_m + to_m])
        earliest = [sure_periods[first:stop].min(initial=np.inf) for first, stop in zip(firsts, stops, strict=True)]
        is_past_the_end = (along_m + to_m < sure_m.min(initial=np.inf) + SAME_BAR_M) | (
            along_m + from_m > sure_m.max(initial=-np.inf) - SAME_BAR_M
        )
        hidden &= (periods - np.array(earliest) > HIDDEN_PERIODS) | (is_past_the_end & ~is_sure)
    return hidden


def spans_m(along_m: FloatArray, length_m: float) -> FloatArray:
    """(bars, 2): the stretch that each bar speaks for. It ends half way to the next bar, or half a pitch into a gap."""
    apart_m = np.diff(along_m)
    pitch_m = _pitches_m(along_m)
    reach_m = np.where(apart_m > GAP_PITCHES * pitch_m, pitch_m, apart_m) / 2
    # A bar at the very end of a line shows half a hyperbola, and is seldom picked.
    ends_m, end_pitch_m = np.array([along_m[0], length_m - along_m[-1]]), pitch_m[[0, -1]]
    first_m, last_m = np.where(ends_m > GAP_PITCHES * end_pitch_m, end_pitch_m / 2, ends_m)
    return np.column_stack([along_m - np.r_[first_m, reach_m], along_m + np.r_[reach_m, last_m]])


def missing_bars(
    along_m: FloatArray, spans_m: FloatArray, faults_m: Sequence[FloatArray]
) -> tuple[FloatArray, IntArray]:
    """The (n, 2) spans of the bars that the pitch calls for in gaps, and the index of the pick before each.

    Their echoes may have faded away. Where the radar itself failed, from and to in `faults_m`, silence says nothing.
    """
    start_m, end_m = spans_m[:-1, 1], spans_m[1:, 0]
    counts = np.round((end_m - start_m) / _pitches_m(along_m)).astype(int) * (end_m - start_m <= LONGEST_FADED_M)
    for from_m, to_m in faults_m:
        counts *= (end_m < from_m) | (start_m > to_m)
    after = np.repeat(np.arange(len(counts)), counts)
    shares = np.add((np.arange(len(after)) - np.searchsorted(after, after))[:, None], [0, 1]) / counts[after, None]
    return start_m[after, None] + shares * (end_m - start_m)[after, None], after


def _pitches_m(along_m: FloatArray) -> FloatArray:
    """The usual distance between bars, round each pair."""
    return np.minimum(scipy.ndimage.median_filter(np.diff(along_m), 9, mode="mirror"), WIDEST_PITCH_M)
