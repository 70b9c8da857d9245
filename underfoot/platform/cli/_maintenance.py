"""What the commands that look after a server share."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from underfoot.errors import InputError
from underfoot.platform import folders
from underfoot.platform.cli._serving import use_data_dir

_OF_A_SERVER = ("postgres", "servers.json")


@contextmanager
def connected(data_dir: Path | None, *, is_new: bool = False) -> Iterator[None]:
    """Django, on the servers that are running or else on built-in ones for the length of the block."""
    from django.db import Error, connections

    from underfoot.platform import startup
    from underfoot.platform.embedded import servers

    folder = folders.chosen_data_dir(data_dir)
    if not (is_new or os.environ.get("DATABASE_URL") or any((folder / name).exists() for name in _OF_A_SERVER)):
        raise InputError(f"{folder} holds no Underfoot database. Name the data folder with --data-dir.")
    data = use_data_dir(data_dir)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the built-in servers are stopped in order
    has_database = os.environ.get("DATABASE_URL") or servers.join(data)
    with nullcontext() if has_database else servers.started(data):
        startup.load_django()
        try:
            yield
        except Error as error:
            raise InputError(f"The database cannot be used: {' '.join(str(error).split())}") from error
        except OSError as error:
            raise InputError(": ".join(map(str, filter(None, [error.filename, error.strerror or error])))) from error
        finally:
            connections.close_all()


@contextmanager
def counting(title: str) -> Iterator[Callable[[int, int], None]]:
    """Call it with how many are done, and of how many. It shows only at a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
