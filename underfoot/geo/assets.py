"""The two shapes that an asset can have."""

from collections.abc import Sequence
from typing import TypeAlias

import shapely

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.chainage import Chainage
from underfoot.geo.plane import GeoJson, Plane, from_geojson, to_geojson
from underfoot.geo.site import Site, SiteGrid

Shape: TypeAlias = Alignment | Site


def asset_shape(
    geometry: GeoJson | None, chainage: Chainage | None = None, grid: SiteGrid | None = None, accuracy_m: float = 0.0
) -> Shape:
    """An alignment for a line, and a site for an area or for a local grid with no geometry."""
    parsed = None if geometry is None else from_geojson(geometry)
    if geometry is not None and isinstance(parsed, shapely.LineString | shapely.MultiLineString):
        return Alignment(geometry, chainage or Chainage(), accuracy_m)
    if parsed is None or isinstance(parsed, shapely.Polygon | shapely.MultiPolygon) or (grid and grid.size_m):
        return Site(geometry, grid or SiteGrid())
    raise InputError("An asset's geometry must be a line or a polygon, not a {}.", parsed.geom_type)


def geometry_from_tracks(tracks: Sequence[GeoJson | None], area: bool = False) -> GeoJson:
    """A centre-line from the longest of a survey's tracks, less its wobble; or an outline round them all."""
    lines = [from_geojson(track) for track in tracks if track]
    if not lines:
        raise InputError("No line of this survey has a position on the map.")
    plane = Plane.around(*shapely.get_coordinates(lines).T)
    lines_m = shapely.transform(lines, plane.metres)
    if area:
        shape_m = shapely.multilinestrings(lines_m).convex_hull.buffer(1, join_style="mitre", mitre_limit=2)
    else:
        shape_m = max(lines_m, key=shapely.length).simplify(0.5)
    return to_geojson(shapely.transform(shape_m, plane.degrees))
