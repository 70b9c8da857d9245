"""Tries each delivery until it arrives. The row is the truth, so a restart loses none; a few may arrive twice."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Min, Prefetch, QuerySet
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.alerts import mail, webhooks
from underfoot.inspections.jobs.failure_messages import reason_for
from underfoot.inspections.models.alerts import Delivery, Event

Progress, Purpose = Delivery.Progress, Delivery.Purpose

LEASE = timedelta(minutes=2)  # after which a try that never reported is made again
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=15), timedelta(hours=1)
USUAL_TRIES = 80  # three days of them
TRIES = {Purpose.TEST: 1, Purpose.NEW_ADDRESS: 8, Purpose.LOST_PASSWORD: 8}
KEPT = timedelta(days=90)

log = logging.getLogger(__name__)


def due_routes() -> list[int | None]:
    """The ids of the webhooks for which something is due, and None for e-mail. The longest waiting come first."""
    due = Delivery.objects.filter(next_try_at__lte=timezone.now()).values("webhook")
    return [row["webhook"] for row in due.annotate(since=Min("next_try_at")).order_by("since")]


def deliver(webhook_id: int | None) -> None:
    """Send what is due by one route, until a try fails."""
    while (delivery := _claim(webhook_id)) and _try(delivery):
        pass


@transaction.atomic
def _claim(webhook_id: int | None) -> Delivery | None:
    now = timezone.now()
    due = Delivery.objects.filter(webhook=webhook_id, next_try_at__lte=now).order_by("next_try_at", "pk")
    if delivery := due.select_for_update(skip_locked=True, no_key=True).first():
        delivery.tries, delivery.tried_at, delivery.next_try_at = delivery.tries + 1, now, now + LEASE
        delivery.save(update_fields=["tries", "tried_at", "next_try_at"])
    return delivery


def _try(delivery: Delivery) -> bool:
    row = Delivery.objects.filter(pk=delivery.pk, status=Progress.WAITING)
    try:
        is_sent = (webhooks.post if delivery.webhook_id else mail.send)(delivery)
    except InputError as error:
        reason: str = error.message
    except Exception as error:
        log.exception("Delivery %s failed", delivery.pk)
        reason = reason_for(error)
    else:
        row.update(status=Progress.SENT if is_sent else Progress.DROPPED, next_try_at=None)
        return True
    row = row.filter(tries=delivery.tries)
    if delivery.tries >= TRIES.get(delivery.purpose, USUAL_TRIES):
        row.update(error=reason, status=Progress.FAILED, next_try_at=None)
    else:
        wait = min(FIRST_WAIT * 2 ** min(delivery.tries - 1, 20), LONGEST_WAIT)
        row.update(error=reason, next_try_at=timezone.now() + wait)
    return False


def retry(delivery: Delivery) -> None:
    """Try now. One that had been given up gets all its tries again."""
    row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
    given_up = row.filter(status=Progress.FAILED).update(status=Progress.WAITING, tries=0, next_try_at=now)
    if not (given_up or row.filter(status=Progress.WAITING).update(next_try_at=now)):
        raise InputError("This message needs no further try.")


def for_the_log(deliveries: QuerySet) -> QuerySet:
    return deliveries.select_related("webhook", "user").prefetch_related(Prefetch("events", Event.objects.only("kind")))


def clear_old() -> None:
    before = timezone.now() - KEPT
    Delivery.objects.filter(next_try_at=None, tried_at__lt=before).delete()
    Event.objects.filter(gathered_at__lt=before, deliveries=None).only("pk").delete()
