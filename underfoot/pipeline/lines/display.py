"""The processing that an interpreter chooses for a radargram. It changes the picture alone, never a finding."""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.radar.migration import migrate

BAND_ORDER = 8
ROWS_PER_PERIOD = 10  # at which a picture is migrated


@dataclass(frozen=True)
class Migration:
    """In the line's own traces and samples."""

    trace_m: float
    sample_m: float  # half the way that the pulse travels in one sample
    surface_sample: float
    separation_m: float


@dataclass(frozen=True)
class Processing:
    band: tuple[float, float] | None = None  # in cycles to a sample; by default it follows the antenna
    background: bool = False  # whether it is kept
    auto_gain: bool = True
    migration: Migration | None = None
    envelope: bool = False


def band_pass(values: FloatArray, low: float, high: float, phase: float) -> FloatArray:
    """(columns, rows) between two frequencies in cycles to a row, and turned back by `phase`, with no delay."""
    rows = values.shape[1]
    mirrored = np.hstack([values, values[:, ::-1]])  # so that the ends of a trace make no step
    frequency = np.maximum(np.fft.rfftfreq(2 * rows), 1e-9)
    response = 1 / (1 + (low / frequency) ** BAND_ORDER) / (1 + (frequency / high) ** BAND_ORDER)
    response[0] = 0
    return np.fft.irfft(np.fft.rfft(mirrored) * (response * np.exp(-1j * phase)).astype(np.complex64))[:, :rows]


def migrated(values: FloatArray, migration: Migration, traces: int, samples: int, period: float) -> FloatArray:
    """(columns, rows), in which a column is so many `traces`, a row so many `samples`, and `period` is in samples."""
    half_m = migration.separation_m / 2
    slant_m = (np.arange(values.shape[1]) * samples + (samples - 1) / 2 - migration.surface_sample) * migration.sample_m
    if slant_m[-1] <= half_m:
        return values
    row_m = max(period / ROWS_PER_PERIOD, samples) * migration.sample_m
    depth_m = np.arange(int(slant_m[-1] / row_m) + 2) * row_m
    by_depth = _rows_at(values, (np.hypot(depth_m, half_m) - slant_m[0]) / (samples * migration.sample_m))
    moved = migrate(by_depth, traces * migration.trace_m, row_m).real
    by_time = _rows_at(moved, np.sqrt(np.maximum(slant_m**2 - half_m**2, 0)) / row_m)
    return np.where(slant_m > half_m, by_time, values)


def _rows_at(values: FloatArray, rows: FloatArray) -> FloatArray:
    rows = rows.clip(0, values.shape[1] - 1)
    above = np.minimum(rows.astype(int), values.shape[1] - 2)
    share = (rows - above).astype(np.float32)
    return values[:, above] * (1 - share) + values[:, above + 1] * share
