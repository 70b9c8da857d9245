"""Child processes that cannot outlive their launcher."""

import ctypes
import gc
import logging
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from underfoot.errors import InputError

PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
START_S = 180
STOP_S = 30
PAUSES_S = (0.5, 30)  # before a child is started again: the least, which doubles while it keeps stopping, and the most


_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def _die_with(launcher: int, stop: signal.Signals) -> None:
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, int(stop))
    if os.getppid() != launcher:
        os._exit(1)


@dataclass(frozen=True)
class Function:
    """Run in a fork, in place of a program. It shares the memory of all that this process has imported."""

    title: str  # as `ps` and `top` show it: up to 15 letters
    call: Callable[[], None]


Command = Sequence[str | Path] | Function


class _Fork:
    """As much of `subprocess.Popen` as a `Child` needs."""

    def __init__(self, function: Function, stop: signal.Signals) -> None:
        launcher = os.getpid()

        def call() -> None:
            os.setsid()
            _die_with(launcher, stop)
            if _prctl:
                _prctl(PR_SET_NAME, function.title.encode())
            try:
                function.call()
            except InputError as error:
                sys.exit(f"Error: {error}")
            except KeyboardInterrupt:
                pass

        gc.freeze()  # or the collector would copy the shared memory, by writing to it
        self._process = multiprocessing.get_context("fork").Process(target=call)
        self._process.start()
        self.pid = cast(int, self._process.pid)

    def poll(self) -> int | None:
        return self._process.exitcode

    returncode = property(poll)

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, timeout: float = math.inf) -> None:
        """It polls, since `join` would wait for the process's own children too."""
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self._process.name, timeout)
            time.sleep(0.05)


class Child:
    """The kernel sends it `stop` if this process is killed first."""

    process: subprocess.Popen | _Fork

    def __init__(self, name: str, command: Command, stop: signal.Signals, log: Path | None, **options: Any) -> None:
        self.name, self.command, self.stop, self.log, self.options = name, command, stop, log, options
        self._pause_s = PAUSES_S[0]
        self.start()

    def start(self) -> None:
        """In a session of its own, so that Ctrl-C reaches the launcher alone, which stops its children in order."""
        self.process = _Fork(self.command, self.stop) if isinstance(self.command, Function) else self._run(self.command)
        self._started_at = time.monotonic()

    def _run(self, program: Sequence[str | Path]) -> subprocess.Popen:
        with self.log.open("ab") if self.log else nullcontext() as output:
            return subprocess.Popen(
                program,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=partial(_die_with, os.getpid(), self.stop),
                **self.options,
            )

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()[-3:] if self.log else []
        return " ".join([f"{self.name} stopped with status {self.process.returncode}.", *lines])

    def check(self) -> None:
        if self.process.poll() is not None:
            raise InputError(self.last_words())

    def revive(self) -> None:
        """Start it again if it has stopped. There is no last time: a full disk may be cleared."""
        if self.process.poll() is None or (age_s := time.monotonic() - self._started_at) < self._pause_s:
            return
        was_killed = self.process.returncode == -signal.SIGKILL
        self._pause_s = PAUSES_S[0] if was_killed or age_s > 2 * PAUSES_S[1] else min(2 * self._pause_s, PAUSES_S[1])
        logging.getLogger(__name__).warning("%s It is started again.", self.last_words())
        with suppress(ProcessLookupError):  # its own children, such as a web server's
            os.killpg(self.process.pid, signal.SIGKILL)
        self.start()

    def end(self) -> None:
        self.process.send_signal(self.stop)
        try:
            self.process.wait(STOP_S)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@contextmanager
def running(
    name: str, command: Command, stop: signal.Signals, log: Path | None = None, **options: Any
) -> Iterator[Child]:
    """Run a program or a function until the block ends."""
    child = Child(name, command, stop, log, **options)
    try:
        yield child
    finally:
        child.end()


def apart(name: str, function: Callable[[], Any]) -> Any:
    """Call it in a process that then ends, and takes what it has imported with it."""
    launcher, (receiver, sender) = os.getpid(), multiprocessing.Pipe(duplex=False)

    def call() -> None:
        _die_with(launcher, signal.SIGKILL)
        with suppress(KeyboardInterrupt):
            try:
                sender.send(function())
            except InputError as error:
                sender.send(InputError(str(error)))

    with sender:
        (process := multiprocessing.get_context("fork").Process(target=call)).start()
    try:
        outcome = receiver.recv()
    except EOFError:
        raise InputError(f"{name} did not finish.") from None
    finally:
        process.kill()
        process.join()
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def wait_until(ready: Callable[[], bool], *children: Child) -> None:
    deadline = time.monotonic() + START_S
    while not ready():
        for child in children:
            child.check()
        if time.monotonic() > deadline:
            raise InputError(f"Not ready after {START_S} s: {', '.join(child.name for child in children)}.")
        time.sleep(0.1)
