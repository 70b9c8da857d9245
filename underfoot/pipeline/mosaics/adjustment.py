"""Lays a flight's photos on one map. Each is shifted, turned and scaled a little, so that linked photos meet.

Points are easting + northing * 1j, in metres. It is no bundle adjustment: it finds no relief and no tilt.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from underfoot.aerial.camera import FrameCamera
from underfoot.aerial.landmarks import Link, as_complex, fit_link
from underfoot.arrays import FloatArray
from underfoot.geo.raster_layers import projected

_BASE_M = 100.0  # over which the map's scale and its turn from true north are measured
_TIES_A_LINK = 4  # The ties of one link share their errors, so together they count as this many.
_LEAST_MISFIT_M = 0.1
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class LaidPhoto:
    """A point of its camera's ground lies at `origin + turn * point` on the map."""

    camera: FrameCamera
    origin: complex
    turn: complex

    @classmethod
    def by_its_pose(cls, camera: FrameCamera, epsg: int) -> "LaidPhoto":
        origin, east = as_complex(projected(camera.plane.degrees(np.array([[0, 0], [_BASE_M, 0]])), epsg))
        return cls(camera, origin, (east - origin) / _BASE_M)

    def to_map(self, xy_m: FloatArray) -> np.ndarray:
        return self.origin + self.turn * as_complex(xy_m)

    def from_map(self, points: np.ndarray) -> FloatArray:
        return as_pairs((points - self.origin) / self.turn)


def as_pairs(points: np.ndarray) -> FloatArray:
    return np.stack([points.real, points.imag], axis=-1)


def adjusted(photos: Sequence[LaidPhoto], links: Iterable[Link]) -> list[LaidPhoto]:
    """By least squares, in which each pose holds its photo as firmly as it is known. A photo with no link stays."""
    if not (ties := list(_ties(photos, links))):
        return list(photos)
    first, second, ours, theirs, spread_m = map(np.concatenate, zip(*ties, strict=True))
    origins, count, rows = np.array([photo.origin for photo in photos]), len(photos), np.arange(len(first))
    # The unknowns are every photo's shift, and then the change of every turn, as a share of it.
    factors = np.concatenate([np.ones(len(rows)), -np.ones(len(rows)), ours, -theirs])
    columns = np.concatenate([first, second, count + first, count + second])
    terms = scipy.sparse.csr_array((factors, (np.tile(rows, 4), columns)), (len(rows), 2 * count))
    gaps = origins[second] + theirs - origins[first] - ours
    poses = scipy.sparse.diags_array(np.array([_freedom(photo.camera) for photo in photos]).T.ravel() ** -2.0)
    trust = np.ones(len(rows))
    for _ in range(_ROUNDS):  # A link that the others contradict loses its weight.
        weighted = terms.conj().T @ scipy.sparse.diags_array(trust / spread_m**2)
        changes = scipy.sparse.linalg.spsolve((weighted @ terms + poses).tocsc(), weighted @ gaps)
        trust = 1 / (1 + np.abs(terms @ changes - gaps) ** 2 / spread_m**2)
    return [
        replace(photo, origin=photo.origin + shift, turn=photo.turn * (1 + change))
        for photo, shift, change in zip(photos, changes[:count], changes[count:], strict=True)
    ]


def _ties(photos: Sequence[LaidPhoto], links: Iterable[Link]) -> Iterator[tuple[np.ndarray, ...]]:
    """For each link's spots: both photos' indexes, where each has them from its origin, and their uncertainty."""
    index = {photo.camera.photo.name: at for at, photo in enumerate(photos)}
    for link in links:
        if link.first not in index or link.second not in index:
            continue
        first, second = photos[index[link.first]], photos[index[link.second]]
        if not (fit := fit_link(link, first.camera, second.camera)):
            continue
        turn, shift, misfit_m = fit
        theirs = as_complex(second.camera.to_ground(np.array(link.second_pixels)))
        theirs = theirs[np.isfinite(theirs)]
        spread_m = max(misfit_m, _LEAST_MISFIT_M) * math.sqrt(len(theirs) / _TIES_A_LINK)
        # The fit stands in for the spots themselves, whose scatter would be least if every photo shrank.
        ours = turn * theirs + shift
        sides = (np.full(len(theirs), index[name]) for name in (link.first, link.second))
        yield *sides, first.turn * ours, second.turn * theirs, np.full(len(theirs), spread_m)


def _freedom(camera: FrameCamera) -> tuple[float, float]:
    """How far its pose may be out: in metres, and as a share of the distance from the point under the camera."""
    pose, ground = camera.pose, camera.ground
    height_uncertainty_m = ground.patch_uncertainty_m or ground.uncertainty_m
    return (
        math.hypot(pose.accuracy_m, ground.height_m * math.radians(pose.tilt_uncertainty_deg)),
        math.hypot(math.radians(pose.yaw_uncertainty_deg), height_uncertainty_m / ground.height_m),
    )
