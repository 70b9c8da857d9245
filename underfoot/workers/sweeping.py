"""Recovers the jobs whose message or worker was lost."""

from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from underfoot.inspections.intake import abandoned_drafts
from underfoot.inspections.jobs import counts, leases, queue, turns
from underfoot.inspections.jobs.kinds import JOBS, free_jobs
from underfoot.inspections.models import Worker
from underfoot.inspections.models.jobs import TRIES, Turn
from underfoot.inspections.storage import copies
from underfoot.inspections.storage.receiving import clear_incoming
from underfoot.messages import Message
from underfoot.workers import dispatch

GIVEN_UP = Message(
    "worker_stopped", "Its worker stopped {} times before finishing. It may have run out of memory or time.", TRIES
)
FORGOTTEN = timedelta(days=1)  # a worker that has been silent for so long
MOST_SENT = 500  # of one kind in one sweep. The next come when these have been taken.


def sweep() -> None:
    """Give up on the jobs that have used all their tries, and send again those that nobody holds."""
    for kind, model in JOBS.items():
        for job in model.objects.filter(leases.EXPIRED, tries_left=0):
            with suppress(leases.Superseded):
                dispatch.fail(leases.Lease(job), job.error or GIVEN_UP)
                counts.add(kind, "failed")
    turns.end_lost()
    # While messages wait in a queue, the jobs' own may be among them.
    empty = {name for name, messages in (queue.waiting() or {}).items() if not messages}
    served, offers = Worker.objects.served(), defaultdict(list)
    for free in free_jobs():
        for job in free.order_by("pk")[:MOST_SENT]:
            for name in leases.queues_for(job, served) & empty:
                offers[name].append(job)
    for name, jobs in offers.items():
        queue.send(jobs, name)


def clear() -> None:
    """Remove old uploads, copies, drafts, workers and turns. Each hour, on every machine with workers."""
    clear_incoming()
    copies.trim()
    abandoned_drafts.clear()
    SessionStore.clear_expired()  # Beginning a single sign-on makes one, whoever asks.
    Worker.objects.filter(seen_at__lt=Now() - FORGOTTEN).delete()
    Turn.objects.filter(ended_at__lt=Now() - FORGOTTEN).delete()


def release(worker: str, *, is_blameless: bool) -> None:
    """Free the jobs of a worker that is known to be gone, without waiting for their leases to run out."""
    tries = {"tries_left": F("tries_left") + 1} if is_blameless else {}
    for model in JOBS.values():
        held = model.objects.filter(leases.HELD, worker=worker)
        held.update(lease_until=Now(), attempt=F("attempt") + 1, **tries)
    Worker.objects.filter(name=worker).delete()


def release_job(message: str) -> None:
    """The process that had this message has died."""
    for turn in Turn.objects.filter(message=message, ended_at=None):
        turns.job_of(turn).update(lease_until=Now(), attempt=F("attempt") + 1)
        turns.end(turn)
        counts.add(turn.kind, "lost", (timezone.now() - turn.taken_at).total_seconds())
