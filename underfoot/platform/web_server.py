"""How gunicorn runs the web application."""

import ctypes
import math
import platform
import resource
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from django.conf import settings
from gunicorn.app.base import BaseApplication
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker


class WebProcess(ThreadWorker):
    """Waits for a client to hang up on that client's own thread.

    gunicorn would wait in its main loop, for 2 s each, and take no request meanwhile.
    """

    def handle(self, connection: TConn) -> Any:
        if not (is_kept := super().handle(connection)):
            with suppress(OSError):
                close_graceful(connection.sock.dup())
                connection.sock.shutdown(socket.SHUT_RD)  # so that the main loop's own wait ends at once
        return is_kept


SETTINGS: dict[str, Any] = {
    "preload_app": True,  # so that the workers share their imports
    "workers": 2,
    "worker_class": WebProcess,
    # A slow client takes a thread, which is made only when it is needed. `admission` limits how many are at work.
    "threads": 400,
    "worker_connections": 500,
    "timeout": 120,
    "loglevel": "warning",
    "control_socket_disable": True,
}
_M_ARENA_MAX = -8


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self._address = f"fd://{listener.detach()}"
        super().__init__()

    def load_config(self) -> None:
        # A request that is sent just as its connection is closed is lost, and the usual 2 s is how often clients poll.
        own = {"bind": self._address, "when_ready": set_limits, "keepalive": math.ceil(settings.SILENCE_S)}
        for name, value in (SETTINGS | own).items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from underfoot.platform.wsgi import application

        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)  # or each thread would keep a heap of its own
        return application


def set_limits(server: Any) -> None:
    """Each connection inherits its listener's limits: it ends when its client has long sent or taken nothing."""
    silence_s = math.ceil(settings.SILENCE_S)
    (listener,) = server.LISTENERS
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", silence_s, 0))
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * silence_s)
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
