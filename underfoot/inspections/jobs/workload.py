"""Who is working on what: the queues, the workers and their devices."""

import socket
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count

from underfoot.inspections.jobs import leases, queue
from underfoot.inspections.jobs.health import NEEDED
from underfoot.inspections.jobs.kinds import JOBS, free_jobs
from underfoot.inspections.models import Queue, RunItem, Worker
from underfoot.inspections.storage import space
from underfoot.messages import phrase

TITLES = {Queue.RADAR: phrase("Radar surveys"), Queue.GPU: phrase("Detection on a GPU")}


@dataclass
class QueueLoad:
    name: str
    processes: int  # that are alive
    waiting: int = 0
    running: int = 0
    oldest_at: datetime | None = None  # when the oldest job that waits was made

    @property
    def title(self) -> str:
        return str(TITLES.get(self.name) or Queue(self.name).label)

    @property
    def is_stalled(self) -> bool:
        return not self.processes and (self.name in NEEDED or bool(self.waiting))


@dataclass(frozen=True)
class WorkerLoad:
    worker: Worker
    is_alive: bool
    running: int


@dataclass(frozen=True)
class MachineDisk:
    machine: str
    disk: space.Disk


@dataclass(frozen=True)
class Workload:
    broker: bool
    queues: list[QueueLoad]
    workers: list[WorkerLoad]
    disks: list[MachineDisk]  # this web server's first

    @property
    def unused_gpus(self) -> list[tuple[str, str]]:
        """Each machine that has one, with the reason."""
        alive = (one.worker for one in self.workers if one.is_alive)
        return list(dict.fromkeys((worker.machine, reason) for worker in alive for reason in worker.unused_gpus))


def workload() -> Workload:
    """A job that any CPU may take counts as waiting in the CPUs' queue, even while it is offered to a GPU."""
    alive, held = set(Worker.objects.alive().values_list("name", flat=True)), Counter[str]()
    for model in JOBS.values():
        held.update(dict(model.objects.filter(leases.HELD).order_by().values_list("worker").annotate(Count("pk"))))
    workers = [WorkerLoad(one, one.name in alive, held[one.name]) for one in Worker.objects.order_by("machine", "name")]
    queues = {name: QueueLoad(name, 0) for name in Queue.values}
    for one in workers:
        queues[one.worker.queue].processes += one.worker.processes if one.is_alive else 0
        queues[one.worker.queue].running += one.running
    for name, count, made_at in _waiting():
        load = queues[name]
        load.waiting, load.oldest_at = load.waiting + count, min(load.oldest_at or made_at, made_at)
    return Workload(queue.waiting() is not None, list(queues.values()), workers, _disks(workers))


def _disks(workers: list[WorkerLoad]) -> list[MachineDisk]:
    disks = {socket.gethostname(): space.disk()}
    for one in workers:
        if one.is_alive and one.worker.disk:
            disks.setdefault(one.worker.machine, space.Disk(**one.worker.disk))
    return [MachineDisk(*pair) for pair in disks.items()]


def _waiting() -> Iterator[tuple[str, int, datetime]]:
    for free in free_jobs():
        if free.model is not RunItem:
            yield from ((job.queue, 1, job.created_at) for job in free)
        elif oldest := free.first():
            yield oldest.queue, free.count(), oldest.created_at
