"""A design drawing, as lines on a site's grid."""

from functools import partial
from pathlib import Path

import numpy as np
import shapely

from underfoot.errors import InputError
from underfoot.geo.alignment import FAR_M
from underfoot.geo.files.columns import unit_m
from underfoot.geo.files.crs import CrsNeeded
from underfoot.geo.files.features import LARGEST_LOCAL_M, LayerNeeded, in_layers, layer_names, read_features
from underfoot.geo.files.outlines import simple_parts
from underfoot.geo.site import Site
from underfoot.messages import phrase

MOST_LINES = 20_000
_DRAWN_TO_M = 0.005


def read_drawing(
    path: Path, site: Site, crs: str | None = None, unit: str = "m", layer: str | None = None
) -> tuple[tuple[tuple[float, float], ...], ...]:
    """Polylines in the site's x and y. A drawing with no coordinate system is on the site's own grid, in `unit`."""
    choose = partial(in_layers, layer=layer, must_choose=False)
    try:
        features = read_features(path, crs, "wkt", LARGEST_LOCAL_M / unit_m(unit), choose)
    except CrsNeeded as error:
        advice = phrase("{} If it is on the site's own grid, it is too large in {}: choose its unit.")
        InputError.__init__(error, advice, error, unit)
        raise
    table = features.table
    if not layer and len(names := layer_names(table, features.geometries)) > 1:
        # Fences, roads and title blocks would all be reported as conductors that were not detected.
        raise LayerNeeded(path.name, names)
    parts = simple_parts(features.geometries)
    areas = shapely.get_dimensions(parts) == 2
    lines = np.concatenate([parts[~areas], simple_parts(shapely.boundary(parts[areas]))])
    lines = lines[shapely.length(lines) > 0]
    if not 0 < len(lines) <= MOST_LINES:
        raise table.error("it holds {:,} lines, and a drawing needs from 1 to {:,}.", len(lines), MOST_LINES)
    if features.is_local:
        lines = shapely.transform(lines, lambda xy: xy * unit_m(unit))
    elif site.plane:
        lines = shapely.transform(lines, site.plane.metres)
    else:
        raise table.error("it is on the map, but the site's grid is not. Enter the grid's origin and bearing.")
    if (shapely.distance(shapely.centroid(lines), site.outline) > FAR_M).mean() > 0.9:
        raise InputError("the drawing lies away from the site. Check its unit and coordinate system.", about=path.name)
    return tuple(tuple(line.coords) for line in shapely.simplify(lines, _DRAWN_TO_M))
