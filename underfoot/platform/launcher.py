"""Runs the whole platform on one machine: database, broker, web server and worker."""

import http.client
import json
import os
import signal
import socket
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import click

from underfoot.errors import InputError
from underfoot.platform import startup
from underfoot.platform.embedded import servers, spare_space
from underfoot.platform.embedded.children import Child, Function, apart, running, wait_until

ANY_ADDRESS = ("0.0.0.0", "::")


def _import_program() -> None:
    """Once, before the web server and the worker are forked, so that one copy serves all their processes."""
    startup.load_django()
    from django.urls import get_resolver

    from underfoot.workers import tasks

    get_resolver().url_patterns  # noqa: B018 (imports the views)
    tasks.preload()


def _work(name: str, processes: int | None, listener: socket.socket) -> None:
    from underfoot.workers import pools, supervisor

    listener.close()
    supervisor.supervise(pools.plan(name, pools.queues_in(os.environ.get("UNDERFOOT_QUEUES", "")), processes))


def web_server(listener: socket.socket, stop: signal.Signals) -> AbstractContextManager[Child]:
    """Call with Django loaded, and with no connection to the database."""
    from underfoot.platform.web_server import WebServer

    return running("The web server", Function("underfoot-web", lambda: WebServer(listener).run()), stop)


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


def _prepare(name: str, populate: Callable[[], None] | None) -> None:
    from django.db import OperationalError

    from underfoot.inspections.jobs import health

    try:
        click.echo(startup.prepare_database())
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {' '.join(str(error).split())}") from error
    health.forget(name)
    if populate:
        populate()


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
        spare_space.tend(data)
        children = stack.enter_context(servers.started(data))
        # The same name at each start, so that the workers free at once the jobs that they held before.
        name = f"{socket.gethostname()}-{zlib.crc32(bytes(data)) % 10_000:04d}"
        _import_program()
        apart("Preparing the database", partial(_prepare, name, populate))
        worker = Function("underfoot-work", partial(_work, name, processes, listener))
        children.append(stack.enter_context(running("The worker", worker, signal.SIGTERM)))
        children.append(stack.enter_context(web_server(listener, signal.SIGINT)))
        wait_until(partial(_is_healthy, *listener.getsockname()[:2]), *children)
        shown = "localhost" if host in ANY_ADDRESS else _url_host(host)
        click.echo(f"Underfoot is ready at http://{shown}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
        click.echo(f"Its data is in {data}")
        while True:
            time.sleep(0.5)
            spare_space.tend(data)
            for child in children:
                child.revive()
