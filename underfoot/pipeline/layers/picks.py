"""What tracking finds at each station of a line. It is in time, so that no velocity or position is part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from underfoot.arrays import BoolArray, ByteArray, FloatArray

PICTURE_ROWS = 48  # from the surface to the structure's deepest time


@dataclass(frozen=True, eq=False)
class Picks:
    """The last axis is that of the stations. Where there are two, the first is the interface: upper, then lower."""

    traces: FloatArray
    surface_sample: FloatArray
    twt_ns: FloatArray  # below the surface. NaN is a gap.
    confidence: FloatArray  # 0 to 1
    permittivity: FloatArray  # above each interface, where the signal gives it; or NaN
    contrast: FloatArray  # the stronger interface's echo, against the surface's or the direct wave
    picture: ByteArray  # (PICTURE_ROWS, stations): the strength of the echoes
    is_corrected: BoolArray

    def __getitem__(self, stations: slice) -> Self:
        return type(self)(*(getattr(self, one.name)[..., stations] for one in fields(self)))

    @classmethod
    def gap(cls, traces: int) -> Self:
        """Nothing, at the two ends of a line."""
        none, unknown = np.zeros((2, 2), np.float32), np.full((2, 2), np.nan, np.float32)
        blank = np.zeros((PICTURE_ROWS, 2), np.uint8)
        return cls(np.array([0.0, traces - 1]), none[0], unknown, none, unknown, unknown[0], blank, none > 0)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, one.name) for part in parts], axis=-1) for one in fields(cls)))

    def corrected(self, corrections: Sequence["Correction"], interval_ns: float) -> Self:
        """With the corrections laid over it, each on top of those before."""
        twt_ns, confidence, is_corrected = self.twt_ns.copy(), self.confidence.copy(), self.is_corrected.copy()
        for one in corrections:
            inside = (self.traces >= one.first_trace) & (self.traces <= one.last_trace)
            drawn = one.twt_ns(self, interval_ns)[inside]
            twt_ns[one.interface, inside], confidence[one.interface, inside] = drawn, np.isfinite(drawn)
            is_corrected[one.interface, inside] = True
        # Interfaces cannot cross. The one that was drawn stands.
        crossed, other = twt_ns[1] < twt_ns[0], (is_corrected[0]).astype(int)
        twt_ns[other[crossed], crossed], confidence[other[crossed], crossed] = np.nan, 0
        return replace(self, twt_ns=twt_ns, confidence=confidence, is_corrected=is_corrected)


@dataclass(frozen=True)
class Correction:
    """A reviewer's course for one interface over a stretch, in the line's own traces and samples."""

    interface: int
    first_trace: float
    last_trace: float
    points: Sequence[Sequence[float | None]]  # trace and sample, in order. No sample is a gap; no points erase it.

    def twt_ns(self, picks: Picks, interval_ns: float) -> FloatArray:
        if not self.points:
            return np.full(len(picks.traces), np.nan)
        traces, samples = np.array(self.points, dtype=float).T
        return np.maximum(np.interp(picks.traces, traces, samples) - picks.surface_sample, 0) * interval_ns
