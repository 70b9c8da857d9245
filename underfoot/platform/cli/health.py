import json
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import click

from underfoot.errors import InputError
from underfoot.platform.cli._maintenance import connected
from underfoot.platform.cli._serving import data_dir_option


@click.command()
@data_dir_option
@click.option("--port", type=click.IntRange(1, 65535), help="Ask the web server on this port instead.")
def command(data_dir: Path | None, port: int | None) -> None:
    """Exit with 0 if a worker on this machine is alive. For a container's health check."""
    if port:
        _ask_web_server(port)
    else:
        with connected(data_dir):
            from underfoot.inspections.models import Worker

            if not Worker.objects.alive().filter(machine=socket.gethostname()).exists():
                raise InputError(f"No worker on {socket.gethostname()} has been heard from lately.")
    click.echo("Healthy")


def _ask_web_server(port: int) -> None:
    """It is healthy without any worker, since workers wait for it to migrate; and on a full disk, to delete from."""
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
            connection.request("GET", "/healthz")
            parts = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"No Underfoot answers on port {port}: {error}") from error
    if away := [part for part in ("database", "broker") if not parts.get(part)]:
        raise InputError(f"The web server cannot reach its {' or '.join(away)}.")
