"""Migration: each hyperbola is drawn back to its apex, and each dipping echo to where its reflector lies."""

from functools import lru_cache

import numpy as np
import scipy

from underfoot.arrays import FloatArray, IntArray

STEEPEST_DEG = (55, 80)  # dips fade out between these; an antenna hears little but noise from further to the side


def migrate(values: FloatArray, column_m: float, row_m: float) -> np.ndarray:
    """Stolt's migration of (columns, rows), at one velocity. Row 0 is the surface, and the background is removed.

    `row_m` is the depth that one row stands for: its time, by half the velocity. The result is the analytic signal,
    so its real part is the migrated section and its magnitude the envelope.
    """
    columns, rows = values.shape
    # Energy moves sideways by up to its depth, and would otherwise come in again at the other end.
    wide = scipy.fft.next_fast_len(columns + min(round(rows * row_m / column_m), columns) + 8)
    deep = 2 * scipy.fft.next_fast_len(3 * rows // 2)
    # With the section centred on row 0, its spectrum turns slowly enough to be interpolated along straight lines.
    middle = rows // 2
    centred = np.zeros((columns, deep), np.float32)
    centred[:, : rows - middle], centred[:, deep - middle :] = values[:, middle:], values[:, :middle]
    spectrum = scipy.fft.fft(scipy.fft.rfft(centred), wide, axis=0).ravel()
    below, of_below, of_above = _stolt_map(wide, deep, middle, round(row_m / column_m, 5))
    moved = spectrum[below] * of_below + spectrum[below + 1] * of_above
    return scipy.fft.ifft(scipy.fft.ifft(moved, axis=0)[:columns], deep)[:, :rows]


@lru_cache(4)
def _stolt_map(wide: int, deep: int, middle: int, row_per_column: float) -> tuple[IntArray, np.ndarray, np.ndarray]:
    """For each wavenumber of the image: the lower of the two recorded ones that it lies between, and their weights."""
    count = deep // 2 + 1
    down = np.arange(count, dtype=np.float32)
    along = (scipy.fft.fftfreq(wide) * deep * row_per_column).astype(np.float32)[:, None]
    recorded = np.hypot(down, along)
    cosine = down / np.maximum(recorded, 1e-6)
    full, none = np.cos(np.radians(STEEPEST_DEG)).tolist()
    weight = 2 * cosine * np.clip((cosine - none) / (full - none), 0, 1) * (recorded < count - 1)
    turn = np.float32(-2 * np.pi * middle / deep) * recorded
    weight = weight * (np.cos(turn) + 1j * np.sin(turn))
    below = np.minimum(recorded.astype(np.int32), count - 2)
    share = (recorded - below).astype(np.float32)
    return below + count * np.arange(wide)[:, None], weight * (1 - share), weight * share
