"""GeoJSON, KML and GPX.

These never reach GDAL, which picks a driver by what a text looks like, and then follows the paths and URLs in it.
"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import shapely

from underfoot.geo.datums import WGS84, parse_crs
from underfoot.geo.files.content import parse_xml
from underfoot.geo.plane import are_degrees

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from lxml.etree import _Element as Element


def read_geojson(content: bytes) -> "GeoDataFrame":
    import geopandas

    data = json.loads(content)
    features = data.get("features", [data if "geometry" in data else {"geometry": data}])
    frame = geopandas.GeoDataFrame.from_features([{"properties": None} | feature for feature in features])
    if name := ((data.get("crs") or {}).get("properties") or {}).get("name"):
        return frame.set_crs(parse_crs(name))
    # The standard says degrees, but exporters also write projected coordinates without saying so.
    return frame.set_crs(WGS84) if are_degrees(*shapely.get_coordinates(frame.geometry).T).all() else frame


def read_kml(content: bytes) -> "GeoDataFrame":
    rows = []
    for placemark in parse_xml(content).iterfind(".//{*}Placemark"):
        data = {item.get("name"): item.findtext("{*}value") for item in placemark.iterfind(".//{*}Data")}
        data |= {item.get("name"): item.text for item in placemark.iterfind(".//{*}SimpleData")}
        data |= {"time": when} if (when := placemark.findtext("{*}TimeStamp/{*}when")) else {}
        rows += [{"name": placemark.findtext("{*}name"), **data, "geometry": part} for part in _kml_parts(placemark)]
    return _frame(rows)


def read_gpx(content: bytes) -> "GeoDataFrame":
    root = parse_xml(content)
    rows = [
        {"name": point.findtext("{*}name"), "type": point.findtext("{*}type"), "geometry": shapely.Point(_at(point))}
        for point in root.iterfind("{*}wpt")
    ]
    for part in root.findall(".//{*}trkseg[{*}trkpt]") or root.findall("{*}rte"):
        if len(points := part.findall("{*}trkpt") or part.findall("{*}rtept")) > 1:
            rows.append({"geometry": shapely.LineString([_at(point) for point in points])})
    return _frame(rows)


def read_gpx_points(content: bytes) -> "GeoDataFrame":
    """The points of the track, else the route, else the waypoints; with all that each states, extensions too."""
    root = parse_xml(content)
    points = root.findall(".//{*}trkpt") or root.findall(".//{*}rtept") or root.findall("{*}wpt")
    return _frame(
        [
            {item.tag.rpartition("}")[2]: item.text for item in point.iterdescendants() if _is_attribute(item)}
            | {"geometry": shapely.Point(_at(point))}
            for point in points
        ]
    )


def _is_attribute(item: "Element") -> bool:
    """A logger's own distance counts from where it was switched on, not from the first trace."""
    return not len(item) and not item.tag.lower().endswith(("distance", "dist"))


def _at(point: "Element") -> tuple[float, float]:
    return float(point.attrib["lon"]), float(point.attrib["lat"])


def _kml_parts(placemark: "Element") -> Iterator[shapely.Geometry]:
    def rings(element: "Element") -> list[list[list[float]]]:
        texts = [(found.text or "").replace(", ", ",") for found in element.iterfind(".//{*}coordinates")]
        return [[[float(number) for number in point.split(",")[:2]] for point in text.split()] for text in texts]

    yield from (shapely.Point(rings(point)[0][0]) for point in placemark.iterfind(".//{*}Point"))
    yield from (shapely.LineString(rings(line)[0]) for line in placemark.iterfind(".//{*}LineString"))
    yield from (shapely.Polygon(rings(area)[0], rings(area)[1:]) for area in placemark.iterfind(".//{*}Polygon"))
    for track in placemark.iterfind(".//{*}Track"):
        yield shapely.LineString([[float(n) for n in (at.text or "").split()[:2]] for at in track.iterfind("{*}coord")])


def _frame(rows: list[dict[Any, Any]]) -> "GeoDataFrame":
    import geopandas

    return geopandas.GeoDataFrame(rows or {"geometry": []}, geometry="geometry", crs=WGS84)
