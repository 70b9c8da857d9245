import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired

import click

from underfoot.errors import InputError
from underfoot.platform.cli._maintenance import connected
from underfoot.platform.cli._serving import data_dir_option

CLEAR_EVERY_S = 3600


@click.command()
@data_dir_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
def command(data_dir: Path | None, host: str, port: int) -> None:
    """Migrate, and run the web server alone, for DATABASE_URL and REDIS_URL."""
    from underfoot.platform import launcher, startup

    if not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")):
        raise InputError("Set DATABASE_URL and REDIS_URL, or run `underfoot serve`, which has servers of its own.")
    launcher.allow(host)
    with suppress(KeyboardInterrupt), launcher.listen(host, port) as listener:
        with connected(data_dir):
            click.echo(startup.prepare_database())
        with launcher.web_server(listener, signal.SIGTERM) as server:
            while True:
                _clear()
                with suppress(TimeoutExpired):
                    server.process.wait(CLEAR_EVERY_S)
                server.check()


def _clear() -> None:
    """Remove what killed requests left on this machine, which may have no worker to do it."""
    from underfoot.inspections.storage import copies
    from underfoot.inspections.storage.receiving import clear_incoming

    try:
        clear_incoming()
        copies.trim()
    except OSError:
        logging.getLogger(__name__).exception("The clearing failed, and will be tried again")
