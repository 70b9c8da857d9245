"""Gathers each asset's events into few messages, one for each user and webhook that wants them."""

from collections.abc import Collection, Sequence
from datetime import datetime, time, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from underfoot.inspections.models import Asset
from underfoot.inspections.models.alerts import Delivery, Event, Subscription

Pace = Subscription.Pace

# An event goes out at once, unless one of its kind and asset has within this time. Any that goes takes the rest along.
USUAL_GAP = timedelta(minutes=1)
GAPS = dict.fromkeys((Event.Kind.URGENT_SUSPECT, Event.Kind.RATING_WORSE), timedelta(minutes=5))
_DIGEST_CLOSES = timedelta(minutes=1)  # before its hour, so that no event joins one that is being sent


def try_lock(task: str) -> bool:
    """Whether this machine got the task. If so, no other can until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [f"alerts: {task}"])
        return bool(cursor.fetchone()[0])


def gather() -> None:
    for asset_id in Event.objects.filter(gathered_at=None).order_by().values_list("asset", flat=True).distinct():
        with transaction.atomic():
            if try_lock(f"gather {asset_id}"):
                _gather(Event.objects.filter(asset=asset_id))


def _gather(of_asset: QuerySet) -> None:
    now, waiting = timezone.now(), list(of_asset.filter(gathered_at=None).defer("values"))
    kinds = {event.kind for event in waiting}
    if all(of_asset.filter(kind=kind, gathered_at__gt=now - GAPS.get(kind, USUAL_GAP)).exists() for kind in kinds):
        return
    project = Asset.objects.select_related("project").only("project").get(pk=waiting[0].asset_id).project
    alert = {"purpose": Delivery.Purpose.ALERT, "project": project}
    for webhook in project.webhooks.all():
        if wanted := _wanted(waiting, webhook.muted):
            Delivery.objects.create(webhook=webhook, **alert).events.add(*wanted)
    members = set(project.memberships.values_list("user", flat=True))
    for one in _subscriptions().filter(user__in=members | {event.user_id for event in waiting}):
        own = [x for x in waiting if x.user_id == one.user_id or (x.user_id is None and one.user_id in members)]
        if wanted := _wanted(own, one.muted):
            is_at_once = one.pace == Pace.AT_ONCE
            delivery = Delivery.objects.create(user=one.user, **alert) if is_at_once else _next_digest(one.user)
            delivery.events.add(*wanted)
    Event.objects.filter(pk__in=[event.pk for event in waiting]).update(gathered_at=now)


def _wanted(events: Sequence[Event], muted: Collection[str]) -> list[Event]:
    return [event for event in events if event.kind not in muted]


def _subscriptions() -> QuerySet:
    reachable = Subscription.objects.filter(user__is_active=True).exclude(user__email="")
    return reachable.exclude(pace=Pace.NOTHING).select_related("user")


def _next_digest(user: User) -> Delivery:
    soon = timezone.localtime(timezone.now() + _DIGEST_CLOSES)
    day = soon.date() + timedelta(days=int(soon.hour >= settings.DIGEST_HOUR))
    at = timezone.make_aware(datetime.combine(day, time(settings.DIGEST_HOUR)))
    values = {"purpose": Delivery.Purpose.DIGEST, "next_try_at": at}
    return Delivery.objects.get_or_create(user=user, digest_on=day, defaults=values)[0]


def open_digests() -> None:
    """A digest lists its reader's own work even on a day with no event."""
    for one in _subscriptions().filter(pace=Pace.DIGEST):
        _next_digest(one.user)


@transaction.atomic
def subscribe(user: User, pace: str, kinds: Collection[str]) -> None:
    muted = [kind for kind in Event.Kind.values if kind not in kinds]
    Subscription.objects.update_or_create(user=user, defaults={"pace": pace, "muted": muted})
    if pace == Pace.DIGEST:
        _next_digest(user)
