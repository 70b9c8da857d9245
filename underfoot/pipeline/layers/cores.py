"""Calibrates velocities on cores and trial pits, and says how well that worked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from underfoot.arrays import FloatArray, IntArray
from underfoot.pipeline.layers.depths import CALIBRATED, PLATE, layers_of
from underfoot.radar.travel import LIGHT_M_PER_NS

REACH_M = 500.0  # along the asset, on each side of a core
NEAREST_M = 10.0  # Cores this close to a place count about alike there.
MOST_CHANGE = 1.4  # A core that would change a velocity by more is of another interface, or in the wrong place.
THINNEST_M = 0.05  # of a lower layer, for its velocity to be found


@dataclass(frozen=True)
class Tie:
    """A core, and the radar at it. Each pair is of the upper layer and the lower. None is unknown."""

    along_m: float
    depths_m: Sequence[float | None]
    twt_ns: Sequence[float | None]
    velocity_m_per_ns: Sequence[float]  # before any core
    sources: Sequence[int]
    separation_m: float
    lane: str = ""  # of the pass

    def radar_m(self, others: Sequence[Self] = ()) -> FloatArray:
        """The radar's depths here, as these cores calibrate them."""
        given = np.c_[list(self.velocity_m_per_ns)], np.c_[list(self.sources)]
        velocity, sources = calibrated(np.array([self.along_m], float), *given, others)
        return layers_of(np.array(self.twt_ns, float)[:, None], velocity, sources, self.separation_m).depth_m[:, 0]

    @property
    def implied_m_per_ns(self) -> FloatArray:
        """The velocities that the core implies; NaN where it implies none."""
        (upper_m, lower_m), (upper_ns, lower_ns) = np.array([self.depths_m, self.twt_ns], float)
        upper_path_m, lower_path_m = np.hypot([2 * upper_m, 2 * lower_m], self.separation_m)
        upper = upper_path_m / max(upper_ns, 1e-6)
        if np.isnan(upper_m) and upper_ns == lower_ns:  # All the ballast is clean, so its bottom tells as much.
            return np.array([lower_path_m / lower_ns, np.nan])
        above = upper if self._is_plausible(upper, 0) else self.velocity_m_per_ns[0]
        is_thick = (lower_ns - upper_ns) * self.velocity_m_per_ns[1] / 2 >= THINNEST_M
        return np.array([upper, (lower_path_m - above * upper_ns) / (lower_ns - upper_ns) if is_thick else np.nan])

    @property
    def is_used(self) -> list[bool]:
        return [self._is_plausible(speed, layer) for layer, speed in enumerate(self.implied_m_per_ns)]

    def _is_plausible(self, speed: float, layer: int) -> bool:
        return bool(1 / MOST_CHANGE < speed / self.velocity_m_per_ns[layer] < MOST_CHANGE and speed < LIGHT_M_PER_NS)


def calibrated(
    along_m: FloatArray, velocity: FloatArray, sources: IntArray, ties: Sequence[Tie]
) -> tuple[FloatArray, IntArray]:
    """Velocities and their sources, (2, stations), as the cores within reach make them. The nearest count most."""
    sums, weights, known_m = np.zeros(velocity.shape), np.zeros(velocity.shape), along_m[np.isfinite(along_m)]
    first_m, last_m = known_m.min(initial=np.inf) - REACH_M, known_m.max(initial=-np.inf) + REACH_M
    for tie in (one for one in ties if first_m <= one.along_m <= last_m):
        away_m = np.nan_to_num(np.abs(along_m - tie.along_m), nan=np.inf)
        weight = (away_m <= REACH_M) / (away_m**2 + NEAREST_M**2)
        for layer in np.flatnonzero(tie.is_used).tolist():
            # A plate follows the changes from place to place, so a core only scales what it gives.
            is_scaled = (sources[layer] == PLATE) & (tie.sources[layer] == PLATE)
            change = np.where(is_scaled, velocity[layer] / tie.velocity_m_per_ns[layer], 1)
            sums[layer] += weight * tie.implied_m_per_ns[layer] * change
            weights[layer] += weight
    is_near = weights > 0
    return np.where(is_near, sums / (weights + 1e-30), velocity), np.where(is_near, CALIBRATED, sources)
