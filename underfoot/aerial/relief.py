"""How far the ground departs from the level on which photos are placed, as the spots that they share reveal.

The rays from two cameras to one spot cross at its true height. Such spots are few, and many are on trees and roofs, so
they widen a position's uncertainty and do not move it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from underfoot.aerial.camera import FrameCamera, camera_of
from underfoot.aerial.headings import drift_m
from underfoot.aerial.landmarks import Link, as_complex
from underfoot.aerial.photo import AerialImage
from underfoot.arrays import FloatArray
from underfoot.geo.plane import Plane

SHORTEST_BASE_HEIGHTS = 0.12  # Cameras nearer together than this see too little depth.
NEAREST_PHOTOS = 5  # whose relief stands for the parts of a photo that nothing was matched in
_MOST_MISS = 0.25  # of the base. Rays that pass further apart come from a wrong match or a wrong pose.


def with_relief(photos: Sequence[AerialImage], links: Iterable[Link]) -> list[AerialImage]:
    """The photos, each with the relief of the ground round it. Their headings must have been corrected."""
    cameras = {photo.name: one for photo in photos if isinstance(one := camera_of(photo), FrameCamera)}
    squares: dict[str, list[float]] = {}
    for link in links:
        first, second = cameras.get(link.first), cameras.get(link.second)
        if first and second:
            pixels = np.array(link.first_pixels), np.array(link.second_pixels)
            for ours, theirs, shared in ((first, second, pixels), (second, first, pixels[::-1])):
                if (square := _mean_square_m2(ours, theirs, *shared)) is not None:
                    squares.setdefault(ours.photo.name, []).append(square)
    if not squares:
        return list(photos)
    lonlat = np.array([(camera.pose.lon, camera.pose.lat) for camera in cameras.values()])
    xy_m = dict(zip(cameras, Plane.around(*lonlat.T).metres(lonlat), strict=True))
    own = {name: np.mean(values) for name, values in squares.items()}
    tree, measured = scipy.spatial.KDTree([xy_m[name] for name in own]), np.array(list(own.values()))

    def relieved(photo: AerialImage) -> AerialImage:
        if not photo.pose or photo.name not in cameras:
            return photo
        near = measured[tree.query(xy_m[photo.name], min(NEAREST_PHOTOS, len(own)))[1]]
        relief_m = round(float(np.sqrt(max(np.mean(near), own.get(photo.name, 0), 0))), 1)
        return replace(photo, pose=replace(photo.pose, relief_m=relief_m))

    return list(map(relieved, photos))


def crossings(
    first: FrameCamera, second: FrameCamera, first_pixels: FloatArray, second_pixels: FloatArray
) -> tuple[FloatArray, FloatArray, float]:
    """Where pairs of rays cross: the heights above the first camera's level ground, and how far apart the rays pass.

    The third value is the distance between the cameras. All are in metres, and NaN is unknown.
    """
    base = complex(as_complex(first.plane.metres(np.array([[second.pose.lon, second.pose.lat]])))[0])
    ours, theirs = (
        as_complex(camera.to_ground(pixels)) / camera.ground.height_m
        for camera, pixels in ((first, first_pixels), (second, second_pixels))
    )
    if first.pose.height_m is None or second.pose.height_m is None:
        climb_m = second.ground.height_m - first.ground.height_m
    else:
        climb_m = second.pose.height_m - first.pose.height_m
    with np.errstate(all="ignore"):
        drops_m = (base + theirs * climb_m) / (ours - theirs)
        return first.ground.height_m - drops_m.real, np.abs(drops_m.imag * (ours - theirs)), abs(base)


def _mean_square_m2(
    first: FrameCamera, second: FrameCamera, first_pixels: FloatArray, second_pixels: FloatArray
) -> float | None:
    """Of the spots' heights, less what the cameras' positions alone would give. None if the link cannot tell."""
    heights_m, misses_m, base_m = crossings(first, second, first_pixels, second_pixels)
    sound = (misses_m < _MOST_MISS * base_m) & (np.abs(heights_m) < first.ground.height_m)
    if base_m < SHORTEST_BASE_HEIGHTS * first.ground.height_m or sound.mean() < 0.5:
        return None
    noise_m = first.ground.height_m * drift_m(first, second) / base_m
    return float(np.mean(heights_m[sound] ** 2) - noise_m**2)
