"""Messages to the workers. Each says only that a job waits, and `turns` decides which is taken.

Losing one costs only time, because the sweeper sends it again.
"""

import logging
from collections.abc import Sequence
from functools import cache, partial

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

from underfoot.inspections.models.jobs import Job, Queue

TASK = "underfoot.take_turn"
MOST_MESSAGES = 64  # for any number of jobs, since a process that leaves some passes its message on

log = logging.getLogger(__name__)


@cache
def _broker() -> Celery:
    options = settings.CELERY_BROKER_TRANSPORT_OPTIONS | {"max_retries": 0}
    return Celery(broker=settings.CELERY_BROKER_URL, broker_transport_options=options, set_as_current=False)


def send(jobs: Sequence[Job], name: str) -> None:
    """Send a message for each job once the transaction commits, so that the worker finds the rows."""
    transaction.on_commit(partial(wake, name, min(len(jobs), MOST_MESSAGES)))


def wake(name: str, count: int = 1) -> None:
    """Wake so many of a queue's processes."""
    try:
        for _ in range(count):
            _broker().send_task(TASK, queue=name, retry=False, ignore_result=True)
    except OperationalError as error:
        log.warning("Jobs wait for the broker: %s", error)


def waiting() -> dict[str, int] | None:
    """How many messages in each queue no worker has taken yet. None if the broker does not answer."""
    with _broker().connection_for_write() as connection:
        try:
            return {name: connection.default_channel.queue_declare(name).message_count for name in Queue.values}
        except (OperationalError, *connection.connection_errors):
            return None
