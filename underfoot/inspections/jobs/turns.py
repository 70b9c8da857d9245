"""Which job a free process takes: projects take turns, and so do the surveys within one.

Whichever has the fewest jobs running goes first, and then whichever has had the least of the queue's time lately.
So a short survey waits for one job of a long one, and then goes through all its stages.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import compress

from django.db import connection, transaction
from django.db.models import BigIntegerField, Count, F, Max, OuterRef, Q, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Coalesce, Greatest, Now

from underfoot.inspections.jobs import leases
from underfoot.inspections.jobs.kinds import JOBS
from underfoot.inspections.models import Job, Queue, Run, RunItem, Status, Survey, Worker
from underfoot.inspections.models.jobs import TRIES, UNDER_WAY, Turn

LATELY = timedelta(minutes=1)
_WHOLE_JOBS = [model for model in JOBS.values() if model is not RunItem]
_NO_SURVEY = Value(None, BigIntegerField())
_ITEMS: dict[str, Q] = {Queue.RADAR: Q(photo=None), Queue.FLIGHTS: Q(line=None)}


@dataclass(frozen=True)
class Contender:
    """Jobs that wait, of one kind, project and survey."""

    project_id: int | None
    survey_id: int | None
    model: type[Job]
    which: Q


@dataclass(order=True)
class Usage:
    running: int = 0
    time: timedelta = timedelta()  # lately
    last_turn: int = 0

    def add(self, running: int, time: timedelta, last_turn: int) -> None:
        self.running, self.time = self.running + running, self.time + time
        self.last_turn = max(self.last_turn, last_turn)


def take(queue: str, worker: str, message: str) -> tuple[leases.Lease, Turn] | None:
    """Claim the job whose turn it is. None if nothing waits."""
    served = Worker.objects.served()
    for one in _in_order([*_whole_jobs(queue), *_items(queue, served)], queue):
        with transaction.atomic():
            if lease := leases.claim_first(one.model.objects.filter(one.which), worker):
                whose = {"project_id": one.project_id, "survey_id": one.survey_id}
                which = {"kind": one.model._meta.model_name, "job_id": lease.job.pk, "attempt": lease.job.attempt}
                return lease, Turn.objects.create(queue=queue, message=message, **whose, **which)
    return None


def end(turn: Turn) -> None:
    """Note its end. Of the turns that are no longer recent, only each survey's last is needed."""
    Turn.objects.filter(pk=turn.pk).update(ended_at=Now())
    same = Turn.objects.filter(queue=turn.queue, project_id=turn.project_id, survey_id=turn.survey_id)
    same.filter(ended_at__lt=Now() - LATELY).delete()


def end_lost() -> None:
    """End the turns whose jobs are no longer theirs, since their workers may have died."""
    for turn in Turn.objects.filter(ended_at=None):
        if not job_of(turn).exists():
            end(turn)


def job_of(turn: Turn) -> QuerySet:
    """Its job, unless that attempt is over."""
    running = JOBS[turn.kind].objects.filter(status=Status.RUNNING, lease_until__isnull=False)
    return running.filter(pk=turn.job_id, attempt=turn.attempt)


def _in_order(contenders: list[Contender], queue: str) -> list[Contender]:
    """Within a project, reading and placing go first: someone is waiting to see what comes of them."""
    if len(contenders) < 2:
        return contenders
    projects, surveys = _usage(queue)
    return sorted(
        contenders,
        key=lambda one: (projects[one.project_id], one.model is not Survey, surveys[one.project_id, one.survey_id]),
    )


def _usage(queue: str) -> tuple[dict[int | None, Usage], dict[tuple[int | None, int | None], Usage]]:
    """Of each project, and of each survey. A job that is running counts up to now."""
    since = Now() - LATELY
    time = Greatest(Coalesce("ended_at", Now()), since) - Greatest("taken_at", since)
    sums = Turn.objects.filter(queue=queue).values_list("project_id", "survey_id")
    projects: dict[int | None, Usage] = defaultdict(Usage)
    surveys: dict[tuple[int | None, int | None], Usage] = defaultdict(Usage)
    for project_id, survey_id, *usage in sums.annotate(
        running=Count("pk", filter=Q(ended_at=None)), time=Sum(time), last=Max("pk")
    ):
        projects[project_id].add(*usage)
        surveys[project_id, survey_id].add(*usage)
    return projects, surveys


def _whole_jobs(queue: str) -> Iterator[Contender]:
    """Every kind but run items, oldest first."""
    for model in _kinds_that_wait():
        has_one_queue = not isinstance(model.queue, property)
        if has_one_queue and model.queue != queue:
            continue
        owners = {
            "its_project": F(model.project_path),
            "its_survey": F(path) if (path := model.survey_path) else _NO_SURVEY,
        }
        ids = defaultdict(list)
        free = model.objects.filter(leases.FREE).annotate(**owners).order_by("pk")
        for job in free.only("pk") if has_one_queue else free:
            if job.queue == queue:
                ids[job.its_project, job.its_survey].append(job.pk)
        yield from (Contender(*owner, model, Q(pk__in=some)) for owner, some in ids.items())


def _kinds_that_wait() -> list[type[Job]]:
    """Of all but run items. It is asked before every job, and is mostly none, so its one query is built only once."""
    with connection.cursor() as cursor:
        cursor.execute(*_whether_free())
        return list(compress(_WHOLE_JOBS, cursor.fetchone()))


@cache
def _whether_free() -> tuple[str, list]:
    queries = [one.objects.filter(leases.FREE).order_by().values("pk").query.sql_with_params() for one in _WHOLE_JOBS]
    return "SELECT " + ", ".join(f"EXISTS ({sql})" for sql, _ in queries), [one for _, some in queries for one in some]


def _items(queue: str, served: set[str]) -> Iterator[Contender]:
    """The items of each run, which may be very many, and so are not read."""
    if queue not in (*_ITEMS, Queue.GPU):
        return
    which = _takes(queue, served) & Q(status__in=UNDER_WAY)
    first = RunItem.objects.filter(which, leases.FREE, run=OuterRef("pk")).order_by("pk").values("pk")[:1]
    runs = Run.objects.filter(survey__status=Status.RUNNING).annotate(first=Subquery(first)).order_by("pk")
    for pk, project_id, survey_id, waiting in runs.values_list("pk", Run.project_path, "survey", "first"):
        if waiting:
            yield Contender(project_id, survey_id, RunItem, which & Q(run=pk))


def _takes(queue: str, served: set[str]) -> Q:
    """The run items that a queue may take: `leases.queues_for`, as a filter."""
    for_a_gpu = Q(tries_left=TRIES)
    for name in _ITEMS.keys() - served:
        for_a_gpu |= _ITEMS[name]
    if queue == Queue.GPU:
        return for_a_gpu
    own = _ITEMS[queue]
    return own & (~for_a_gpu | Q(created_at__lt=Now() - leases.PATIENCE)) if Queue.GPU in served else own
