"""A user's assets, worst first, with what each needs of them. It reads their stored summaries."""

from typing import Any

from django.db.models import Case, Count, F, Func, IntegerField, Min, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone

from underfoot.inspections.models import Asset, Defect, Project, Rating, Segment, Span, Status, Survey
from underfoot.inspections.models.findings import IS_RATED
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.summaries import ASSET_CATEGORIES, POSSIBLE
from underfoot.inspections.models.tallies import Tally
from underfoot.inspections.presentation.rows import NEEDING_WORK
from underfoot.inspections.rating.rules import VERIFY_DAYS

_NOT_ASSESSED = Value(str(Rating.NOT_ASSESSED))
CATEGORY = Coalesce("summary__category", _NOT_ASSESSED)
WAITS_FOR_REVIEW = Q(summary__unreviewed_count__gt=0) | Q(summary__possible_count__gt=0)
_HAS_NO_GROUND = Q(summary__category=Rating.NOT_ASSESSED, summary__lengths_m={}, summary__cells={})


def rank(category: Any) -> Func:
    """An expression for a category's index in ASSET_CATEGORIES."""
    return Func(Value(list(ASSET_CATEGORIES)), category, function="array_position", output_field=IntegerField()) - 1


def _count(records: QuerySet) -> Subquery:
    return Subquery(records.order_by().values(total=Func(Value(1), function="count")), output_field=IntegerField())


def _sum(tallies: QuerySet) -> Coalesce:
    return Coalesce(Subquery(tallies.values(total=Func("count", function="sum")), output_field=IntegerField()), 0)


def rated_by_figures() -> QuerySet:
    """The segments that a rule rates for what was measured along them, with no defect or span."""
    return Segment.objects.filter(rating__in=NEEDING_WORK, defect_count=0, span_count=0)


def assets(user: Any) -> QuerySet:
    """`act_now` counts segments, `overdue` defects and spans, `to_review` and `possible` defects, the rest surveys.

    The order uses stored columns alone, so that what has to be counted is counted only for the rows of a page.
    """
    today, spans = timezone.localdate(), Span.objects.filter(survey__asset=OuterRef("pk"))
    tallies, surveys = (model.objects.filter(asset=OuterRef("pk")) for model in (Tally, Survey))
    segments = rated_by_figures().filter(asset=OuterRef("pk"))
    is_late = Q(due_on__lt=today)
    days = surveys.filter(status=Status.DONE).values(day=Coalesce("surveyed_on", TruncDate("created_at")))
    visible = Asset.objects.visible_to(user).select_related("project")
    counted = visible.only("name", "kind", "length_m", "created_at", "project__name").annotate(
        category=CATEGORY,
        rating=Case(
            When(_HAS_NO_GROUND, then=None),
            When(summary__category=POSSIBLE, then=Value(str(Rating.NO_FINDING))),
            default=CATEGORY,
        ),
        coverage=Coalesce("summary__coverage", 0.0),
        act_now=Coalesce("summary__act_now_count", 0),
        overdue=_sum(tallies.filter(is_late)) + _count(spans.filter(is_late)) + _count(segments.filter(is_late)),
        to_review=Coalesce("summary__unreviewed_count", 0),
        possible=Coalesce("summary__possible_count", 0),
        running=_count(surveys.filter(status__in=UNDER_WAY)),
        failed=_count(surveys.filter(status=Status.FAILED)),
        last_surveyed_on=Subquery(days.order_by("-day")[:1]),
    )
    return counted.order_by(
        rank(CATEGORY), "-act_now", "summary__first_due_on", "-to_review", "-possible", "name", "id"
    )


def needs_action() -> Q:
    """Of assets."""
    return Q(summary__category=Rating.ACT_NOW) | Q(summary__first_due_on__lt=timezone.localdate())


def urgent_defects(user: Any) -> QuerySet:
    """Those that need action now or are overdue, and suspects that would need action now if they were confirmed."""
    is_pressing = Q(rating=Rating.VERIFY, due_days__lte=VERIFY_DAYS[str(Rating.ACT_NOW)])
    is_urgent = Q(rating=Rating.ACT_NOW) | is_pressing | Q(due_on__lt=timezone.localdate())
    return Defect.objects.visible_to(user).current().filter(IS_RATED, is_urgent)


def projects(user: Any) -> QuerySet:
    """Each has the `category` of its worst asset, which is null while it has none."""
    worst = Min(rank(Coalesce("assets__summary__category", _NOT_ASSESSED)), filter=Q(assets__isnull=False))
    named = Case(*(When(worst=index, then=Value(key)) for index, key in enumerate(ASSET_CATEGORIES)))
    counted = Project.objects.visible_to(user).only("name").alias(worst=worst)
    return counted.annotate(category=named, asset_count=Count("assets")).order_by(F("worst"), "name", "id")
