"""The lag of a zig-zag survey: how far ahead of its recorded position each trace truly lies.

Uncorrected, it moves neighbouring lines opposite ways, and draws a straight pipe as a herringbone.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.pipeline.slices.layout import Neighbour
from underfoot.pipeline.slices.plan import SlicePlan
from underfoot.pipeline.slices.stations import Stations

MOST_WAVELENGTHS, MOST_M = 2.0, 0.5  # a lag is sought up to the larger of these
MOST_SHARE = 0.1  # of a line's length
LEAST_LIKENESS = 0.12  # the correlation between neighbours, once corrected
LEAST_GAIN = 1.03  # against no correction


def zigzag_lag_m(plan: SlicePlan, stations: Stations, neighbours: Sequence[Neighbour]) -> float:
    """0 unless the lines clearly agree better with it."""
    cell_m = plan.grid.cell_m
    length_m = float(np.median([line.length_m for line in plan.group.lines]))
    most = min(max(MOST_WAVELENGTHS * plan.wavelength_m, MOST_M), MOST_SHARE * length_m) / cell_m
    reach = round(2 * most + 2 * plan.spacing_m / cell_m) + 2
    opposed = [one for one in neighbours if one.is_opposed]
    left, right = ([one for one in opposed if side * one.offset_m > 0] for side in (1, -1))
    if not left or not right:
        return 0.0
    # A target that is crossed at an angle lies ahead on one side and as far behind on the other, while a lag is the
    # same on both. So the shifts to the left and to the right add up to four lags, whatever the angle.
    curves = [np.maximum(_likeness(stations, side, cell_m, reach), 0) for side in (left, right)]
    lags = np.arange(-2 * reach, 2 * reach + 1) / 4
    # Evenly spaced bars line up at many lags, of which the least is the likeliest.
    score = np.convolve(curves[0] ** 3, curves[1] ** 3) * np.exp(-0.5 * (lags / most) ** 2) * (np.abs(lags) <= most)
    best = score.argmax()
    if min(curve.max() for curve in curves) < LEAST_LIKENESS or score[best] <= LEAST_GAIN * score[2 * reach]:
        return 0.0
    return float(lags[best] * cell_m)


def _likeness(stations: Stations, pairs: Sequence[Neighbour], cell_m: float, reach: int) -> FloatArray:
    """The correlation of lines with their neighbours, for each shift ahead from -`reach` to `reach` stations."""
    offsets = np.arange(-2 * reach, 2 * reach + 1)
    size = scipy.fft.next_fast_len(len(offsets) + reach, real=True)

    def around(line: int, along_m: float, way: int) -> FloatArray:
        first, stop = stations.starts[line : line + 2]
        index = first + round(along_m / cell_m) + way * offsets
        known = (index >= first) & (index < stop) & stations.is_live[index.clip(first, stop - 1)]
        values = np.zeros((len(offsets), stations.gains.shape[1]), np.float32)
        if known.any():
            some = np.sqrt(stations.read(index[known]))  # so that one loud echo does not decide
            values[known] = np.nan_to_num(some - some.mean(axis=0))
        return values

    spectrum, powers = np.zeros(size // 2 + 1, complex), np.full(2, 1e-20)
    for pair in pairs:
        own, other = around(pair.line, pair.along_m, 1), around(pair.other_line, pair.other_along_m, -1)
        spectrum += (scipy.fft.rfft(own, size, axis=0).conj() * scipy.fft.rfft(other, size, axis=0)).sum(axis=1)
        powers += np.vdot(own, own), np.vdot(other, other)
    return np.roll(scipy.fft.irfft(spectrum, size), reach)[: 2 * reach + 1] / np.sqrt(powers.prod())
