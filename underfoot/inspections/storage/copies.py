"""This machine's copies of files in S3. Beyond a limit, or on a full disk, the least recently used make way."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils._os import safe_join

from underfoot.inspections.storage import space
from underfoot.inspections.storage.scratch import Scratch, clear_scratch, machine_lock

IN_USE_S = 60  # A copy stays for this long after it was asked for, and for as long as a scratch folder links to it.
TRIM_EVERY = 0.02  # of the limit, in bytes that this process has added

_added_bytes = 0


def path_of(name: str) -> Path:
    return Path(safe_join(settings.COPIES_DIR, name))


def fetched(name: str, download: Callable[[Path], None]) -> Path:
    """The copy, which is downloaded once however many ask for it at the same time."""
    if _touch(path := path_of(name)):
        return path
    with machine_lock("download", name):
        if not _touch(path):
            with Scratch() as folder:
                download(folder / "copy")
                adopt(name, folder / "copy")
    return path


def adopt(name: str, file: Path) -> None:
    """Take a file in the data folder as the copy."""
    global _added_bytes
    with file.open("rb") as content:
        os.fsync(content.fileno())  # or a power cut could leave a copy that is cut off
    file.chmod(0o400)
    file.touch()
    settings.COPIES_DIR.mkdir(mode=0o700, exist_ok=True)
    (path := path_of(name)).parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.hardlink_to(file)
    is_first, _added_bytes = not _added_bytes, _added_bytes + file.stat().st_size + 1
    if is_first or _added_bytes > TRIM_EVERY * settings.COPIES_MAX_BYTES:
        _added_bytes = 1
        trim()


def make_room(size_bytes: int = 0) -> None:
    """Drop copies if the disk lacks that much room for work. Raises OSError if it still does."""
    if size_bytes > space.for_work():
        trim(size_bytes)
        space.require_for_work(size_bytes)


def trim(needed_bytes: int = 0) -> None:
    clear_scratch()
    copies, now = [], time.time()
    for parent, folders, names in os.walk(settings.COPIES_DIR):
        with suppress(OSError):
            if not (folders or names) and Path(parent).stat().st_mtime < now - IN_USE_S:
                Path(parent).rmdir()
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                copies.append((path, path.stat()))
    excess_bytes = sum(facts.st_size for _, facts in copies) - settings.COPIES_MAX_BYTES
    now_disk = space.disk()
    excess_bytes = max(excess_bytes, needed_bytes + now_disk.reserve_bytes - now_disk.free_bytes)
    for path, _ in sorted(copies, key=lambda copy: copy[1].st_mtime):
        if excess_bytes <= 0:
            return
        with suppress(FileNotFoundError):
            if (facts := path.stat()).st_nlink == 1 and facts.st_mtime < now - IN_USE_S:
                path.unlink()
                excess_bytes -= facts.st_size


def _touch(path: Path) -> bool:
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True
