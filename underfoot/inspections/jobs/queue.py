"""Messages to the workers. Losing one costs only time, because the sweeper sends it again."""

import logging
from collections.abc import Iterable
from functools import cache, partial

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

from underfoot.inspections.models.jobs import Job, Queue

TASK = "underfoot.run_job"

log = logging.getLogger(__name__)


@cache
def _broker() -> Celery:
    options = {"max_retries": 0, "socket_timeout": 5, "socket_connect_timeout": 5}
    return Celery(broker=settings.CELERY_BROKER_URL, broker_transport_options=options, set_as_current=False)


def send(jobs: Iterable[Job], name: str) -> None:
    """Send the jobs' messages once the transaction commits, so that the worker finds the rows."""
    if messages := [(job._meta.model_name, job.pk, job.priority) for job in jobs]:
        transaction.on_commit(partial(_send, messages, name))


def _send(messages: list[tuple[str, int, int]], name: str) -> None:
    try:
        for kind, job_id, priority in messages:
            _broker().send_task(TASK, (kind, job_id), queue=name, priority=priority, retry=False, ignore_result=True)
    except OperationalError as error:
        log.warning("Jobs wait for the broker: %s", error)


def waiting() -> dict[str, int] | None:
    """How many messages in each queue no worker has taken yet. None if the broker does not answer."""
    with _broker().connection_for_write() as connection:
        try:
            return {name: connection.default_channel.queue_declare(name).message_count for name in Queue.values}
        except (OperationalError, *connection.connection_errors):
            return None
