"""A substation or other site: an area with a grid."""

from dataclasses import dataclass

import numpy as np
import shapely

from underfoot.errors import InputError
from underfoot.geo.plane import GeoJson, Plane, from_geojson
from underfoot.messages import Warnings


@dataclass(frozen=True)
class SiteGrid:
    """A site's grid. With no origin or size, it is north-up from the south-west corner of the outline."""

    origin: Plane | None = None  # ties the site's own x and y to the map
    size_m: tuple[float, float] | None = None  # x by y from (0, 0); the cells fill this instead of the outline

    def __post_init__(self) -> None:
        if self.size_m and min(self.size_m) <= 0:
            raise InputError("A grid's width and length must be above zero.")


class Site:
    def __init__(self, geometry: GeoJson | None, grid: SiteGrid = SiteGrid()) -> None:
        self.grid = grid
        self.warnings = Warnings()
        self.plane = grid.origin  # None where the site's x and y are not on the map
        self.outline: shapely.Geometry  # in the site's x and y
        if grid.size_m:
            self.outline = shapely.box(0, 0, *grid.size_m)
            return
        if geometry is None:
            raise InputError("A site needs an outline, or the size of its grid.")
        area = from_geojson(geometry)
        if not isinstance(area, shapely.Polygon | shapely.MultiPolygon):
            raise InputError("A site's outline must be a polygon, not a {}.", area.geom_type)
        self.plane = grid.origin or Plane(*area.bounds[:2])
        in_metres = shapely.transform(area, lambda lonlat, plane=self.plane: np.round(plane.metres(lonlat), 3))
        self.outline = shapely.make_valid(in_metres, method="structure", keep_collapsed=False)
        if not self.outline.area:
            raise InputError("The site's outline encloses no area.")
