"""A file that only takes up room. If something else fills the disk, it goes, so that PostgreSQL can still delete."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

SIZE_BYTES = 64 << 20  # four segments of PostgreSQL's log


def tend(data: Path) -> None:
    spare, free_bytes = data / "spare-space", shutil.disk_usage(data).free
    if free_bytes < SIZE_BYTES / 2:
        spare.unlink(missing_ok=True)
    elif free_bytes > 3 * SIZE_BYTES and (data / "postgres").exists() and not spare.exists():
        with suppress(OSError), spare.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, SIZE_BYTES)
