"""An asset's layers: their chart, the segments' figures, and the cores that calibrate them."""

from django.core.paginator import Paginator
from django.db.models import Max, Min
from django.http import HttpRequest, HttpResponse

from underfoot.frontend.forms import layers as forms
from underfoot.frontend.views.page import about, show
from underfoot.inspections.layers.blocks import analysis_for
from underfoot.inspections.maps.styles import plain
from underfoot.inspections.models import Asset
from underfoot.inspections.models.layers import LineLayers
from underfoot.inspections.presentation import figures, tables
from underfoot.inspections.presentation import layers as shown

SEGMENTS_A_PAGE, MOST_NOTES = 20, 20


@about(Asset)
def layers(request: HttpRequest, asset: Asset) -> HttpResponse:
    tracked, residuals = LineLayers.objects.filter(line__survey__asset=asset), shown.residuals(asset)
    ends_m = tracked.aggregate(Min("from_m"), Max("to_m"))
    measured = asset.segments.filter(figures__isnull=False).distinct().values_list("pk", flat=True)
    page = Paginator(measured, SEGMENTS_A_PAGE).get_page(request.GET.get("page"))
    page.name = "page"
    cores = tables.tabulate(shown.residual_columns(asset), residuals)
    return show(
        request,
        "layers",
        asset,
        [forms.AddCore, forms.ImportCores, forms.DeleteCore, forms.SetDesignThickness],
        asset=asset,
        analysis=analysis_for(asset),
        has_chart=bool(asset.is_linear and shown.surveys_with_layers(asset)),
        styles=plain(),
        stretch=list(ends_m.values()),
        notes=list(shown.notes(asset))[:MOST_NOTES],
        page=page,
        figures=tables.tabulate(figures.COLUMNS, figures.rows_of(asset, list(page))),
        core_columns=cores.columns,
        cores=[(one.core, cells) for one, cells in zip(residuals, cores.rows, strict=True)],
        lines=tracked.order_by("-line__survey", "pk").values_list("pk", "line__name", "line__channel")[:MOST_NOTES],
    )
