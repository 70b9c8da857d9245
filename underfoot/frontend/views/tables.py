"""An asset as tables: the same rows and columns as the PDF has."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from underfoot.frontend.forms.filters import Filter
from underfoot.frontend.views.page import ROWS_A_PAGE, about, is_panel, paged, show
from underfoot.inspections.browsing.listing import MOST_COUNTED_ON_A_PAGE, Listing
from underfoot.inspections.models import Asset, Defect
from underfoot.inspections.models.assets import WORST_SEGMENTS
from underfoot.inspections.presentation import reach_text, rows, tables
from underfoot.inspections.presentation.gaps import gaps_of_asset
from underfoot.inspections.presentation.tables import Column


def listing_of(
    request: HttpRequest,
    columns: Sequence[Column],
    records: Any,
    link: Callable[[Any], str] = lambda _: "",
    name: str = "page",
) -> dict[str, Any]:
    """A page of a table, each row with the address that its first cell leads to."""
    page = paged(request, records, name)
    table = tables.tabulate(columns, page)
    body = [
        (record, link(record), list(zip(table.columns, row, strict=True)))
        for record, row in zip(page, table.rows, strict=True)
    ]
    return {"page": page, "columns": table.columns, "rows": body}


def span_listing(request: HttpRequest, asset: Asset, spans: Any) -> dict[str, Any]:
    return listing_of(request, tables.spans(asset), spans, lambda span: reverse("span", args=[span.pk]), "spans")


def _on_map(asset: Asset, query: str, record: Any) -> str:
    return f"{reverse('asset', args=[asset.pk])}?{query}={record.pk}{'' if record.geometry else '&frame=grid'}"


@about(Asset)
def segments(request: HttpRequest, asset: Asset) -> HttpResponse:
    worst = request.GET.get("order") == "worst"
    listed = asset.segments.order_by(*WORST_SEGMENTS) if worst else asset.segments.all()
    # On a long line the surveyed part would otherwise lie many pages in.
    counts = asset.segments.aggregate(all=Count("pk"), unvisited=Count("pk", filter=rows.UNVISITED))
    left_out = 0
    if ROWS_A_PAGE <= counts["unvisited"] < counts["all"] and "all" not in request.GET:
        left_out = counts["unvisited"]
        listed = listed.exclude(rows.UNVISITED)
    # A patrol goes by how long ago each reach was seen.
    columns = (*tables.SEGMENTS[:-1], tables.DATED_COVERAGE) if asset.is_patrolled else tables.SEGMENTS
    listing = listing_of(request, columns, listed, lambda segment: _on_map(asset, "segment", segment))
    return show(request, "segments", asset, asset=asset, listing=listing, worst=worst, left_out=left_out)


@about(Asset)
def findings(request: HttpRequest, asset: Asset) -> HttpResponse:
    """The list of findings, as a page or for the map's view."""
    form, order = Filter(asset, request.GET), request.GET.get("order") or "place"
    chosen = form.narrow(rows.listed_defects(asset))
    found = Listing(chosen, request.GET.get("page"), ROWS_A_PAGE, form.total(), MOST_COUNTED_ON_A_PAGE)
    listing = listing_of(request, tables.FINDINGS, found, _of_finding)
    for column in listing["columns"]:
        column |= _sorting(column["sorts_by"], order)
    template = "parts/in_view" if is_panel(request, asset.pk) else "findings"
    counts = asset.tallies.aggregate(any=Count("pk"), unseen=Sum("count", default=0, filter=rows.UNSEEN))
    return show(request, template, asset, asset=asset, listing=listing, filter=form, **counts)


def _of_finding(defect: Defect) -> str:
    return reverse("finding", args=[defect.pk])


def _sorting(first: str, order: str) -> dict[str, str]:
    """Whether a column is the one sorted by, and the order that a click on it asks for."""
    if not first:
        return {}
    if first.lstrip("-") != order.lstrip("-"):
        return {"order": first}
    if order.startswith("-"):
        return {"order": order[1:], "sorted": "descending"}
    return {"order": f"-{order}", "sorted": "ascending"}


@about(Asset)
def gaps(request: HttpRequest, asset: Asset) -> HttpResponse:
    listing = listing_of(request, tables.GAPS, list(gaps_of_asset(asset)))
    return show(
        request, "gaps", asset, asset=asset, listing=listing, reach=reach_text.summary(reach_text.lines_in(asset))
    )


@about(Asset)
def linked(request: HttpRequest, asset: Asset) -> HttpResponse:
    run_of = {pk: run for run in rows.utility_runs(asset) for pk in run.finding_ids}

    def link(line: Any) -> str:
        run = next((run_of[pk] for pk in line.finding_ids if pk in run_of), None)
        return _on_map(asset, "run", run) if run else _on_map(asset, "linked", line)

    return show(
        request,
        "linked",
        asset,
        asset=asset,
        statistics=listing_of(request, tables.STATISTICS, rows.statistics(asset), name="families"),
        spans=span_listing(request, asset, rows.spans(asset)),
        lines=listing_of(request, tables.linked_lines(asset), rows.linked_lines(asset), link),
    )
