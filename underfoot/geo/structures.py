"""Known structures, and the findings that lie on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from underfoot.errors import InputError
from underfoot.geo.alignment import FAR_M, Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import GeoJson, from_geojson
from underfoot.geo.positions import Positions, in_site
from underfoot.geo.segments import merge_intervals
from underfoot.geo.site import Site

MARGIN_M = 1.0  # round a structure; a finding's own uncertainty is added
_MOST_DOUBT_M = 10.0
_WHOLE_WIDTH_M = 1e6


@dataclass(frozen=True)
class KnownStructure:
    """A bridge, switch, manhole or the like: a geometry, a chainage or two, or a point on a site's grid."""

    name: str
    kind: str = ""
    start_m: float | None = None  # chainage
    end_m: float | None = None
    geometry: GeoJson | None = None
    offset_m: float | None = None  # with a chainage; None is the whole width
    occurrence: int | None = None  # from 1, where a label repeats
    xy_m: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.start_m is None and self.geometry is None and self.xy_m is None:
            raise InputError("A structure needs a chainage or a position.")


def structures_at(
    shape: Shape, structures: Sequence[KnownStructure], starts: Positions, ends: Positions
) -> list[list[int]]:
    """For each finding, given by its two ends, the indexes of the structures that it touches."""
    if isinstance(shape, Alignment):
        first, last = (np.column_stack([at.distance_m, at.offset_m]) for at in (starts, ends))
        footprints = [_on_alignment(shape, structure) for structure in structures]
    else:
        first, last = in_site(shape, starts), in_site(shape, ends)
        footprints = [_on_site(shape, structure) for structure in structures]
    known = np.flatnonzero(np.isfinite(first + last).all(axis=1))
    # The hull of two equal ends is a point, where a line of no length would be invalid.
    findings = shapely.convex_hull(shapely.linestrings(np.stack([first[known], last[known]], axis=1)))
    reach_m = MARGIN_M + np.fmin(np.nan_to_num(starts.uncertainty_m[known]), _MOST_DOUBT_M)
    touched: list[list[int]] = [[] for _ in range(len(starts))]
    if len(known):
        for finding, structure in sorted(shapely.STRtree(footprints).query(findings, "dwithin", reach_m).T.tolist()):
            touched[known[finding]].append(structure)
    return touched


def stretches_under(alignment: Alignment, structures: Sequence[KnownStructure]) -> list[tuple[float, float]]:
    """The distances that they take up, with their margins: in order, and with no overlaps."""
    boxes = [shape.bounds for one in structures if (shape := _on_alignment(alignment, one)) is not None]
    return merge_intervals([(start_m - MARGIN_M, end_m + MARGIN_M) for start_m, _, end_m, _ in boxes])


def _on_alignment(alignment: Alignment, structure: KnownStructure) -> shapely.Geometry | None:
    """A structure's shape, in distance and offset."""
    if structure.start_m is not None:
        try:
            start_m, end_m = alignment.stretch(structure.start_m, structure.end_m, structure.occurrence)
        except InputError:
            return None  # the chainage has been recalibrated from under it
        sides_m = (-_WHOLE_WIDTH_M, _WHOLE_WIDTH_M) if structure.offset_m is None else (structure.offset_m,)
        return shapely.multipoints([(at_m, side_m) for at_m in (start_m, end_m) for side_m in sides_m]).convex_hull
    if structure.geometry is None:
        return None
    plane = alignment.line.plane
    outline = shapely.transform(from_geojson(structure.geometry), plane.metres)
    vertices = shapely.get_coordinates(outline.segmentize(max(2.0, outline.length / 1000)))
    distance_m, offset_m, away_m = alignment.line.locate(plane.degrees(vertices))
    near = np.column_stack([distance_m, offset_m])[away_m <= FAR_M]
    return shapely.multipoints(near).convex_hull if len(near) else None


def _on_site(site: Site, structure: KnownStructure) -> shapely.Geometry | None:
    if structure.geometry and site.plane:
        return shapely.transform(from_geojson(structure.geometry), site.plane.metres)
    return shapely.Point(structure.xy_m) if structure.xy_m else None
