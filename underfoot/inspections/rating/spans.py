"""Rates the spans that depart from an asset's design, by their own reviews and those of their picks."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import shapely
from django.db.models import F
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone

from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Finding, Span, SpanAssignment, SpanReview, State
from underfoot.inspections.models.findings import ACCEPTED_STATES
from underfoot.inspections.rating import rules
from underfoot.pipeline.conductors.plan import SAME_COURSE_M, SAME_COURSE_SHARE

ON_THE_DRAWING_M = 0.02


def rate(asset: Asset) -> list[Span]:
    """Rate an asset's spans, and return those that count. Call with the asset locked."""
    day = Coalesce("survey__surveyed_on", TruncDate("survey__created_at"))
    counted = Span.objects.filter(survey__asset=asset, kind__in=rules.SPAN_RULES).defer("geometry")
    if not (spans := list(counted.annotate(uploaded_at=F("survey__created_at"), day=day))):
        return []
    picks, reviews = _with_picks(spans), list(asset.span_reviews.all())
    assignments = list(asset.span_assignments.reverse())
    tree = shapely.STRtree([shapely.LineString(span.plan) for span in spans])
    for span, line in zip(spans, tree.geometries, strict=True):
        own = [picks[pk] for pk in span.finding_ids if pk in picks]
        said = [one for one in reviews if _is_same(span, one, asset)]
        span.state, span.version = _state(span, own, said[-1] if said else None), said[-1].pk if said else 0
        given = next((one for one in assignments if _is_same(span, one, asset)), SpanAssignment())
        bulk.assign(span, rules.UNRATED | {"assignee_id": given.assignee_id, "order_number": given.order_number})
        if span.is_superseded or span.state in (State.REJECTED, State.REPAIRED):
            continue
        rule = (rules.CONFIRMED_SPAN_RULES if span.state == State.CONFIRMED else rules.SPAN_RULES)[span.kind]
        # From the first survey that showed it since its last repair, so that surveying it again puts nothing off.
        repairs = [*(pick.defect__repaired_on for pick in own), *(one.repaired_on for one in said[-1:])]
        repaired_on = max(filter(None, repairs), default=date.min)
        near = (spans[index] for index in tree.query(line, "dwithin", SAME_COURSE_M))
        shown = [span, *(one for one in near if one.day >= repaired_on and _is_same(span, one, asset))]
        since = timezone.localdate(min(one.uploaded_at for one in shown))
        rules.outcome_of(rule).apply(span, since + timedelta(rule.due_days))
    bulk.update(spans, [*rules.UNRATED, "state", "version", "assignee", "order_number"])
    return [span for span in spans if span.rating]


def assign(asset: Asset, spans: Sequence[Span], values: dict[str, Any]) -> None:
    """Set their `assignee`, `order_number` or both, so that those outlast a placement. Call with the asset locked."""
    _with_picks(spans)
    kept = ("survey_id", "kind", "plan", "is_tied", "defect_ids", "assignee_id", "order_number")
    for span in spans:
        bulk.assign(span, values)
        asset.span_assignments.create(**{name: getattr(span, name) for name in kept})
    bulk.update(spans, ["assignee", "order_number"])


def history(span: Span) -> list[SpanReview]:
    """A span's reviews, and those of the same span in other surveys, oldest first."""
    asset = span.survey.asset
    _with_picks([span])
    return [one for one in asset.span_reviews.select_related("user") if _is_same(span, one, asset)]


def _with_picks(spans: Sequence[Span]) -> dict[int, Any]:
    """Set each span's `defect_ids`, as a review has them, and return each pick's state by its finding."""
    findings = Finding.objects.filter(pk__in=bulk.ids(pk for span in spans for pk in span.finding_ids))
    rows = findings.values_list("pk", "defect", "defect__state", "defect__repaired_on", named=True)
    picks = {row.pk: row for row in rows}
    for span in spans:
        span.defect_ids = [picks[pk].defect for pk in span.finding_ids if pk in picks]
    return picks


def _state(span: Span, picks: Sequence[Any], last: SpanReview | None) -> str:
    if last and last.verdict == State.REJECTED and set(span.defect_ids) <= set(last.defect_ids):
        return last.verdict
    if states := {pick.defect__state for pick in picks}:
        if states == {State.REPAIRED}:
            return str(State.REPAIRED)
        return str(State.CONFIRMED if states <= set(ACCEPTED_STATES) else State.UNREVIEWED)
    if last is None or (last.repaired_on and last.survey_id != span.survey_id and span.day >= last.repaired_on):
        return str(State.UNREVIEWED)
    return last.verdict


def _is_same(span: Span, other: Span | SpanReview | SpanAssignment, asset: Asset) -> bool:
    """A shallow span is known by its picks. One that was not detected has none, and is known by its course."""
    if other.kind != span.kind or not (other.survey_id == span.survey_id or (other.is_tied and span.is_tied)):
        return False
    if span.defect_ids:
        return not set(span.defect_ids).isdisjoint(other.defect_ids)
    line, around = (
        shapely.LineString(span.plan),
        shapely.LineString(other.plan).buffer(_within_m(asset), cap_style="flat"),
    )
    return line.intersection(around).length > SAME_COURSE_SHARE * line.length


def _within_m(asset: Asset) -> float:
    """How near two courses must be to be one. Never so wide as to reach the next conductor."""
    design = asset.design or {}
    if design.get("drawing"):
        return ON_THE_DRAWING_M
    return min([SAME_COURSE_M, *(design[name] / 3 for name in ("spacing_m", "spacing_along_x_m") if design.get(name))])
