"""The stored files that rows stand on, and whether the store has exactly those."""

import errno
import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from multiprocessing.pool import ThreadPool

from django.apps import apps
from django.utils import timezone

from underfoot.inspections import storage
from underfoot.inspections.models import Report, SourceFile, Survey
from underfoot.inspections.storage.backend import PIECE_BYTES

SETTLED = timedelta(days=1)  # A younger file with no row may be of an upload that is about to be accepted.

Progress = Callable[[int, int], None]  # files done, of how many


@dataclass(frozen=True, slots=True)
class Kept:
    name: str
    sha256: str  # blank if no row records it
    owner: str = field(default="", compare=False)
    size_bytes: int | None = field(default=None, compare=False)

    def fault(self, found_sha256: str | None) -> str:
        return "missing" if found_sha256 is None else "" if self.sha256 in ("", found_sha256) else "damaged"

    def __str__(self) -> str:
        return f"{self.owner} ({self.name})"


@dataclass
class StoreCheck:
    files: int
    missing: list[Kept]
    damaged: list[Kept]
    orphans: list[storage.Stored]


def kept() -> list[Kept]:
    """Every file that cannot be made again. A model that has any names them, with their hashes, in `stored_files`."""
    return list(dict.fromkeys(_kept()))


def _kept() -> Iterator[Kept]:
    for model in filter(lambda model: hasattr(model, "stored_files"), apps.get_models()):
        for row in model.objects.order_by("pk").iterator():
            is_original = isinstance(row, SourceFile)
            owner = f"{row.name} of survey {row.survey_id}" if is_original else f"{model._meta.verbose_name} {row.pk}"
            size_bytes = row.size_bytes if isinstance(row, SourceFile | Report) else None
            yield from (Kept(name, sha256, owner, size_bytes) for name, sha256 in row.stored_files().items())


def blocks(name: str) -> Iterator[bytes]:
    """Raises FileNotFoundError, even if the file is removed while it is read."""
    with closing(storage.stream(name)) as stream:
        try:
            while block := stream.read(PIECE_BYTES):
                yield block
        except Exception as error:  # boto's and urllib3's share no base class.
            if not storage.backend.exists(name):
                raise FileNotFoundError(name) from error
            raise storage.Unavailable(errno.EIO, f"{name} could not be read to its end ({error})") from error


def stored_sha256(name: str) -> str | None:
    """The hash of a stored file, or None if there is no such file."""
    digest = hashlib.sha256()
    try:
        for block in blocks(name):
            digest.update(block)
    except FileNotFoundError:
        return None
    return digest.hexdigest()


def verify(*, is_quick: bool = False, progress: Progress = lambda *_: None) -> StoreCheck:
    """Safe while surveys come and go. A quick one compares sizes, and reads no file."""
    wanted = kept()
    stored = {one.name: one for one in storage.walk("")}

    def fault(one: Kept) -> str:
        if one.name not in stored or not is_quick:
            return one.fault(stored_sha256(one.name))
        return "" if one.size_bytes in (None, stored[one.name].size_bytes) else "damaged"

    faults = {}
    with ThreadPool(storage.AT_ONCE) as pool:
        for done, (one, found) in enumerate(zip(wanted, pool.imap(fault, wanted), strict=True), 1):
            faults[one] = found
            progress(done, len(wanted))
    still_wanted = kept()
    known = {one.name for one in (*wanted, *still_wanted)}
    surveys = {str(key) for key in Survey.objects.values_list("key", flat=True)}
    return StoreCheck(
        len(wanted),
        missing=[one for one in still_wanted if faults.get(one) == "missing"],
        damaged=[one for one in still_wanted if faults.get(one) == "damaged"],
        orphans=[
            one
            for name, one in stored.items()
            if name not in known and not _is_passing(name, surveys) and storage.backend.exists(name)
        ],
    )


def _is_passing(name: str, surveys: set[str]) -> bool:
    kind, _, rest = name.partition("/")
    return kind in storage.PASSING and rest.partition("/")[0] in surveys


def is_removable(orphan: storage.Stored) -> bool:
    """Whether an orphan is old, and in Underfoot's own folders: a bucket may hold other things."""
    is_ours = orphan.name.partition("/")[0] in (*storage.KEPT, *storage.PASSING)
    return is_ours and orphan.modified_at < timezone.now() - SETTLED
