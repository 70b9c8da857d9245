"""What Underfoot needs of a store, beyond what Django's own interface gives."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

PIECE_BYTES = 1 << 20

Guard = Callable[[], AbstractContextManager[None]]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Unavailable(OSError):
    """The store is away, or refuses. It may be back soon."""


class Stored(NamedTuple):
    name: str
    size_bytes: int
    modified_at: datetime


class Backend(Protocol):
    is_local: bool  # Its files take room on this machine.
    quick_bytes: int  # of a file that it can gather, hash and put within a request

    def put(self, name: str, file: Path) -> None:
        """The file may be linked, and made read-only."""

    def local(self, name: str) -> Path: ...

    def link(self, name: str, link: Path) -> None:
        """Make a link, in a scratch folder, through which the file can be read for as long as the link is there."""

    def stream(self, name: str) -> BinaryIO: ...

    def walk(self, folder: str) -> Iterator[Stored]: ...

    def exists(self, name: str) -> bool: ...

    def delete(self, name: str) -> None: ...

    def remove_folder(self, name: str) -> None: ...

    def append(self, folder: str, offset: int, stream: Readable, guard: Guard) -> None:
        """Add to the file that is arriving in a folder. What came before the stream broke is kept.

        Each write is made within the guard, and no read.
        """

    def arrived(self, folder: str) -> int: ...

    def gathered(self, folder: str) -> AbstractContextManager[Path]:
        """All that has arrived, as one file on this machine."""
