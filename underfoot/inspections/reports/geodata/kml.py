"""KML, in the map's colours. It is always in WGS 84."""

from html import escape
from itertools import groupby
from xml.etree.ElementTree import Element

import shapely

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation.features import STYLES, Style
from underfoot.inspections.presentation.headline import subject
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports.geodata import layers
from underfoot.inspections.reports.geodata.markup import child, document


def kml(asset: Asset, part: ReportScope) -> bytes:
    layers.require_globe(asset)
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    contents = child(root, "Document")
    child(contents, "name", subject(asset, part))
    for key, style in STYLES.items():
        _style(child(contents, "Style", id=key.replace(" ", "-")), style)
    for layer, entries in groupby(layers.entries(asset, part, "globe"), lambda entry: entry.layer):
        folder = child(contents, "Folder")
        child(folder, "name", wording.label(layer))
        for entry in entries:
            _placemark(child(folder, "Placemark"), entry)
    return document(root)


def _style(element: Element, style: Style) -> None:
    bgr = bytes.fromhex(style.colour[1:])[::-1].hex()
    icon = child(element, "IconStyle")
    child(icon, "color", f"ff{bgr}")
    child(icon, "scale", 1 if style.is_prominent else 0.5)
    child(child(element, "LabelStyle"), "scale", 0.8 if style.is_prominent else 0)
    line = child(element, "LineStyle")
    child(line, "color", f"ff{bgr}")
    child(line, "width", min(style.width, 6))
    child(child(element, "PolyStyle"), "color", f"60{bgr}")


def _placemark(element: Element, entry: layers.LayerItem) -> None:
    known = {name: value for name, value in entry.values.items() if value not in (None, "")}
    child(element, "name", entry.feature.title if entry.feature else f"{next(iter(known.values()))} (no position)")
    # A viewer shows the description as HTML; without one, it would show the raw values so.
    child(element, "description", "<br>".join(escape(f"{name}: {value}") for name, value in known.items()))
    if entry.feature:
        child(element, "styleUrl", f"#{entry.feature.style.replace(' ', '-')}")
    extended = child(element, "ExtendedData")
    for name, value in known.items():
        child(child(extended, "Data", name=name), "value", value)
    if entry.geometry:
        _geometry(element, entry.geometry)


def _geometry(parent: Element, shape: shapely.Geometry) -> None:
    if isinstance(shape, shapely.geometry.base.BaseMultipartGeometry):
        several = child(parent, "MultiGeometry")
        for one in shape.geoms:
            _geometry(several, one)
    elif isinstance(shape, shapely.Polygon):
        polygon = child(parent, "Polygon")
        for index, ring in enumerate(shapely.get_rings(shape)):
            _geometry(child(polygon, "innerBoundaryIs" if index else "outerBoundaryIs"), ring)
    else:
        element = child(parent, shape.geom_type)
        if shape.geom_type == "LineString":
            child(element, "tessellate", 1)
        child(element, "coordinates", " ".join(f"{lon:.8f},{lat:.8f}" for lon, lat in shape.coords))
