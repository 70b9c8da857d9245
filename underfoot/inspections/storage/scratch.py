"""Working folders on this machine. Each is locked while it is in use, so that those of killed processes are known."""

import fcntl
import os
import shutil
import tempfile
import time
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

NEW_S = 60  # A folder is made a moment before it is locked.
LOCKS = 64


class Scratch:
    """A working folder. It goes at the end of a `with` block, or else with the last reference to it."""

    def __init__(self) -> None:
        settings.SCRATCH_DIR.mkdir(mode=0o700, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(dir=settings.SCRATCH_DIR))
        lock = os.open(self.path, os.O_RDONLY)
        self._finalizer = weakref.finalize(self, _remove, self.path, lock)
        fcntl.flock(lock, fcntl.LOCK_SH)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()

    def remove(self) -> None:
        self._finalizer()


@contextmanager
def machine_lock(task: str, name: str) -> Iterator[None]:
    """No other process or thread on this machine does the task for that name meanwhile."""
    (folder := settings.DATA_DIR / "locks").mkdir(mode=0o700, exist_ok=True)
    with (folder / f"{task}-{zlib.crc32(name.encode()) % LOCKS}").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def clear_scratch() -> None:
    """Remove what killed processes left."""
    for path in settings.SCRATCH_DIR.glob("*"):
        with suppress(BlockingIOError, FileNotFoundError):
            lock = os.open(path, os.O_RDONLY)
            try:
                if os.fstat(lock).st_mtime < time.time() - NEW_S:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path, ignore_errors=True)
            finally:
                os.close(lock)


def _remove(path: Path, lock: int) -> None:
    shutil.rmtree(path, ignore_errors=True)
    os.close(lock)
