"""An asset's layers: their chart, the segments' figures, and the cores that calibrate them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Max, Min
from django.http import HttpRequest, HttpResponse

from underfoot.frontend.forms import layers as forms
from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.maps.styles import plain
from underfoot.inspections.models import Asset
from underfoot.inspections.models.layers import LineLayers
from underfoot.inspections.presentation import figures, samples, tables
from underfoot.inspections.presentation import layers as shown

SEGMENTS_A_PAGE, MOST_NOTES = 10, 20


@about(Asset)
def layers(request: HttpRequest, asset: Asset) -> HttpResponse:
    tracked = LineLayers.objects.filter(line__survey__asset=asset)
    ends_m = tracked.aggregate(Min("from_m"), Max("to_m"))
    measured = asset.segments.filter(figures__isnull=False).distinct().values_list("pk", flat=True)
    page = paged(request, measured, rows=SEGMENTS_A_PAGE)
    analysis = analysis_for(asset)
    measures = analysis.measures if analysis else ()
    lanes = figures.by_lane(row for row in figures.rows_of(asset, list(page)) if row.measure in measures)
    lines = tracked.order_by("-line__survey_id", "pk").values(
        "pk", name=F("line__name"), channel=F("line__channel"), survey=F("line__survey__name")
    )
    return show(
        request,
        "layers",
        asset,
        [forms.AddCore, forms.ImportCores, forms.DeleteCore, forms.SetDesignThickness],
        asset=asset,
        analysis=analysis,
        has_chart=bool(asset.is_linear and shown.surveys_with_layers(asset)),
        styles=plain(),
        stretch=list(ends_m.values()),
        notes=list(shown.notes(asset))[:MOST_NOTES],
        page=page,
        figures=tables.tabulate(figures.lane_columns(measures, lanes), lanes),
        about_figures=figures.HOW_TO_READ,
        cores=_with_cores(shown.residual_columns(asset), shown.residuals(asset)),
        samples=_with_cores(samples.columns(asset), samples.residuals(asset)),
        about_samples=samples.HOW_TO_READ,
        lines=lines[:MOST_NOTES],
    )


def _with_cores(columns: Sequence[tables.Column], residuals: Sequence[Any]) -> dict[str, Any]:
    table = tables.tabulate(columns, residuals)
    return {
        "columns": table.columns,
        "rows": [(one.core, cells) for one, cells in zip(residuals, table.rows, strict=True)],
    }
