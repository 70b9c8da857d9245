"""Orthomosaics of any size, as overlapping windows that are read one at a time."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy
from PIL import Image

from underfoot.aerial import limits
from underfoot.aerial.bands import alpha_band, shown_bands
from underfoot.aerial.photo import AerialImage, Kind, MosaicWindow
from underfoot.aerial.rasters import OFF_THE_EARTH, MapGrid, open_raster
from underfoot.aerial.stills import is_measured, stretched, usual_range
from underfoot.arrays import BoolArray, FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import DatumShift
from underfoot.geo.plane import EARTH, are_degrees

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

WINDOW_M = 60.0
WINDOW_PX = (512, 4096)  # the least and most
OVERLAP = 0.1
_QUICK_PIXELS = 100_000_000  # up to this, or with overviews, empty windows are found at once
_MASK_PX = 2048


def mosaic_windows(
    raster: "DatasetReader", name: str, kind: Kind, shift: DatumShift | None = None
) -> list[AerialImage]:
    grid = MapGrid(raster, shift)
    side = int(np.clip(WINDOW_M / pixel_size_m(raster, grid), *WINDOW_PX))
    width, height = min(side, raster.width), min(side, raster.height)
    across, down = (math.ceil(max(size - side, 0) / (side * (1 - OVERLAP))) + 1 for size in raster.shape[::-1])
    if across * down > limits.MAX_WINDOWS:
        raise InputError("would give more than {:,} windows; cut it into parts", limits.MAX_WINDOWS)
    columns, rows = np.linspace(0, raster.width - width, across), np.linspace(0, raster.height - height, down)
    origins = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2).round().astype(int)
    origins = origins[_holds_data(raster, origins, (width, height))]
    if not len(origins):
        raise InputError("holds no picture: every pixel is marked as empty")
    middles, column_m, row_m = (part.tolist() for part in _lie(grid, origins + np.array([width, height]) / 2))
    return [
        AerialImage(
            name, width, height, kind, window=MosaicWindow((x, y), lon, lat, tuple(column), tuple(row), grid.accuracy_m)
        )
        for (x, y), (lon, lat), column, row in zip(origins.tolist(), middles, column_m, row_m, strict=True)
    ]


def pixel_size_m(raster: "DatasetReader", grid: MapGrid) -> float:
    return math.hypot(*_lie(grid, np.array([[raster.width / 2, raster.height / 2]]))[1][0])


def window_pixels(path: Path, photo: AerialImage, size: tuple[int, int]) -> Image.Image:
    """RGBA, of that size; clear where the mosaic is empty."""
    assert photo.window
    with open_raster(path) as raster:
        values, mask = read_values(raster, (*photo.window.origin, photo.width, photo.height), size)
    return as_picture(values, mask, shown_range(values, mask))


def read_values(
    raster: "DatasetReader", box: tuple[int, int, int, int], size: tuple[int, int]
) -> tuple[np.ndarray, BoolArray]:
    """The shown bands at that size, and which pixels hold data. `box` is a first column and row, and a size."""
    from rasterio.enums import Resampling

    column, row, width, height = box
    window = ((row, row + height), (column, column + width))
    bands, alpha = shown_bands(raster), alpha_band(raster)
    values = raster.read(bands, window=window, out_shape=(len(bands), *size[::-1]), resampling=Resampling.average)
    mask = raster.dataset_mask(window=window, out_shape=size[::-1]) > 0
    if alpha:  # GDAL heeds only one of whole numbers, and only where there is no no-data value
        mask &= raster.read(alpha, window=window, out_shape=size[::-1]) > 0
    if values.dtype != np.uint8:
        mask &= is_measured(values) & (values != raster.nodata).all(axis=0)
    return values, mask


def shown_range(values: np.ndarray, mask: BoolArray) -> tuple[float, float] | None:
    """The values to show as black and as white. None for 8 bits, which are shown as they are."""
    return None if values.dtype == np.uint8 else usual_range(values, _ground(values, mask), is_colour=len(values) == 3)


def as_picture(values: np.ndarray, mask: BoolArray, shown: tuple[float, float] | None) -> Image.Image:
    levels = stretched(values, *shown) if shown else values
    return Image.fromarray(np.dstack([*np.broadcast_to(levels, (3, *mask.shape)), mask * np.uint8(255)]))


def _ground(values: np.ndarray, mask: BoolArray) -> BoolArray:
    """The ground's pixels, less an unmarked black or white collar and the rim where averaging mixed it in."""
    ground = mask & values.any(axis=0)
    if values.dtype.kind in "iu":
        ground &= (values != np.iinfo(values.dtype).max).any(axis=0)
    inner = scipy.ndimage.binary_erosion(ground, np.ones((3, 3)), border_value=1)
    return inner if inner.any() else mask


def _lie(grid: MapGrid, pixels: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Degrees of each pixel, and metres east and north to the next column and to the next row."""
    lonlat, steps = grid.degrees(pixels), []
    for step in np.eye(2):
        bearing_deg, _, apart_m = EARTH.inv(*lonlat.T, *grid.degrees(pixels + step).T)
        if not (are_degrees(*lonlat.T).all() and (apart_m > 1e-5).all()):
            raise InputError(OFF_THE_EARTH)
        steps.append(
            apart_m[:, None] * np.column_stack([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))])
        )
    return lonlat, steps[0], steps[1]


def _holds_data(raster: "DatasetReader", origins: np.ndarray, size: tuple[int, int]) -> BoolArray:
    """A levee is a thin band across its mosaic's rectangle."""
    if raster.width * raster.height > _QUICK_PIXELS and not raster.overviews(1):
        return np.full(len(origins), True)
    step = max(max(raster.shape) / _MASK_PX, 1)
    mask = raster.dataset_mask(out_shape=tuple(math.ceil(side / step) for side in raster.shape))
    firsts, lasts = (origins / step - 1).clip(0).astype(int), ((origins + size) / step + 2).astype(int)
    return np.array([mask[y0:y1, x0:x1].any() for (x0, y0), (x1, y1) in zip(firsts, lasts, strict=True)])
