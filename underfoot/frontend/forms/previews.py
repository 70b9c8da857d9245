"""What an import would leave, to be drawn before it replaces anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from django.contrib.gis.geos import GEOSGeometry
from django.utils.translation import gettext, pgettext

from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.placing import PlacedLine
from underfoot.geo.plane import GeoJson, from_geojson, to_geojson
from underfoot.geo.positions import Position
from underfoot.geo.site import Site
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, RadarLine
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.shapes import geojson_of, shape_of

MOST_LISTED = 50
MOST_DRAWN = 5000
_DETAIL = 1e-4  # of a shape's length


@dataclass
class Preview:
    """Shapes are in degrees; or, if `is_local`, in metres on a site's own grid."""

    is_local: bool = False
    facts: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    read: list[GeoJson] = field(default_factory=list)
    beneath: list[GeoJson] = field(default_factory=list)  # the asset as it stands
    labels: list[tuple[str, float, float]] = field(default_factory=list)


def of_asset(pk: int, part: str, before: GEOSGeometry | None = None) -> Preview:
    """`part` is what was imported: geometry, markers, segments, structures or drawing."""
    asset = Asset.objects.get(pk=pk)
    shape = shape_of(asset)
    assert shape
    of_others = {text for name, record in asset.imports.items() if name != part for text in record["warnings"]}
    preview = _on(shape)
    preview.warnings = [str(text) for text in asset.warnings if text not in of_others]
    _describe(preview, shape)
    rows: list[tuple[str, str, GeoJson | None]] = []
    match part:
        case "geometry":
            preview.read, preview.beneath = preview.beneath, _drawn([geojson_of(before)])
        case "markers" if isinstance(shape, Alignment):
            rows = [_marker(shape, index) for index in range(len(shape.chainage.markers))[:MOST_DRAWN]]
            preview.facts += [(gettext("Markers"), f"{len(shape.chainage.markers):,}")]
            preview.facts += [(gettext("Equations"), f"{len(shape.chainage.equations):,}")]
        case "segments":
            rows = [
                (
                    one.name,
                    f"{_between(asset, one.start_m, one.end_m)}, {wording.metres(one.length_m)}",
                    geojson_of(one.geometry),
                )
                for one in asset.segments.all()[:MOST_DRAWN]
            ]
            preview.facts += [(gettext("Segments"), f"{asset.segments.count():,}")]
        case "structures":
            rows = [_structure(asset, shape, one.record) for one in asset.structures.all()[:MOST_DRAWN]]
            preview.facts += [(gettext("Structures"), f"{asset.structures.count():,}")]
        case "drawing" if isinstance(shape, Site):
            lines = shapely.MultiLineString(asset.design["drawing"])
            preview.read = _drawn([_from_grid(shape, lines)])
            total = gettext("{count:,}, {length} in all").format(
                count=len(lines.geoms), length=wording.metres(lines.length)
            )
            preview.facts += [(pgettext("of a drawing", "Lines"), total)]
    preview.read += _drawn([geometry for *_, geometry in rows])
    preview.facts += [(name, text) for name, text, _ in rows[:MOST_LISTED]]
    return preview


def of_lines(asset: Asset, pks: Sequence[int]) -> Preview:
    """Radar lines, by the track or the tie points that they were just given."""
    shape = shape_of(asset)
    preview = _on(shape)
    for number, line in enumerate(RadarLine.objects.filter(pk__in=pks)[:MOST_DRAWN]):
        placed = place_line(line, shape)
        track = placed.geometry()
        if not track and isinstance(shape, Site) and (path_m := placed.path_m()):
            track = _from_grid(shape, shapely.LineString(path_m))
        elif preview.is_local:
            track = None
        preview.read += _drawn([track])
        if number >= MOST_LISTED:
            continue
        first, last = (_where(asset, one) for one in placed.at([0, line.traces - 1]))
        length = wording.metres(_travelled_m(placed))
        course = gettext("{length}, from {first} to {last}").format(length=length, first=first, last=last)
        preview.facts.append((str(line), course if placed.route else gettext("Not placed")))
        preview.warnings += [f"{line}: {text}" for text in placed.warnings]
        if track and len(pks) == 1:
            (x0, y0), *_, (x1, y1) = track["coordinates"]
            preview.labels = [(gettext("First trace"), x0, y0), (gettext("Last trace"), x1, y1)]
    return preview


