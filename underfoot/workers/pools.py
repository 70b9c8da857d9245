"""Which queues a machine serves, with how many processes, and on which device."""

import os
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from underfoot.detectors import devices
from underfoot.errors import InputError
from underfoot.inspections.models import Queue
from underfoot.messages import Message, joined
from underfoot.workers import gpu_choice

MOST_PROCESSES = 16  # unless more are asked for: each takes memory, and a connection to the database
REPORT_PROCESSES = 2
# When the cores are short, pages get most of them, and then flights and reports.
BASE_NICENESS = 5
NICENESS = {Queue.RADAR: 5, Queue.TRAINING: 10}
_ON_THE_CPU = {"UNDERFOOT_DEVICE": "cpu"}
_NEEDS = {
    Queue.GPU: f"a CUDA GPU and {devices.GPU_EXTRA}",
    Queue.TRAINING: "the train extra. In the project's folder, run: .venv/bin/pip install -e '.[train]'",
}


@dataclass(frozen=True)
class WorkerPool:
    """One Celery worker."""

    name: str
    queue: str
    processes: int
    environment: dict[str, str] = field(default_factory=dict)
    unused_gpus: list[str] = field(default_factory=list)  # why each GPU of the machine that is not used is not


def queues_in(text: str) -> list[str]:
    return text.replace(",", " ").split()


def plan(machine: str, queues: Sequence[str] = (), processes: int | None = None) -> list[WorkerPool]:
    """The pools that serve these queues; with none given, all that this machine is able to serve.

    A GPU is timed first, unless the queues or the device were named.
    """
    processes = processes or min(_cores(), MOST_PROCESSES)
    is_ours_to_choose = not queues and not devices.is_named() and devices.device() == "cuda"
    passed_over = gpu_choice.passed_over(devices.usable_gpus(), processes) if is_ours_to_choose else {}
    unused_gpus = [*devices.unused_gpus(), *passed_over.values()]
    counts = {Queue.REPORTS: min(processes, REPORT_PROCESSES), Queue.FLIGHTS: processes, Queue.RADAR: processes}
    pools = [WorkerPool(f"{queue}@{machine}", queue, count, _ON_THE_CPU) for queue, count in counts.items()]
    pools += [WorkerPool(f"gpu{index}@{machine}", Queue.GPU, 1, own) for index, own in enumerate(_gpus(passed_over))]
    if all(map(find_spec, (*devices.GPU_PACKAGES, "onnx", "onnxscript"))):
        pools.append(WorkerPool(f"training@{machine}", Queue.TRAINING, 1))
    for name in queues:
        if name not in Queue.values:
            raise InputError("There is no queue named {}. Choose from {}.", name, ", ".join(Queue.values))
        if not any(pool.queue == name for pool in pools):
            needs = _NEEDS[Queue(name)]
            raise InputError(joined([*unused_gpus, Message("queue_needs", "The {} queue needs {}", name, needs)], " "))
    return [replace(pool, unused_gpus=unused_gpus) for pool in pools if not queues or pool.queue in queues]


def yield_to_pages() -> None:
    """Linux may share the cores out between sessions first, so a session that is the workers' own gives way too."""
    os.nice(BASE_NICENESS)
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(BASE_NICENESS))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _gpus(passed_over: Container[devices.Gpu]) -> list[dict[str, str]]:
    """For each other GPU, the environment in which it is the only one."""
    if (device := devices.device()) != "cuda":
        return [] if device == "cpu" else [{}]
    return [{"CUDA_VISIBLE_DEVICES": gpu.uuid} for gpu in devices.usable_gpus() if gpu not in passed_over]
