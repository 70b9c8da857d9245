from pathlib import Path

import click

from underfoot.archives import NO_ROOM
from underfoot.errors import InputError
from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._maintenance import connected, counting
from underfoot.platform.cli._serving import data_dir_option


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@data_dir_option
@click.option(
    "--since",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="An earlier backup on the same disk. Files that it holds are linked to, and take no more room.",
)
@click.option("--database-only", is_flag=True, help="Leave the files out, where their store is backed up otherwise.")
def command(folder: Path, data_dir: Path | None, since: Path | None, database_only: bool) -> None:
    """Copy the database and the files into a new FOLDER, whether or not the server is running."""
    with connected(data_dir), counting("Copying files") as progress:
        from underfoot.platform import upgrading
        from underfoot.platform.backups.making import make

        if not database_only:
            upgrading.require_current()
        try:
            manifest = make(folder, with_files=not database_only, earlier=since, progress=progress)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            said = "{}: there is no room for the backup ({}). Make room, and run the same command to go on."
            raise InputError(said, folder, error.strerror) from error
    click.echo(f"Backed up {manifest.summary} to {folder}")
    for fault in manifest.faults:
        click.echo(printable(f"Error: {fault} on the server. The backup holds everything else."), err=True)
    if manifest.faults:
        raise click.exceptions.Exit(1)
