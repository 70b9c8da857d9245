"""The ground under a camera, and where rays meet it. Rays are (n, 3) unit vectors: east, north and down."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from underfoot.aerial.photo import Pose
from underfoot.arrays import FloatArray
from underfoot.messages import Message, joined

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Patch, Terrain

LOWEST_M = 1.0  # below this, a height above take-off says nothing of the height above the ground
SHALLOWEST_DEG = 10.0  # here one degree of tilt already moves a point by a tenth of its distance
_STEPS = 600
_HALF_VIEW_DEG, _USUAL_CEILING_M = 55, 120
_LEAST_REACH_M = 300  # the take-off point is looked for within this
_DATUM_SLACK_M = 3.0
UNEVEN = Message(
    "uneven_ground",
    "shows hills or tall trees, so its positions are given a wider uncertainty; a terrain model would narrow it",
)


@dataclass(frozen=True)
class Ground:
    """Level ground at some height below the camera, and the terrain model where that has values."""

    height_m: float
    uncertainty_m: float
    source: str  # "take-off level", "laser range" or "terrain model"
    read_patch: Callable[[], "Patch | None"] = lambda: None  # a flight's patches would not fit in memory together
    camera_m: float = 0.0  # the camera's elevation in the model's datum
    patch_uncertainty_m: float = 0.0
    warning: str | None = None

    def drops_m(self, rays: FloatArray) -> tuple[FloatArray, FloatArray]:
        """How far below the camera each falling ray lands, and the uncertainty of that."""
        drops_m, uncertainty_m = np.full(len(rays), self.height_m, float), np.full(len(rays), self.uncertainty_m)
        if patch := self.read_patch():
            for start in range(0, len(rays), 512):
                met_m = self._march(patch, rays[start : start + 512])
                met = start + np.flatnonzero(np.isfinite(met_m))
                drops_m[met], uncertainty_m[met] = met_m[met - start], self.patch_uncertainty_m
        return drops_m, uncertainty_m

    def drops_at(self, xy_m: FloatArray) -> FloatArray:
        patch = self.read_patch()
        drops_m = self.camera_m - patch.at(xy_m) if patch else np.full(len(xy_m), np.nan)
        return np.where(np.isnan(drops_m), self.height_m, drops_m)

    def _march(self, patch: "Patch", rays: FloatArray) -> FloatArray:
        """The first crossing of the surface, so that a bank hides what lies behind it."""
        highest_m, lowest_m = float(np.nanmax(patch.elevations_m)), float(np.nanmin(patch.elevations_m))
        drops_m = np.linspace(max(self.camera_m - highest_m - 0.5, 0), self.camera_m - lowest_m + 0.5, _STEPS)
        slopes = rays[:, :2] / np.maximum(rays[:, 2:], 1e-3)
        clear_m = self.camera_m - drops_m - patch.at(slopes[:, None] * drops_m[:, None])
        crosses = (clear_m[:, :-1] > 0) & (clear_m[:, 1:] <= 0)
        step, ray = crosses.argmax(axis=1), np.arange(len(rays))
        above_m, below_m = np.where(crosses.any(axis=1), [clear_m[ray, step], clear_m[ray, step + 1]], np.nan)
        return drops_m[step] + above_m / (above_m - below_m) * (drops_m[1] - drops_m[0])


def find_ground(pose: Pose, axis: FloatArray, terrain: "Terrain | None") -> Ground | None:
    """`axis` is the ray through the middle of the picture. None if the camera's height is unknown."""
    level = None
    if pose.range_m and pose.range_m * axis[2] >= LOWEST_M:
        height_m = float(pose.range_m * axis[2])
        level = Ground(height_m, math.hypot(1, 0.04 * height_m), "laser range")
    elif pose.height_m and pose.height_m >= LOWEST_M:
        # A take-off from the crest is some metres above the land behind it.
        level = Ground(pose.height_m, math.hypot(3, 0.07 * pose.height_m), "take-off level")
    if level and pose.relief_m > level.uncertainty_m:
        level = replace(level, uncertainty_m=pose.relief_m, warning=UNEVEN)
    if not terrain:
        return level
    shallowest = max(math.radians(SHALLOWEST_DEG), math.asin(min(abs(axis[2]), 1)) - math.radians(_HALF_VIEW_DEG))
    reach_m = max(1.2 * (level.height_m if level else _USUAL_CEILING_M) / math.tan(shallowest), _LEAST_REACH_M)
    read_patch = partial(terrain.around, pose.lon, pose.lat, reach_m)
    patch = read_patch()
    tied = _camera_elevation(pose, axis, patch, terrain.take_off_m) if patch else None
    if not patch or not tied:
        return level and replace(
            level,
            warning=Message(
                "outside_terrain",
                "lies outside the terrain model, or cannot be tied to it, and was placed on level ground",
            ),
        )
    camera_m, uncertainty_m, warning = tied
    warning = joined([patch.warning, warning]) or None
    height_m = level.height_m if level else camera_m - float(np.nanmedian(patch.elevations_m))
    if height_m < LOWEST_M or camera_m < patch.at(np.zeros((1, 2)))[0]:
        return level and replace(
            level,
            warning=Message(
                "under_terrain", "would have been taken from under the terrain model, and was placed on level ground"
            ),
        )
    spread_m = math.hypot(level.uncertainty_m if level else uncertainty_m, float(np.nanstd(patch.elevations_m)))
    return Ground(height_m, spread_m, "terrain model", read_patch, camera_m, uncertainty_m, warning)


def _camera_elevation(
    pose: Pose, axis: FloatArray, patch: "Patch", take_off_m: float | None
) -> tuple[float, float, str | None] | None:
    """The camera's elevation and uncertainty. A tagged altitude can be 100 m off, so it is used only if it fits."""
    if take_off_m is not None and pose.height_m is not None:
        return take_off_m + pose.height_m, 1.5, None
    if pose.range_m and np.isfinite(target_m := patch.at(pose.range_m * axis[None, :2])[0]):
        return float(target_m + pose.range_m * axis[2]), 1.5, None
    if pose.height_m is None:
        warning = Message(
            "altitude_datum_assumed",
            "states no height above take-off, so its altitude is taken to be in the terrain model's datum",
        )
        return None if pose.altitude_m is None else (pose.altitude_m, 20.0, warning)
    lowest_m, middle_m, highest_m = np.nanpercentile(patch.elevations_m, [0, 50, 100]).tolist()
    spread_m = math.hypot(3, float(np.nanstd(patch.elevations_m)))
    if pose.altitude_m and lowest_m - _DATUM_SLACK_M <= pose.altitude_m - pose.height_m <= highest_m + _DATUM_SLACK_M:
        return pose.altitude_m, 2.0 if pose.accuracy_m < 0.5 else spread_m, None
    warning = Message(
        "take_off_assumed",
        "has an altitude that does not fit the terrain model, so take-off is taken to be at the usual level of "
        "the ground nearby; enter the take-off elevation for better",
    )
    return middle_m + pose.height_m, spread_m, warning
