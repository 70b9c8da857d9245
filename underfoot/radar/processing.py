"""Dewow, band-pass, background removal and gain, each scaled by the signal's own period.

Arrays are (traces, samples).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, IntArray

# Widths of two Gaussians, in periods. Their difference passes half or more from 0.35 to 2.1 times the centre frequency.
LOW_PASS_PERIODS = 0.09
DEWOW_PERIODS = 0.55
BLOCK = 8  # traces averaged before any running statistic
REACH = 256  # traces on each side that count as the local background
FADING_PERIODS = 5.0  # loss in the ground, and an operator's gain, change over no less than this
QUIETEST = 0.05  # of the depths round it: no depth is amplified more than that allows
SILENCE = 1e-4  # of the loudest depth; only a simulated line is quieter


def time_filter(samples: int, at: FloatArray, period: float) -> FloatArray:
    """A (samples, len(at)) matrix that dewows, band-passes and resamples traces at once, with no phase shift.

    Its corners follow the measured period, in samples, and never pass the Nyquist frequency.
    """
    lag = np.arange(samples, dtype=np.float32)[:, None] - at.astype(np.float32)

    def smoothing(periods: float) -> FloatArray:
        weights = np.exp(np.maximum(-0.5 * np.square(lag / np.float32(max(periods * period, 0.5))), -30))
        return weights / weights.sum(axis=0)

    return smoothing(LOW_PASS_PERIODS) - smoothing(DEWOW_PERIODS)


def analytic(values: FloatArray) -> np.ndarray:
    """The analytic signal along the last axis: its magnitude is the envelope, its angle the phase."""
    samples = values.shape[-1]
    padded = 64 * (samples // 64 + 2)
    return 2 * np.fft.ifft(np.fft.rfft(values, padded), padded)[..., :samples]


def analytic_traces(values: FloatArray) -> np.ndarray:
    """The same for thousands of short traces, on which one matrix product is quicker than their transforms."""
    return (values @ _analytic_matrix(values.shape[1])).view(np.complex64)


@lru_cache(8)
def _analytic_matrix(samples: int) -> FloatArray:
    return analytic(np.eye(samples)).astype(np.complex64).view(np.float32)


def running_mean(values: FloatArray, reach: int, axis: int = 0) -> FloatArray:
    """Mean over `reach` neighbours on each side, or as many as there are."""
    values = np.moveaxis(values, axis, 0)
    count, reach = len(values), min(reach, len(values))
    runs = np.zeros((count + 2 * reach, *values.shape[1:]), np.float32)
    runs[reach : reach + count] = values
    # Sums of 2, 4, 8... neighbours make up any width in a few passes, which is quicker than a cumulative sum.
    sums, taken = runs[:count].copy(), 1
    for bit in range(reach.bit_length()):
        runs = runs[: -(1 << bit)] + runs[1 << bit :]
        if reach >> bit & 1:
            sums += runs[taken : taken + count]
            taken += 2 << bit
    neighbours = np.minimum(np.arange(count), reach) + np.minimum(np.arange(count)[::-1], reach) + 1
    return np.moveaxis(sums / neighbours.astype(np.float32).reshape(-1, *[1] * (values.ndim - 1)), 0, axis)


@dataclass(frozen=True, eq=False)
class Echoes:
    """What is left of a line when the background is taken away."""

    values: FloatArray
    levels: FloatArray  # their usual magnitude at each depth, near each block of traces
    fading: FloatArray  # the smooth part of those levels, which loss and gain decide

    @property
    def gained(self) -> FloatArray:
        return self.values / _spread(self.levels, len(self.values))

    def unfaded(self, values: FloatArray) -> FloatArray:
        """`values` of the same line, as if the ground had no loss and the operator had set no gain."""
        return values / _spread(self.fading, len(values))


def remove_background(values: FloatArray, period: float, live: BoolArray | None = None) -> Echoes:
    """Take away what all traces nearby share. Traces that are not `live` take no part, and come out as zero."""
    traces = len(values)
    weight = np.ones((traces, 1), np.float32) if live is None else live[:, None].astype(np.float32)
    block_weight = _block_sums(weight)
    local_weight = np.maximum(running_mean(block_weight, REACH // BLOCK), 1e-6)

    def local(block_sums: FloatArray) -> FloatArray:
        return running_mean(block_sums, REACH // BLOCK) / local_weight

    sums = _block_sums(values if weight.all() else values * weight)
    background = local(sums)
    # A plain mean would smear a strong target into a band along the line, so outliers are clipped, twice.
    for _ in range(2):
        rest = sums - background * block_weight
        limit = local(np.abs(rest)) * block_weight
        background = background + local(np.clip(rest, -limit, limit))
    echoes = values - _spread(background, traces)
    echoes[weight[:, 0] == 0] = 0
    # The mean of square roots, unlike that of squares, is hardly raised by the targets themselves.
    level = running_mean(local(_block_sums(np.sqrt(np.abs(echoes)))), round(1.5 * period), axis=1) ** 2
    silence = SILENCE * (level + 0.1 * np.abs(background)).max(axis=1, keepdims=True) + np.float32(1e-30)
    level = np.maximum(level, silence)
    fading = smooth_fading(level, period)
    return Echoes(echoes, np.maximum(level, QUIETEST * fading), fading)


def smooth_fading(levels: FloatArray, period: float) -> FloatArray:
    """The part of positive levels, (n, samples), that changes as slowly as loss and gain do."""
    knots, smoothing = _smoothing(levels.shape[1], period)
    return np.exp(np.log(levels[:, knots]) @ smoothing)


@lru_cache(256)
def _smoothing(samples: int, period: float) -> tuple[IntArray, FloatArray]:
    """Some samples, and the matrix that fits a line through those round each sample. A straight slope stays whole."""
    knots = np.linspace(0, samples - 1, max(round(samples / period), 2)).round().astype(int)
    lag = (knots[:, None] - np.arange(samples)) / (FADING_PERIODS * period)
    weights = np.exp(-0.5 * lag**2)
    first, second = (weights * lag).sum(axis=0), (weights * lag**2).sum(axis=0) + 1e-12
    weights *= second - first * lag
    return knots, (weights / weights.sum(axis=0)).astype(np.float32)


def _block_sums(values: FloatArray) -> FloatArray:
    whole = len(values) // BLOCK * BLOCK
    sums = np.ones(BLOCK, np.float32) @ values[:whole].reshape(-1, BLOCK, values.shape[1])
    return sums if whole == len(values) else np.vstack([sums, values[whole:].sum(axis=0)])


def _spread(blocks: FloatArray, traces: int) -> FloatArray:
    return np.repeat(blocks, BLOCK, axis=0)[:traces]
