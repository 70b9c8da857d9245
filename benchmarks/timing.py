"""Timing a command or a function in a process of its own, so that each has its own start-up and peak memory."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

UNDERFOOT = Path(sys.executable).with_name("underfoot")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # the most that was resident
    output: bytes
    cpu_seconds: float  # which other work on the machine hardly changes


def timed(*command):
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


def apart(function, *arguments):
    """Time a function of one of these modules. Paths reach it as text."""
    module = sys.modules[function.__module__].__spec__.name  # which is not "__main__"
    call = f"import json, sys, {module} as module; module.{function.__name__}(*json.loads(sys.argv[1]))"
    return timed(sys.executable, "-c", call, json.dumps(arguments, default=str))


def in_turns(ours, theirs):
    """The median of three runs of ours, and one of theirs between them, so that a busy spell slows both."""
    first, other = ours(), theirs()
    return sorted([first, ours(), ours()], key=lambda run: run.seconds)[1], other


def table(headings, rows):
    """As Markdown, each row as soon as it is known."""
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|", flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
