"""Pixel to ground, and back. Ground points are (n, 2) metres east and north of the camera; NaN is unknown."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from underfoot.aerial.ground import SHALLOWEST_DEG, Ground, find_ground
from underfoot.aerial.photo import AerialImage, Lens, MosaicWindow, Pose
from underfoot.arrays import FloatArray
from underfoot.geo.plane import Plane
from underfoot.messages import phrase

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

MOSAIC_UNCERTAINTY_M = 2.0  # a mosaic does not say whether it was tied to ground control
HEIGHT = phrase("height above the ground")  # one of what a photo can be `lacking`
_LASER_BEAM_DEG = 1.0
_NODES = 33


class Camera(ABC):
    """Two inverse functions, and what follows from them."""

    photo: AerialImage
    plane: Plane
    source: str  # of the ground's height
    warning: str | None = None

    @abstractmethod
    def project(self, pixels: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Ground points, and the uncertainty of each in metres: about one standard deviation."""

    @abstractmethod
    def to_pixels(self, xy_m: FloatArray) -> FloatArray:
        """The pixels of points on the ground. They may lie outside the picture."""

    def to_ground(self, pixels: FloatArray) -> FloatArray:
        return self.project(pixels)[0]

    def pixel_m(self, pixels: FloatArray) -> FloatArray:
        """The side of a square as large as the ground that each pixel shows."""
        here, right, below = (self.to_ground(pixels + step) for step in ((0, 0), (1, 0), (0, 1)))
        return np.sqrt(
            np.abs((right - here)[:, 0] * (below - here)[:, 1] - (right - here)[:, 1] * (below - here)[:, 0])
        )

    @cached_property
    def nodes(self) -> FloatArray:
        """Pixels in a lattice over the whole picture, row by row."""
        columns, rows = (np.linspace(-0.5, side - 0.5, _NODES) for side in (self.photo.width, self.photo.height))
        return np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)

    def footprint(self, within: shapely.Geometry | None = None) -> shapely.Geometry:
        """The ground that the picture shows, or that an area of its pixels does. It may be empty."""
        area = shapely.multipoints(self.nodes[np.isfinite(self.to_ground(self.nodes)[:, 0])]).convex_hull
        area = (area.intersection(within) if within is not None else area).buffer(-0.01, join_style="mitre")
        on_ground = []
        for part in shapely.get_parts(area.segmentize(max(self.photo.width, self.photo.height) / 8)):
            rings = [self.to_ground(shapely.get_coordinates(ring)) for ring in shapely.get_rings(part)]
            rings = [ring[np.isfinite(ring[:, 0])] for ring in rings]
            if rings and len(rings[0]) > 3:
                polygon = shapely.Polygon(rings[0], [ring for ring in rings[1:] if len(ring) > 3])
                on_ground.append(shapely.make_valid(polygon, method="structure", keep_collapsed=False))
        return shapely.union_all(on_ground)


