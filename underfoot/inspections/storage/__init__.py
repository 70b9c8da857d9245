"""Every stored file, in a folder or in S3. A name is written once, so a copy of it never goes out of date.

The first part of a name says what the file is. Those under `KEPT` are backed up, and a row holds their hash.
"""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from django.core.files.storage import default_storage

from underfoot.inspections.storage import copies
from underfoot.inspections.storage.backend import Backend, Stored, Unavailable
from underfoot.inspections.storage.scratch import Scratch

__all__ = ["Scratch", "Stored", "Unavailable"]

ORIGINALS, CHECKS, REPORTS, MODELS, RASTERS = KEPT = ("originals", "checks", "reports", "models", "rasters")
UNPACKED, ARRIVING = PASSING = ("unpacked", "arriving")  # members of archives; parts of unfinished uploads
OF_A_SURVEY = (ORIGINALS, CHECKS, RASTERS, UNPACKED, ARRIVING)  # These have a folder for each survey's key.
AT_ONCE = 8  # files on their way to or from S3

backend = cast(Backend, default_storage)


def new_name(folder: str, given: str) -> str:
    """A name that no file has had, and that any store takes. It ends as `given` does, for whoever looks in."""
    return f"{folder}/{secrets.token_hex(8)}-{plain(given)}"


def plain(given: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", PurePosixPath(given).name)[-80:]


def store(name: str, content: bytes | Path, *, is_ours: bool = False) -> None:
    """Whole or not at all, and safely on disk when it returns. A file that `is_ours` is linked instead of copied."""
    if isinstance(content, Path) and is_ours:
        backend.put(name, content)
        return
    copies.make_room(content.stat().st_size if isinstance(content, Path) else len(content))
    with Scratch() as folder:
        if isinstance(content, Path):
            shutil.copyfile(content, folder / "content")
        else:
            (folder / "content").write_bytes(content)
        backend.put(name, folder / "content")


def store_all(files: Mapping[str, Path]) -> None:
    """Files that are ours, by their new names."""
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(backend.put, files, files.values()))


def local(name: str) -> Path:
    """The file on this machine, to be read now. Raises FileNotFoundError."""
    return backend.local(name)


def local_folder(name: str) -> Path:
    """As `local`, for all the files under a name."""
    if not (files := [one.name for one in walk(name)]):
        raise FileNotFoundError(2, "No such stored folder", name)
    paths = [local(file) for file in files]
    return paths[0].parents[len(PurePosixPath(files[0]).relative_to(name).parts) - 1]


def stream(name: str) -> BinaryIO:
    """Read a file from start to end, with no copy on this machine. Raises FileNotFoundError."""
    return backend.stream(name)


def walk(folder: str) -> Iterator[Stored]:
    """Every file under a name, at any depth."""
    return backend.walk(folder)


def remove(name: str) -> None:
    backend.delete(name)


def remove_folder(name: str) -> None:
    backend.remove_folder(name)


def remove_survey(key: object) -> None:
    for kind in OF_A_SURVEY:
        remove_folder(f"{kind}/{key}")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
