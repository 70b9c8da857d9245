"""Segments and known structures, from files."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import shapely

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.files.cells import Row
from underfoot.geo.files.crs import CrsNeeded
from underfoot.geo.files.features import LARGEST_LOCAL_M, in_layers, read_features
from underfoot.geo.files.tables import read_table
from underfoot.geo.plane import to_geojson
from underfoot.geo.segments import MOST_SEGMENTS, SegmentShape, segment_between
from underfoot.geo.structures import KnownStructure
from underfoot.messages import phrase

MOST_STRUCTURES = 50_000
_DRAWN_TO_DEG = 1e-7  # about 1 cm


def read_segments(path: Path, alignment: Alignment) -> list[SegmentShape]:
    """A table's segments, in order along the asset. They may leave gaps, but may not overlap."""
    table = read_table(path, "name,from,to")
    if not table.has("start", "end"):
        raise table.lacks(phrase('columns "from" and "to"'))
    if len(table.rows) > MOST_SEGMENTS:
        raise table.error("it holds over {:,} segments.", MOST_SEGMENTS)
    stretches = []
    for row in table.rows:
        with row.located():
            first_m, last_m = (row.chainage_m(role, alignment.notation) for role in ("start", "end"))
            if first_m is None or last_m is None:
                raise InputError("a segment needs both a from and a to chainage.")
            start_m, end_m = alignment.stretch(first_m, last_m, row.whole("occurrence"))
            if end_m <= start_m:
                raise InputError("the segment has no length on this asset.")
            stretches.append((start_m, end_m, row.number, row.text("name")))
    stretches.sort()
    for before, after in pairwise(stretches):
        if after[0] < before[1] - 1e-3:
            raise table.error(
                "rows {} and {} overlap by {:,.2f m}.", before[2], after[2], min(before[1], after[1]) - after[0]
            )
    return [segment_between(alignment, start_m, end_m, name) for start_m, end_m, _, name in stretches]


def read_structures(path: Path, shape: Shape, crs: str | None = None, layer: str | None = None) -> list[KnownStructure]:
    choose = partial(in_layers, layer=layer, must_choose=path.suffix.lower() == ".dxf")
    features = read_features(path, crs, "name,type,from,to", LARGEST_LOCAL_M, choose)
    if features.is_local and isinstance(shape, Alignment):
        raise CrsNeeded(path.name)
    if len(features.table.rows) > MOST_STRUCTURES:
        raise features.table.error("it holds over {:,} structures. Export only this asset's.", MOST_STRUCTURES)
    structures = []
    for row, geometry in zip(features.table.rows, features.geometries, strict=True):
        with row.located():
            name, kind = row.text("name") or row.text("kind") or f"Structure {row.number}", row.text("kind")
            # A from and a to say more than a point does; any other geometry says more than they do.
            has_extent = row.text("start") and row.text("end") and shapely.get_dimensions(geometry) == 0
            if isinstance(shape, Alignment) and (not geometry or has_extent):
                structures.append(_by_chainage(row, shape, name, kind))
            elif not geometry:
                raise InputError("a structure on a site needs a position: longitude and latitude, or x and y.")
            elif features.is_local:
                structures.append(KnownStructure(name, kind, xy_m=geometry.centroid.coords[0]))
            else:
                structures.append(KnownStructure(name, kind, geometry=to_geojson(geometry.simplify(_DRAWN_TO_DEG))))
    return structures


def _by_chainage(row: Row, alignment: Alignment, name: str, kind: str) -> KnownStructure:
    start_m = row.chainage_m("start" if row.text("start") else "chainage", alignment.notation)
    if start_m is None:
        raise InputError('a structure needs a position, a "chainage", or a "from" and a "to".')
    end_m, occurrence = row.chainage_m("end", alignment.notation), row.whole("occurrence")
    alignment.stretch(start_m, end_m, occurrence)
    return KnownStructure(name, kind, start_m, end_m, offset_m=row.offset_m(), occurrence=occurrence)
