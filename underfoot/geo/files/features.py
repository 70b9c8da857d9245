"""Any table or geodata file as rows with geometries."""

import sqlite3
import struct
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np
import pyproj
import shapefile
import shapely
from numpy.typing import NDArray
from shapely.errors import ShapelyError

from underfoot.errors import InputError
from underfoot.geo.datums import WGS84, parse_crs
from underfoot.geo.files import gdal_geodata, text_geodata
from underfoot.geo.files.cells import CellTable, Row, as_text
from underfoot.geo.files.content import read_bytes
from underfoot.geo.files.crs import in_degrees, is_on_earth
from underfoot.geo.files.hemispheres import degrees_in
from underfoot.geo.files.landxml import read_landxml
from underfoot.geo.files.tables import OTHER_WORKBOOKS, TABLE_SUFFIXES, read_table
from underfoot.messages import Message, and_more, phrase

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

LANDXML_SUFFIXES = (".xml", ".landxml")
LARGEST_LOCAL_M = 20_000  # coordinates beyond this are a map's, not a local grid's
# What the parsers underneath raise for a damaged file.
DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(BadZipFile, SyntaxError, ShapelyError, shapefile.ShapefileException, sqlite3.Error, struct.error, zlib.error),
)


def _read_kmz(content: bytes) -> list["GeoDataFrame"]:
    archive = gdal_geodata.open_archive(content)
    members = [member for member in gdal_geodata.members_of(archive) if member.filename.lower().endswith(".kml")]
    return [text_geodata.read_kml(gdal_geodata.read_member(archive, member)) for member in members]


Reader = Callable[[bytes], list["GeoDataFrame"]]
_READERS: dict[str, Reader] = {
    ".geojson": lambda content: [text_geodata.read_geojson(content)],
    ".json": lambda content: [text_geodata.read_geojson(content)],
    ".kml": lambda content: [text_geodata.read_kml(content)],
    ".gpx": lambda content: [text_geodata.read_gpx(content)],
    ".kmz": _read_kmz,
    ".gpkg": gdal_geodata.read_geopackage,
    ".zip": gdal_geodata.read_zipped_shapefiles,
    ".dxf": gdal_geodata.read_dxf,
    **dict.fromkeys(LANDXML_SUFFIXES, lambda content: [read_landxml(content)]),
}
SUFFIXES = (*_READERS, *TABLE_SUFFIXES)


class LayerNeeded(InputError):
    """The file has several layers. Ask the user which is meant, and read it again."""

    code = "layer_needed"

    def __init__(self, name: str, layers: list[str]) -> None:
        listed = and_more(", ".join(layers[:30])[:1000], len(layers) - 30)
        super().__init__(phrase("choose the layer to import, from: {}."), listed, about=name)


@dataclass(frozen=True, eq=False)
class Features:
    table: CellTable
    geometries: NDArray  # one for each row, or None; in WGS 84 degrees unless `is_local`
    is_local: bool = False  # in the x and y of a local grid
    measures: dict[int, NDArray] = field(default_factory=dict)  # of each vertex, by the index of a row that has them


def read_features(
    path: Path,
    crs: str | None,
    example: str,
    local_within: float = 0,
    choose: Callable[[CellTable, NDArray], NDArray] | None = None,
    reader: Reader | None = None,
) -> Features:
    """Coordinates in no stated system, and under `local_within`, are a local grid's.

    `choose` says which rows of a geodata file are wanted, before those elsewhere in a drawing can be refused.
    """
    import pandas as pd

    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES + OTHER_WORKBOOKS:
        return table_features(read_table(path, example), crs, local_within, choose=choose)
    if suffix not in _READERS:
        advice = (
            phrase("Zip it together with its .shx, .dbf and .prj")
            if suffix == ".shp"
            else Message("", "Use {}", ", ".join(SUFFIXES))
        )
        raise InputError("this type of file cannot be imported. {}.", advice, about=path.name)
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # GDAL's remarks on sloppy but readable files
            frames = (reader or _READERS[suffix])(content)
    except InputError as error:
        raise InputError(error, about=path.name) from None
    except DAMAGE as error:
        raise InputError("it is damaged, or is not really a {} file.", suffix, about=path.name) from error
    frames = [frame for frame in frames if len(frame)]
    if not frames:
        raise InputError("it holds no features.", about=path.name)
    attributes = pd.concat([pd.DataFrame(frame.drop(columns=frame.geometry.name)) for frame in frames])
    rows = [[as_text(value) for value in values] for values in attributes.to_numpy(dtype=object, na_value=None)]
    table = CellTable(
        path.name, list(map(str, attributes.columns)), list(enumerate(rows, start=1)), row_word=phrase("feature")
    )
    geometries = np.concatenate([frame.geometry.to_numpy() for frame in frames])
    sources = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    if choose:
        wanted = choose(table, geometries)
        table.rows, geometries, sources = list(compress(table.rows, wanted)), geometries[wanted], sources[wanted]
    measures, geometries = _measures(geometries), shapely.force_2d(geometries)
    is_local = not crs and not any(is_on_earth(frame.crs) for frame in frames) and _within(geometries, local_within)
    for index in () if is_local else np.unique(sources):
        geometries[sources == index] = in_degrees(geometries[sources == index], frames[index].crs, crs, path.name)
    return Features(table, geometries, is_local, measures)


