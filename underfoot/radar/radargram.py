"""One channel of one radar line, whatever file it came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.fixes import Fixes
from underfoot.radar.setup import Setup


class Traces(Protocol):
    """Samples that stay on disk until asked for. Safe to read from several threads."""

    @property
    def shape(self) -> tuple[int, int]:
        """(traces, samples)."""

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        """A new (stop - start, samples) array of the stored values less the format's zero level."""


@dataclass(frozen=True, eq=False)
class TracesInMemory:
    values: FloatArray  # (traces, samples)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        return self.values[start:stop].astype(dtype)


@dataclass(frozen=True, eq=False)
class Radargram:
    name: str  # the data file, relative to what the user gave, with forward slashes
    format: str
    data: Traces
    setup: Setup = field(default_factory=Setup)
    channel: int = 0
    offset_m: float = 0.0  # of this channel, to the right of the direction of travel
    is_picture: bool = False  # already processed for display: grey levels about zero, not volts
    origin: tuple[int, int] = (0, 0)  # (column, row) of trace 0, sample 0 in a picture whose margins were trimmed
    reserved_samples: int = 0  # leading samples of each trace that hold counters or flags
    trace_interval_s: float | None = None
    header_permittivity: float | None = None  # typed by the operator, and often left at a default
    recorded_at: datetime | None = None  # by the instrument's clock, with no time zone
    fixes: Fixes | None = None
    simulated: bool = False  # the file says that it was computed, not measured
    find_marks: Callable[[], tuple[int, ...]] = tuple
    files: tuple[Path, ...] = ()  # the data file first, then the side files used
    warnings: tuple[str, ...] = ()

    @property
    def traces(self) -> int:
        return self.data.shape[0]

    @property
    def samples(self) -> int:
        return self.data.shape[1]

    @cached_property
    def marks(self) -> tuple[int, ...]:
        """Traces marked during the survey. Found on first use, because that can take a pass over the whole file."""
        return self.find_marks()

    def signal(self, start: int, stop: int) -> FloatArray:
        """Traces as float32, (stop - start, samples), with reserved samples blanked and every value finite."""
        block = self.data.read(start, stop)
        if 0 < self.reserved_samples < self.samples:
            block[:, : self.reserved_samples] = block[:, self.reserved_samples, None]
        if not np.isfinite(block).all():
            np.nan_to_num(block, copy=False, nan=0, posinf=0, neginf=0)
        return block
