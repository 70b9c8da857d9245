"""A grid of lines over straight pipes, in three dimensions, so that a line may cross a pipe at any angle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.radar.travel import LIGHT_M_PER_NS
from underfoot.simulation.scene import Rig
from underfoot.simulation.writers import write_dzt

SAMPLES_PER_PERIOD = 12
CART = Rig(frequency_mhz=400, spacing_m=0.02, window_ns=42, separation_m=0.16)
CLUTTER, NOISE = 0.004, 5e-4  # of full scale


@dataclass(frozen=True)
class Pipe:
    """Thin, level and endless."""

    x_m: float  # a point on it
    y_m: float
    angle_deg: float  # from the x axis towards the y axis
    depth_m: float

    def offset_m(self, xy_m: FloatArray) -> FloatArray:
        """The distance to its left of (n, 2) points."""
        angle = np.radians(self.angle_deg)
        return (xy_m - [self.x_m, self.y_m]) @ [-np.sin(angle), np.cos(angle)]


@dataclass(frozen=True)
class PipeGround:
    pipes: Sequence[Pipe]
    rig: Rig = CART
    velocity_m_per_ns: float = 0.09

    def record(self, xy_m: FloatArray, heading: FloatArray, seed: int) -> FloatArray:
        """(traces, samples) from -1 to 1, with the antennas one behind the other at each of (traces, 2) points."""
        rig, rng = self.rig, np.random.default_rng(seed)
        periods = np.arange(round(rig.window_ns / rig.period_ns * SAMPLES_PER_PERIOD)) / SAMPLES_PER_PERIOD
        periods = (periods - rig.time_zero_ns / rig.period_ns).astype(np.float32)

        def pulse(twt_ns: FloatArray) -> FloatArray:
            square = np.square(np.pi * (periods - (twt_ns / rig.period_ns).astype(np.float32)[:, None]))
            return (1 - 2 * square) * np.exp(-np.minimum(square, 30))

        values = np.zeros((len(xy_m), len(periods)), np.float32)
        values += 0.7 * pulse(np.array([rig.separation_m / 2 * (1 / self.velocity_m_per_ns + 1 / LIGHT_M_PER_NS)]))
        for pipe in self.pipes:
            ends = (xy_m + side * heading * rig.separation_m / 2 for side in (-1, 1))
            across_m = [pipe.offset_m(end) for end in ends]
            along_m = np.sqrt(np.maximum(rig.separation_m**2 - (across_m[1] - across_m[0]) ** 2, 0))
            path_m = np.hypot(sum(np.hypot(one, pipe.depth_m) for one in across_m), along_m)
            strength = 0.2 * (2 * pipe.depth_m / path_m) ** 3 * np.exp(-0.6 * path_m)
            values -= strength[:, None] * pulse(path_m / self.velocity_m_per_ns)
        lumps = scipy.ndimage.gaussian_filter(rng.standard_normal(values.shape, np.float32), (2, 2.5), order=(0, 2))
        values += CLUTTER * lumps / lumps.std() * (periods > 0.5) * np.exp(-0.12 * periods)
        return rng.uniform(0.5, 1) * values + NOISE * rng.standard_normal(values.shape, np.float32)

    def write_line(
        self, path: Path, start_m: Sequence[float], heading: Sequence[float], length_m: float, lag_m: float = 0
    ) -> None:
        """Write a line as a DZT. Each trace is truly `lag_m` further on than it seems."""
        along_m = np.arange(round(length_m / self.rig.spacing_m) + 1) * self.rig.spacing_m + lag_m
        seed = int.from_bytes(path.name.encode())
        values = self.record(np.add(start_m, np.outer(along_m, heading)), np.array(heading), seed)
        write_dzt(path, [values], self.rig.setup(self.rig.period_ns / SAMPLES_PER_PERIOD))

    def write_grid(
        self, folder: Path, lines: int, between_m: float, length_m: float, zigzag: bool = False, lag_m: float = 0
    ) -> None:
        """Lines along x, from y = 0 up."""
        folder.mkdir(exist_ok=True)
        for index in range(lines):
            back = zigzag and index % 2 == 1
            start_m, heading = (length_m * back, index * between_m), (-1 if back else 1, 0)
            self.write_line(folder / f"line{index + 1}.dzt", start_m, heading, length_m, lag_m)
