"""The flat frame in which picks are linked: a site's x and y; or along a centre-line, and to its left."""

from collections.abc import Sequence

import numpy as np
import shapely

from underfoot.detectors.detection import NotAssessed
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.placing import PlacedLine
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.geo.positions import from_alignment, from_grid
from underfoot.pipeline.conductors.survey_grid import Polyline
from underfoot.pipeline.lines.georeferencing import assessed_stretches

# Two courses are the same if one lies this near the other for this share of its length.
SAME_COURSE_M, SAME_COURSE_SHARE = 0.5, 0.8


def assessed_paths(placed: PlacedLine, not_assessed: Sequence[NotAssessed] = ()) -> list[Polyline]:
    return [path for stretch in assessed_stretches(placed, not_assessed) if (path := placed.path_m(*stretch))]


def on_map(shape: Shape, points: Sequence[Sequence[float | None]]) -> GeoJson | None:
    """The points of a run or a span as a GeoJSON LineString; None unless the map position of the plan is known.

    On a site with no origin of its own, ask only for lines that have longitudes and latitudes.
    """
    xy_m = np.array([point[:2] for point in points], dtype=float)
    exact = np.zeros(len(xy_m))
    if isinstance(shape, Alignment):
        positions = from_alignment(shape, xy_m * [1, -1], exact)
    else:
        positions = from_grid(shape, shape.plane, xy_m, exact)
    lonlat = np.column_stack([positions.lon, positions.lat])
    return to_geojson(shapely.LineString(lonlat)) if np.isfinite(lonlat).all() else None
