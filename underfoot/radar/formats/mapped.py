"""Samples that stay in their file until they are read."""

import mmap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from underfoot.arrays import FloatArray, IntArray
from underfoot.errors import InputError

_WINDOW_BYTES = 16 << 20


@dataclass(frozen=True)
class MappedTraces:
    """Each read maps a window and lets it go, so a line holds neither memory nor a file handle between reads."""

    path: Path
    offset: int  # of the first sample of the first trace
    stride: int  # bytes from one trace to the next
    shape: tuple[int, int]
    stored: DTypeLike
    zero_level: int = 0
    decode: Callable[[NDArray], NDArray] | None = None  # for number formats that numpy lacks

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        start, stop, _ = slice(start, stop).indices(self.shape[0])
        block = np.empty((max(stop - start, 0), self.shape[1]), dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            for first, stored in self._windows(start, stop):
                part = block[first - start : first - start + len(stored)]
                part[:] = self.decode(stored) if self.decode else stored
                if self.zero_level:
                    part -= self.zero_level
        return block

    def field(self, at: int, stored: DTypeLike, every: int = 1) -> NDArray:
        """One value for each `every`th trace, from `at` bytes after its first sample (negative: in its header)."""
        count = -(-self.shape[0] // every)
        column = replace(self, offset=self.offset + at, stride=self.stride * every, shape=(count, 1), stored=stored)
        return np.concatenate([values[:, 0].copy() for _, values in column._windows(0, count)])

    def _windows(self, start: int, stop: int) -> Iterator[tuple[int, NDArray]]:
        size = np.dtype(self.stored).itemsize
        step = max(_WINDOW_BYTES // self.stride, 1)
        with self.path.open("rb") as file:
            for first in range(start, stop, step):
                count = min(step, stop - first)
                begin = self.offset + first * self.stride
                slack = begin % mmap.ALLOCATIONGRANULARITY
                length = slack + (count - 1) * self.stride + self.shape[1] * size
                try:
                    window = mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ, offset=begin - slack)
                except ValueError as error:
                    raise _shortened(self.path) from error
                # The array holds the only lasting reference: the pages are unmapped when it goes.
                yield first, np.ndarray((count, self.shape[1]), self.stored, window, slack, (self.stride, size))


@dataclass(frozen=True, eq=False)
class ScatteredTraces:
    """Traces at uneven steps, as where each has a header of its own length."""

    path: Path
    offsets: IntArray  # of each trace's first sample
    samples: int
    stored: DTypeLike

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets), self.samples

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        offsets = self.offsets[start:stop].tolist()
        block = np.empty((len(offsets), self.samples), self.stored)
        with self.path.open("rb") as file:
            for trace, offset in zip(block, offsets, strict=True):
                file.seek(offset)
                if file.readinto(trace.data) < trace.nbytes:
                    raise _shortened(self.path)
        with np.errstate(over="ignore", invalid="ignore"):
            return block.astype(dtype)


def _shortened(path: Path) -> InputError:
    return InputError("has become shorter since it was opened", about=path.name)
