"""From stations along lines to a raster's cells, a tile at a time. The weights are worked out once for all slices."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.geo.raster_layers import Window
from underfoot.pipeline.slices.stations import Stations

JITTER = 1e-3  # cells. Points in exact rows have many triangulations, and two tiles might choose differently.


@dataclass(frozen=True, eq=False)
class Direction:
    """The stations of the lines that run one way. All distances are in cells."""

    station: IntArray
    cells: FloatArray  # (n, 2) columns and rows
    heading: FloatArray  # (n, 2) unit vectors
    near: float  # how far from a station a cell between lines is filled
    edge: float  # and one beside the outermost

    @cached_property
    def _points(self) -> FloatArray:
        return self.cells + np.random.default_rng(0).uniform(-JITTER, JITTER, self.cells.shape)

    @cached_property
    def _tree(self) -> "scipy.spatial.cKDTree":
        return scipy.spatial.cKDTree(self._points, balanced_tree=False)

    def interpolate(self, read: Callable[[IntArray], FloatArray], window: Window) -> FloatArray | None:
        """(rows * columns, bands), linear between lines and NaN where none is near; None if that is everywhere.

        `read` gives the values of some stations, (n, bands).
        """
        size = np.array([window.width, window.height])
        corner = np.array([window.left, window.top])
        around = self._tree.query_ball_point(corner + size / 2, size.max() / 2 + 2 * self.near + 2, p=np.inf)
        if not around:
            return None
        points = self._points[around] - corner
        centres = np.indices((window.height, window.width)).reshape(2, -1)[::-1].T + 0.5
        weights, is_filled = self._weights(points, self.heading[around], centres)
        if not is_filled.any():
            return None
        values = weights @ read(self.station[around])
        values[~is_filled] = np.nan
        return values

    def _weights(
        self, points: FloatArray, heading: FloatArray, centres: FloatArray
    ) -> "tuple[scipy.sparse.csr_array, BoolArray]":
        distance, nearest = scipy.spatial.cKDTree(points).query(centres, distance_upper_bound=self.near + 10 * JITTER)
        near = np.flatnonzero(np.isfinite(distance))
        index, weight = np.zeros((len(centres), 3), np.int32), np.zeros((len(centres), 3), np.float32)
        index[near], weight[near, 0] = nearest[near, None], 1
        is_filled = np.zeros(len(centres), bool)
        ahead = np.einsum("ij,ij->i", centres[near] - points[nearest[near]], heading[nearest[near]])
        is_filled[near] = (distance[near] <= self.edge + 10 * JITTER) & (np.abs(ahead) < 0.9)
        if len(points) >= 3 and len(near):
            mesh = scipy.spatial.Delaunay(points)
            triangle = mesh.find_simplex(centres[near])
            inside, triangle = near[triangle >= 0], triangle[triangle >= 0]
            corners = mesh.simplices[triangle]
            to_corners = points[corners] - centres[inside, None]
            # Across a wide gap, a line is not blended with the far side.
            is_short = np.square(to_corners).sum(axis=2).max(axis=1) <= (2 * self.near + 1) ** 2
            x, y = to_corners[is_short].transpose(2, 0, 1)
            areas = np.abs(
                np.roll(x, 1, axis=1) * np.roll(y, 2, axis=1) - np.roll(x, 2, axis=1) * np.roll(y, 1, axis=1)
            )
            blended = inside[is_short]
            index[blended], weight[blended] = corners[is_short], areas / (areas.sum(axis=1, keepdims=True) + 1e-30)
            is_filled[inside] = True
        starts = np.arange(0, index.size + 1, 3)
        return scipy.sparse.csr_array((weight.ravel(), index.ravel(), starts), (len(centres), len(points))), is_filled


def grid_tile(directions: list[Direction], stations: Stations, window: Window) -> FloatArray | None:
    """(rows, columns, slices). A line sees best what it crosses, so each cell takes the stronger of two directions."""
    found = [values for one in directions if (values := one.interpolate(stations.read, window)) is not None]
    if not found:
        return None
    return (found[0] if len(found) == 1 else np.fmax(*found)).reshape(window.height, window.width, -1)
