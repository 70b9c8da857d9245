"""Field work: what to repair first, and what was found when people went to look."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext

from underfoot.frontend.forms.assignments import AssignWork
from underfoot.frontend.forms.reports import RequestDigList
from underfoot.frontend.views.page import about, paged, show
from underfoot.frontend.views.tables import span_listing
from underfoot.inspections.models import Asset, FieldCheck
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating.work_lengths import work_lengths
from underfoot.inspections.reviewing.checks import hit_rates


@about(Asset)
def work(request: HttpRequest, asset: Asset) -> HttpResponse:
    in_project = FieldCheck.objects.filter(finding__survey__asset__project=asset.project_id)
    checks = in_project.filter(finding__survey__asset=asset)
    rates = {gettext("This asset"): hit_rates(checks)}
    if in_project.count() > checks.count():
        rates[gettext("The whole project")] = hit_rates(in_project)
    return show(
        request,
        "work",
        asset,
        [RequestDigList, AssignWork],
        asset=asset,
        page=paged(request, work_lengths(asset)),
        spans=span_listing(request, asset, rows.spans(asset).filter(rows.OPEN)),
        checks=paged(request, checks.select_related("user", "finding__defect").order_by("-id"), "checks"),
        rates=[(scope, rate) for scope, some in rates.items() for rate in some],
    )
