"""The review queue, and the card that it shows of each finding."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext

from underfoot.frontend.forms.action import is_id
from underfoot.frontend.forms.filters import Filter
from underfoot.frontend.views.page import about, show
from underfoot.inspections.browsing import worklist
from underfoot.inspections.browsing.listing import MOST_COUNTED_ON_A_PAGE, Listing
from underfoot.inspections.browsing.other_views import other_views
from underfoot.inspections.browsing.tiers import Possible
from underfoot.inspections.formatting import wording
from underfoot.inspections.learning import stretches, suggestions
from underfoot.inspections.models import Asset, Defect, Reason, Role, Status
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.defect_facts import defect_facts
from underfoot.inspections.reviewing import reviews

AT_A_SITTING = 500
OTHER_VIEWS = 5
_ONLY_ON_PHOTOS = (Reason.SHADOW, Reason.WATER)


@about(Asset, Role.INSPECTOR)
def review(request: HttpRequest, asset: Asset) -> HttpResponse:
    """The review queue. `defect` comes first, even if reviewed. `teach` puts the most informative first."""
    narrowing = Filter(asset, request.GET.dict() | {"possible": request.GET.get("possible") or Possible.INCLUDE})
    defects = rows.listed_defects(asset)
    queue = worklist.queue(narrowing.narrow(defects))
    waiting = Listing(queue, 1, AT_A_SITTING, narrowing.total(state="unreviewed"), MOST_COUNTED_ON_A_PAGE)
    asked = request.GET.get("defect", "")
    first = list(defects.filter(pk=asked)) if is_id(asked) else []
    is_teaching = "teach" in request.GET
    offered = suggestions.most_informative(queue, AT_A_SITTING) if is_teaching else []
    offered = offered or waiting[:AT_A_SITTING]  # Possible findings are never offered, but they do wait.
    listed = [*first, *(one for one in offered if one not in first)]
    has_photos = asset.surveys.filter(photos__isnull=False).exists()
    return show(
        request,
        "review/review",
        asset,
        asset=asset,
        narrowing=narrowing,
        filters=[narrowing[name] for name in ("label", "survey", "min_score")],
        is_narrowed=any(value for name, value in request.GET.items() if name in narrowing.fields),
        listed=listed,
        is_teaching=is_teaching,
        is_surveyed=asset.surveys.filter(status=Status.DONE).exists(),
        beyond=max(waiting.count() - AT_A_SITTING, 0),
        any_found=asset.tallies.exists(),
        reasons=[(key, title) for key, title in Reason.choices if has_photos or key not in _ONLY_ON_PHOTOS],
    )


@about(Asset, Role.INSPECTOR)
def spot_check(request: HttpRequest, asset: Asset) -> HttpResponse:
    """Opens the viewer on the next lot, with a little ground on each side."""
    match stretches.spot_checks(asset, 1):
        case [stretches.SpotCheck(source, int(first), int(last))]:
            spare = (last - first) // 10
            address = reverse("radargram", args=[source.pk])
            return redirect(f"{address}?lot={first}_{last}&traces={first - spare}_{last + spare}&channel={source.pk}")
        case [lot]:
            return redirect(f"{reverse('photo', args=[lot.source.pk])}?lot=whole")
    messages.info(request, gettext("Hardly any stretch is left that has no finding and has not been checked."))
    return redirect("asset", asset.pk)


@about(Defect)
def panel(request: HttpRequest, defect: Defect) -> HttpResponse:
    """The evidence and facts of one defect. `brief` leaves out the evidence, which a viewer shows itself."""
    best = defect.best_finding
    labels = reviews.labels_for(defect.label, defect.asset_id)
    views = defect.findings.select_related("line", "photo", "survey").order_by("-survey_id", "-score")
    return show(
        request,
        "review/brief" if "brief" in request.GET else "review/panel",
        defect,
        defect=defect,
        best=best,
        views=[one for one in views[: OTHER_VIEWS + 1] if one != best or "brief" in request.GET],
        other_views=[] if "brief" in request.GET else other_views(best),
        facts=defect_facts(defect),
        labels=[(label, wording.label(label)) for label in labels if label != defect.label],
    )
