"""The lines that go into slices, on one flat plan in metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyproj

from underfoot.arrays import FloatArray
from underfoot.geo.placing import PlacedLine
from underfoot.geo.raster_layers import utm_epsg
from underfoot.pipeline.lines.depths import resolve_setup, surface_time
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

OTHER_ANTENNA = 1.4  # times the frequency
LEAST_COHERENCE = 0.15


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

    @property
    def along_m(self) -> FloatArray:
        """From its first trace to each."""
        sampling = self.placed.sampling
        return (
            np.arange(sampling.traces) * (sampling.trace_spacing_m or 0)
            if self.travelled_m is None
            else self.travelled_m
        )

    @cached_property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def traces_at(self, along_m: FloatArray) -> FloatArray:
        """Fractional traces, at distances from the first."""
        return np.interp(along_m, self.along_m, np.arange(self.placed.sampling.traces))

    def xy_m(self, along_m: FloatArray, epsg: int | None) -> FloatArray:
        """(n, 2) on a projected system, or with none on the local grid. NaN where the line is not positioned."""
        at = self.placed.at(self.traces_at(along_m))
        if epsg is None:
            return np.column_stack([at.x_m, at.y_m])
        xy_m = np.column_stack(_projection(epsg).transform(at.lon, at.lat))
        return np.where(np.isfinite(xy_m), xy_m, np.nan)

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
    def fault(self) -> str | None:
        """Why it cannot go into slices, as a key of `FAULTS`."""
        route = self.placed.route
        if route is None or not self.length_m or not (self.lonlat or route.frame == "grid"):
            return "not_positioned"
        if not self.interval_ns:
            return "no_time_scale"
        return "no_signal" if self.signal.coherence < LEAST_COHERENCE or not self.signal.strength else None


FAULTS = {
    "not_positioned": "it is not positioned",
    "no_time_scale": "it has no time scale",
    "no_signal": "it has no signal",
    "other_frame": "it is not positioned in the same way as the others",
}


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


def group_lines(lines: Sequence[SurveyLine]) -> tuple[list[LineGroup], list[tuple[SurveyLine, str]]]:
    """The groups, largest first; and the lines that are in none, each with its fault."""
    left_out = [(line, fault) for line in lines if (fault := line.fault)]
    sound = [line for line in lines if not line.fault]
    mapped = [line.lonlat for line in sound if line.lonlat]
    epsg = utm_epsg(*mapped[len(mapped) // 2]) if 2 * len(mapped) > len(sound) else None
    by_antenna: dict[float, list[SurveyLine]] = {}
    for line in sound:
        if bool(line.lonlat) != bool(epsg):
            left_out.append((line, "other_frame"))
            continue
        own_mhz = line.setup.antenna_mhz or 1
        alike = (mhz for mhz in by_antenna if 1 / OTHER_ANTENNA < own_mhz / mhz < OTHER_ANTENNA)
        by_antenna.setdefault(next(alike, own_mhz), []).append(line)
    return [LineGroup(some, epsg) for some in sorted(by_antenna.values(), key=len, reverse=True)], left_out


@lru_cache(4)
def _projection(epsg: int) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(4326, epsg, always_xy=True)
