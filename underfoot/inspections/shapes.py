"""Converts between the records and `underfoot.geo`, and locks an asset for a change."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from threading import Lock
from typing import Any

import shapely
from cachetools import LRUCache, cached
from django.contrib.gis.geos import GEOSGeometry
from django.db import transaction
from django.db.models import Q

from underfoot.errors import InputError
from underfoot.geo import segments
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape, asset_shape
from underfoot.geo.chainage import Chainage
from underfoot.geo.datums import DatumShift
from underfoot.geo.notation import Notation, parse_chainage
from underfoot.geo.plane import GeoJson, from_geojson, to_geojson
from underfoot.geo.records import from_json
from underfoot.geo.site import SiteGrid
from underfoot.inspections import slots
from underfoot.inspections.models import Asset, Project, Segment

Stretch = tuple[float, float]  # of x on the asset's plan, which on a centre-line is the distance along it

_MOST_STRETCHES = 50
_CACHED_VERTICES = 320_000  # about 150 MB
WRITTEN_CHAINAGES = ("start", "end", "chainage", "back", "ahead")
PIECE = ("name", "along_from_m", "along_to_m", "start_m", "end_m", "bounds_m")  # the fields that `piece_of` reads


@contextmanager
def locked(asset_id: int) -> Iterator[Asset]:
    """A transaction in which nothing else changes the asset, or anything that is placed on it."""
    with slots.one_at_a_time(asset_id), transaction.atomic():
        yield Asset.objects.select_for_update(no_key=True).get(pk=asset_id)


def shape_of(asset: Asset) -> Shape | None:
    """An asset's centre-line or site. None while it has neither a geometry nor a grid."""
    return _shape(
        asset.geometry and bytes(asset.geometry.wkb), json.dumps([asset.chainage, asset.grid]), asset.datum_accuracy_m
    )


def _room_for(shape: Shape | None) -> int:
    """The cache holds 16 short centre-lines, or one of any length with two short ones."""
    vertices = len(shape.line.lonlat) if isinstance(shape, Alignment) else 0
    return min(max(vertices, _CACHED_VERTICES // 16), _CACHED_VERTICES * 7 // 8)


@cached(LRUCache(_CACHED_VERTICES, _room_for), lock=Lock())
def _shape(wkb: bytes | None, settings: str, accuracy_m: float) -> Shape | None:
    """Cached, because measuring a long centre-line takes longer than most of what is then asked of it."""
    chainage, grid = map(from_json, (Chainage, SiteGrid), json.loads(settings))
    if not wkb and grid.size_m is None:
        return None
    return asset_shape(to_geojson(shapely.from_wkb(wkb)) if wkb else None, chainage, grid, accuracy_m)


def shift_of(project: Project) -> DatumShift | None:
    return from_json(DatumShift, project.datum_shift) if project.datum_shift else None


def alignment_of(asset: Asset) -> Alignment:
    if not isinstance(shape := shape_of(asset), Alignment):
        raise InputError("{} has no centre-line, so it has no chainage.", asset.name)
    return shape


def piece_of(segment: Segment) -> segments.SegmentShape:
    distances_m, chainages_m = (segment.along_from_m, segment.along_to_m), (segment.start_m, segment.end_m)
    return segments.SegmentShape(segment.name, None, *distances_m, *chainages_m, segment.bounds_m)


def geojson_of(geometry: GEOSGeometry | None) -> GeoJson | None:
    return None if geometry is None else to_geojson(shapely.from_wkb(bytes(geometry.wkb)))


def stored(geometry: GeoJson | None) -> str | None:
    """GeoJSON as the hex EWKB that a geometry field takes."""
    return None if geometry is None else ewkb(from_geojson(geometry))


def ewkb(geometry: Any) -> Any:
    """The hex EWKB of a shapely geometry, or of an array of them."""
    return shapely.to_wkb(shapely.set_srid(geometry, 4326), hex=True, include_srid=True)


def with_metres(data: Any, notation: Notation) -> Any:
    """The same JSON with each chainage that is written out, such as `"start": "K1+200"`, as `"start_m": 1200`."""

    def convert(record: dict[str, Any]) -> dict[str, Any]:
        for key in WRITTEN_CHAINAGES:
            if (text := record.pop(key, None)) not in (None, ""):
                record[f"{key}_m"] = parse_chainage(str(text), notation)
        return record

    return json.loads(json.dumps(data, default=str), object_hook=convert)


def starting_in(column: str, stretches_m: Iterable[Stretch], before_m: float, after_m: float = 0) -> Q:
    """Rows whose column is in one of the stretches, widened. Many stretches are joined across their least gaps."""
    merged = segments.merge_intervals((from_m - before_m, to_m + after_m) for from_m, to_m in stretches_m)
    if len(merged) > _MOST_STRETCHES:
        gaps_m = sorted(after[0] - before[1] for before, after in pairwise(merged))
        return starting_in(column, merged, 0, gaps_m[-_MOST_STRETCHES] + 1e-3)
    return Q(Q(pk__in=[]), *(Q(**{f"{column}__range": one}) for one in merged), _connector=Q.OR)
