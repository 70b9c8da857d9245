"""Sums up an asset's ratings, for the pages and reports of many assets."""

from math import cos, radians
from typing import Any

import shapely
from django.contrib.gis.db.models import Extent
from django.db.models import Count, F, FloatField, Min, Q, Sum
from django.db.models.functions import Cast
from django.utils import timezone

from underfoot.inspections.models import Asset, Photo, RadarLine, Rating, Span, State
from underfoot.inspections.models.assets import SEGMENT_CATEGORY
from underfoot.inspections.models.summaries import ASSET_CATEGORIES, POSSIBLE, AssetSummary, DailySummary
from underfoot.inspections.rating.coverage import LEAST_GAP_M
from underfoot.inspections.shapes import ewkb

_NOT_ASSESSED = str(Rating.NOT_ASSESSED)
_OUTLINE_STEPS = 2000  # An outline is true to this part of its width.
_FARTHEST_LAT = 85  # of a web map


def segment_size(asset: Asset) -> Any:
    """An expression for the length of each of an asset's segments, or the area of each of its cells."""
    if asset.is_linear:
        return F("along_to_m") - F("along_from_m")
    west, south, east, north = (Cast(F(f"bounds_m__{index}"), FloatField()) for index in range(4))
    return (east - west) * (north - south)


def summarise(asset: Asset, *, may_have_moved: bool) -> None:
    """Call it once the asset is rated and its defects are recounted, with the asset locked."""
    size, by_category = segment_size(asset), asset.segments.order_by().values(category=SEGMENT_CATEGORY)
    sums = {"count": Count("id"), "size": Sum(size), "assessed": Sum(F("coverage") * size), "due": Min("due_on")}
    segments = list(by_category.annotate(**sums))
    ground = _ground(asset, segments)
    defects = asset.tallies.exclude(rating="").values("rating").annotate(total=Sum("count"), due=Min("due_on"))
    spans = Span.objects.filter(survey__asset=asset).exclude(rating="").order_by()
    rated = [*defects, *spans.values("rating").annotate(total=Count("id"), due=Min("due_on"))]
    waiting = asset.tallies.filter(state=State.UNREVIEWED).aggregate(
        unreviewed_count=Sum("count", default=0, filter=~Q(rating="")),
        possible_count=Sum("count", default=0, filter=Q(is_possible=True)),
    )
    # A defect that lies in no segment still rates its asset, and a possible finding still keeps it from "no finding".
    present = {*(ground["lengths_m"] or ground["cells"] or [_NOT_ASSESSED]), *(row["rating"] for row in rated)}
    if waiting["possible_count"]:
        present.add(POSSIBLE)
    figures = ground | {
        "category": min(present, key=ASSET_CATEGORIES.index),
        "open_count": sum(row["total"] for row in rated),
    }
    first_due_on = min((row["due"] for row in (*rated, *segments) if row["due"]), default=None)
    act_now_count = sum(row["count"] for row in segments if row["category"] == Rating.ACT_NOW)
    current = figures | waiting | {"act_now_count": act_now_count, "first_due_on": first_due_on}
    if may_have_moved or not asset.geometry:
        current |= _place(asset)
    _write(AssetSummary, current, asset=asset)
    _write(DailySummary, figures, asset=asset, day=timezone.localdate())


def _write(model: Any, values: dict[str, Any], **key: Any) -> None:
    row = model(**key, **values)
    model.objects.bulk_create([row], update_conflicts=True, unique_fields=list(key), update_fields=list(values))


def _ground(asset: Asset, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The lengths or the cells, and the coverage, from the sums of its segments in each category."""
    sizes, counts = ({row["category"]: row[name] for row in rows} for name in ("size", "count"))
    if asset.is_linear and (between_m := asset.length_m - sum(sizes.values())) > LEAST_GAP_M:
        sizes[_NOT_ASSESSED] = sizes.get(_NOT_ASSESSED, 0) + between_m  # which a table of segments leaves out
    return {
        "lengths_m": {key: round(length_m, 3) for key, length_m in sizes.items()} if asset.is_linear else {},
        "cells": {} if asset.is_linear else counts,
        "coverage": round(sum(row["assessed"] for row in rows) / (sum(sizes.values()) or 1), 6),
    }


def _place(asset: Asset) -> dict[str, Any]:
    if (shape := _on_globe(asset)) is None:
        return dict.fromkeys(("outline", "lon", "lat", "width_deg"))
    west, south, east, north = shape.bounds
    stretch = 1 / cos(radians(min(abs(south + north) / 2, _FARTHEST_LAT)))
    width_deg = max(east - west, (north - south) * stretch)
    outline = shape.simplify(width_deg / stretch / _OUTLINE_STEPS, preserve_topology=False)
    outline = shape if outline.is_empty else outline
    is_line = isinstance(outline, shapely.LineString)
    middle = outline.interpolate(0.5, normalized=True) if is_line else outline.centroid
    return {"outline": ewkb(outline), "lon": middle.x, "lat": middle.y, "width_deg": width_deg}


def _on_globe(asset: Asset) -> shapely.Geometry | None:
    """Its geometry; else the box round its cells; else a point at which it was surveyed."""
    if asset.geometry:
        return shapely.from_wkb(bytes(asset.geometry.wkb))
    if box := asset.segments.aggregate(box=Extent("geometry"))["box"]:
        return shapely.box(*box)
    for model, column in ((RadarLine, "track"), (Photo, "position")):
        placed = model.objects.filter(survey__asset=asset).exclude(**{column: None})
        if first := placed.values_list(column, flat=True).first():
            return shapely.Point(first.centroid.coords)
    return None
