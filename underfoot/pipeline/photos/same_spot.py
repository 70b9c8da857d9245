"""Where the spot that one photo shows lies in another, of any flight."""

import math
from dataclasses import dataclass

import numpy as np

from underfoot.aerial.camera import Camera
from underfoot.aerial.landmarks import Link, as_complex, fit_link
from underfoot.arrays import FloatArray

DEVIATIONS = 2  # of the two positions' uncertainty, that the circle takes in
_FARTHEST_MATCH = 2  # radii. A match that is farther from where the poses put it is of other, like ground.
_NEAREST_TIE_M, _MOST_MISFIT_M = 20.0, 1.0  # Beyond either, a link does not show where the spot is.
_SPAN_M = 4.0  # over which the two photos' scales and directions are compared
_AROUND = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True, eq=False)
class SameSpot:
    pixel: FloatArray  # in the other photo
    steps: FloatArray  # (2, 2): the move in the other photo for one column, and for one row, of the first
    pixel_m: float  # of the first photo, there
    radius_m: float | None  # within which it lies. None if the photos were matched, so that it is known.


def find_spot(
    first: Camera, pixel: FloatArray, uncertainty_m: float, other: Camera, link: Link | None = None
) -> SameSpot | None:
    """`link` is from the other photo to the first. None if the other camera does not face the spot."""
    pixel_m = float(first.pixel_m(pixel[None])[0])
    if not pixel_m > 0:
        return None
    steps = _AROUND * _SPAN_M / pixel_m
    ground_m = first.to_ground(pixel + steps)
    by_poses = other.plane.metres(first.plane.degrees(ground_m))
    if not np.isfinite(pixels := other.to_pixels(by_poses))[0].all():
        return None
    radius_m: float | None
    radius_m = reach_m = DEVIATIONS * math.hypot(uncertainty_m, np.nan_to_num(other.project(pixels[:1])[1][0]))
    matched = _by_link(ground_m, first, other, link) if link else None
    if matched is not None and math.dist(matched[0], by_poses[0]) < _FARTHEST_MATCH * reach_m:
        pixels, radius_m = other.to_pixels(matched), None
    known = np.isfinite(pixels - pixels[0]).all(axis=1)
    moves, _, rank, _ = np.linalg.lstsq(steps[known], (pixels - pixels[0])[known])
    return SameSpot(pixels[0], moves, pixel_m, radius_m) if rank == 2 else None


def _by_link(ground_m: FloatArray, first: Camera, other: Camera, link: Link) -> FloatArray | None:
    """On the other camera's ground. The nearest ties take up what the fit of the whole leaves."""
    if not (fit := fit_link(link, other, first)) or fit[2] > _MOST_MISFIT_M:
        return None
    points, ties = as_complex(ground_m), as_complex(first.to_ground(np.array(link.second_pixels)))
    left = as_complex(other.to_ground(np.array(link.first_pixels))) - (fit[0] * ties + fit[1])
    away_m, left = np.abs(ties - points[0])[np.isfinite(left)], left[np.isfinite(left)]
    if away_m.min() > _NEAREST_TIE_M:
        return None
    moved = fit[0] * points + fit[1] + np.average(left, weights=(away_m + 1) ** -2)
    return np.column_stack([moved.real, moved.imag])