def table_features(
    table: CellTable,
    crs: str | None,
    local_within: float = 0,
    stated: pyproj.CRS | None = None,
    choose: Callable[[CellTable, NDArray], NDArray] | None = None,
) -> Features:
    """Geometries from columns of longitude and latitude, x and y, or WKT. `stated` is the system that it names."""
    roles = next((roles for roles in (("wkt",), ("lon", "lat"), ("x", "y")) if table.has(*roles)), ())
    geometries = np.full(len(table.rows), None)
    if roles == ("wkt",):
        geometries[:] = [_wkt(row) for row in table.rows]
    elif roles:
        listed = degrees_in(table) if roles == ("lon", "lat") else [_xy(row, bool(crs or stated)) for row in table.rows]
        xy = np.array(listed, dtype=float).reshape(-1, 2)
        known = np.isfinite(xy).all(axis=1)
        geometries[known] = shapely.points(xy[known])
    if choose:
        wanted = choose(table, geometries)
        table.rows, geometries = list(compress(table.rows, wanted)), geometries[wanted]
    measures, geometries = _measures(geometries), shapely.force_2d(geometries)
    if shapely.is_missing(geometries).all():
        return Features(table, geometries)
    if roles == ("lon", "lat"):
        # A projected system is that of the eastings and northings, here or in another file of the upload.
        named = stated or (parse_crs(crs) if crs else None)
        stated = named if named and named.is_geographic else WGS84
    elif not (crs or stated) and _within(geometries, local_within):
        return Features(table, geometries, is_local=True)
    return Features(table, in_degrees(geometries, stated, crs, table.name), measures=measures)


def in_layers(table: CellTable, geometries: NDArray, layer: str | None, *, must_choose: bool) -> NDArray:
    """Which rows are in the layer, or in several that are parted by commas. With none, all are."""
    layers = np.array([row.text("layer").casefold() for row in table.rows])
    names = layer_names(table, geometries)
    if not layer:
        if must_choose and len(names) > 1:
            raise LayerNeeded(table.name, names)
        return np.full(len(layers), True)
    asked = [layer.strip().casefold()]
    asked = asked if asked[0] in layers else [name.strip() for name in asked[0].split(",")]
    if not np.isin(asked, layers).all():
        raise LayerNeeded(table.name, names) if any(names) else table.error("it has no layers. Leave the layer empty.")
    return np.isin(layers, asked)


def layer_names(table: CellTable, geometries: NDArray) -> list[str]:
    """The layers that hold lines or areas; or else those that hold points."""
    dimensions = shapely.get_dimensions(geometries)
    holding = dimensions > 0 if (dimensions > 0).any() else dimensions == 0
    return sorted({row.text("layer") for row in compress(table.rows, holding)})


def _xy(row: Row, has_system: bool) -> list[float | None]:
    """A coordinate system has its own unit, whatever the heading says."""
    with row.located():
        return [row.value(role) if has_system else row.metres(role) for role in ("x", "y")]


def _measures(geometries: NDArray) -> dict[int, NDArray]:
    measured = np.flatnonzero(shapely.has_m(geometries) & (shapely.get_dimensions(geometries) == 1))
    return {index: shapely.get_coordinates(geometries[index], include_m=True)[:, 2] for index in measured.tolist()}


def _wkt(row: Row) -> shapely.Geometry | None:
    with row.located():
        text = row.text("wkt")
        geometry = shapely.from_wkt(text, on_invalid="ignore") if "COLLECTION" not in text.upper() else None
        if text and geometry is None:
            raise InputError('"{}" is not a point, line or polygon in WKT.', text[:40])
        return geometry


def _within(geometries: NDArray, limit: float) -> bool:
    return bool(np.all(np.abs(shapely.get_coordinates(geometries)) < limit))
