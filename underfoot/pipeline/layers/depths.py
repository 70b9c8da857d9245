"""From the interfaces' times to depths and indices. It needs no radar file."""

from dataclasses import dataclass

import numpy as np
import scipy

from underfoot.arrays import FloatArray, IntArray
from underfoot.pipeline.layers.picks import Picks
from underfoot.pipeline.layers.sections import StationGrid
from underfoot.pipeline.layers.structures import TRACK_BED, LayerStructure
from underfoot.radar.travel import LIGHT_M_PER_NS, depth_m

SOURCES = ("assumed", "entered", "plate", "calibrated")  # of a velocity, from the weakest. Their order is stored.
ASSUMED, ENTERED, PLATE, CALIBRATED = range(4)
ROUGHNESS_M = 10.0  # the length over which the formation is compared with its own mean


@dataclass(frozen=True)
class DepthSettings:
    """What a line's depths depend on, beside its picks."""

    interval_ns: float
    step_m: float
    separation_m: float  # of antennas on the ground; 0 for a horn, whose rays are steep once they are in the ground
    velocity_m_per_ns: float | None = None  # entered, for the upper layer

    @classmethod
    def of(cls, sampling: StationGrid, entered_m_per_ns: float | None) -> "DepthSettings":
        separation_m = 0 if sampling.is_in_air else sampling.setup.antenna_separation_m or 0
        return cls(sampling.setup.sample_interval_ns or 0, sampling.step_m, separation_m, entered_m_per_ns)


@dataclass(frozen=True, eq=False)
class LayerDepths:
    """Each array is (2, stations): the upper layer, and the lower."""

    velocity_m_per_ns: FloatArray
    sources: IntArray
    depth_m: FloatArray  # of each layer's bottom


def velocities_of(picks: Picks, structure: LayerStructure, scale: DepthSettings) -> tuple[FloatArray, IntArray]:
    """Before any core: as entered, else by the plate, else as assumed."""
    is_known = np.isfinite(picks.permittivity)
    velocity = LIGHT_M_PER_NS / np.sqrt(np.where(is_known, picks.permittivity, np.c_[list(structure.permittivities)]))
    sources = np.where(is_known & is_known[0], PLATE, ASSUMED)
    if scale.velocity_m_per_ns:
        velocity[0], sources[0] = scale.velocity_m_per_ns, ENTERED
    return velocity, sources


def layers_of(twt_ns: FloatArray, velocity: FloatArray, sources: IntArray, separation_m: float) -> LayerDepths:
    upper_ns, lower_ns = twt_ns
    # Where only the lower interface is seen, the upper is taken to lie as it does nearby. That moves it little.
    known = np.flatnonzero(np.isfinite(upper_ns))
    above_ns = np.interp(np.arange(len(upper_ns)), known, upper_ns[known]) if len(known) else lower_ns / 2
    above_ns = np.minimum(above_ns, lower_ns)
    mean = (velocity[0] * above_ns + velocity[1] * (lower_ns - above_ns)) / np.maximum(lower_ns, 1e-9)
    depths_m = np.array([depth_m(upper_ns, velocity[0], separation_m), depth_m(lower_ns, mean, separation_m)])
    # A depth is no surer than the weakest velocity above it.
    of_lower = np.where(lower_ns > above_ns, sources.min(axis=0), sources[0])
    return LayerDepths(velocity, np.array([sources[0], of_lower]), depths_m)


def measures_of(picks: Picks, depths_m: FloatArray, structure: LayerStructure, step_m: float) -> dict[str, FloatArray]:
    found = dict(zip(structure.depths, depths_m, strict=True))
    if structure is TRACK_BED:
        clean_m, bottom_m = depths_m
        contrast = _mean(picks.contrast, 2 / step_m)
        found["fouling_index"] = 1 - clean_m / np.maximum(bottom_m, 1e-6)
        found["moisture_index"] = np.where(np.isfinite(depths_m).any(axis=0), contrast / (1 + contrast), np.nan)
        rest_m = bottom_m - _mean(bottom_m, ROUGHNESS_M / step_m)
        found["roughness_m"] = np.sqrt(np.maximum(_mean(np.square(rest_m), ROUGHNESS_M / step_m), 0))
    return found


def _mean(values: FloatArray, stations: float) -> FloatArray:
    """A running mean that keeps the gaps."""
    known, size = np.isfinite(values), round(stations) | 1
    sums, counts = scipy.ndimage.uniform_filter1d(np.array([np.where(known, values, 0), known], float), size, axis=1)
    return np.where(known, sums / np.maximum(counts, 1e-9), np.nan)
