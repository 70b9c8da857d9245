"""Rasters that Underfoot makes and draws, each kept as one Cloud-Optimized GeoTIFF. Neither way holds it in memory."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyproj
from affine import Affine

from underfoot.arrays import FloatArray

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

TILE = 256  # cells along each side
BLANK = 0  # the stored value of a cell with no data
_CACHE_BYTES = 192 << 20


class Window(NamedTuple):
    """A rectangle of cells."""

    left: int
    top: int
    width: int
    height: int

    @property
    def ranges(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Rows and columns, as rasterio takes them."""
        return (self.top, self.top + self.height), (self.left, self.left + self.width)


@dataclass(frozen=True)
class RasterGrid:
    """Where a raster's cells lie. Columns and rows count from the outer corner of the first cell."""

    width: int
    height: int
    transform: Affine  # from column and row to x and y, in metres
    epsg: int | None = None  # None on a local grid

    def as_json(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "transform": self.transform[:6], "epsg": self.epsg}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "RasterGrid":
        return cls(record["width"], record["height"], Affine(*record["transform"]), record["epsg"])

    @property
    def tiles(self) -> int:
        return math.ceil(self.width / TILE) * math.ceil(self.height / TILE)

    @property
    def cell_m(self) -> float:
        return math.hypot(self.transform.a, self.transform.d)

    @property
    def top_level(self) -> int:
        """The level at which one tile holds it all. At level n, a tile's cell stands for 2**n by 2**n cells."""
        return max(math.ceil(math.log2(max(self.width, self.height) / TILE)), 0)

    def window(self, level: int, column: int, row: int) -> Window | None:
        """The cells of one tile; None if there is no such tile."""
        side = TILE << level if 0 <= level <= self.top_level else 0
        left, top = column * side, row * side
        if not (side and 0 <= left < self.width and 0 <= top < self.height):
            return None
        return Window(left, top, min(side, self.width - left), min(side, self.height - top))

    def windows(self) -> Iterator[Window]:
        """Every tile of level 0."""
        for row, column in np.ndindex(math.ceil(self.height / TILE), math.ceil(self.width / TILE)):
            if window := self.window(0, column, row):
                yield window

    def cells(self, xy_m: FloatArray) -> FloatArray:
        """(n, 2) fractional columns and rows."""
        return np.column_stack(~self.transform @ tuple(xy_m.T))

    def metres(self, cells: FloatArray) -> FloatArray:
        return np.column_stack(self.transform @ tuple(cells.T))

    def corners(self, window: Window | None = None) -> FloatArray:
        """Clockwise from that of the first cell, (4, 2): longitude and latitude; or x and y, on a local grid."""
        left, top, width, height = window or (0, 0, self.width, self.height)
        xy_m = self.metres(np.array([[0, 0], [width, 0], [width, height], [0, height]]) + np.array([left, top]))
        if self.epsg is None:
            return xy_m
        return np.column_stack(_projection(self.epsg).transform(xy_m[:, 0], xy_m[:, 1], direction="INVERSE"))


@dataclass(frozen=True)
class Band:
    description: str
    tags: Mapping[str, object] = field(default_factory=dict)


def utm_epsg(lon: float, lat: float) -> int:
    return (32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6)


def projected(lonlat: FloatArray, epsg: int) -> FloatArray:
    """(n, 2) eastings and northings. NaN stays NaN."""
    xy_m = np.column_stack(_projection(epsg).transform(*lonlat.T))
    return np.where(np.isfinite(xy_m), xy_m, np.nan)


@lru_cache(8)
def _projection(epsg: int) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(4326, epsg, always_xy=True)


def write_raster(
    path: Path,
    grid: RasterGrid,
    bands: Sequence[Band],
    pieces: Iterable[tuple[Window, np.ndarray]],
    *,
    dtype: str,
    scale: float = 1.0,
    tags: Mapping[str, object] | None = None,
) -> None:
    """Each piece is (bands, rows, columns); what no piece covers is blank. A value is the stored one times `scale`."""
    import rasterio.shutil

    crs = grid.epsg and f"EPSG:{grid.epsg}"
    shape = {"width": grid.width, "height": grid.height, "count": len(bands), "dtype": dtype, "nodata": BLANK}
    blocks = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "interleave": "band", "sparse_ok": True}
    with TemporaryDirectory(prefix="underfoot-") as scratch, rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        plain = Path(scratch, "plain.tif")  # GDAL writes the cloud-optimized order only as a copy.
        with rasterio.open(plain, "w", "GTiff", crs=crs, transform=grid.transform, **shape, **blocks) as raster:
            raster.update_tags(**tags or {})
            raster.scales = [scale] * len(bands)
            for index, band in enumerate(bands, 1):
                raster.set_band_description(index, band.description)
                raster.update_tags(index, **band.tags)
            for window, values in pieces:
                raster.write(values, window=window.ranges)
            factors = [2**level for level in range(1, grid.top_level + 1)]
            raster.build_overviews(factors, rasterio.enums.Resampling.average)
        options = {"compress": "deflate", "level": 1, "predictor": "yes", "sparse_ok": True, "bigtiff": "if_safer"}
        rasterio.shutil.copy(plain, path, driver="COG", blocksize=TILE, **options)


class RasterLayer:
    """A raster that `write_raster` wrote."""

    def __init__(self, raster: "DatasetReader") -> None:
        self._raster = raster
        self.grid = RasterGrid(
            raster.width, raster.height, raster.transform, raster.crs.to_epsg() if raster.crs else None
        )
        self.scale: float = raster.scales[0]

    def read(self, level: int, window: Window | None = None, bands: Sequence[int] | None = None) -> np.ndarray:
        """Stored values, (bands, rows, columns), of a window or of it all. Bands count from 0."""
        window = window or Window(0, 0, self.grid.width, self.grid.height)
        indexes = [band + 1 for band in bands] if bands else self._raster.indexes
        rows, columns = (math.ceil(cells / 2**level) for cells in (window.height, window.width))
        return self._raster.read(indexes, window=window.ranges, out_shape=(len(indexes), rows, columns))


@contextmanager
def open_layer(path: Path) -> Iterator[RasterLayer]:
    import rasterio

    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), rasterio.open(path, driver="GTiff") as raster:
        yield RasterLayer(raster)
