"""One machine's workers: a Celery worker for each pool, and a sweeper. Any that dies is started again.

They are forked from this process, so the program is imported once and its memory is shared.
"""

import gc
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from threading import Thread

from celery.platforms import set_pdeathsig
from django.db import Error, connection

from underfoot.workers import courier, sweeping, tasks
from underfoot.workers.pools import WorkerPool, yield_to_pages

SWEEP_S, CLEAR_S = 3, 3600
SWEEPER = "sweeper"
STOPS = (signal.SIGINT, signal.SIGTERM)

log = logging.getLogger(__name__)


def supervise(pools: Sequence[WorkerPool]) -> None:
    """Run the workers until interrupted. The jobs in hand are then given back, and lose no try."""
    yield_to_pages()
    for stop in STOPS:
        signal.signal(stop, signal.default_int_handler)
    duties: dict[str, Callable[[], None]] = {pool.name: partial(tasks.serve, pool) for pool in pools}
    duties[SWEEPER] = _sweep
    running: dict[str, BaseProcess] = {}
    tasks.preload()
    gc.freeze()  # or the collector would copy the shared memory, by writing to it
    try:
        with suppress(KeyboardInterrupt):
            while True:
                for name in [name for name in duties if name not in running or not running[name].is_alive()]:
                    if name in running:
                        log.warning("%s stopped with status %s, and is started again", name, running[name].exitcode)
                    _release(name, is_blameless=False)
                    process = multiprocessing.get_context("fork").Process(target=_do, args=(duties[name], os.getpid()))
                    process.start()
                    running[name] = process
                time.sleep(1)
                wait([process.sentinel for process in running.values()], timeout=1)
    finally:
        for stop in STOPS:
            signal.signal(stop, signal.SIG_IGN)
        for name, child in running.items():
            child.kill()
            child.join()
            _release(name, is_blameless=True)


def _release(name: str, *, is_blameless: bool) -> None:
    with suppress(Error):  # Its leases run out by themselves.
        sweeping.release(name, is_blameless=is_blameless)
    connection.close()


def _do(duty: Callable[[], None], supervisor: int) -> None:
    os.setpgid(0, 0)  # so that Ctrl-C reaches the supervisor alone
    set_pdeathsig("SIGKILL")
    if os.getppid() == supervisor:
        duty()


def _sweep() -> None:
    Thread(target=_repeat, args=(CLEAR_S, courier.prepare_alerts, sweeping.clear), daemon=True).start()
    _repeat(SWEEP_S, sweeping.sweep, courier.send_alerts)


def _repeat(every_s: float, *chores: Callable[[], None]) -> None:
    while True:
        for chore in chores:
            try:
                chore()
            except Error as error:
                log.warning("The database cannot be used: %s", error)
                connection.close()
            except Exception:
                log.exception("The chore %s failed, and will be tried again", chore.__name__)
        time.sleep(every_s)
