"""Starts whichever servers the environment does not name, or finds those that are running for a data folder."""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from underfoot.errors import InputError
from underfoot.platform.embedded.children import Child
from underfoot.platform.embedded.postgres import postgres
from underfoot.platform.embedded.valkey import valkey
from underfoot.platform.folders import secret_key

SERVERS = {"DATABASE_URL": postgres, "REDIS_URL": valkey}
RECORD = "servers.json"  # The running servers' addresses, locked for as long as their launcher lives.


@contextmanager
def started(data: Path) -> Iterator[list[Child]]:
    """Run the servers for the length of the block, with DATABASE_URL and REDIS_URL set."""
    with ExitStack() as stack:
        record = stack.enter_context((data / RECORD).open("a"))
        if not _lock(record):
            raise InputError(f"Underfoot is already running with the data folder {data}.")
        os.register_at_fork(after_in_child=record.close)  # or a child that is slow to stop would keep the lock
        record.truncate(0)
        sockets = stack.enter_context(_sockets_folder(data))
        children = []
        for variable, server in SERVERS.items():
            if not os.environ.get(variable):
                child, os.environ[variable] = stack.enter_context(server(data, sockets))
                stack.callback(os.environ.pop, variable)
                children.append(child)
        os.fchmod(record.fileno(), 0o600)
        json.dump({variable: os.environ[variable] for variable in SERVERS}, record)
        record.flush()
        yield children


@contextmanager
def _sockets_folder(data: Path) -> Iterator[Path]:
    """A folder for sockets. The data folder's path may be longer than the 107 bytes that a socket's can be.

    Its name is the same at each start, so that other workers find the servers again.
    """
    folder = Path("/tmp", f"underfoot-{hashlib.sha256(secret_key(data).encode() + bytes(data)).hexdigest()[:16]}")
    shutil.rmtree(folder, ignore_errors=True)  # left by a launcher that was killed
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        raise InputError(f"{folder} belongs to another user, and is needed for the servers' sockets.") from None
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def join(data: Path) -> bool:
    """Set DATABASE_URL and REDIS_URL to servers that are already running, if there are any."""
    if all(os.environ.get(variable) for variable in SERVERS):
        return True
    with (data / RECORD).open("a") as record:
        while not _lock(record):
            if addresses := (data / RECORD).read_text():
                os.environ.update({k: v for k, v in json.loads(addresses).items() if not os.environ.get(k)})
                return True
            time.sleep(0.2)  # They are starting.
    return False


def _lock(record: IO[str]) -> bool:
    try:
        fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
