"""Puts a backup into an empty database and store. The files go first, and the tables in one transaction at the end."""

from multiprocessing.pool import ThreadPool
from pathlib import Path

from django.conf import settings
from django.db import connection

from underfoot.errors import InputError
from underfoot.inspections import file_inventory, storage
from underfoot.inspections.file_inventory import Progress
from underfoot.platform import buckets, folders
from underfoot.platform.backups import manifest as layout
from underfoot.platform.backups import tables
from underfoot.platform.backups.manifest import File, Manifest, file_path
from underfoot.platform.backups.tables import schema_lock


def restore(backup: Path, manifest: Manifest, *, keep_files: bool, progress: Progress) -> None:
    """With `keep_files` the store may have outlived its database: what it lacks is added, and nothing is replaced."""
    tables.require_known(manifest.migrations, f"{backup} was made")
    mark, this = settings.DATA_DIR / folders.RESTORING, manifest.made_at.isoformat()
    with schema_lock():
        _require_no_tables(manifest)
        buckets.make_if_missing()
        there = {one.name for one in storage.walk("") if one.name.partition("/")[0] in storage.KEPT}
        is_resumed = mark.exists() and mark.read_text() == this
        if manifest.files is None and not keep_files:
            raise InputError(f"{backup} holds the database alone. Restore it beside its files, with --keep-files.")
        if there and not (keep_files or is_resumed):
            raise InputError(
                f"The file store is not empty: it holds {min(there)}. Nothing was changed. Restore into a new folder "
                "or bucket. If this one has lost its database, and no other server uses it, add --keep-files."
            )
        if damage := next(layout.damage(backup, manifest), None):
            raise InputError(f"{backup} cannot be restored: {damage}. Nothing was changed.")
        files = manifest.files or {}
        for name in sorted(there & files.keys()):
            if file_inventory.stored_sha256(name) != files[name].sha256:
                raise InputError(f"The store has another {name} than the backup. Nothing was changed. Move it away.")
        mark.write_text(this)
        _store(backup, {name: file for name, file in files.items() if name not in there}, progress)
        tables.load(backup, manifest)
        mark.unlink()


def _require_no_tables(manifest: Manifest) -> None:
    if tables.applied_migrations() or manifest.tables.keys() & set(connection.introspection.table_names()):
        raise InputError(
            "The database is not empty, and a restore never overwrites one. Nothing was changed. "
            "Name a new --data-dir, or a new database in DATABASE_URL."
        )


def _store(backup: Path, files: dict[str, File], progress: Progress) -> None:
    def store(name: str) -> None:
        storage.store(name, file_path(backup, files[name].sha256))

    with ThreadPool(storage.AT_ONCE) as pool:
        for done, _ in enumerate(pool.imap_unordered(store, files), 1):
            progress(done, len(files))
