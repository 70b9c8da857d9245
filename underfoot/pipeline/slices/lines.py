"""The lines that go into slices, on one flat plan in metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.placing import PlacedLine
from underfoot.geo.raster_layers import projected, utm_epsg
from underfoot.messages import Message
from underfoot.pipeline.lines.depths import resolve_setup, surface_time
from underfoot.pipeline.lines.velocities import metres_along
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

OTHER_ANTENNA = 1.4  # times the frequency
LEAST_COHERENCE = 0.15
NOT_POSITIONED = Message("not_positioned", "it is not positioned")
NO_TIME_SCALE = Message("no_time_scale", "it has no time scale")
NO_SIGNAL = Message("no_signal", "it has no signal")
OTHER_FRAME = Message("other_frame", "it is not positioned in the same way as the others")


@dataclass(frozen=True, eq=False)
class SurveyLine:
    """All that is known of a line without its file."""

    name: str
    channel: int
    samples: int
    read: Setup
    entered: Setup
    signal: Signal
    placed: PlacedLine

    @classmethod
    def of(cls, line: Radargram, entered: Setup, signal: Signal, placed: PlacedLine) -> "SurveyLine":
        return cls(line.name, line.channel, line.samples, line.setup, entered, signal, placed)

    @cached_property
    def _resolved(self) -> tuple[Setup, dict[str, str]]:
        return resolve_setup(self.read, self.entered, self.signal)

    @property
    def setup(self) -> Setup:
        return self._resolved[0]

    @property
    def interval_ns(self) -> float:
        return self.setup.sample_interval_ns or 0.0

    @property
    def period_ns(self) -> float:
        return self.signal.period_samples * self.interval_ns

    @cached_property
    def surface(self) -> tuple[float, float]:
        """When the pulse is at the surface, in ns after sample 0, and the antennas' separation."""
        return surface_time(*self._resolved, self.signal, over_ballast=False)

    def samples_at(self, depth_m: FloatArray, velocity_m_per_ns: float) -> FloatArray:
        surface_ns, separation_m = self.surface
        return (surface_ns + np.hypot(2 * depth_m, separation_m) / velocity_m_per_ns) / self.interval_ns

    @cached_property
    def travelled_m(self) -> FloatArray | None:
        """From its first trace to each, if it has no wheel."""
        return self.placed.travelled_m()

    @cached_property
    def length_m(self) -> float:
        return float(self.metres_at(self.placed.sampling.traces - 1))

    def metres_at(self, traces: FloatArray | float) -> FloatArray:
        """From its first trace."""
        return metres_along(np.asarray(traces), self.setup, self.travelled_m)

    def traces_at(self, along_m: FloatArray) -> FloatArray:
        """Fractional traces, at distances from the first."""
        traces = self.placed.sampling.traces
        if self.travelled_m is None:
            return np.clip(along_m / (self.setup.trace_spacing_m or 1), 0, traces - 1)
        return np.interp(along_m, self.travelled_m, np.arange(traces))

    def xy_m(self, along_m: FloatArray, epsg: int | None) -> FloatArray:
        """(n, 2) on a projected system, or with none on the local grid. NaN where the line is not positioned."""
        at = self.placed.at(self.traces_at(along_m))
        if epsg is None:
            return np.column_stack([at.x_m, at.y_m])
        return projected(np.column_stack([at.lon, at.lat]), epsg)

    @cached_property
    def lonlat(self) -> tuple[float, float] | None:
        """A point on it, if it is on the map."""
        at = self.placed.at(self.placed.route.trace if self.placed.route else [])
        known = np.flatnonzero(np.isfinite(at.lon))
        return (float(at.lon[known[0]]), float(at.lat[known[0]])) if len(known) else None

    @cached_property
    def uncertainty_m(self) -> float:
        """Of its track, if satellites gave it. Lines that were taped out share their error."""
        route = self.placed.route
        return float(np.median(route.uncertainty_m)) if route and route.frame == "map" else 0.0

    @property
    def fault(self) -> Message | None:
        """Why it cannot go into slices."""
        route = self.placed.route
        if route is None or not self.length_m or not (self.lonlat or route.frame == "grid"):
            return NOT_POSITIONED
        if not self.interval_ns:
            return NO_TIME_SCALE
        return NO_SIGNAL if self.signal.coherence < LEAST_COHERENCE or not self.signal.strength else None


@dataclass(frozen=True)
class LineGroup:
    """Lines that can share a slice: those of one kind of antenna, on one plan."""

    lines: list[SurveyLine]
    epsg: int | None

    @property
    def antenna_mhz(self) -> float:
        return float(np.median([line.setup.antenna_mhz or 0 for line in self.lines]))

    @property
    def period_ns(self) -> float:
        return float(np.median([line.period_ns for line in self.lines]))


def group_lines(lines: Sequence[SurveyLine]) -> tuple[list[LineGroup], list[tuple[SurveyLine, Message]]]:
    """The groups, largest first; and the lines that are in none, each with its fault."""
    left_out = [(line, fault) for line in lines if (fault := line.fault)]
    sound = [line for line in lines if not line.fault]
    mapped = [line.lonlat for line in sound if line.lonlat]
    epsg = utm_epsg(*mapped[len(mapped) // 2]) if 2 * len(mapped) > len(sound) else None
    by_antenna: dict[float, list[SurveyLine]] = {}
    for line in sound:
        if bool(line.lonlat) != bool(epsg):
            left_out.append((line, OTHER_FRAME))
            continue
        own_mhz = line.setup.antenna_mhz or 1
        alike = (mhz for mhz in by_antenna if 1 / OTHER_ANTENNA < own_mhz / mhz < OTHER_ANTENNA)
        by_antenna.setdefault(next(alike, own_mhz), []).append(line)
    return [LineGroup(some, epsg) for some in sorted(by_antenna.values(), key=len, reverse=True)], left_out
