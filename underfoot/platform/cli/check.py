import json
from pathlib import Path

import click

from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._maintenance import connected, counting
from underfoot.platform.cli._serving import data_dir_option
from underfoot.platform.cli._tables import counted


@click.command()
@data_dir_option
@click.option("--quick", is_flag=True, help="Compare sizes instead of hashes, reading no file.")
@click.option("--remove-orphans", is_flag=True, help="Delete the files that no row names, if they are a day old.")
@click.option(
    "--backup",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Check this backup instead. Needs no database.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(data_dir: Path | None, quick: bool, remove_orphans: bool, backup: Path | None, as_json: bool) -> None:
    """Verify the hash of every stored file, and find orphans. Exits with 1 if a file is missing or damaged."""
    if backup and (quick or remove_orphans):
        raise click.UsageError("A backup is always read whole, and is never changed.")
    result, lines, is_sound = _check_backup(backup) if backup else _check_store(data_dir, quick, remove_orphans)
    click.echo(json.dumps(result) if as_json else "\n".join(map(printable, lines)))
    if not is_sound:
        raise click.exceptions.Exit(1)


def _check_backup(backup: Path) -> tuple[dict, list[str], bool]:
    from underfoot.platform.backups import manifest as layout

    manifest = layout.read(backup)
    faults = [*layout.damage(backup, manifest), *(f"{one}, as it was on the server" for one in manifest.faults)]
    total = f"{backup} holds {manifest.summary}: {counted(len(faults), 'fault')}."
    return {"made_at": manifest.made_at.isoformat(), "faults": faults}, [*faults, total], not faults


def _check_store(data_dir: Path | None, quick: bool, remove_orphans: bool) -> tuple[dict, list[str], bool]:
    with connected(data_dir), counting("Checking files") as progress:
        from underfoot.inspections import file_inventory, storage
        from underfoot.platform import upgrading

        upgrading.require_current()
        verdict = file_inventory.verify(is_quick=quick, progress=progress)
        is_sound = not (verdict.missing or verdict.damaged)
        removable = {one.name for one in verdict.orphans if file_inventory.is_removable(one)}
        # A database and a store that do not belong together show as missing files and orphans at once.
        removed = sorted(removable) if remove_orphans and not verdict.missing else []
        for name in removed:
            storage.remove(name)
    lines = [*(f"missing: {one}" for one in verdict.missing), *(f"damaged: {one}" for one in verdict.damaged)]
    for one in verdict.orphans:
        fate = ", removed" if removed and one.name in removable else ""
        lines.append(f"orphan: {one.name} ({one.size_bytes:,} bytes, stored {one.modified_at:%Y-%m-%d %H:%M}{fate})")
    if remove_orphans and len(removed) < len(verdict.orphans):
        why = (
            "while files are missing" if verdict.missing else "that is under a day old, or outside Underfoot's folders"
        )
        lines.append(f"No orphan is removed {why}.")
    faults = f"{len(verdict.missing):,} missing, {len(verdict.damaged):,} damaged"
    checked = f"{counted(verdict.files, 'file')} checked by {'size' if quick else 'SHA-256'}"
    lines.append(f"{checked}: {faults}, {counted(len(verdict.orphans), 'orphan')}.")
    result = {
        "files": verdict.files,
        "missing": [{"name": one.name, "of": one.owner} for one in verdict.missing],
        "damaged": [{"name": one.name, "of": one.owner} for one in verdict.damaged],
        "orphans": [one.name for one in verdict.orphans],
        "removed": removed,
    }
    return result, lines, is_sound
