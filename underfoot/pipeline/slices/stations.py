"""The strengths at every station of every line, kept in a scratch file, and the gains that balance them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.errors import InputError
from underfoot.pipeline.slices.plan import SlicePlan
from underfoot.pipeline.slices.sections import Section, shared_backgrounds
from underfoot.radar.processing import smooth_fading

BALANCE_PERIODS = 6  # A line's gain changes over no less, so that a pipe that runs along it keeps its strength.
QUIETEST = 1e-3  # of the strongest echo of a usual line; only simulated ground is quieter


@dataclass(frozen=True, eq=False)
class Stations:
    path: Path  # (stations, slices) of float32, line after line
    starts: IntArray  # each line's first station, and then their number
    is_live: BoolArray
    gains: FloatArray  # (lines, slices)
    strongest: float  # once balanced

    def read(self, index: IntArray) -> FloatArray:
        """(len(index), slices), as multiples of the usual echo at each depth."""
        stored = np.memmap(self.path, np.float32, "r").reshape(-1, self.gains.shape[1])
        return stored[index] * self.gains[np.searchsorted(self.starts, index, side="right") - 1]


def measure_stations(
    plan: SlicePlan, sections: Sequence[Section], path: Path, progress: Callable[[float], None]
) -> Stations:
    shared = shared_backgrounds(sections)
    levels, peaks = np.full((2, len(sections), plan.count), np.nan, np.float32)
    is_live = []
    with path.open("wb") as file:
        for number, section in enumerate(sections):
            medians = []
            for strengths, live in section.strengths(shared.get(section)):
                file.write(strengths.tobytes())
                is_live.append(live)
                if live.any():
                    medians.append(np.median(strengths[live], axis=0))
                    peaks[number] = np.fmax(peaks[number], strengths[live].max(axis=0))
            if medians:
                levels[number] = np.median(medians, axis=0)
            progress((number + 1) / len(sections))
    if not (peaks > 0).any():
        raise InputError("The lines hold no echoes: every trace is the same, or has no signal.")
    floor = QUIETEST * np.median(np.nanmax(peaks[(peaks > 0).any(axis=1)], axis=1))
    gains = balance(levels + floor, plan.wavelength_m / 2 / plan.thickness_m)
    starts = np.cumsum([0, *(len(section.along_m) for section in sections)])
    return Stations(path, starts, np.concatenate(is_live), gains, float(np.nanmax(peaks * gains)))


def balance(levels: FloatArray, period: float) -> FloatArray:
    """Gains that bring each line's usual echo, (lines, slices), to about 1. `period` is in slices; NaN is unknown.

    They are smooth in depth, so that a target is still strongest at its own depth.
    """
    import pandas as pd

    logs = pd.DataFrame(np.log(levels.T))
    usual = logs.median(axis=1).ffill().bfill()
    window = 2 * round(BALANCE_PERIODS * period / 2) + 1
    own = logs.sub(usual, axis=0).rolling(window, center=True, min_periods=1).median().fillna(0)
    fading = smooth_fading(np.exp(usual.to_numpy())[None], max(period, 1))
    return (np.exp(-own.to_numpy().T) / fading).astype(np.float32)
