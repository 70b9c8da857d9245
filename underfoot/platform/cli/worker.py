import os
import socket
from pathlib import Path

import click

from underfoot.errors import InputError
from underfoot.platform.cli._serving import data_dir_option, processes_option, use_data_dir


@click.command()
@data_dir_option
@processes_option
@click.option(
    "--queues",
    default="",
    envvar="UNDERFOOT_QUEUES",
    help="Any of reports, flights, radar, gpu and training, with commas.  [default: all that it can serve]",
)
@click.option("--name", help="What the status page calls it.  [default: the machine's name and a number]")
def command(data_dir: Path | None, processes: int | None, queues: str, name: str | None) -> None:
    """Run workers, beside `underfoot serve` or for DATABASE_URL and REDIS_URL. They use a faster CUDA GPU."""
    from underfoot.platform import startup
    from underfoot.platform.embedded import servers

    data = use_data_dir(data_dir)
    if not servers.join(data):
        raise InputError(f"Nothing is serving {data}. Start `underfoot serve`, or set DATABASE_URL and REDIS_URL.")
    startup.load_django()
    from underfoot.workers import pools, supervisor

    machine = name or f"{socket.gethostname()}-{os.getpid()}"
    supervisor.supervise(pools.plan(machine, pools.queues_in(queues), processes))
