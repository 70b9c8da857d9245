"""An asset's shape and structures, loaded once for a whole placement."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from django.db.models import QuerySet

from underfoot.geo import structures
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.positions import Position, Positions, in_site
from underfoot.geo.records import from_json
from underfoot.geo.segments import segment_indexes
from underfoot.geo.site import Site
from underfoot.inspections.models import Asset
from underfoot.inspections.shapes import PIECE, ewkb, piece_of, shape_of
from underfoot.pipeline.lines.measurement import Placement


def lines_on_plan(lines: QuerySet, shape: Shape | None) -> QuerySet:
    """A grid that is not tied to the map has an x and y of its own, which cannot be mixed with the asset's."""
    is_local = isinstance(shape, Site) and shape.plane is None
    return lines if is_local else lines.exclude(track=None) if shape else lines.none()


class AssetGround:
    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self.shape = shape_of(asset)
        known = list(asset.structures.defer("geometry"))
        self._structures = from_json(list[structures.KnownStructure], [one.record for one in known])
        self._structure_ids = [one.pk for one in known]

    def label(self, position: Position) -> str:
        if isinstance(self.shape, Alignment) and position.chainage_m is not None:
            return self.shape.format(position.chainage_m)
        return ""

    def segments_of(self, placements: Sequence[Placement]) -> list[int | None]:
        if self.shape is None or not placements:
            return [None] * len(placements)
        centres, near = Positions.of([one.centre for one in placements]), self.asset.segments.all()
        if isinstance(self.shape, Alignment):
            along_m = centres.distance_m[np.isfinite(centres.distance_m)]
            near = near.filter(
                along_to_m__gte=along_m.min(initial=1e9) - 1, along_from_m__lte=along_m.max(initial=0) + 1
            )
        segments = list(near.values_list("pk", *PIECE, named=True))
        indexes = segment_indexes(self.shape, list(map(piece_of, segments)), centres)
        return [None if index < 0 else segments[index].pk for index in indexes]

    def plans_of(self, placements: Sequence[Placement]) -> list[list[list[float]] | None]:
        """The two ends of each on the asset's plan. An end that is not on it is taken to lie at the middle."""
        if self.shape is None or not placements:
            return [None] * len(placements)
        positions = Positions.of([at for one in placements for at in (one.start, one.end, one.centre)])
        along = np.column_stack([positions.distance_m, -positions.offset_m])
        points = (in_site(self.shape, positions) if isinstance(self.shape, Site) else along).reshape(-1, 3, 2)
        ends = np.where(np.isnan(points[:, :2]), points[:, 2:], points[:, :2]).round(3)
        return [
            one if known else None
            for one, known in zip(ends.tolist(), np.ravel(np.isfinite(ends).all(axis=(1, 2))), strict=True)
        ]

    def lengths_in_cells(self, passes: Sequence[Placement]) -> dict[str, float] | None:
        """By the id of each cell that a body reaches into, its longest pass there. None unless there are several."""
        if not isinstance(self.shape, Site) or not (plans := list(filter(None, self.plans_of(passes)))):
            return None
        ids, cells = self._cells
        lines = shapely.linestrings(plans)
        line, cell = cells.query(lines, "intersects")
        inside_m = shapely.length(shapely.intersection(lines[line], cells.geometries[cell])).round(3)
        found = {str(ids[index]): float(inside_m[cell == index].max()) for index in np.unique(cell[inside_m > 0])}
        return found if len(found) > 1 else None

    @cached_property
    def _cells(self) -> tuple[list[int], shapely.STRtree]:
        cells = dict(self.asset.segments.values_list("pk", "bounds_m"))
        return list(cells), shapely.STRtree([shapely.box(*bounds_m) for bounds_m in cells.values()])

    def fields_of(self, placements: Sequence[Placement]) -> list[dict[str, Any]]:
        """For each placement, the values of a `Placed` record that say where it is."""
        lonlat = np.array([(one.centre.lon, one.centre.lat) for one in placements], dtype=float).reshape(-1, 2)
        points = ewkb(np.where(np.isnan(lonlat[:, 0]), None, shapely.points(np.nan_to_num(lonlat))))
        return [
            self._fields(placement) | {"geometry": point, "structure_id": structure}
            for placement, point, structure in zip(placements, points, self._structures_of(placements), strict=True)
        ]

    def _fields(self, placement: Placement) -> dict[str, Any]:
        centre, start, end = placement.centre, placement.start, placement.end
        # A body may have one end off its track.
        along_m = [position.distance_m for position in (start, centre, end) if position.distance_m is not None]
        chainage = self.label(centre)
        return {
            "uncertainty_m": centre.uncertainty_m,
            "chainage_m": centre.chainage_m,
            "chainage": chainage,
            "chainage_from": chainage if start == centre else self.label(start),
            "chainage_to": chainage if end == centre else self.label(end),
            "along_from_m": min(along_m, default=None),
            "along_to_m": max(along_m, default=None),
            "offset_m": centre.offset_m,
            "x_m": centre.x_m,
            "y_m": centre.y_m,
        }

    def _structures_of(self, placements: Sequence[Placement]) -> list[int | None]:
        if self.shape is None or not self._structures or not placements:
            return [None] * len(placements)
        starts, ends = Positions.of([one.start for one in placements]), Positions.of([one.end for one in placements])
        under = structures.structures_at(self.shape, self._structures, starts, ends)
        return [self._structure_ids[indexes[0]] if indexes else None for indexes in under]
