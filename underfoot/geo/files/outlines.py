"""An asset's centre-line or outline, from a file."""

from functools import partial
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from underfoot.errors import InputError
from underfoot.geo.assets import asset_shape
from underfoot.geo.centreline import join_parts
from underfoot.geo.chainage import Chainage
from underfoot.geo.files.features import LANDXML_SUFFIXES, Features, LayerNeeded, in_layers, layer_names, read_features
from underfoot.geo.files.import_log import current_import
from underfoot.geo.files.markers import MOST_MARKERS, measures_of
from underfoot.geo.files.vertices import line_through, posts_among
from underfoot.geo.notation import Notation
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.messages import phrase

_MOST_PARTS = 10_000
_DRAWINGS = (".dxf", *LANDXML_SUFFIXES)  # whose ticks, edges and side roads could be joined on by mistake


def read_geometry(path: Path, crs: str | None = None, area: bool = False, layer: str | None = None) -> GeoJson:
    """One line, or with `area` a site's outline, in WGS 84."""
    return _read(path, crs, area, layer, "km")[0]


def read_with_chainage(
    path: Path, crs: str | None = None, area: bool = False, layer: str | None = None, notation: Notation = "km"
) -> tuple[GeoJson, Chainage | None]:
    """As `read_geometry`, with the chainage that the file gives by measures, by stations, or in a column."""
    geometry, features = _read(path, crs, area, layer, notation)
    if geometry["type"] != "LineString":
        return geometry, None
    try:
        markers, equations = measures_of(features) if features.measures else (posts_among(features, notation), ())
        if len(markers) > MOST_MARKERS:
            raise InputError("It needs over {:,} markers.", MOST_MARKERS)
        chainage = Chainage(notation, markers=markers, equations=equations)
        asset_shape(geometry, chainage)
    except InputError as error:
        current_import().warn(path.name, "chainage_unused", "its chainage was not used. {}", error)
        return geometry, None
    return geometry, chainage if markers else None


def _read(path: Path, crs: str | None, area: bool, layer: str | None, notation: Notation) -> tuple[GeoJson, Features]:
    choose = partial(in_layers, layer=layer, must_choose=path.suffix.lower() in _DRAWINGS)
    features = read_features(path, crs, "lon,lat", choose=choose)
    table, parts = features.table, simple_parts(features.geometries)
    if not len(parts):
        raise table.lacks(phrase("geometries, or columns of coordinates such as lon and lat, or x and y"))
    points, lines, polygons = (parts[shapely.get_dimensions(parts) == dimension] for dimension in range(3))
    try:
        if area and len(polygons):
            geometry = shapely.union_all(shapely.make_valid(polygons, method="structure", keep_collapsed=False))
        elif len(lines) or len(points) < 2:
            geometry = _enclosed(joined(lines), from_points=False) if area else joined(lines)
        elif area:
            geometry = _enclosed(shapely.LineString(shapely.get_coordinates(points)), from_points=True)
        else:
            geometry = line_through(features, notation)
        asset_shape(geojson := to_geojson(geometry))
    except InputError as error:
        if not layer and len(names := layer_names(table, features.geometries)) > 1:
            raise LayerNeeded(path.name, names) from None
        raise InputError(error, about=path.name) from None
    missing = shapely.is_missing(features.geometries)
    table.report_left_out(
        [row.number for row, gone in zip(table.rows, missing, strict=True) if gone], phrase("no position")
    )
    return geojson, features


def simple_parts(geometries: NDArray) -> NDArray:
    """Single points, lines and polygons."""
    parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[~shapely.is_empty(parts)]


def joined(lines: NDArray) -> shapely.LineString:
    if len(lines) > _MOST_PARTS:
        raise InputError("It holds over {:,} lines. Export only this asset's.", _MOST_PARTS)
    if not len(lines):
        raise InputError("It holds no line. An area can be imported as a site or a substation.")
    # Exports often hold one part twice, sometimes drawn the other way.
    _, first = np.unique(shapely.to_wkb(shapely.normalize(lines)), return_index=True)
    return shapely.LineString(join_parts(shapely.multilinestrings(lines[np.sort(first)])))


def _enclosed(line: shapely.LineString, from_points: bool) -> shapely.Geometry:
    """Corners or a walked fence become an area. An open line stays one: a baseline with chainage."""
    ends = shapely.points([line.coords[0], line.coords[-1]])
    if len(line.coords) < 3 or not (from_points or shapely.distance(*ends) < 0.2 * line.length):
        return line
    polygon = shapely.Polygon(line.coords)
    return polygon if polygon.is_valid else polygon.convex_hull
