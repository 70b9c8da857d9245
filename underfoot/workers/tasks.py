"""The Celery app. A message only wakes a process. The rows say what is to be done."""

import gc
import logging
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version
from math import ceil
from typing import Any

from celery import Celery, bootsteps, signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning, WorkerLostError
from django.conf import settings
from django.db import Error, close_old_connections, connections
from threadpoolctl import threadpool_limits

from underfoot.detectors import devices
from underfoot.inspections.jobs import health
from underfoot.inspections.jobs.queue import TASK
from underfoot.inspections.models import Queue, RunItem, Worker
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.storage import space
from underfoot.pipeline.threads import MOST_THREADS
from underfoot.workers import dispatch, sweeping
from underfoot.workers.pools import NICENESS, WorkerPool

BEAT_S = 5
RELEASE = version("underfoot")
LARGEST_KB = 1_500_000  # A process that has grown beyond this is replaced after its job.
IDLE_S = 300  # After this long with no job, or up to twice that, a queue's processes end and give their memory back.
_CELERY_PARTS = (
    *("celery.app.amqp", "celery.app.control", "celery.app.events", "celery.app.log", "celery.apps.worker"),
    *("celery.backends.base", "celery.concurrency.prefork", "celery.contrib.django.task", "celery.events.dispatcher"),
    *("celery.worker.autoscale", "celery.worker.components", "celery.worker.consumer", "kombu.transport.redis"),
    *("celery.events.state", "celery.worker.consumer.delayed_delivery"),
)

log = logging.getLogger(__name__)

# Celery's warning to root is about pickled messages, and this app accepts only JSON.
warnings.filterwarnings("ignore", category=SecurityWarning)
os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks import every view.
os.environ.setdefault("AUTOSCALE_KEEPALIVE", str(IDLE_S))

app = Celery("underfoot")
app.config_from_object("django.conf:settings", namespace="CELERY")


def preload() -> None:
    """What Celery imports and sets up as it starts. Done before the pools are forked, one copy serves them all."""
    for name in _CELERY_PARTS:
        import_module(name)
    app.finalize()
    app.loader.init_worker()


def serve(pool: WorkerPool) -> None:
    """Become the Celery worker of a pool. Its processes import torch, if at all, when they have their first job."""
    os.environ.update(pool.environment)
    devices.listed_gpus.cache_clear()
    settings.DATABASE_SESSION |= settings.WORKER_TIME_LIMITS
    os.nice(NICENESS.get(Queue(pool.queue), 0))
    options: dict[str, Any] = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True, "quiet": True}
    if pool.queue != Queue.GPU:  # A GPU's process takes seconds to get ready, and so it stays.
        options["autoscale"] = (pool.processes, 0)
    if pool.queue == Queue.TRAINING:
        options["max_tasks_per_child"] = 1
    elif pool.queue != Queue.GPU:
        options["max_memory_per_child"] = LARGEST_KB
        signals.worker_process_init.connect(_use_one_thread)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for scipy's own, which is loaded by the first job that needs it
    if pool.queue != Queue.TRAINING:
        options["time_limit"] = settings.JOB_S  # A process that hangs would renew its lease for ever.
    app.own_pool = pool
    app.Worker(hostname=pool.name, queues=[pool.queue], concurrency=pool.processes, **options).start()


@app.task(name=TASK, bind=True)
def take_turn(task: Any) -> None:
    close_old_connections()
    try:
        if app.own_pool.queue == Queue.RADAR:
            os.environ["UNDERFOOT_THREADS"] = str(_threads(app.own_pool.processes))
        dispatch.take_turns(app.own_pool.queue, app.own_pool.name, task.request.id)
    except Error as error:
        log.warning("A job waits for the database: %s", error)


def _use_one_thread(**_: Any) -> None:
    threadpool_limits(1)


def _threads(processes: int) -> int:
    """A line that is alone has the cores of all the processes. Many lines have one each."""
    lines = RunItem.objects.filter(photo=None, status__in=UNDER_WAY).count()
    machines = Worker.objects.alive().filter(queue=Queue.RADAR).count()
    return min(max(processes // max(ceil(lines / max(machines, 1)), 1), 1), MOST_THREADS)


@contextmanager
def between_forks() -> Iterator[None]:
    """For a process that forks: it outlasts the database's absence, and leaves no connection to be inherited."""
    try:
        yield
    except Error as error:
        log.warning("The database cannot be used: %s", error)
    finally:
        connections.close_all()


@signals.worker_before_create_process.connect
def share_memory(**_: Any) -> None:
    gc.freeze()  # as the supervisor does


@signals.setup_logging.connect
def keep_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves Django's logging as it is."""


@signals.worker_ready.connect
def silence_broker_warning(**_: Any) -> None:
    """Celery warns that jobs go on when the broker is lost, which is as it should be."""
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)


@signals.task_failure.connect
def free_the_job(exception: BaseException, task_id: str, **_: Any) -> None:
    if isinstance(exception, WorkerLostError):
        with between_forks():
            sweeping.release_job(task_id)


class Heartbeat(bootsteps.StartStopStep):
    """In the worker's main process, so it is never held up by a long job; and only while it has the broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer = None

    def start(self, consumer: Any) -> None:
        pool = app.own_pool
        facts = {"queue": pool.queue, "processes": pool.processes, "device": devices.device_name()}
        facts |= {"machine": socket.gethostname(), "release": RELEASE, "unused_gpus": pool.unused_gpus}

        def beat() -> None:
            with between_forks():
                health.beat(pool.name, disk=asdict(space.disk()), **facts)

        beat()
        self.timer = consumer.timer.call_repeatedly(BEAT_S, beat)

    def stop(self, consumer: Any) -> None:
        if self.timer:
            self.timer.cancel()


app.steps["consumer"].add(Heartbeat)
