"""GeoJSON and GeoPackage."""

import json
import warnings
from datetime import date
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely

from underfoot import units
from underfoot.errors import InputError
from underfoot.geo.datums import WGS84
from underfoot.geo.plane import to_geojson
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import attributes
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports.geodata import layers, systems

_LINE_STYLE = (
    '<qgis styleCategories="Symbology"><renderer-v2 type="singleSymbol"><symbols><symbol type="line" name="0">'
    '<layer class="SimpleLine"><prop k="line_color" v="{colour}"/><prop k="line_width" v="0.7"/></layer>'
    "</symbol></symbols></renderer-v2></qgis>"
)
_TYPES: dict[type, tuple[Any, Any]] = {
    str: (object, None),
    date: ("datetime64[D]", "NaT"),
    float: (float, 0),
    int: (int, 0),
    bool: (bool, False),
}


def geojson(asset: Asset, part: ReportScope, code: str) -> bytes:
    """One collection, in which the property `layer` says what each feature is."""
    system = systems.on_globe(asset, code)
    collection: dict = {"type": "FeatureCollection", "name": asset.name}
    if system.crs and system.crs != WGS84:  # RFC 7946 dropped this member, but GDAL and QGIS still follow it.
        name = "urn:ogc:def:crs:{}::{}".format(*system.crs.to_authority())
        collection["crs"] = {"type": "name", "properties": {"name": name}}
    collection["features"] = [
        {
            "type": "Feature",
            "properties": {"layer": entry.layer, **entry.values},
            "geometry": entry.geometry and to_geojson(shapely.orient_polygons(system.placed(entry.geometry))),
        }
        for entry in layers.entries_for_gis(asset, part, system.frame, system.accuracy_m)
    ]
    return json.dumps(collection, ensure_ascii=False).encode()


def geopackage(asset: Asset, part: ReportScope, code: str) -> bytes:
    import geopandas
    import pyogrio

    system = systems.for_gis(asset, code)
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # A site's own grid has none.
        path, styles = Path(folder, "export.gpkg"), {}
        for layer, group in groupby(
            chain(layers.entries_for_gis(asset, part, system.frame, system.accuracy_m), layers.of_layers(asset, part)),
            lambda entry: entry.layer,
        ):
            entries = list(group)
            names = list(entries[0].values)
            columns, empty = zip(
                *(_column(name, [entry.values[name] for entry in entries]) for name in names), strict=True
            )
            shapes = geopandas.GeoSeries([_shape(entry, system) for entry in entries])
            kinds = shapes.geom_type.dropna().unique()
            is_uniform = len(kinds) == 1 and shapes.has_z.nunique() == 1 if entries[0].is_run else len(kinds) == 1
            pyogrio.raw.write(
                str(path),
                shapes.to_wkb().to_numpy(),
                list(columns),
                names,
                field_mask=list(empty),
                layer=layer,
                geometry_type=kinds[0] + (" Z" if shapes.has_z.all() else "") if is_uniform else "Unknown",
                crs=system.crs and system.crs.to_wkt(),
                dataset_options={"VERSION": "1.2"},  # Older readers warn of later ones.
            )
            if entries[0].is_run:
                styles[layer] = entries[0].values["colour"]
        if styles:
            _write_styles(path, styles)
        if not path.exists():
            raise InputError("{} has nothing to export yet.", asset.name)
        return path.read_bytes()


def _shape(entry: layers.LayerItem, system: systems.System) -> shapely.Geometry | None:
    """A run whose depth is known lies at that depth, below a surface of z = 0."""
    shape = system.placed(entry.geometry)
    if shape is None or not entry.is_run or None in entry.depths_m:
        return shape
    return shapely.LineString(
        np.column_stack([shape.coords, -np.array(entry.depths_m, float) / units.current().size_m])
    )


def _write_styles(path: Path, colours: dict[str, str]) -> None:
    """The table from which QGIS takes each layer's colour."""
    import geopandas
    import pyogrio

    styles = [
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer,
            "f_geometry_column": "geom",
            "styleName": layer,
            "styleQML": _LINE_STYLE.format(colour=colour),
            "styleSLD": "",
            "useAsDefault": True,
            "description": "",
        }
        for layer, colour in colours.items()
    ]
    pyogrio.write_dataframe(geopandas.GeoDataFrame(styles), path, layer="layer_styles")


def _column(name: str, values: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """A column's values in their type, and which of them are empty."""
    kind = attributes.kind_of(name)
    if kind is str:
        kind = next((type(value) for value in values if isinstance(value, int | float)), str)
    dtype, blank = _TYPES[kind]
    empty = np.array([value is None for value in values])
    return np.array([blank if value is None else value for value in values], dtype), empty
