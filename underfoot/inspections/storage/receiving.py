"""Takes uploads to disk as they arrive, hashing them on the way."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from underfoot.inspections.storage import space
from underfoot.messages import Message

Upload: TypeAlias = TemporaryUploadedFile | Path

ABANDONED_S = 24 * 3600
NAME_BYTES = 255
SYNC_BYTES = 64 << 20  # A file goes to disk as it comes, so that little is left to wait for at its end.


class TooLarge(RequestDataTooBig):
    """Its text is for users, as that of Django's own is not."""


class HashingUploadHandler(TemporaryFileUploadHandler):
    """Each file comes out with a `sha256`. None is held open, because a survey may have thousands."""

    chunk_size = 1 << 20

    def handle_raw_input(self, input_data: Any, meta: Any, content_length: int, *args: Any, **kwargs: Any) -> None:
        if content_length > settings.UPLOAD_MAX_BYTES:
            raise TooLarge(Message("too_large", "An upload may hold at most {:g} GB.", settings.UPLOAD_MAX_BYTES / 1e9))
        self.bytes_to_come = content_length

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.digest = hashlib.sha256()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        space.require_for_upload(self.bytes_to_come)  # Only files need room: a form that deletes has none.
        self.bytes_to_come -= len(raw_data)
        super().receive_data_chunk(raw_data, start)
        self.digest.update(raw_data)
        if start // SYNC_BYTES != (start + len(raw_data)) // SYNC_BYTES:
            os.fsync(self.file.fileno())

    def file_complete(self, file_size: int) -> Any:
        upload = super().file_complete(file_size)
        upload.sha256 = self.digest.hexdigest()
        upload.file.file.close()  # the descriptor alone: closing the wrapper would delete the file
        return upload


@contextmanager
def on_disk(upload: Upload) -> Iterator[Path]:
    """The file under its own name, by which readers tell its format and name it in their messages."""
    if isinstance(upload, Path):
        yield upload
        return
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder, upload.name.encode()[-NAME_BYTES:].decode(errors="ignore"))
        os.link(upload.temporary_file_path(), path)
        yield path


def clear_incoming() -> None:
    """Remove what a killed server left of uploads that were never accepted."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():
        with suppress(FileNotFoundError):  # An upload has just ended.
            if path.is_file() and path.stat().st_mtime < time.time() - ABANDONED_S:
                path.unlink()
