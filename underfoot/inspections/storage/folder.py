"""Files in a folder, which are read where they lie."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from django.core.files.storage import FileSystemStorage

from underfoot.inspections.storage.backend import PIECE_BYTES, Guard, Readable, Stored

_NO_LINKS = (errno.EXDEV, errno.EPERM, errno.EOPNOTSUPP)  # another disk, or a network share


class FolderStorage(FileSystemStorage):
    is_local = True
    quick_bytes = 4_000_000_000

    def put(self, name: str, file: Path) -> None:
        target = self._made_room_for(name)
        draft = target.with_name(f".{secrets.token_hex(8)}")
        try:
            try:
                draft.hardlink_to(file)
            except OSError as error:
                if error.errno not in _NO_LINKS:
                    raise
                shutil.copyfile(file, draft)
            draft.chmod(0o400)
            sync(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        sync(target.parent)

    def local(self, name: str) -> Path:
        (path := Path(self.path(name))).stat()
        return path

    def link(self, name: str, link: Path) -> None:
        link.symlink_to(self.local(name))

    def stream(self, name: str) -> BinaryIO:
        return self.local(name).open("rb")

    def walk(self, folder: str) -> Iterator[Stored]:
        for parent, _, names in os.walk(self.path(folder)):
            for path in (Path(parent, name) for name in sorted(names)):
                with suppress(FileNotFoundError):
                    facts, name = path.stat(), path.relative_to(self.location).as_posix()
                    yield Stored(name, facts.st_size, datetime.fromtimestamp(facts.st_mtime, UTC))

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self.path(name), ignore_errors=True)

    def append(self, folder: str, offset: int, stream: Readable, guard: Guard) -> None:
        path = None
        while block := stream.read(PIECE_BYTES):
            with guard(), (path := self._made_room_for(f"{folder}/0")).open("ab") as file:
                file.write(block)
        if path:
            with suppress(FileNotFoundError):  # It has just been kept, or taken out.
                sync(path)

    def arrived(self, folder: str) -> int:
        return sum(piece.size_bytes for piece in self.walk(folder))

    @contextmanager
    def gathered(self, folder: str) -> Iterator[Path]:
        (path := self._made_room_for(f"{folder}/0")).touch(0o600)
        yield path

    def _made_room_for(self, name: str) -> Path:
        Path(self.location).mkdir(mode=0o700, exist_ok=True)
        (path := Path(self.path(name))).parent.mkdir(parents=True, exist_ok=True)
        return path


def sync(path: Path) -> None:
    """Returns once the file, or the folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
