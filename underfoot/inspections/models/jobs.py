"""What every row that stands for a piece of work holds, and the workers that do it."""

from datetime import timedelta
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy, pgettext_lazy

from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField

TRIES = 4
SILENCE = timedelta(seconds=30)  # after which a worker is taken to be gone


class Status(models.TextChoices):
    DRAFT = labelled("draft", gettext_lazy("Draft"))
    QUEUED = labelled("queued", gettext_lazy("Queued"))
    RUNNING = labelled("running", gettext_lazy("Running"))
    DONE = labelled("done", gettext_lazy("Done"))
    FAILED = labelled("failed", gettext_lazy("Failed"))
    CANCELLED = labelled("cancelled", gettext_lazy("Cancelled"))


UNDER_WAY = (Status.QUEUED, Status.RUNNING)


class Queue(models.TextChoices):
    """A queue has processes of its own, so that nothing in one waits for anything in another."""

    REPORTS = labelled("reports", pgettext_lazy("queue", "Reports"))
    FLIGHTS = labelled("flights", pgettext_lazy("queue", "Flights"))
    RADAR = labelled("radar", pgettext_lazy("queue", "Radar"))
    GPU = labelled("gpu", pgettext_lazy("queue", "Gpu"))
    TRAINING = labelled("training", pgettext_lazy("queue", "Training"))


class Job(ProjectRecord):
    """A kind of job names its `queue`, and has a handler in `workers/dispatch.py`."""

    can_use_gpu = False
    survey_path: ClassVar[str | None] = None  # as `project_path`, if it is work on a survey

    status = models.CharField(choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0, help_text="0 to 1")
    error: Any = MessageField(blank=True)
    attempt = models.PositiveIntegerField(default=0)  # Only ever rises: results count if it has not moved.
    tries_left = models.PositiveSmallIntegerField(default=TRIES)
    lease_until = models.DateTimeField(null=True)  # None while running: waiting for other jobs
    worker = models.CharField(blank=True, help_text="That last took it")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def queue(self) -> str:
        raise NotImplementedError

    @property
    def is_finished(self) -> bool:
        return self.status in (Status.DONE, Status.FAILED, Status.CANCELLED)


class Workers(models.QuerySet):
    def alive(self) -> Self:
        return self.filter(seen_at__gt=Now() - SILENCE)

    def served(self) -> set[str]:
        return set(self.alive().values_list("queue", flat=True))


class Worker(models.Model):
    """The processes on one machine that serve one queue."""

    name = models.CharField(primary_key=True)
    machine = models.CharField(blank=True)
    queue = models.CharField(choices=Queue, blank=True)
    device = models.CharField(blank=True)
    processes = models.PositiveSmallIntegerField(default=1)
    release = models.CharField(blank=True, help_text="Of Underfoot")
    disk = models.JSONField(null=True)  # a `Disk`
    unused_gpus: Any = JsonWithMessages(default=list)  # why each GPU of its machine is not used, if any is not
    seen_at = models.DateTimeField()

    objects = Workers.as_manager()


class Turn(models.Model):
    """One attempt at a job, kept for a short while, to share the workers out. It has no foreign keys to wait for."""

    queue = models.CharField(choices=Queue)
    project_id = models.BigIntegerField(null=True)
    survey_id = models.BigIntegerField(null=True)
    kind = models.CharField()
    job_id = models.BigIntegerField()
    attempt = models.PositiveIntegerField()
    message = models.CharField()  # the id of the one that woke its process
    taken_at = models.DateTimeField(db_default=Now())
    ended_at = models.DateTimeField(null=True)


class JobCount(models.Model):
    """How many attempts at a kind of job have ever ended in one way, after about the same time."""

    kind = models.CharField()
    outcome = models.CharField()
    within_s = models.FloatField()  # the least bound of the histogram that they kept within
    count = models.BigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "outcome", "within_s"], name="one_count_of_a_kind")]
