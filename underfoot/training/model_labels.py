"""Boxes found in the signal, where a data set gives none. They are model-labelled. Arrays are (traces, samples)."""

import numpy as np
import scipy

from underfoot.arrays import BoolArray, FloatArray
from underfoot.radar.processing import analytic, remove_background

Box = tuple[float, float, float, float]

SURE, UNSURE = 0.2, 0.1  # shares of the greatest disturbance
SMOOTHING_PERIODS = 0.4
# How far a target's own echoes lie apart, as a share of the picture's width. Loosening is a patch of broken texture.
SMOOTHING_WIDTHS = {"hyperbola": 0.008, "void": 0.02, "loosening": 0.045}
STANDS_OUT = 18  # an echo's energy, against the square of the usual magnitude at its depth


def disturbed_boxes(filtered: FloatArray, period: float, label: str) -> tuple[Box, list[Box]]:
    """Where a picture of a known class has its layers most disturbed; and all other places that may be a target."""
    traces = len(filtered)
    layers = scipy.ndimage.uniform_filter1d(filtered, max(traces // 6, 3), axis=0, mode="reflect")
    energy = np.abs(analytic(filtered - layers)) ** 2
    energy = scipy.ndimage.gaussian_filter(energy, (SMOOTHING_WIDTHS[label] * traces, SMOOTHING_PERIODS * period))
    trace, sample = map(int, np.unravel_index(energy.argmax(), energy.shape))
    regions, _ = scipy.ndimage.label(energy > SURE * energy.max())
    (strongest,) = _boxes(regions == regions[trace, sample])
    if label == "hyperbola":  # its rings may lie above and below
        strongest = (strongest[0], sample - period, strongest[2], sample + period)
    return strongest, _boxes(energy > UNSURE * energy.max())


def compact_echoes(filtered: FloatArray, period: float, widest_traces: float) -> list[Box]:
    """Short echoes that stand out. In real ground that nobody has dug, any of them may be a pipe or a stone."""
    energy = np.abs(analytic(remove_background(filtered, period).gained)) ** 2
    boxes = _boxes(scipy.ndimage.gaussian_filter(energy, (2, SMOOTHING_PERIODS * period)) > STANDS_OUT)
    return [box for box in boxes if 3 < box[2] - box[0] <= widest_traces]


def _boxes(mask: BoolArray) -> list[Box]:
    regions = scipy.ndimage.find_objects(scipy.ndimage.label(mask)[0])
    return [(across.start, down.start, across.stop - 1, down.stop - 1) for across, down in regions]
