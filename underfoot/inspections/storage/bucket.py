"""Files in an S3 bucket, which are read from copies on this machine."""

import errno
import hashlib
import os
import shutil
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from underfoot.inspections.storage import copies
from underfoot.inspections.storage.backend import PIECE_BYTES, Guard, Readable, Stored, Unavailable
from underfoot.inspections.storage.scratch import Scratch

LONGEST_PIECE_BYTES = 64 << 20  # of an arriving file: the most that is lost with the web server that was taking it
_CLIENT = Config(
    connect_timeout=10,
    retries={"mode": "standard", "max_attempts": 3},
    max_pool_connections=32,
    # Stores other than Amazon's may not know the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_TRANSFER = TransferConfig(multipart_threshold=16 << 20, multipart_chunksize=16 << 20, max_concurrency=4)


@contextmanager
def _asking(name: str) -> Iterator[None]:
    """Turns boto's errors into those that a folder would raise."""
    try:
        yield
    except (ClientError, BotoCoreError, Boto3Error) as error:
        code = error.response["Error"].get("Code") if isinstance(error, ClientError) else None
        if code in ("404", "NoSuchKey"):
            raise FileNotFoundError(errno.ENOENT, "No such stored file", name) from error
        raise Unavailable(errno.EIO, f"The file store cannot be used ({code or type(error).__name__})") from error


@cache
def _client(process: int, endpoint: str | None, region: str, access_key: str, secret_key: str) -> Any:
    """Threads may share one, which takes long to make. A forked process may not."""
    session = boto3.Session(access_key, secret_key, region_name=region)
    client = session.client("s3", endpoint_url=endpoint, config=_CLIENT)
    client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)
    return client


def _add_md5(request: Any, **_: Any) -> None:
    """Boto now sends a CRC32 in its place, which MinIO and others do not accept."""
    del request.headers["Content-MD5"]
    request.headers["Content-MD5"] = b64encode(hashlib.md5(request.body, usedforsecurity=False).digest()).decode()


class BucketStorage(S3Storage):
    is_local = False
    quick_bytes = 256_000_000

    def __init__(self, **settings: Any) -> None:
        super().__init__(client_config=_CLIENT, transfer_config=_TRANSFER, max_memory_size=PIECE_BYTES, **settings)

    @property
    def _s3(self) -> Any:
        return _client(os.getpid(), self.endpoint_url, self.region_name, self.access_key, self.secret_key)

    def put(self, name: str, file: Path) -> None:
        self._upload(name, file)
        copies.adopt(name, file)

    def local(self, name: str) -> Path:
        def download(target: Path) -> None:
            with _asking(name):
                copies.make_room(self._s3.head_object(Bucket=self.bucket_name, Key=name)["ContentLength"])
                self._s3.download_file(self.bucket_name, name, str(target), Config=_TRANSFER)

        return copies.fetched(name, download)

    def link(self, name: str, link: Path) -> None:
        link.hardlink_to(self.local(name))

    def stream(self, name: str) -> BinaryIO:
        with _asking(name):
            return self._s3.get_object(Bucket=self.bucket_name, Key=name)["Body"]

    def walk(self, folder: str) -> Iterator[Stored]:
        pages = self._s3.get_paginator("list_objects_v2")
        with _asking(folder):
            for page in pages.paginate(Bucket=self.bucket_name, Prefix=f"{folder}/" if folder else ""):
                files = (one for one in page.get("Contents", ()) if not one["Key"].endswith("/"))
                yield from (Stored(one["Key"], one["Size"], one["LastModified"]) for one in files)

    def exists(self, name: str) -> bool:
        try:
            with _asking(name):
                self._s3.head_object(Bucket=self.bucket_name, Key=name)
        except FileNotFoundError:
            return False
        return True

    def delete(self, name: str) -> None:
        with _asking(name):
            self._s3.delete_object(Bucket=self.bucket_name, Key=name)
        copies.path_of(name).unlink(missing_ok=True)

    def remove_folder(self, name: str) -> None:
        names = [one.name for one in self.walk(name)]
        refused = []
        for first in range(0, len(names), 1000):  # the most that one request takes
            some = [{"Key": one} for one in names[first : first + 1000]]
            with _asking(name):
                answer = self._s3.delete_objects(Bucket=self.bucket_name, Delete={"Objects": some, "Quiet": True})
            refused += answer.get("Errors", ())  # The request as a whole succeeds all the same.
        shutil.rmtree(copies.path_of(name), ignore_errors=True)
        if refused:
            said = f"The file store did not delete {len(refused):,} of the files in {name} ({refused[0].get('Code')})"
            raise Unavailable(errno.EIO, said)

    def append(self, folder: str, offset: int, stream: Readable, guard: Guard) -> None:
        """An object cannot grow, so each piece is one, named by its offset."""
        has_more = True
        while has_more:
            with Scratch() as scratch:
                piece = scratch / "piece"
                piece.touch()
                try:
                    with piece.open("wb") as file:
                        while file.tell() < LONGEST_PIECE_BYTES and (block := stream.read(PIECE_BYTES)):
                            file.write(block)
                finally:
                    if size_bytes := piece.stat().st_size:
                        with guard():
                            self._upload(f"{folder}/{offset}", piece)
            offset, has_more = offset + size_bytes, size_bytes >= LONGEST_PIECE_BYTES

    def arrived(self, folder: str) -> int:
        return sum(piece.size_bytes for piece in self._pieces(folder))

    @contextmanager
    def gathered(self, folder: str) -> Iterator[Path]:
        copies.make_room(self.arrived(folder))
        with Scratch() as scratch:
            with (scratch / "whole").open("wb") as whole:
                for piece in self._pieces(folder):
                    with closing(self.stream(piece.name)) as content, _asking(folder):
                        shutil.copyfileobj(content, whole, PIECE_BYTES)
            yield scratch / "whole"

    def _pieces(self, folder: str) -> Iterator[Stored]:
        """The pieces that follow each other from the start."""
        pieces, offset = {int(PurePosixPath(piece.name).name): piece for piece in self.walk(folder)}, 0
        while piece := pieces.pop(offset, None):
            yield piece
            offset += piece.size_bytes

    def _upload(self, name: str, file: Path) -> None:
        with _asking(name):
            self._s3.upload_file(str(file), self.bucket_name, name, Config=_TRANSFER)