def _travelled_m(placed: PlacedLine) -> float | None:
    """The distance by the imported positions, which may disagree with the wheel."""
    if not (route := placed.route):
        return None
    start_m, end_m = np.interp([0, placed.sampling.traces - 1], route.trace, route.travelled_m)
    return float(end_m - start_m)


def _on(shape: Shape | None) -> Preview:
    if isinstance(shape, Site):
        return Preview(is_local=not shape.plane, beneath=_drawn([_from_grid(shape, shape.outline)]))
    return Preview(beneath=_drawn([shape.geometry()] if shape else []))


def _describe(preview: Preview, shape: Shape) -> None:
    if isinstance(shape, Site):
        west, south, east, north = shape.outline.bounds
        size = gettext("{length} by {width}").format(
            length=wording.metres(east - west), width=wording.metres(north - south)
        )
        preview.facts.append((gettext("Size"), size))
        if shape.plane:
            preview.facts.append((gettext("Grid's corner"), f"{shape.plane.lat:.6f}, {shape.plane.lon:.6f}"))
        return
    preview.facts.append((gettext("Length"), wording.metres(shape.length_m)))
    for title, distance_m in ((gettext("Starts"), 0.0), (gettext("Ends"), shape.length_m)):
        label, (lon, lat) = (
            shape.format(shape.chainage_at(distance_m, back=distance_m > 0)),
            shape.lonlat_at(distance_m),
        )
        preview.facts.append(
            (title, gettext("{chainage}, at {lat:.6f}, {lon:.6f}").format(chainage=label, lat=lat, lon=lon))
        )
        preview.labels.append((label, lon, lat))


def _marker(line: Alignment, index: int) -> tuple[str, str, GeoJson]:
    marker = line.chainage.markers[index]
    if marker.lon is not None and marker.lat is not None:
        lonlat = marker.lon, marker.lat
    else:
        along_m = marker.along_m or 0.0
        lonlat = line.lonlat_at(line.length_m - along_m if line.against_line else along_m)
    distance_m, offset_m = line.locate(*lonlat)
    text = gettext("{distance} along, {offset} aside").format(
        distance=wording.metres(distance_m), offset=wording.metres(round(abs(offset_m), 1))
    )
    return line.format(marker.chainage_m), text, to_geojson(shapely.Point(lonlat))


def _structure(asset: Asset, shape: Shape, record: dict) -> tuple[str, str, GeoJson | None]:
    geometry, where = record["geometry"], ""
    if isinstance(shape, Alignment) and record["start_m"] is not None:
        start_m, end_m = shape.stretch(record["start_m"], record["end_m"], record["occurrence"])
        point = to_geojson(shapely.Point(shape.lonlat_at(start_m, record["offset_m"] or 0)))
        geometry = shape.geometry(start_m, end_m) if end_m - start_m > shape.length_m / 200 else point
        where = _between(asset, record["start_m"], record["end_m"])
    elif isinstance(shape, Site) and record["xy_m"]:
        geometry, where = _from_grid(shape, shapely.Point(record["xy_m"])), wording.on_grid(*record["xy_m"])
    elif geometry:
        middle = from_geojson(geometry).centroid
        where = f"{middle.y:.6f}, {middle.x:.6f}"
        geometry = None if isinstance(shape, Site) and not shape.plane else geometry
    return record["name"], ", ".join(filter(None, [record["kind"], where])), geometry


def _between(asset: Asset, *ends_m: float | None) -> str:
    ends = [wording.chainage(asset, end_m) for end_m in ends_m if end_m is not None]
    return gettext("{start} to {end}").format(start=ends[0], end=ends[1]) if ends[1:] else "".join(ends)


def _where(asset: Asset, at: Position) -> str:
    if at.chainage_m is not None:
        return wording.chainage(asset, at.chainage_m)
    if at.x_m is not None and at.y_m is not None:
        return wording.on_grid(at.x_m, at.y_m)
    return gettext("an unknown place") if at.lon is None else f"{at.lat:.6f}, {at.lon:.6f}"


def _from_grid(site: Site, geometry: shapely.Geometry) -> GeoJson:
    return to_geojson(shapely.transform(geometry, site.plane.degrees) if site.plane else geometry)


def _drawn(geometries: Sequence[GeoJson | None]) -> list[GeoJson]:
    shapes = [shapely.geometry.shape(geometry) for geometry in geometries if geometry]
    return [to_geojson(one.simplify(_DETAIL * one.length / max(shapely.get_num_geometries(one), 1))) for one in shapes]
