"""The files inside uploaded archives. Each is stored by itself, so that a job fetches only what it reads.

They are in no backup, and are unpacked again when one is missed.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from underfoot.archives import Failure, expand
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.storage import space
from underfoot.inspections.storage.scratch import machine_lock


def unpack(archive: str, into: Path) -> tuple[dict[str, str], list[Failure]]:
    """The stored name of each member, by its path in the folder; and the members that are damaged."""
    folder = _folder_of(archive)
    try:
        failures = expand(storage.local(archive), into, space.disk().reserve_bytes // 2)
    except InputError:
        shutil.rmtree(into, ignore_errors=True)
        raise
    members = [path.relative_to(into).as_posix() for path in into.rglob("*") if path.is_file()]
    names = {one: f"{folder}/{hashlib.sha256(one.encode()).hexdigest()[:16]}-{storage.plain(one)}" for one in members}
    there = {one.name for one in storage.walk(folder)}
    storage.store_all({name: into / member for member, name in names.items() if name not in there})
    return names, failures


def local(name: str) -> Path:
    """An original or a member of one, on this machine."""
    with suppress(FileNotFoundError):
        return storage.local(name)
    with missed():
        if (path := PurePosixPath(name)).parts[0] == storage.UNPACKED:
            archive = "/".join([storage.ORIGINALS, *path.parent.parts[1:]])
            with machine_lock("unpack", archive), storage.Scratch() as folder:
                if not storage.backend.exists(name):
                    unpack(archive, folder / "members")
        return storage.local(name)


def remove(original: str) -> None:
    """Remove an original with its unpacked members."""
    storage.remove(original)
    storage.remove_folder(_folder_of(original))


def _folder_of(archive: str) -> str:
    return storage.UNPACKED + archive.removeprefix(storage.ORIGINALS)


@contextmanager
def missed() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError("is missing from the server's files. Restore it from a backup, or upload it again") from error
