"""An asset's map, and the parts that it puts in its panel. What it draws comes from the API."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from underfoot.frontend.forms.action import is_id
from underfoot.frontend.forms.filters import Filter
from underfoot.frontend.views.page import about, is_panel, show
from underfoot.inspections.models import Asset, Photo, Segment, Status, UtilityRun
from underfoot.inspections.presentation import asset_totals, features, figures, headline, rows, run_rows
from underfoot.inspections.shapes import geojson_of

_LISTED = 8


def map_focus(geometry: Any, grid_box: Any = None) -> dict[str, str] | None:
    """The place to which the map must move to show a record."""
    box = geometry.extent if geometry else grid_box
    return {"frame": "globe" if geometry else "grid", "box": json.dumps(box)} if box else None


@about(Asset)
def asset_map(request: HttpRequest, asset: Asset) -> HttpResponse:
    frames, summary = features.frames(asset), asset_totals.summary(asset)
    return show(
        request,
        "parts/asset" if is_panel(request, asset.pk) else "map",
        asset,
        asset=asset,
        frames=frames,
        frame=next(
            (one for one in (request.GET.get("frame"), _frame_of_slices(request, asset), *frames) if one in frames),
            None,
        ),
        filter=Filter(asset, {}).for_map(),
        run_types=UtilityRun.Type.choices if run_rows.expects_runs(asset) else (),
        summary=summary,
        verdict=headline.verdict(asset, summary),
        remarks=headline.remarks(asset, summary),
        urgent=rows.urgent_segments(asset)[:_LISTED],
        first=rows.worst_first(asset.defects.reported()).first(),
        unfinished=asset.surveys.exclude(status=Status.DONE),
    )


def _frame_of_slices(request: HttpRequest, asset: Asset) -> str | None:
    """That of the survey whose slices, or whose deck map, the address asks for."""
    survey = (request.GET.get("deck") or request.GET.get("slices", "")).partition(".")[0]
    if not is_id(survey):
        return None
    lines = rows.lines(asset).filter(survey=survey, is_placed=True)
    return "grid" if 2 * lines.filter(track=None).count() >= lines.count() else "globe"


@about(Segment)
def segment_panel(request: HttpRequest, segment: Segment) -> HttpResponse:
    if not is_panel(request, segment.asset_id):
        return redirect(reverse("asset", args=[segment.asset_id], query={"segment": segment.pk}))
    inside = rows.worst_first(segment.asset.defects.reported().filter(rows.within(segment)))
    return show(
        request,
        "parts/segment",
        segment,
        segment=segment,
        rule=segment.rule,
        figures=figures.rows_of(segment.asset, [segment.pk]),
        listed=inside.select_related("best_finding")[:_LISTED],
        count=inside.count(),
        where=map_focus(segment.geometry, segment.bounds_m),
    )


@about(Photo)
def photo_panel(request: HttpRequest, photo: Photo) -> HttpResponse:
    asset = photo.survey.asset
    if not is_panel(request, asset.pk):
        return redirect(reverse("asset", args=[asset.pk], query={"photo": photo.pk}))
    shown = asset.defects.current().filter(pk__in=photo.findings.values("defect"))
    return show(
        request,
        "parts/photo",
        photo,
        asset=asset,
        photo=photo,
        listed=rows.worst_first(shown).select_related("best_finding")[:_LISTED],
        where=map_focus(photo.footprint or photo.position),
        outline=json.dumps(geojson_of(photo.footprint)) if photo.footprint else "",
    )
