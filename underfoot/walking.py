"""Finding the files in folders and archives, and naming them. A bad file fails alone."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from underfoot.archives import MAX_PATH_DEPTH, NO_ROOM, Failure, expand, is_archive, is_litter
from underfoot.errors import InputError
from underfoot.messages import Message

_LISTENER: ContextVar[Callable[[Path], None] | None] = ContextVar("listener", default=None)


class Walk:
    """Archives are unpacked under `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._seen: set[Path] = set()

    def files(self, given: Path, failures: list[Failure]) -> list[tuple[Path, str]]:
        """The files at or under a path that have not been met before, each with its name within that path."""
        return self._find(given, PurePosixPath(), failures)

    def _find(self, path: Path, name: PurePosixPath, failures: list[Failure]) -> list[tuple[Path, str]]:
        label = str(name) if name.parts else path.name or str(path)
        with failing_alone(label, failures):
            if not path.exists():
                raise InputError("does not exist")
            if not (path.is_dir() or path.is_file()):
                raise InputError("is not a file or a folder")
            if len(name.parts) > MAX_PATH_DEPTH:
                raise InputError("lies more than {} folders deep", MAX_PATH_DEPTH)
            if (real := Path(os.path.realpath(path))) in self._seen and (name.parts or path.is_dir()):
                return []
            self._seen.add(real)
            if path.is_file() and not is_archive(path):
                return [(path, label)]
            if path.is_file():
                archive, path = path, Path(mkdtemp(dir=self._scratch))
                failures.extend(Failure(str(name / one.name), one.reason) for one in expand(archive, path))
            inside = sorted(entry for entry in path.iterdir() if not is_litter(entry.name))
            return [found for entry in inside for found in self._find(entry, name / entry.name, failures)]
        return []


@contextmanager
def told_to(listener: Callable[[Path], None]) -> Iterator[None]:
    """Within this block, the listener hears of each file before a reader opens it."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


@contextmanager
def failing_alone(name: str, failures: list[Failure], opening: Path | None = None) -> Iterator[None]:
    if opening and (listener := _LISTENER.get()):
        listener(opening)
    try:
        yield
    except InputError as error:
        failures.append(Failure(name, error.message))
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        failures.append(Failure(name, Message("unreadable", "cannot be read ({})", error.strerror)))


def distinct_names(
    names: Mapping[Path, Sequence[str]], others: Mapping[Path, Sequence[str]] | None = None
) -> dict[Path, dict[str, str]]:
    """New names by given path. Where two gave the same name, enough of their own paths is put in front.

    `others` are renamed with the rest, but may clash.
    """
    owners = defaultdict(set)
    for path, own in names.items():
        for name in own:
            owners[name].add(path)
    clashing = {path for paths in owners.values() if len(paths) > 1 for path in paths}
    shared = Path(os.path.commonpath([path.parent for path in clashing])) if clashing else Path()
    renamed = {}
    for path, own in names.items():
        prefix = PurePosixPath(path.relative_to(shared).as_posix()) if path in clashing else PurePosixPath()
        renamed[path] = {
            name: str(prefix if name == path.name and prefix.parts else prefix / name)
            for name in (*own, *(others or {}).get(path, ()))
        }
    return renamed
