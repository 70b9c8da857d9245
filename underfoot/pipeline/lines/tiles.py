"""A line of any length as tiles for a viewer. Every tile costs about the same, so nothing is built ahead or stored.

At level n a column stands for 2**n traces. Tiles span the whole trace from top to bottom.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image

from underfoot.arrays import FloatArray
from underfoot.detectors.canvas import row_filter
from underfoot.errors import InputError
from underfoot.pipeline.lines.display import Processing, band_pass, migrated
from underfoot.radar.processing import REACH, analytic, remove_background
from underfoot.radar.radargram import Radargram
from underfoot.radar.signal import Signal

COLUMNS = 512
AVERAGED = 4  # the most traces that are read for one column
USUAL_ROWS, MOST_ROWS = 1024, 2048
# Grey level g stands for KNEE * sinh((g - 127.5) / 127.5 * asinh(LIMIT / KNEE)), where 1 is a strong echo. Faint and
# loud echoes keep the same relative precision, so that a viewer can apply any gain without asking again.
KNEE, LIMIT = 0.02, 20.0
STRONG = 6.0  # an echo of this many times the usual one at its depth
STRONG_RAW = 3.0  # likewise, of a whole trace's root mean square
_READ_COLUMNS = 64
USUAL = Processing()


def rows_to_samples(samples: int, period_samples: float) -> int:
    """How many samples make one row: one, unless traces are long and finely sampled."""
    spare = min(math.ceil(samples / USUAL_ROWS), int(period_samples / 8))
    return max(math.ceil(samples / MOST_ROWS), spare)


def top_level(traces: int) -> int:
    """The level at which one tile holds the whole line."""
    return max(math.ceil(math.log2(traces / COLUMNS)), 0)


@dataclass(frozen=True, eq=False)
class Tiles:
    line: Radargram
    signal: Signal

    def png(self, level: int, index: int, *, raw: bool = False, processing: Processing = USUAL) -> bytes:
        amplitudes = self.amplitudes(level, index, raw=raw, processing=processing)
        grey = 128 + 127.5 * np.arcsinh(amplitudes.T / KNEE) / math.asinh(LIMIT / KNEE)
        png = BytesIO()
        Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(png, "PNG", compress_level=1)
        return png.getvalue()

    def amplitudes(self, level: int, index: int, *, raw: bool = False, processing: Processing = USUAL) -> FloatArray:
        """(columns, rows). Only the last tile of a level is narrower than COLUMNS."""
        count = math.ceil(self.line.traces / 2**level) if 0 <= level <= top_level(self.line.traces) else 0
        first, stop = index * COLUMNS, min((index + 1) * COLUMNS, count)
        if not 0 <= first < stop:
            raise InputError("{} has no tile {} at level {}.", self.line.name, index, level)
        strength = np.float32(self.signal.strength or self.signal.peak or 1)
        if raw:
            return self._columns(level, first, stop) / (STRONG_RAW * strength)
        start = max(first - REACH, 0)
        columns = self._columns(level, start, min(stop + REACH, count)) / strength
        shown = self._processed(columns, 2**level, processing)[first - start : stop - start]
        return np.abs(analytic(shown)) if processing.envelope else shown

    def _processed(self, columns: FloatArray, traces_to_a_column: int, processing: Processing) -> FloatArray:
        if processing.band:
            low, high = (corner * self._row_samples for corner in processing.band)
            values = band_pass(columns, low, high, self.signal.direct_phase)
        else:
            values = columns @ self._filter
        echoes = remove_background(values, self._period_rows, live=np.abs(values).max(axis=1) > 1e-4)
        if not processing.auto_gain:
            values = (values if processing.background else echoes.values) / STRONG_RAW
        else:
            values = (echoes.unfaded(values) if processing.background else echoes.gained) / STRONG
        if processing.migration:
            period = self.signal.period_samples
            return migrated(values, processing.migration, traces_to_a_column, self._row_samples, period)
        return values

    @cached_property
    def _row_samples(self) -> int:
        return rows_to_samples(self.line.samples, self.signal.period_samples)

    @property
    def _period_rows(self) -> float:
        return self.signal.period_samples / self._row_samples

    @cached_property
    def _filter(self) -> FloatArray:
        rows = self.line.samples // self._row_samples
        return row_filter(rows, np.arange(rows, dtype=float), self._period_rows, self.signal.direct_phase)

    def _columns(self, level: int, first: int, stop: int) -> FloatArray:
        step, traces = 2**level, self.line.traces
        if step <= AVERAGED:
            starts = range(first * step, min(stop * step, traces), _READ_COLUMNS * step)
            return np.vstack([self._mean(at, min(at + _READ_COLUMNS * step, stop * step), step) for at in starts])
        middles = np.minimum(np.arange(first, stop) * step + (step - AVERAGED) // 2, traces - AVERAGED)
        return np.vstack([self._mean(at, at + AVERAGED, AVERAGED) for at in middles.tolist()])

    def _mean(self, start: int, stop: int, together: int) -> FloatArray:
        """These traces, averaged `together` at a time and down to rows."""
        block = self.line.signal(start, min(stop, self.line.traces))
        if short := -len(block) % together:
            block = np.pad(block, ((0, short), (0, 0)), "edge")
        rows = self.line.samples // self._row_samples
        block = block[:, : rows * self._row_samples].reshape(-1, together, rows, self._row_samples)
        return block.mean(axis=1).mean(axis=2)
