"""A terrain model, read a patch at a time."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy

from underfoot.aerial.bands import alpha_band, height_unit, raster_kind
from underfoot.aerial.rasters import MapGrid, open_raster
from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import DatumShift, ShiftNeeded
from underfoot.geo.plane import Plane

_PATCH_PX = 768
_ON_EARTH_M = (-500, 9000)  # beyond these, a value marks a hole


@dataclass(frozen=True, eq=False)
class Patch:
    """Elevations round a camera."""

    elevations_m: FloatArray  # (rows, columns); NaN is unknown
    to_cells: FloatArray  # (3, 2): east, north and 1 to column and row
    warning: str | None = None

    def at(self, xy_m: FloatArray) -> FloatArray:
        """The elevations at (..., 2) metres east and north of the camera."""
        cells = np.moveaxis(xy_m @ self.to_cells[:2] + self.to_cells[2], -1, 0)[::-1]
        return scipy.ndimage.map_coordinates(self.elevations_m, cells, order=1, cval=np.nan)


@dataclass(frozen=True)
class Terrain:
    """A GeoTIFF of elevations. Make one with `open_terrain`."""

    path: Path
    take_off_m: float | None = None  # the elevation of the take-off point, in the model's own datum
    shift: DatumShift | None = None

    @lru_cache(maxsize=16)  # noqa: B019
    def around(self, lon: float, lat: float, reach_m: float) -> Patch | None:
        """The patch around a place. None where the model has nothing, or while no shift is known for its datum."""
        corners_m = reach_m * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
        with open_raster(self.path) as raster:
            try:
                grid = MapGrid(raster, self.shift)
            except ShiftNeeded:
                return None
            corners = grid.pixels(Plane(lon, lat).degrees(corners_m))
            if not np.isfinite(corners).all():
                return None
            first = np.floor(corners.min(axis=0) - 1).clip(0, raster.shape[::-1]).astype(int)
            last = np.ceil(corners.max(axis=0) + 1).clip(0, raster.shape[::-1]).astype(int)
            if (last <= first).any():
                return None
            size = np.minimum(last - first, _PATCH_PX)
            window = ((first[1], last[1]), (first[0], last[0]))
            values = raster.read(1, window=window, out_shape=tuple(size[::-1]), masked=True)
            if alpha := alpha_band(raster):
                values[raster.read(alpha, window=window, out_shape=tuple(size[::-1])) == 0] = np.ma.masked
            unit_m, warning = height_unit(raster, grid.crs)
            elevations_m = (values.astype(float).filled(np.nan) * raster.scales[0] + raster.offsets[0]) * unit_m
        elevations_m[(elevations_m < _ON_EARTH_M[0]) | (elevations_m > _ON_EARTH_M[1])] = np.nan
        cells = (corners - first) * size / (last - first) - 0.5
        to_cells = np.linalg.lstsq(np.column_stack([corners_m, np.ones(4)]), cells)[0]
        return Patch(elevations_m, to_cells, warning) if np.isfinite(elevations_m).any() else None


def open_terrain(path: Path, take_off_m: float | None = None, shift: DatumShift | None = None) -> Terrain:
    try:
        if not path.is_file():
            raise InputError("does not exist")
        with open_raster(path) as raster:
            MapGrid(raster, shift)
            if (kind := raster_kind(raster, path.name)) not in ("terrain", None):
                picture = "thermal picture" if kind == "thermal" else "picture"
                raise InputError("is a {}, not a terrain model, which has one band of elevations", picture)
    except InputError as error:
        raise InputError(error, about=path.name) from error
    return Terrain(path, take_off_m, shift)
