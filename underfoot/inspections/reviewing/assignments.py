"""Gives defects to a member of their project, under an order number of the owner's own system."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from underfoot.errors import InputError
from underfoot.inspections import bulk, events
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, Defect
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.shapes import locked


def assignable(asset: Asset) -> QuerySet:
    return User.objects.filter(memberships__project=asset.project_id, is_active=True).order_by("username")


def assign(asset: Asset, defect_ids: Collection[int], **changes: str | None) -> int:
    """Set `assignee`, which is a username, or `order_number`, or both. An empty one is cleared. Returns how many."""
    values: dict[str, Any] = {}
    if "order_number" in changes:
        values["order_number"] = changes["order_number"] or ""
    if "assignee" in changes:
        values["assignee"] = assignable(asset).filter(username=changes["assignee"]).first()
        if changes["assignee"] and not values["assignee"]:
            raise InputError("{} is not an active member of this project.", changes["assignee"])
    if not values:
        raise InputError("Give an assignee or an order number.")
    with locked(asset.pk):
        named = asset.defects.filter(pk__in=bulk.ids(defect_ids)).values_list("merged_into", "pk")
        if len(named) < len(set(defect_ids)):
            raise InputError("Some of these defects no longer exist, or belong to another asset.")
        defects = Defect.objects.filter(pk__in=bulk.ids(merged_into or pk for merged_into, pk in named))
        references = [one.reference for one in defects.only("asset", "number")[:20]]
        assignee: Any = values.get("assignee")
        handed = list(defects.exclude(assignee=assignee).values_list("pk", flat=True)) if assignee else []
        count = defects.update(**values)
        if handed:
            given = events.of_defects(Defect.objects.filter(pk__in=bulk.ids(handed)))
            events.record(Event.Kind.WORK_ASSIGNED, asset.pk, assignee.pk, assignee=assignee.username, **given)
        audit.record("work.assigned", asset, count=count, defects=", ".join(references), **changes)
    return count
