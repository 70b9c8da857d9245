"""GeoJSON and GeoPackage."""

import json
import warnings
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import pandas
import shapely

from underfoot.errors import InputError
from underfoot.geo.datums import WGS84
from underfoot.geo.plane import to_geojson
from underfoot.inspections.models import Asset
from underfoot.inspections.reports.geodata import layers, systems
from underfoot.inspections.reports.parts import Part


def geojson(asset: Asset, part: Part, code: str) -> bytes:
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
        for entry in layers.entries(asset, part, system.frame, system.accuracy_m)
    ]
    return json.dumps(collection, ensure_ascii=False).encode()


def geopackage(asset: Asset, part: Part, code: str) -> bytes:
    system = systems.for_gis(asset, code)
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # A site's own grid has none.
        path = Path(folder, "export.gpkg")
        for layer, group in groupby(
            layers.entries(asset, part, system.frame, system.accuracy_m), lambda entry: entry.layer
        ):
            entries = list(group)
            values = {name: pandas.array([entry.values[name] for entry in entries]) for name in entries[0].values}
            shapes = [system.placed(entry.geometry) for entry in entries]
            table = geopandas.GeoDataFrame(values, geometry=shapes, crs=system.crs)
            table.to_file(path, layer=layer, dataset_options={"VERSION": "1.2"})  # Older readers warn of later ones.
        if not path.exists():
            raise InputError(f"{asset.name} has nothing to export yet.")
        return path.read_bytes()
