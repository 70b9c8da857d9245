"""A web server has many threads, and few slots. A slot is the right to work, with a connection to the database.

A request gives its slot up while it waits for its client or for an asset, so that waiting never starves the pages.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import LifoQueue
from typing import Any
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections
from psycopg.errors import LockNotAvailable

_thread = threading.local()
_gates: WeakValueDictionary[int, Any] = WeakValueDictionary()
_making_a_gate = threading.Lock()


class Slots:
    def __init__(self, count: int) -> None:
        self._free: LifoQueue[Any] = LifoQueue()  # so that a quiet server opens few connections
        for _ in range(count):
            shared = connections.create_connection(DEFAULT_DB_ALIAS)
            shared.inc_thread_sharing()
            self._free.put(shared)

    @contextmanager
    def held(self) -> Iterator[None]:
        self.take()
        try:
            yield
        finally:
            self.give_back()

    def take(self) -> None:
        connections.close_all()  # any that the thread opened by itself, to stream an answer
        connections[DEFAULT_DB_ALIAS], _thread.slots = self._free.get(), self

    def give_back(self) -> None:
        shared, _thread.slots = connections[DEFAULT_DB_ALIAS], None
        del connections[DEFAULT_DB_ALIAS]
        try:
            shared.close_if_unusable_or_obsolete()
        finally:
            self._free.put(shared)


@contextmanager
def waiting() -> Iterator[None]:
    """Give up this thread's slot meanwhile. A transaction has to keep it."""
    if (slots := _free_to_give_up()) is None:
        yield
        return
    slots.give_back()
    try:
        yield
    finally:
        slots.take()


@contextmanager
def one_at_a_time(key: int) -> Iterator[None]:
    """Of this process's requests for one lock in the database, all but one wait here, with no slot."""
    if _free_to_give_up() is None:
        yield
        return
    with _making_a_gate:
        gate = _gates.setdefault(key, threading.RLock())
    if not gate.acquire(blocking=False):
        with waiting():
            if not gate.acquire(timeout=settings.LOCK_WAIT_S):
                raise OperationalError("The wait for a lock was too long") from LockNotAvailable()
    try:
        yield
    finally:
        gate.release()


def _free_to_give_up() -> Slots | None:
    slots = getattr(_thread, "slots", None)
    return slots if slots and not connection.in_atomic_block else None
