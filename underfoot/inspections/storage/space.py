"""Room on this machine's disk. Files never take the last of it, since PostgreSQL needs some even to delete."""

import errno
import shutil
from dataclasses import dataclass

from django.conf import settings

USUAL_RESERVE_BYTES = 2_000_000_000  # PostgreSQL's log alone may grow by 1 GB.


@dataclass(frozen=True)
class Disk:
    free_bytes: int
    total_bytes: int
    reserve_bytes: int

    @property
    def room_bytes(self) -> int:
        """What uploads may still take."""
        return max(self.free_bytes - self.reserve_bytes, 0)

    @property
    def is_low(self) -> bool:
        return self.room_bytes < max(self.reserve_bytes, self.total_bytes / 20)

    @property
    def is_full(self) -> bool:
        """Whether jobs stop too. They may use half of the reserve, so that what was uploaded can be finished."""
        return self.free_bytes < self.reserve_bytes / 2


def disk() -> Disk:
    """The disk of the data folder."""
    total_bytes, _, free_bytes = shutil.disk_usage(settings.DATA_DIR)
    return Disk(free_bytes, total_bytes, settings.RESERVE_BYTES or min(USUAL_RESERVE_BYTES, total_bytes // 5))


def require_for_upload(size_bytes: int) -> None:
    _require(size_bytes <= disk().room_bytes)


def for_work() -> int:
    """The bytes that jobs may still take."""
    now = disk()
    return now.free_bytes - now.reserve_bytes // 2


def require_for_work(size_bytes: int = 0) -> None:
    _require(size_bytes <= for_work())


def _require(has_room: bool) -> None:
    if not has_room:
        raise OSError(errno.ENOSPC, "The disk has no room beyond its reserve", str(settings.DATA_DIR))
