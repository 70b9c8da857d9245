"""One span that departs from the design: as a page, or as a panel beside the map."""

import shapely
from django.http import HttpRequest, HttpResponse

from underfoot.frontend.forms.assignments import AssignSpan
from underfoot.frontend.forms.findings import ReviewSpan
from underfoot.frontend.views.maps import map_focus
from underfoot.frontend.views.page import about, is_panel, show
from underfoot.inspections.models import Span
from underfoot.inspections.presentation import tables
from underfoot.inspections.presentation.features import STYLES
from underfoot.inspections.rating import spans
from underfoot.inspections.reviewing.span_reviews import picks_of


@about(Span)
def span(request: HttpRequest, span: Span) -> HttpResponse:
    asset = span.survey.asset
    return show(
        request,
        "parts/span" if is_panel(request, asset.pk) else "span",
        span,
        [ReviewSpan, AssignSpan],
        asset=asset,
        span=span,
        title=STYLES[f"span {span.kind}"].title,
        course=tables.course(asset)(span),
        listed=picks_of(span),
        reviews=spans.history(span)[::-1],
        where=map_focus(span.geometry, shapely.LineString(span.plan).bounds),
    )
