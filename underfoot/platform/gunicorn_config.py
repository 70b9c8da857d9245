"""How gunicorn runs the web application."""

import math
import resource
import socket
import struct
import sys
from typing import Any

from django.conf import settings

preload_app = True  # so that the workers share their imports
workers = 2
# A slow client takes a thread, which is made only when it is needed. `admission` limits how many are at work.
threads, worker_connections = 400, 500
timeout = 120
loglevel = "warning"
control_socket_disable = True


def when_ready(server: Any) -> None:
    """Each connection inherits its listener's limits: it ends when its client has long sent or taken nothing."""
    silence_s = math.ceil(settings.SILENCE_S)
    (listener,) = server.LISTENERS
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", silence_s, 0))
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * silence_s)
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
