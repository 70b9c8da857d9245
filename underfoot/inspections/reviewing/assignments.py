"""Gives work to a member of its project, under an order number of the owner's own system."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from underfoot.errors import InputError
from underfoot.inspections import bulk, events
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, Defect, SegmentAssignment, Span
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.rating import spans
from underfoot.inspections.rating.segment_work import SegmentWork, box_of, segment_work
from underfoot.inspections.shapes import locked

_MOST_AUDITED = 20


def assignable(asset: Asset) -> QuerySet:
    return User.objects.filter(memberships__project=asset.project_id, is_active=True).order_by("username")


def assign(
    asset: Asset,
    defect_ids: Collection[int] = (),
    segment_ids: Collection[int] = (),
    span_ids: Collection[int] = (),
    **changes: str | None,
) -> int:
    """Set `assignee`, which is a username, or `order_number`, or both. An empty one is cleared. Returns how many.

    Of a segment, it gives only the work that a rule on a measure calls for, and not its defects.
    """
    if not (defect_ids or segment_ids or span_ids):
        raise InputError("Give the defects, segments or spans to assign.")
    values = _values(asset, changes)
    assignee = values.get("assignee")
    with locked(asset.pk):
        defects, segments, chosen = _defects(asset, defect_ids), _segments(asset, segment_ids), _spans(asset, span_ids)
        new_defects = list(defects.exclude(assignee=assignee).values_list("pk", flat=True)) if assignee else []
        new_spans = sum(span.assignee != assignee for span in chosen)
        new_segments = _assign_segments(asset, segments, values)
        count = defects.update(**values) + len(segments) + len(chosen)
        spans.assign(asset, chosen, values)
        if assignee and (new_defects or new_segments or new_spans):
            given = events.of_defects(Defect.objects.filter(pk__in=bulk.ids(new_defects)))
            listed = [{"name": one.segment.name, "rating": one.outcome.rating} for one in new_segments]
            given |= {
                "segments": listed[: events.MOST_LISTED],
                "segment_count": len(new_segments),
                "span_count": new_spans,
            }
            events.record(Event.Kind.WORK_ASSIGNED, asset.pk, assignee.pk, assignee=assignee.username, **given)
        named = {
            "defects": ", ".join(one.reference for one in defects.only("asset", "number")[:_MOST_AUDITED]),
            "segments": ", ".join(one.segment.name for one in segments[:_MOST_AUDITED]),
            "spans": len(chosen),
        }
        audit.record("work.assigned", asset, count=count, **{key: one for key, one in named.items() if one}, **changes)
    return count


def _values(asset: Asset, changes: dict[str, str | None]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if "order_number" in changes:
        values["order_number"] = changes["order_number"] or ""
    if "assignee" in changes:
        values["assignee"] = assignable(asset).filter(username=changes["assignee"]).first()
        if changes["assignee"] and not values["assignee"]:
            raise InputError("{} is not an active member of this project.", changes["assignee"])
    if not values:
        raise InputError("Give an assignee or an order number.")
    return values


def _defects(asset: Asset, ids: Collection[int]) -> QuerySet:
    named = asset.defects.filter(pk__in=bulk.ids(ids)).values_list("merged_into", "pk")
    if len(named) < len(set(ids)):
        raise InputError("Some of these defects no longer exist, or belong to another asset.")
    return Defect.objects.filter(pk__in=bulk.ids(merged_into or pk for merged_into, pk in named))


def _segments(asset: Asset, ids: Collection[int]) -> list[SegmentWork]:
    wanted = set(ids)
    found = [one for one in segment_work(asset) if one.segment.pk in wanted] if wanted else []
    if len(found) < len(wanted):
        raise InputError("Some of these segments have been cut anew, need no work, or belong to another asset.")
    return found


def _spans(asset: Asset, ids: Collection[int]) -> list[Span]:
    found = list(Span.objects.filter(survey__asset=asset, pk__in=bulk.ids(ids)).exclude(rating=""))
    if len(found) < len(set(ids)):
        raise InputError("Some of these spans have been worked out again, need no work, or belong to another asset.")
    return found


def _assign_segments(asset: Asset, work: list[SegmentWork], values: dict[str, Any]) -> list[SegmentWork]:
    """Returns those that go to another assignee."""
    replaced = (one.assignment.pk for one in work if one.assignment.box_m == box_of(one.segment))
    asset.segment_assignments.filter(pk__in=bulk.ids(replaced)).delete()
    SegmentAssignment.objects.bulk_create(
        SegmentAssignment(
            asset=asset,
            box_m=box_of(one.segment),
            **{"assignee": one.assignment.assignee, "order_number": one.assignment.order_number} | values,
        )
        for one in work
    )
    return [one for one in work if one.assignment.assignee != values.get("assignee")]