class FrameCamera(Camera):
    def __init__(self, photo: AerialImage, pose: Pose, lens: Lens, ground: Ground) -> None:
        self.photo, self.pose, self.lens, self.ground = photo, pose, lens, ground
        self.plane, self.source, self.warning = Plane(pose.lon, pose.lat), ground.source, ground.warning
        self._axes = axes_of(pose)
        self._upright = 1j**photo.quarter_turns

    def project(self, pixels: FloatArray) -> tuple[FloatArray, FloatArray]:
        pose, ideal = self.pose, self._ideal(pixels)
        rays = np.column_stack([np.ones(len(ideal)), ideal.real, ideal.imag]) @ self._axes.T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        off_axis = np.arctan(np.abs(ideal))
        on_beam = (self.source == "laser range") & (off_axis < math.radians(_LASER_BEAM_DEG)) & (rays[:, 2] > 0)
        rays[~((rays[:, 2] >= math.sin(math.radians(SHALLOWEST_DEG))) | on_beam)] = np.nan
        drop_m, drop_uncertainty_m = self.ground.drops_m(rays)
        xy_m = rays[:, :2] * (drop_m / rays[:, 2])[:, None]
        out_m, slant_m = np.hypot(*xy_m.T), drop_m / rays[:, 2]
        tilt = np.hypot(math.radians(pose.tilt_uncertainty_deg), self.lens.uncertainty * np.sin(2 * off_axis) / 2)
        parts_m = (
            np.full(len(rays), pose.accuracy_m),
            2 * out_m * math.sin(math.radians(pose.yaw_uncertainty_deg) / 2),
            tilt * slant_m / np.where(on_beam, 1, rays[:, 2]),
            np.where(on_beam, 0, out_m / drop_m * drop_uncertainty_m),
        )
        return xy_m, np.linalg.norm(parts_m, axis=0)

    def to_pixels(self, xy_m: FloatArray) -> FloatArray:
        ahead, right, down = (np.column_stack([xy_m, self.ground.drops_at(xy_m)]) @ self._axes).T
        seen = (right + 1j * down) * (1 / np.where(ahead > 0, ahead, np.nan))
        if any(self.lens.distortion):
            seen[np.abs(seen) > self._widest] = np.nan  # far outside the frame, the polynomial folds back into it
            gain, shift = self._distortion(seen)
            seen = seen * gain + shift
        stored = seen.real * self.lens.focal_px[0] + 1j * seen.imag * self.lens.focal_px[1]
        upright = (stored + complex(*self.lens.centre_px)) * self._upright
        return np.column_stack([upright.real, upright.imag]) + _middle(self.photo)

    @cached_property
    def _widest(self) -> float:
        return 1.02 * np.fmax.reduce(np.abs(self._ideal(self.nodes)))

    def _ideal(self, pixels: FloatArray) -> np.ndarray:
        """Where a pinhole of unit focal length would show each pixel, as right + down * 1j."""
        stored = (pixels - _middle(self.photo)) @ np.array([1, 1j]) / self._upright - complex(*self.lens.centre_px)
        ideal = seen = stored.real / self.lens.focal_px[0] + 1j * stored.imag / self.lens.focal_px[1]
        if not any(self.lens.distortion):
            return ideal
        with np.errstate(all="ignore"):
            for _ in range(30):
                gain, shift = self._distortion(ideal)
                ideal, before = (seen - shift) / gain, ideal
            return np.where(np.abs(ideal - before) < 1e-4, ideal, np.nan)

    def _distortion(self, ideal: np.ndarray) -> tuple[FloatArray, np.ndarray]:
        k1, k2, p1, p2, k3 = self.lens.distortion
        squared = ideal.real**2 + ideal.imag**2
        shift = squared * complex(p2, p1) + 2 * ideal * (p2 * ideal.real + p1 * ideal.imag)
        return 1 + squared * (k1 + squared * (k2 + squared * k3)), shift


class MosaicCamera(Camera):
    def __init__(self, photo: AerialImage, window: MosaicWindow) -> None:
        self.photo, self.plane, self.source = photo, Plane(window.lon, window.lat), "orthomosaic"
        self._steps_m = np.array([window.column_m, window.row_m])
        self._uncertainty_m = math.hypot(MOSAIC_UNCERTAINTY_M, window.datum_accuracy_m)

    def project(self, pixels: FloatArray) -> tuple[FloatArray, FloatArray]:
        return (pixels - _middle(self.photo)) @ self._steps_m, np.full(len(pixels), self._uncertainty_m)

    def to_pixels(self, xy_m: FloatArray) -> FloatArray:
        return xy_m @ np.linalg.inv(self._steps_m) + _middle(self.photo)


def camera_of(photo: AerialImage, terrain: "Terrain | None" = None) -> Camera | None:
    """A photo's camera, or None unless it states enough to project it; `lacking` says what is missing."""
    if photo.window:
        return MosaicCamera(photo, photo.window)
    pose = photo.pose
    if not pose or not photo.lens or pose.yaw_deg is None or pose.pitch_deg is None:
        return None
    ground = find_ground(pose, axes_of(pose)[:, 0], terrain)
    return FrameCamera(photo, pose, photo.lens, ground) if ground else None


def lacking(photo: AerialImage) -> list[str]:
    if not (pose := photo.pose):
        return [] if photo.window else [phrase("position")]
    stated = {
        phrase("camera angles"): pose.yaw_deg is not None and pose.pitch_deg is not None,
        HEIGHT: find_ground(pose, axes_of(pose)[:, 0], None),
        phrase("focal length"): photo.lens,
    }
    return [name for name, value in stated.items() if not value]


def axes_of(pose: Pose) -> FloatArray:
    """Columns for the camera's ahead, right and down; rows for east, north and down."""

    def turn(degrees: float | None, first: int, second: int) -> FloatArray:
        matrix, angle = np.eye(3), math.radians(degrees or 0)
        matrix[first, first] = matrix[second, second] = math.cos(angle)
        matrix[first, second], matrix[second, first] = -math.sin(angle), math.sin(angle)
        return matrix

    axes = turn(pose.yaw_deg, 0, 1) @ turn(pose.pitch_deg, 2, 0) @ turn(pose.roll_deg, 1, 2)
    return (axes @ turn(-90 * pose.in_belly, 2, 0))[[1, 0, 2]]


def _middle(photo: AerialImage) -> FloatArray:
    return np.array([photo.width - 1, photo.height - 1]) / 2
