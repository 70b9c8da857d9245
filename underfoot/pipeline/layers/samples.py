"""Calibrates a relative index on what was measured in samples from trial pits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray

FEWEST = 3  # samples. Two always fit a line.
LEAST_SPREAD = 0.05  # of the index among them


@dataclass(frozen=True)
class IndexFit:
    """A straight line from an index to the samples' percentage."""

    slope: float
    intercept: float
    ends: tuple[float, float]  # the lowest and the highest index that was sampled
    held_out: tuple[float, ...]  # for each sample, the line through the others less the sample; NaN if there is none
    is_sound: bool  # It rises, and foretells a sample better than their mean does.

    def percent(self, index: float) -> float:
        return min(max(self.intercept + self.slope * index, 0.0), 100.0)

    def is_extrapolated(self, index: float) -> bool:
        return not self.ends[0] - LEAST_SPREAD <= index <= self.ends[1] + LEAST_SPREAD


def fit_index(indices: Sequence[float], percents: Sequence[float]) -> IndexFit | None:
    """None for too few samples, or for samples at places whose indices are all alike."""
    x, y = np.array([indices, percents], float)
    if len(x) < FEWEST or np.ptp(x) < LEAST_SPREAD:
        return None
    slope, intercept = np.polyfit(x, y, 1).tolist()
    held_out = _held_out(x, intercept + slope * x - y)
    is_sound = slope > 0 and np.ptp(y) > 0 and np.nanmean(np.square(held_out)) < np.var(y, ddof=1)
    return IndexFit(slope, intercept, (float(x.min()), float(x.max())), tuple(held_out.tolist()), bool(is_sound))


def _held_out(x: FloatArray, residuals: FloatArray) -> FloatArray:
    """A least-squares residual, divided by one less its leverage, is that of the fit without its point."""
    rest = 1 - 1 / len(x) - np.square(x - x.mean()) / np.square(x - x.mean()).sum()
    return residuals / np.where(rest > 0.01, rest, np.nan)
