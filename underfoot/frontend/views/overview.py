"""The map of many assets with today's lists, for a user or for one project; and a project's summary."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.core.paginator import Page
from django.db.models import Count, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from underfoot.frontend.forms.projects import CreateProject
from underfoot.frontend.views.page import about, paged, show
from underfoot.frontend.views.tables import listing_of
from underfoot.inspections.browsing import overview, project_summary, project_tables
from underfoot.inspections.maps import network
from underfoot.inspections.models import Asset, Defect, Project, Role, Survey
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.summaries import ASSET_CATEGORIES
from underfoot.inspections.reports.cover_pages import rating_keys

_LISTED, _ROWS = 5, 20


class AssetSearch(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    only = forms.CharField(required=False)


class Since(forms.Form):
    since = forms.DateField(required=False)

    def clean_since(self) -> Any:
        if (day := self.cleaned_data["since"]) and day > timezone.localdate():
            raise forms.ValidationError(gettext("Choose today, or an earlier day."))
        return day


@never_cache
@login_required
def first_page(request: HttpRequest) -> HttpResponse:
    listed = paged(request, overview.projects(request.user), "projects", _ROWS)
    return show(request, "projects", request.user, [CreateProject], projects=listed, **_overview(request))


@about(Project)
def project_page(request: HttpRequest, project: Project) -> HttpResponse:
    return show(request, "project", project, project=project, **_overview(request, project))


def _overview(request: HttpRequest, project: Project | None = None) -> dict[str, Any]:
    """Each list is cut short in the database, so that the page costs about the same for any number of assets."""
    own, of_own = (Q(project=project), Q(asset__project=project)) if project else (Q(), Q())
    assets, ranked = Asset.objects.visible_to(request.user).filter(own), overview.assets(request.user).filter(own)
    counts = dict(assets.order_by().values_list(overview.CATEGORY).annotate(Count("id")))
    totals = assets.aggregate(
        **network.BOUNDS,
        urgent=Count("id", filter=overview.needs_action()),
        waiting=Count("id", filter=overview.WAITS_FOR_REVIEW),
    )
    named = Prefetch("asset", Asset.objects.only("name"))
    running = Survey.objects.visible_to(request.user).filter(of_own, status__in=UNDER_WAY).prefetch_related(named)
    defects = overview.urgent_defects(request.user).filter(of_own).select_related("asset")
    shown = ("number", "label", "rating", "chainage", "due_on", "asset__name")
    return {
        "counts": {key: counts[key] for key in ASSET_CATEGORIES if key in counts},
        "totals": totals,
        "colours": {key: rating_keys()[key] for key in ASSET_CATEGORIES},
        "page": _table(request, ranked),
        "defects": list(defects.only(*shown).order_by("-id")[:_LISTED]),
        "urgent": list(ranked.filter(overview.needs_action())[:_LISTED]) if totals["urgent"] else [],
        "waiting": list(ranked.filter(overview.WAITS_FOR_REVIEW)[:_LISTED]) if totals["waiting"] else [],
        "running": list(running.order_by("id")[:_LISTED]),
        "may_review": Project.objects.visible_to(request.user, Role.INSPECTOR).values_list("pk", flat=True),
    }


def _table(request: HttpRequest, ranked: Any) -> Page:
    (search := AssetSearch(request.GET)).full_clean()
    if words := search.cleaned_data.get("q"):
        ranked = ranked.filter(name__icontains=words)
    choices = {key: Q(category=key) for key in ASSET_CATEGORIES}
    choices |= {"action": overview.needs_action(), "review": overview.WAITS_FOR_REVIEW}
    return paged(request, ranked.filter(choices.get(search.cleaned_data.get("only"), Q())), "page", _ROWS)


@about(Project)
def summary(request: HttpRequest, project: Project) -> HttpResponse:
    (asked := Since(request.GET)).full_clean()
    figures = project_summary.summary_of(project, request.user, asked.cleaned_data.get("since"))
    tables = [
        (one, listing_of(request, one.columns, one.records, _link, one.key)) for one in project_tables.sections(figures)
    ]
    context = {"summary": figures, "facts": project_tables.facts(figures), "tables": tables, "asked": asked}
    return show(request, "project_summary", project, (), project=project, **context)


def _link(record: Any) -> str:
    if isinstance(record, Defect):
        return reverse("finding", args=[record.pk])
    return reverse("asset", args=[record.asset.pk]) if isinstance(record, project_summary.AssetRow) else ""
