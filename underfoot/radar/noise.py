"""How far down a line its echoes stand above the noise. No gain changes the answer."""

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.radar.processing import remove_background, running_mean, time_filter

ROWS_PER_PERIOD = 4
SHARED = 0.4  # of the power at a depth: with less in common between traces, it is mostly noise
IN_BAND = 2.0  # power round the antenna's frequency, against what white noise would have there
APART_WAVELENGTHS = 0.15  # instruments smooth along the line, so the nearest traces share their noise too
SPARSE_WAVELENGTHS = 0.45  # traces further apart share little, however clear the signal
MOST_LAG, UNSPACED_LAG = 16, 6  # in traces; a time-triggered line is dense


def faded_sample(stretches: list[FloatArray], period: float, spacing_wavelengths: float | None) -> float:
    """The last sample that holds more echo than noise, over stretches of a line, each (traces, samples)."""
    samples = stretches[0].shape[1]
    at = np.append(np.arange(0, samples - 1, period / ROWS_PER_PERIOD), samples - 1)
    matrix = time_filter(samples, at, period)
    if spacing_wavelengths and spacing_wavelengths > SPARSE_WAVELENGTHS:
        is_heard = _smoothed(_in_band(stretches, matrix, at)) > np.log(IN_BAND)
    else:
        lag = round(APART_WAVELENGTHS / spacing_wavelengths) if spacing_wavelengths else UNSPACED_LAG
        lag = max(min(lag, MOST_LAG, len(stretches[0]) // 8), 1)
        echoes = np.stack([remove_background(stretch @ matrix, ROWS_PER_PERIOD).gained for stretch in stretches])
        shared, whole = (echoes[:, lag:] * echoes[:, :-lag]).sum(axis=(0, 1)), np.square(echoes).sum(axis=(0, 1))
        is_heard = _smoothed(shared / (whole + 1e-30)) > SHARED
    return float(at[is_heard].max(initial=0))


def _in_band(stretches: list[FloatArray], matrix: FloatArray, at: FloatArray) -> FloatArray:
    """The logarithm of the filtered power over the noise's share of it. Only noise changes from sample to sample."""
    traces = np.vstack([stretch - stretch.mean(axis=0) for stretch in stretches])
    white = np.pad(np.square(np.diff(traces, 4, axis=1)).mean(axis=0) / 70, 2, mode="edge")
    noise = np.interp(at, np.arange(len(white)), white) * np.square(matrix).sum(axis=0)
    return np.log((np.square(traces @ matrix).mean(axis=0) + 1e-30) / (noise + 1e-30))


def _smoothed(values: FloatArray) -> FloatArray:
    """The last period is judged by the one before, since the filter runs off the end of the trace there."""
    inner = values[: max(len(values) - ROWS_PER_PERIOD, 1)]
    return np.pad(running_mean(inner, ROWS_PER_PERIOD), (0, len(values) - len(inner)), mode="edge")
