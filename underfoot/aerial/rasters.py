"""Opening a GeoTIFF that nobody has vouched for. GDAL reads that one file, as a TIFF, and nothing that it names."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyproj

from underfoot.aerial import limits
from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import Conversion, DatumShift, conversion_at, roughly_in_degrees
from underfoot.geo.files.crs import names_files
from underfoot.geo.plane import are_degrees

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

_ONLY_THIS_FILE = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GTIFF_REPORT_COMPD_CS": "YES",  # for the unit of its heights
    "GDAL_CACHEMAX": 64 * limits.MB,
}
_CUSTOM_SYSTEM = "is in a local or custom coordinate system; export it in one that has an EPSG code"
OFF_THE_EARTH = "has coordinates that are not on the earth; check its coordinate system"
_GEO_TEXT_TAG, _ASCII = 34737, 2
_MOST_TAGS = 4096  # as in libtiff


@contextmanager
def open_raster(path: Path) -> Iterator["DatasetReader"]:
    import rasterio
    from rasterio.errors import CRSError, RasterioError

    try:
        if any(map(names_files, _geo_texts(path))):
            raise InputError(_CUSTOM_SYSTEM)
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(**_ONLY_THIS_FILE),
            rasterio.DatasetReader(path.absolute(), driver="GTiff") as raster,
        ):
            if raster.tags(ns="OVERVIEWS"):
                raise InputError("names another file for its overviews; export it as one self-contained GeoTIFF")
            rows, columns = raster.block_shapes[0]
            if rows * columns * raster.count * np.dtype(raster.dtypes[0]).itemsize > limits.MAX_BLOCK_BYTES:
                raise InputError("is stored in pieces too large to read; export it as a tiled GeoTIFF")
            yield raster
    except (RasterioError, CRSError, TypeError, UnicodeError, struct.error, pyproj.exceptions.ProjError) as error:
        raise InputError("is not a GeoTIFF, or is damaged or cut off") from error


def _geo_texts(path: Path) -> Iterator[str]:
    """What may hold WKT, which GDAL parses as it opens the file. A tag may be there twice, so each is given."""
    with path.open("rb") as file:
        head, size_bytes = file.read(16), path.stat().st_size
        order = "<" if head.startswith(b"II") else ">"
        count, wide, start = ("Q", "Q", 8) if b"+" in head[2:4] else ("H", "I", 4)  # BigTIFF, or classic
        file.seek(min(struct.unpack_from(order + wide, head, start)[0], size_bytes))
        (tags,) = struct.unpack(order + count, file.read(struct.calcsize(count)))
        entry = struct.Struct(f"{order}HH{wide}{wide}")
        for tag, kind, length, offset in entry.iter_unpack(file.read(min(tags, _MOST_TAGS) * entry.size)):
            if tag == _GEO_TEXT_TAG:
                if kind != _ASCII or length > limits.MB:
                    raise InputError(_CUSTOM_SYSTEM)
                file.seek(min(offset, size_bytes))
                yield file.read(length).decode("latin-1")


def is_mapped(raster: "DatasetReader") -> bool:
    return bool(raster.crs) and not raster.transform.is_identity and not raster.transform.is_degenerate


class MapGrid:
    """Between degrees and a raster's (column, row), counted from the outer corner of its first pixel."""

    def __init__(self, raster: "DatasetReader", shift: DatumShift | None = None) -> None:
        if not is_mapped(raster):
            raise InputError("does not say where it lies; export it as a GeoTIFF with its coordinate system")
        self._affine = np.reshape(tuple(raster.transform), (3, 3))[:2]
        middle = (self._affine @ [raster.width / 2, raster.height / 2, 1]).tolist()
        self.crs, self._conversion = _system(raster.crs.to_wkt(version="WKT2_2019"), *middle, shift)
        self.accuracy_m = self._conversion.accuracy_m  # of its datum shift

    def degrees(self, pixels: FloatArray) -> FloatArray:
        return self._conversion.to_degrees(pixels @ self._affine[:, :2].T + self._affine[:, 2])

    def pixels(self, lonlat: FloatArray) -> FloatArray:
        xy = self._conversion.from_degrees(lonlat)
        return np.linalg.solve(self._affine[:, :2], (xy - self._affine[:, 2]).T).T


@lru_cache(maxsize=8)
def _system(wkt: str, x: float, y: float, shift: DatumShift | None) -> tuple[pyproj.CRS, Conversion]:
    crs = None if names_files(wkt) else pyproj.CRS.from_wkt(wkt)
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise InputError(_CUSTOM_SYSTEM)
    lon, lat = roughly_in_degrees(crs, np.array([[x, y]]))[0].tolist()
    if not are_degrees(lon, lat).all():
        raise InputError(OFF_THE_EARTH)
    return crs, conversion_at(crs, lon, lat, shift)
