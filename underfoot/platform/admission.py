"""Lets each request into Django with one of a few slots, and takes the slot back while its client is slow."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from django.http import UnreadablePostError

from underfoot.inspections import slots

SLOTS = 8  # in each process
LONG_S = 0.25  # of processor time. Such a request may have used much memory.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


class RequestBody:
    """A request's body, which is read with no slot."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def read(self, size: int | None = None) -> bytes:
        return self._waiting_for(self._stream.read, size)

    def readline(self, size: int | None = None) -> bytes:
        return self._waiting_for(self._stream.readline, size)

    def _waiting_for(self, read: Callable[[int | None], bytes], size: int | None) -> bytes:
        with slots.waiting():
            try:
                return read(size)
            except OSError as error:
                raise UnreadablePostError(*error.args) from error


class Admission:
    """WSGI middleware. An answer is sent after it returns, so a slow download holds no slot either."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._for_work, self._for_checks = slots.Slots(SLOTS), slots.Slots(1)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        environ["wsgi.input"], started_s = RequestBody(environ["wsgi.input"]), time.thread_time()
        with (self._for_checks if environ["PATH_INFO"] == "/healthz" else self._for_work).held():
            answer = self._application(environ, start_response)
        if time.thread_time() - started_s > LONG_S:
            threading.Timer(1, _return_memory).start()  # once the answer has been sent
        return answer


def _return_memory() -> None:
    """An answer refers to itself, so only a full collection frees it; and the C library keeps what is freed."""
    gc.collect()
    if _malloc_trim:
        _malloc_trim(0)
