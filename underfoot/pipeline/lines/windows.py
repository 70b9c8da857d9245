"""A line of any length, taken one window at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.canvas import Scale, row_filter
from underfoot.radar.radargram import Radargram
from underfoot.radar.signal import Signal
from underfoot.radar.spacing import resample

WINDOW_COLUMNS = 3072
OVERLAP_COLUMNS = 256  # on each side: more than a network or a running background can see
DEAD = 0.03  # of a usual trace's strength
SATURATED = 0.6  # of a trace's samples at full scale


@dataclass(frozen=True)
class Window:
    first: int  # columns, with the overlap
    stop: int
    own_first: int  # the columns whose findings are this window's to report
    own_stop: int


@dataclass(frozen=True, eq=False)
class Columns:
    filtered: FloatArray  # (columns, rows)
    dead: BoolArray
    saturated: BoolArray

    @property
    def live(self) -> BoolArray:
        return ~(self.dead | self.saturated)


@dataclass(frozen=True, eq=False)
class Resampled:
    """A line, filtered, at chosen traces and samples."""

    line: Radargram
    signal: Signal
    column_traces: FloatArray  # the fractional trace that each column shows
    row_samples: FloatArray  # and the fractional sample that each row shows

    @cached_property
    def _filter(self) -> FloatArray:
        period = self.signal.period_samples
        samples = min(self.line.samples, int(self.row_samples[-1] + 3 * period))
        return row_filter(samples, self.row_samples, period, self.signal.direct_phase) / np.float32(
            self.signal.strength or 1
        )

    def windows(self, first_trace: int, stop_trace: int) -> list[Window]:
        """Those that can have a say in what is found between two traces. They fall alike whatever is asked for."""
        count = len(self.column_traces)
        first, stop = np.searchsorted(self.column_traces, [first_trace, stop_trace]).tolist()
        first, stop = max(first - WINDOW_COLUMNS // 2, 0), min(stop + WINDOW_COLUMNS // 2, count)
        starts = range(first - first % WINDOW_COLUMNS, stop, WINDOW_COLUMNS)
        owns = [(start, min(start + WINDOW_COLUMNS, count)) for start in starts]
        return [Window(max(a - OVERLAP_COLUMNS, 0), min(b + OVERLAP_COLUMNS, count), a, b) for a, b in owns]

    def read(self, first: int, stop: int) -> Columns:
        values = resample(self._read_traces, self.line.traces, self.column_traces[first:stop])
        dead, saturated = values[:, -2], values[:, -1]
        sound, filtered = np.maximum(1 - dead - saturated, 0.4), values[:, :-2]
        filtered[sound < 1] /= sound[sound < 1, None]
        return Columns(filtered, (sound < 0.5) & (dead >= saturated), (sound < 0.5) & (dead < saturated))

    def _read_traces(self, start: int, stop: int) -> FloatArray:
        """Filtered traces, each followed by two flags: dead, and saturated."""
        raw = self.line.signal(start, stop)[:, : len(self._filter)]
        values = np.empty((len(raw), len(self.row_samples) + 2), np.float32)
        filtered = np.matmul(raw, self._filter, out=values[:, :-2])
        saturated = (np.abs(raw[:, ::4]) >= 0.98 * self.signal.peak).mean(axis=1, dtype=np.float32) > SATURATED
        dead = ~saturated & (np.einsum("ij,ij->i", filtered, filtered) <= DEAD**2 * filtered.shape[1])
        filtered[dead | saturated] = 0
        values[:, -2], values[:, -1] = dead, saturated
        return values


@dataclass(frozen=True, eq=False)
class View(Resampled):
    """A line at a detector's scale."""

    scale: Scale

    @classmethod
    def at_scale(cls, line: Radargram, signal: Signal, scale: Scale, column_traces: FloatArray) -> "View":
        row_samples = scale.row_samples(line.samples, signal.period_samples, signal.direct_sample)
        return cls(line, signal, column_traces, row_samples, scale)

    @property
    def samples_per_row(self) -> float:
        return self.signal.period_samples / self.scale.rows_per_period

    def to_source(self, points: FloatArray) -> FloatArray:
        """(..., 2) columns and rows, with pixel i centred on i, as traces and samples inside the line."""
        last = len(self.column_traces) - 1
        column = np.clip(points[..., 0], 0, last)
        whole = np.minimum(column.astype(int), last - 1)
        trace = self.column_traces[whole] + (column - whole) * (
            self.column_traces[whole + 1] - self.column_traces[whole]
        )
        sample = np.clip(self.row_samples[0] + points[..., 1] * self.samples_per_row, 0, self.line.samples - 1)
        return np.stack([trace, sample], axis=-1)
