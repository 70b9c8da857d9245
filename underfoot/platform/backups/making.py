"""Makes a backup while the server runs, and holds nothing up.

A file is stored before its row commits, and is removed only after the row has gone. So files are copied first. Then,
in one snapshot, come the few that have arrived since, and the tables. If one of those files vanishes before it is
copied, the snapshot is taken again. One that is wanted by two snapshots in a row and is not there is really lost.
"""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from pathlib import Path

from django.db import connection
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections import file_inventory, storage
from underfoot.inspections.file_inventory import Kept, Progress
from underfoot.inspections.storage.folder import sync
from underfoot.platform.backups import manifest as layout
from underfoot.platform.backups import tables
from underfoot.platform.backups.manifest import INCOMPLETE, File, Manifest, file_path, sha256_of

MOST_SNAPSHOTS = 20


def make(
    backup: Path, *, with_files: bool = True, earlier: Path | None = None, progress: Progress = lambda *_: None
) -> Manifest:
    """Files that the backup `earlier` holds are linked to, and take no more room."""
    if not tables.applied_migrations():
        raise InputError("The database is empty, so there is nothing to back up. Is this the right data folder?")
    if earlier:
        layout.read(earlier)
    with _drafting(backup) as draft:
        copies = _Copies(draft, earlier, progress)
        if with_files:
            copies.add(file_inventory.kept())
        for _ in range(MOST_SNAPSHOTS):
            with tables.copy_transaction(snapshot=True):
                migrations, made_at = tables.applied_migrations(), timezone.now()
                wanted = file_inventory.kept() if with_files else []
                if not copies.add(wanted):
                    dumped = tables.dump(draft, migrations)
                    break
        else:
            raise InputError("Files kept vanishing while they were copied. Run the same command again.")
        files = {one.name: file for one in wanted if (file := copies.made[one])}
        if wanted and not files:
            raise InputError(
                "None of the database's files is in the store. Give this command the server's own UNDERFOOT_S3_ "
                "settings and data folder, or add --database-only."
            )
        manifest = Manifest(
            release=version("underfoot"),
            made_at=made_at,
            postgresql=connection.pg_version // 10_000,
            migrations=migrations,
            tables=dumped,
            files=files if with_files else None,
            faults=[f"{one} is {fault}" for one in wanted if (fault := copies.fault(one))],
        )
        copies.keep_only({file.sha256 for file in files.values()})
        with (draft / layout.NAME).open("w", encoding="utf-8") as record:
            record.write(manifest.model_dump_json(indent=1))
            record.flush()
            os.fsync(record.fileno())
    return manifest


@contextmanager
def _drafting(backup: Path) -> Iterator[Path]:
    """A folder that becomes the backup once it is whole. The files of an interrupted attempt are used again."""
    is_given = backup.exists()  # An empty folder may be a mounted disk, which cannot be replaced.
    if is_given and any(entry.name != INCOMPLETE for entry in backup.iterdir()):
        raise InputError(f"{backup} is not empty. Name a new folder for each backup.")
    draft = backup / INCOMPLETE if is_given else backup.with_name(f"{backup.name}.{INCOMPLETE}")
    draft.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _opened(draft) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another backup into {backup} is under way.") from None
        shutil.rmtree(draft / "tables", ignore_errors=True)
        (draft / layout.NAME).unlink(missing_ok=True)
        (draft / "files").mkdir(exist_ok=True)
        yield draft
        for part in ("tables", "files"):
            (draft / part).chmod(0o700)  # They hold password hashes and every project's surveys.
        (draft / layout.NAME).chmod(0o600)
        for folder in (*(draft / "files").iterdir(), draft / "files", draft / "tables", draft):
            sync(folder)
        if is_given:
            for part in ("tables", "files", layout.NAME):
                (draft / part).rename(backup / part)
            draft.rmdir()
        else:
            draft.rename(backup)
        sync(draft.parent)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class _Copies:
    def __init__(self, draft: Path, earlier: Path | None, progress: Progress) -> None:
        self.draft, self.earlier, self.progress = draft, earlier, progress
        self.made: dict[Kept, File | None] = {}

    def add(self, wanted: list[Kept]) -> bool:
        """Copy those that have no good copy yet. Whether any is found at fault for the first time."""
        due = [one for one in wanted if one not in self.made or self.fault(one)]
        is_surprised = False
        with ThreadPool(storage.AT_ONCE) as pool:
            for done, (one, file) in enumerate(zip(due, pool.imap(self._copy, due), strict=True), 1):
                is_new, self.made[one] = one not in self.made, file
                is_surprised |= is_new and bool(self.fault(one))
                self.progress(done, len(due))
        return is_surprised

    def fault(self, one: Kept) -> str:
        file = self.made[one]
        return one.fault(file.sha256 if file else None)

    def keep_only(self, hashes: set[str]) -> None:
        for path in (self.draft / "files").rglob("*"):
            if path.is_file() and path.name not in hashes:
                path.unlink()

    def _copy(self, one: Kept) -> File | None:
        sha256 = one.sha256 if one.sha256 and self._has(one.sha256) else self._fetch(one.name)
        return File(sha256=sha256, size_bytes=file_path(self.draft, sha256).stat().st_size) if sha256 else None

    def _has(self, sha256: str) -> bool:
        """An old copy is read again before it is trusted, so that damage is not handed from backup to backup."""
        path = self._place(sha256)
        if self.earlier:
            with suppress(OSError):  # It is not there, or is on another disk.
                path.hardlink_to(file_path(self.earlier, sha256))
        return sha256_of(path) == sha256

    def _fetch(self, name: str) -> str | None:
        digest = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self.draft / "files", delete=False) as copy:
            try:
                for block in file_inventory.blocks(name):
                    digest.update(block)
                    copy.write(block)
            except FileNotFoundError:
                return None
            copy.flush()
            os.fsync(copy.fileno())
        Path(copy.name).replace(self._place(digest.hexdigest()))
        return digest.hexdigest()

    def _place(self, sha256: str) -> Path:
        path = file_path(self.draft, sha256)
        path.parent.mkdir(exist_ok=True)
        return path
