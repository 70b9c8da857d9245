"""A user's assets, worst first, with what each needs of them."""

from typing import Any

from django.db.models import Case, Exists, Func, IntegerField, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone

from underfoot.inspections.models import Asset, Project, Rating, Segment, Span, State, Status, Survey
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.tallies import Tally
from underfoot.inspections.presentation import rows

# Taken as a whole, ground with a part that was not assessed must not read as having no finding.
_OF_A_WHOLE = (*rows.NEEDING_WORK, Rating.NOT_ASSESSED, Rating.NO_FINDING)
_WORST_FIRST = Func(
    Value(list(map(str, _OF_A_WHOLE))), "rating", function="array_position", output_field=IntegerField()
)


def _worst(segments: QuerySet) -> Case:
    return Case(*(When(Exists(segments.filter(rating=rating)), then=Value(str(rating))) for rating in _OF_A_WHOLE))


def _count(records: QuerySet) -> Subquery:
    return Subquery(records.order_by().values(total=Func(Value(1), function="count")), output_field=IntegerField())


def _sum(tallies: QuerySet) -> Coalesce:
    return Coalesce(Subquery(tallies.values(total=Func("count", function="sum")), output_field=IntegerField()), 0)


def assets(user: Any) -> QuerySet:
    """`act_now` counts segments, `overdue` defects and spans, `to_review` and `possible` defects, the rest surveys."""
    today, spans = timezone.localdate(), Span.objects.filter(survey__asset=OuterRef("pk"))
    segments, tallies, surveys = (model.objects.filter(asset=OuterRef("pk")) for model in (Segment, Tally, Survey))
    days = surveys.filter(status=Status.DONE).values(day=Coalesce("surveyed_on", TruncDate("created_at")))
    visible = Asset.objects.visible_to(user).select_related("project")
    counted = visible.defer("geometry", "segment_table", "design", "grid").annotate(
        rating=_worst(segments),
        act_now=_count(segments.filter(rating=Rating.ACT_NOW)),
        overdue=_sum(tallies.filter(due_on__lt=today)) + _count(spans.filter(due_on__lt=today)),
        to_review=_sum(tallies.filter(rows.OPEN, state=State.UNREVIEWED)),
        possible=_sum(tallies.filter(rows.UNSEEN)),
        running=_count(surveys.filter(status__in=UNDER_WAY)),
        failed=_count(surveys.filter(status=Status.FAILED)),
        last_surveyed_on=Subquery(days.order_by("-day")[:1]),
    )
    return counted.order_by(_WORST_FIRST, "-act_now", "-overdue", "-to_review", "-possible", "name", "id")


def projects(user: Any) -> QuerySet:
    rated = Project.objects.visible_to(user).annotate(
        rating=_worst(Segment.objects.filter(asset__project=OuterRef("pk"))),
        possible=_sum(Tally.objects.filter(rows.UNSEEN, asset__project=OuterRef("pk"))),
        asset_count=_count(Asset.objects.filter(project=OuterRef("pk"))),
    )
    return rated.order_by(_WORST_FIRST, "name", "id")
