"""The memory of a server that has had no work: python -m benchmarks idle

It is the proportional set size of all of its processes. Stop other Python programs first, since they would take a share
of the libraries that they have in common.
"""

import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.timing import table
from tests.stack import serving

SETTLING_S = 10  # It is ready once it has one worker, and the others may still be starting.
HEADINGS = ["underfoot serve", "s until ready", "MB when ready", f"MB {SETTLING_S} s later"]


def megabytes(server):
    launcher, size_mb = psutil.Process(server.process.pid), 0
    for process in [launcher, *launcher.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            size_mb += process.memory_full_info().pss / 1e6
    return f"{size_mb:.0f}"


def start_up(folder):
    started = time.perf_counter()
    with serving(folder) as server:
        took_s, when_ready = time.perf_counter() - started, megabytes(server)
        time.sleep(SETTLING_S)
        return f"{took_s:.1f}", when_ready, megabytes(server)


def main():
    with TemporaryDirectory() as name:
        table(HEADINGS, ([title, *start_up(Path(name))] for title in ("with no data folder", "started again")))


if __name__ == "__main__":
    main()
