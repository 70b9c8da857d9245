"""Runs the whole platform on one machine: database, broker, web server and worker."""

import http.client
import json
import logging.config
import os
import signal
import socket
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from underfoot.errors import InputError
from underfoot.platform import startup
from underfoot.platform.embedded import ballast, servers
from underfoot.platform.embedded.children import Child, apart, running, wait_until

ANY_ADDRESS = ("0.0.0.0", "::")


def _worker_command(name: str, processes: int | None) -> list[str]:
    command = [sys.executable, "-P", "-c", "from underfoot.platform.cli import main; main()", "worker"]
    return [*command, f"--name={name}", *([f"--processes={processes}"] if processes else [])]


def web_server(listener: socket.socket, stop: signal.Signals) -> AbstractContextManager[Child]:
    command = [sys.executable, "-P", "-m", "gunicorn", "underfoot.platform.wsgi", f"--bind=fd://{listener.fileno()}"]
    command += ["--config=python:underfoot.platform.gunicorn_config"]
    variables = {"MALLOC_ARENA_MAX": "2"} | os.environ  # or each thread would keep a heap of its own
    # Gunicorn imports from the folder in which it starts, even with --chdir.
    return running("The web server", command, stop, pass_fds=[listener.fileno()], cwd="/", env=variables)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error


def _url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def allow(host: str) -> None:
    if not os.environ.get("UNDERFOOT_ALLOWED_HOSTS"):
        os.environ["UNDERFOOT_ALLOWED_HOSTS"] = "*" if host in ANY_ADDRESS else _url_host(host)


def _prepare(name: str, populate: Callable[[], None] | None) -> dict[str, Any]:
    """All that the launcher needs Django for. Returns how to log."""
    startup.load_django()
    from django.conf import settings
    from django.db import OperationalError

    from underfoot.inspections.jobs import health

    try:
        click.echo(startup.prepare_database())
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {' '.join(str(error).split())}") from error
    health.forget(name)
    if populate:
        populate()
    return {key: settings.LOGGING[key] for key in settings.LOGGING.keys() - {"filters", "loggers"}}


def _is_healthy(host: str, port: int) -> bool:
    """A full disk does not count, since the server is needed to make room."""
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError, ValueError), closing(http.client.HTTPConnection(address, port, timeout=2)) as server:
        server.request("GET", "/healthz", headers={"Host": "localhost"})
        return all((json.load(server.getresponse()) | {"disk": True}).values())
    return False


def serve(data: Path, host: str, port: int, processes: int | None, populate: Callable[[], None] | None = None) -> None:
    """Serve until interrupted. `populate` is called once the database is ready."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    allow(host)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        ballast.tend(data)
        children = stack.enter_context(servers.started(data))
        # The same name at each start, so that the workers free at once the jobs that they held before.
        name = f"{socket.gethostname()}-{zlib.crc32(bytes(data)) % 10_000:04d}"
        logging.config.dictConfig(apart("Preparing the database", partial(_prepare, name, populate)))
        children.append(stack.enter_context(running("The worker", _worker_command(name, processes), signal.SIGTERM)))
        children.append(stack.enter_context(web_server(listener, signal.SIGINT)))
        wait_until(partial(_is_healthy, *listener.getsockname()[:2]), *children)
        shown = "localhost" if host in ANY_ADDRESS else _url_host(host)
        click.echo(f"Underfoot is ready at http://{shown}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
        click.echo(f"Its data is in {data}")
        while True:
            time.sleep(0.5)
            ballast.tend(data)
            for child in children:
                child.revive()
