"""One finding, with its evidence: as a page, or as a panel beside the map."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from underfoot.frontend.forms.assignments import AssignDefect
from underfoot.frontend.forms.findings import Calibrate, Merge, ReviewDefect, SplitDefect
from underfoot.frontend.views.maps import map_focus
from underfoot.frontend.views.page import about, is_panel, show
from underfoot.inspections.browsing.other_views import other_views
from underfoot.inspections.browsing.timelines import timeline
from underfoot.inspections.models import Defect, Finding
from underfoot.inspections.models.findings import IN_PLACE
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.defect_facts import defect_facts

_VIEWS = 6


@about(Defect)
def finding(request: HttpRequest, defect: Defect) -> HttpResponse:
    if defect.merged_into_id and request.method != "POST":
        return redirect(reverse("finding", args=[defect.merged_into_id], query=request.GET))
    return show(
        request,
        "parts/finding" if is_panel(request, defect.asset_id) else "finding",
        defect,
        [ReviewDefect, AssignDefect, Calibrate, SplitDefect, Merge],
        asset=defect.asset,
        defect=defect,
        facts=defect_facts(defect),
        neighbours=_neighbours(defect),
        steps=timeline(defect),
        other_views=other_views(defect.best_finding),
        views=_views(defect),
        where=map_focus(defect.extent or defect.geometry, defect.x_m is not None and [defect.x_m, defect.y_m] * 2),
    )


def _views(defect: Defect) -> list[Finding]:
    """The other photos or passes that show it, of the survey that last did."""
    others = defect.findings.filter(survey=defect.survey_id).exclude(pk=defect.best_finding_id)
    return list(others.prefetch_related("line", "photo").order_by("-score")[:_VIEWS])


def _neighbours(defect: Defect) -> dict[str, int | None]:
    """The findings before and after it along the asset."""
    found = (rows.with_possible if defect.is_possible else rows.defects)(defect.asset).values_list("pk", flat=True)
    earlier, later = [], []
    for depth in reversed(range(len(IN_PLACE))):
        level, name = found.filter(**{one: getattr(defect, one) for one in IN_PLACE[:depth]}), IN_PLACE[depth]
        if (value := getattr(defect, name)) is None:  # which sorts last
            earlier.append(level.exclude(**{name: None}))
        else:
            earlier.append(level.filter(**{f"{name}__lt": value}))
            later += [level.filter(**{f"{name}__gt": value}), level.filter(**{name: None})]
    return {
        "previous": next(filter(None, (some.last() for some in earlier)), None),
        "next": next(filter(None, (some.first() for some in later)), None),
    }
