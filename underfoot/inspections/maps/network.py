"""Many assets on one map. However many there are, a view gets a bounded number of things, and every asset is in one.

An asset that is large on the screen is drawn by its segments, or by its outline if there would be too many. The rest
are markers, one for each square of the screen, with the worst rating in it.
"""

import json
from collections.abc import Iterator
from math import cos, radians
from typing import Any

from django.contrib.gis.db.models import Extent
from django.contrib.gis.geos import Polygon
from django.db.models import Avg, CharField, Count, F, FloatField, Func, Min, QuerySet
from django.db.models.aggregates import Aggregate
from django.db.models.functions import Floor

from underfoot.inspections.browsing import overview
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Segment
from underfoot.inspections.models.assets import SEGMENT_CATEGORY, SEVERITY
from underfoot.inspections.models.findings import reference_of
from underfoot.inspections.models.summaries import ASSET_CATEGORIES, AssetSummary

MOST_OUTLINES, MOST_SEGMENTS, MOST_DEFECTS = 200, 3000, 200
_LEAST_SHAPE_PX, _SQUARE_PX, _MOST_SQUARES_ACROSS = 40, 56, 60
_DECIMALS = 7

Box = tuple[float, float, float, float]  # west, south, east and north, in degrees
Drawn = dict[str, Any]
# Aggregates of assets: the box round them, or None; and how many have no place on the globe.
BOUNDS = {"box": Extent("summary__outline"), "unplaced": Count("id") - Count("summary__lon")}


def in_view(user: Any, zoom: float, box: Box = (-180, -85, 180, 85), project: int | None = None) -> Drawn:
    of_project = {"asset__project": project} if project else {}
    view, pixel_deg = Polygon.from_bbox(box), 360 / 256 / 2**zoom
    squash = cos(radians(min(abs(box[1] + box[3]) / 2, 85)))  # A pixel spans this much less latitude than longitude.
    summaries = AssetSummary.objects.visible_to(user).filter(outline__bboverlaps=view, **of_project)
    large = summaries.filter(width_deg__gte=_LEAST_SHAPE_PX * pixel_deg).order_by("-width_deg", "pk")
    names = dict(large.values_list("pk", "asset__name")[:MOST_OUTLINES])
    square_deg = max(_SQUARE_PX * pixel_deg, max(box[2] - box[0], box[3] - box[1]) / _MOST_SQUARES_ACROSS)
    urgent = overview.urgent_defects(user).filter(geometry__bboverlaps=view, **of_project)
    defects = list(_defects(urgent.order_by(SEVERITY, "-id")[: MOST_DEFECTS + 1]))
    return {
        "shapes": _shapes(names, view, pixel_deg * squash / 2) if names else [],
        "markers": list(_markers(summaries.exclude(pk__in=list(names)), square_deg, square_deg * squash)),
        "defects": defects[:MOST_DEFECTS],
        "has_more_defects": len(defects) > MOST_DEFECTS,
    }


def _shapes(names: dict[int, str], view: Polygon, tolerance_deg: float) -> list[Drawn]:
    """The worst come last, so that they are drawn on top."""
    segments = Segment.objects.filter(asset__in=list(names), geometry__bboverlaps=view).order_by()
    as_text = f"ST_AsGeoJSON(ST_Simplify({{}}, {tolerance_deg:.12f}, true), {_DECIMALS})"
    if segments[MOST_SEGMENTS:].exists():
        shape = Func("outline", template=as_text.format("%(expressions)s"), output_field=CharField())
        rows = AssetSummary.objects.filter(pk__in=list(names)).values_list("pk", "category", shape)
    else:
        whole = "ST_Collect(%(expressions)s)"
        joined = f"CASE WHEN ST_Dimension({whole}) = 1 THEN ST_LineMerge({whole}) ELSE {whole} END"
        shape = Aggregate("geometry", template=as_text.format(joined), output_field=CharField())
        rows = segments.annotate(category=SEGMENT_CATEGORY).values_list("asset", "category").annotate(shape=shape)
    return [
        {"asset": pk, "name": names[pk], "rating": category, "geometry": json.loads(text)}
        for pk, category, text in sorted(rows, key=lambda row: -ASSET_CATEGORIES.index(row[1]))
    ]


def _markers(summaries: QuerySet, width_deg: float, height_deg: float) -> Iterator[Drawn]:
    squares = summaries.values(column=Floor(F("lon") / width_deg), row=Floor(F("lat") / height_deg))
    found = squares.annotate(
        count=Count("pk"),
        worst=Min(overview.rank("category")),
        first=Min("pk"),
        name=Min("asset__name"),
        x=Avg("lon"),
        y=Avg("lat"),
    )
    for one in found:
        marker = {"count": one["count"], "rating": ASSET_CATEGORIES[one["worst"]]}
        marker |= {"lon": round(one["x"], _DECIMALS), "lat": round(one["y"], _DECIMALS)}
        yield marker | ({"asset": one["first"], "name": one["name"]} if one["count"] == 1 else {})


def _defects(defects: QuerySet) -> Iterator[Drawn]:
    axes = (Func("geometry", function=name, output_field=FloatField()) for name in ("ST_X", "ST_Y"))
    for pk, asset, number, label, rating, lon, lat in defects.values_list(
        "pk", "asset", "number", "label", "rating", *axes
    ):
        name = f"{reference_of(asset, number)} {wording.label(label)}"
        place = {"lon": round(lon, _DECIMALS), "lat": round(lat, _DECIMALS)}
        yield {"id": pk, "asset": asset, "name": name, "rating": rating, **place}
