"""Whether work that is sent now will be done."""

from typing import Any

from django.db import Error
from django.db.models.functions import Now

from underfoot.inspections.jobs import queue
from underfoot.inspections.models import Queue, Worker
from underfoot.inspections.storage import space

NEEDED = {Queue.REPORTS, Queue.FLIGHTS, Queue.RADAR}


def beat(worker: str, **facts: Any) -> None:
    Worker.objects.update_or_create(name=worker, defaults=facts | {"seen_at": Now()})


def is_served(name: str) -> bool:
    """Whether a living worker takes jobs from that queue."""
    return name in Worker.objects.served()


def forget(machine: str) -> None:
    """The workers that were started under that name."""
    Worker.objects.filter(name__endswith=f"@{machine}").delete()


def readiness() -> dict[str, bool]:
    try:
        database, worker = True, Worker.objects.served() >= NEEDED
    except Error:
        database = worker = False
    broker, disk = queue.waiting() is not None, not space.disk().is_full
    return {"database": database, "broker": broker, "worker": worker, "disk": disk}
