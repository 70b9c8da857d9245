"""Jobs that survive a killed worker or a lost message, and never count twice.

The row is the truth. A claim raises its `attempt` and takes a lease, which the worker renews while it lives. Results
commit together with the new status, and only if `attempt` has not moved. Times are the database's.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from underfoot.inspections import events
from underfoot.inspections.jobs import queue
from underfoot.inspections.models import Job, Queue, Status, Worker
from underfoot.inspections.models.jobs import TRIES

LEASE = timedelta(seconds=settings.LEASE_S)
RENEW_S = 1.0  # often, because progress is written with it
PATIENCE = timedelta(seconds=5)  # for a GPU, before a CPU that has nothing to do may take the job
EXPIRED = Q(status=Status.RUNNING, lease_until__lte=Now())
HELD = Q(status=Status.RUNNING, lease_until__gt=Now())
FREE = (Q(status=Status.QUEUED) | EXPIRED) & Q(tries_left__gt=0)

log = logging.getLogger(__name__)


class Superseded(Exception):
    """The job has passed to a later attempt, or is gone."""


def queue_for(job: Job, served: set[str]) -> str:
    """The queue for a job. Only a first try goes to a GPU, in case the GPU is what stopped it."""
    prefers_gpu = job.can_use_gpu and Queue.GPU in served and (job.tries_left == TRIES or job.queue not in served)
    return Queue.GPU if prefers_gpu else job.queue


def queues_for(job: Job, served: set[str]) -> set[str]:
    """The queues that may take a job, so that it never waits on a GPU that is gone or busy. The first taker wins."""
    first = queue_for(job, served)
    return {first, job.queue} if first != Queue.GPU or job.created_at < timezone.now() - PATIENCE else {first}


def announce(*jobs: Job) -> None:
    served = Worker.objects.served() if any(job.can_use_gpu for job in jobs) else set()
    by_queue = defaultdict(list)
    for job in jobs:
        by_queue[queue_for(job, served)].append(job)
    for name, some in by_queue.items():
        queue.send(some, name)


def requeue(job: Job, **fields: Any) -> None:
    """Queue a job afresh. An attempt that is still running will find itself superseded."""
    fields = {"status": Status.QUEUED, "tries_left": TRIES, "lease_until": None, "finished_at": None} | fields
    type(job).objects.filter(pk=job.pk).update(attempt=F("attempt") + 1, error="", **fields)
    job.refresh_from_db()
    announce(job)


def claim(model: type[Job], job_id: int, worker: str = "") -> "Lease | None":
    return claim_first(model.objects.filter(pk=job_id), worker)


@transaction.atomic(savepoint=False)
def claim_first(jobs: QuerySet, worker: str) -> "Lease | None":
    """Claim the oldest that is free. A locked row is passed over: its holder cannot renew a lease, but is alive."""
    free = jobs.filter(FREE).select_for_update(skip_locked=True, no_key=True, of=["self"])
    if (job_id := free.order_by("pk").values_list("pk", flat=True).first()) is None:
        return None
    row = jobs.model.objects.filter(pk=job_id)
    counts = {"attempt": F("attempt") + 1, "tries_left": F("tries_left") - 1}
    row.update(status=Status.RUNNING, lease_until=Now() + LEASE, worker=worker, error="", **counts)
    return Lease(row.get())


class Lease:
    def __init__(self, job: Any) -> None:
        self.job = job
        self.progress: float = job.progress
        self.is_held = True
        self.outcome = ""  # the status that it was given up with

    def _row(self) -> QuerySet:
        rows = type(self.job).objects.filter(status=Status.RUNNING, lease_until__isnull=False)
        return rows.filter(pk=self.job.pk, attempt=self.job.attempt)

    def report(self, progress: float) -> None:
        """Raises Superseded soon after the job is cancelled, so that long work stops."""
        if not self.is_held:
            raise Superseded
        self.progress = progress

    def renew(self) -> bool:
        return bool(self._row().update(lease_until=Now() + LEASE, progress=self.progress))

    def finish(self, **fields: Any) -> None:
        with self.settling(**fields):
            pass

    def fail(self, reason: str) -> None:
        self.finish(status=Status.FAILED, error=reason)

    def postpone(self, reason: str, *, is_blameless: bool = False) -> None:
        """Leave the job to a later try. If there is none, it fails for this reason. A blameless one loses no try."""
        counts = {"attempt": F("attempt") + 1, "tries_left": F("tries_left") + int(is_blameless)}
        for _ in range(settings.LEASE_S):
            try:
                self._row().update(lease_until=Now() + LEASE / 3, error=reason, **counts)
            except Error:
                connection.close()
                time.sleep(1)
            else:
                return

    @contextmanager
    def renewed(self) -> Iterator[None]:
        stop = threading.Event()

        def keep() -> None:
            while not stop.wait(RENEW_S):
                try:
                    self.is_held = self.renew()
                except Error as error:
                    log.warning("A lease could not be renewed: %s", error)
                    connection.close()
            connection.close()

        keeper = threading.Thread(target=keep, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            stop.set()
            keeper.join()

    @contextmanager
    def settling(self, status: str = Status.DONE, **fields: Any) -> Iterator[None]:
        """A transaction that gives up the lease. Its writes happen only if this attempt still holds the job."""
        if status not in (Status.RUNNING, Status.DRAFT):
            fields = {"finished_at": Now(), "progress": 1} | fields
        with transaction.atomic():
            if not self._row().update(status=status, lease_until=None, **fields):
                raise Superseded
            yield
            events.record_end(self.job, status, fields.get("error", ""))
        self.outcome = status
