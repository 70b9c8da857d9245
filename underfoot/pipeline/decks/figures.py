"""What is reported of a deck's bars, by the command and the server alike. It needs no radar file."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.pipeline.decks.bars import Bars, two_way_ns
from underfoot.pipeline.lines.depths import resolve_setup, surface_time
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.radar.travel import TYPICAL_M_PER_NS, depth_m

ROUNDING = 1e-3  # of a stored trace number
MEASURES = ("cover_m", "attenuation_db")
DECIMALS = {"trace": 2, "twt_ns": 3, "amplitude_db": 1, "cover_m": 4, "attenuation_db": 1}


@dataclass(frozen=True, eq=False)
class DeckLine:
    bars: Bars
    read: Setup
    entered: Setup
    signal: Signal  # with the time zero that it shares with its neighbours


@dataclass(frozen=True, eq=False)
class BarValues:
    """One line's `Bars`, row for row. A missing bar has only an attenuation, which is the least that it may be."""

    bars: Bars
    twt_ns: FloatArray
    cover_m: FloatArray
    velocity_m_per_ns: float
    velocity_source: str

    @classmethod
    def none(cls) -> "BarValues":
        return cls(Bars.none(), np.zeros(0), np.zeros(0), TYPICAL_M_PER_NS, "assumed")

    def at(self, traces: FloatArray) -> FloatArray:
        """(n, 2): the `MEASURES` of the bar that speaks for each trace, or NaN."""
        bars, values = self.bars, np.column_stack([self.cover_m, self.bars.attenuation_db])
        rows = np.searchsorted(bars.last_trace, traces - ROUNDING)
        is_spoken_for = np.r_[bars.first_trace, np.inf][rows] <= traces + ROUNDING
        return np.vstack([values, [np.nan, np.nan]])[np.where(is_spoken_for, rows, -1)]

    def rows(self) -> list[dict[str, Any]]:
        """The picks, as plain values."""
        bars = self.bars
        columns = np.array([bars.trace, self.twt_ns, bars.amplitude_db, self.cover_m, bars.attenuation_db])
        velocity = {"velocity_m_per_ns": round(self.velocity_m_per_ns, 4), "velocity_source": self.velocity_source}
        return [
            {
                name: None if np.isnan(value) else round(value, decimals) + 0.0
                for (name, decimals), value in zip(DECIMALS.items(), row, strict=True)
            }
            | velocity
            for row in columns.T[bars.is_pick].tolist()
        ]


def measure_cover(lines: Sequence[DeckLine], dug_m_per_ns: Sequence[float] = ()) -> list[BarValues]:
    """A deck has one velocity: that of its cores, or else of its hyperbolas. A line keeps one that was entered."""
    fitted = [line.bars.fitted_m_per_ns for line in lines if line.bars.fitted_m_per_ns]
    measured = []
    for line in lines:
        offered = {
            "calibrated": dug_m_per_ns,
            "entered": [line.entered.velocity_m_per_ns] if line.entered.velocity_m_per_ns else [],
            "fitted": fitted,
            "assumed": [TYPICAL_M_PER_NS],
        }
        source, speed = next((source, median(speeds)) for source, speeds in offered.items() if speeds)
        twt_ns = two_way_ns(line.bars.sample, line.read, line.entered, line.signal)
        twt_ns[~line.bars.is_pick] = np.nan
        setup, sources = resolve_setup(line.read, line.entered, line.signal)
        _, separation_m = surface_time(setup, sources, line.signal, over_ballast=False)
        measured.append(BarValues(line.bars, twt_ns, depth_m(twt_ns, speed, separation_m), speed, source))
    return measured


def lengths_m(lines: Sequence[Bars]) -> tuple[float, float]:
    """The length of line that has an attenuation, and that on which it is at the threshold or past it."""
    return (
        sum(float(bars.length_m[bars.is_assessed].sum()) for bars in lines),
        sum(float(bars.length_m[bars.attenuation_db >= bars.threshold_db].sum()) for bars in lines),
    )
