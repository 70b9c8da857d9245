from pathlib import Path

import click

from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._maintenance import connected, counting
from underfoot.platform.cli._serving import data_dir_option


@click.command()
@click.argument("backup", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@data_dir_option
@click.option("--keep-files", is_flag=True, help="The files outlived the database: keep them, and add any that lack.")
def command(backup: Path, data_dir: Path | None, keep_files: bool) -> None:
    """Put a BACKUP into a new data folder, or an empty database and bucket. Nothing is ever overwritten."""
    from underfoot.platform.backups import manifest as layout

    manifest = layout.read(backup)
    with connected(data_dir, is_new=True), counting("Restoring files") as progress:
        from underfoot.platform.backups.restoring import restore

        restore(backup, manifest, keep_files=keep_files, progress=progress)
    click.echo(f"Restored {manifest.summary}, as of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC")
    for fault in manifest.faults:
        click.echo(printable(f"Warning: {fault}, as it was when the backup was made."), err=True)
