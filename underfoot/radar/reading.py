"""From files, folders and archives to radar lines. A bad file fails alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from underfoot.archives import Failure, is_archive, unpack
from underfoot.errors import InputError
from underfoot.messages import Message
from underfoot.radar.formats import FORMATS, PICTURE, identify
from underfoot.radar.formats.mala import RD3, RD7
from underfoot.radar.formats.picture import is_map
from underfoot.radar.formats.source import Folder, Format, Source
from underfoot.radar.radargram import Radargram
from underfoot.walking import Walk, distinct_names, failing_alone

__all__ = ["Failure", "Opened", "open_lines", "unpack"]

_HEADER_OF = {suffix: kind for kind in FORMATS for suffix in kind.header_suffixes}
_SIDE_SUFFIXES = {suffix for kind in FORMATS for suffix in kind.header_suffixes + kind.side_suffixes}
_UNKNOWN = Message("unknown_format", "is not in a known radar format ({})", ", ".join(kind.name for kind in FORMATS))


@dataclass(frozen=True)
class Opened:
    lines: list[Radargram] = field(default_factory=list)  # each is identified by (name, channel)
    failures: list[Failure] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # files in folders and archives that are not radar lines


@contextmanager
def open_lines(paths: Sequence[Path], *, maps_too: bool = False) -> Iterator[Opened]:
    """Open files, folders and archives. Lines from an archive can be read only while the context lasts.

    A file that is named in `paths` gives lines or a failure, unless it is a side file of another that is named.
    A GeoTIFF is no radar picture, unless `maps_too`, which opens one that is already stored as a line.
    """
    with TemporaryDirectory(prefix="underfoot-") as scratch:
        reader = _Reader(Path(scratch), maps_too)
        given = {path.absolute(): reader.read(path.absolute()) for path in map(Path, paths)}
        for path, opened in given.items():
            reader.account_for_rest(path, opened)
        merged = _merge(given)
        _drop_coarser_copies(merged)
        _warn_of_stray_pictures(merged)
        yield merged


class _Reader:
    def __init__(self, scratch: Path, maps_too: bool) -> None:
        self.walk, self.maps_too = Walk(scratch), maps_too
        self.folder = cache(Folder)
        self.claimed: set[Path] = set()  # side files of the data files met
        self.rest: dict[Path, list[Source]] = defaultdict(list)  # by given path: files in no data format

    def read(self, given: Path) -> Opened:
        opened = Opened()
        sources = [
            Source(path, name, self.folder(path.parent)) for path, name in self.walk.files(given, opened.failures)
        ]
        identified = []
        for source in sources:
            with failing_alone(source.name, opened.failures, source.path):
                kind = identify(source)
                if kind and (kind is not PICTURE or self.maps_too or not is_map(source)):
                    identified.append((source, kind))
                else:
                    self.rest[given].append(source)
        has_vendor_files = any(kind is not PICTURE for _, kind in identified)
        for source, kind in identified:
            if kind is PICTURE and has_vendor_files:  # a site sketch, a photo, or a screenshot of a line that is here
                opened.ignored.append(source.name)
            else:
                self._read_file(source, kind, opened)
        return opened

    def _read_file(self, source: Source, kind: Format, opened: Opened) -> None:
        with failing_alone(source.name, opened.failures, source.path):
            self.claimed.update(filter(None, map(source.side, kind.header_suffixes + kind.side_suffixes)))
            if source.size == 0:
                raise InputError("is empty")
            opened.lines.extend(kind.read(source))
        self.claimed.update(source.used)

    def account_for_rest(self, given: Path, opened: Opened) -> None:
        """Say what became of each file that gave no line, now that all side files are known."""
        rest = [source for source in self.rest.pop(given, []) if source.path not in self.claimed]
        for source in rest:
            if source.path == given or source.suffix in _HEADER_OF:
                opened.failures.append(Failure(source.name, _why_not_a_line(source)))
            else:
                opened.ignored.append(source.name)
        if not (opened.lines or opened.failures) and (given.is_dir() or is_archive(given)):
            opened.failures.append(Failure(given.name or str(given), Message("no_radar_files", "holds no radar files")))


def _why_not_a_line(source: Source) -> str:
    if source.size == 0:
        return Message("invalid", "is empty")
    if kind := _HEADER_OF.get(source.suffix):
        return Message("side_file_alone", "is only the header of a {} line; its data file is needed too", kind.name)
    if source.suffix in _SIDE_SUFFIXES:
        return Message("side_file_alone", "is only a side file; the radar file that it belongs to is needed too")
    if is_map(source):
        return Message("is_a_map", "is a terrain model or an orthomosaic, not a radar picture")
    return _UNKNOWN


def _drop_coarser_copies(opened: Opened) -> None:
    """Newer MALA units write each line twice, in 32 and in 16 bits. Keeping both would double every finding."""
    finer = {(line.files[1], line.data.shape) for line in opened.lines if line.format == RD7}
    copies = [line for line in opened.lines if line.format == RD3 and (line.files[1], line.data.shape) in finer]
    opened.ignored.extend(dict.fromkeys(line.name for line in copies))
    opened.lines[:] = [line for line in opened.lines if line not in copies]


def _merge(given: dict[Path, Opened]) -> Opened:
    """Join what each path gave."""
    names = distinct_names(
        {path: _names(opened) for path, opened in given.items()}, {path: one.ignored for path, one in given.items()}
    )
    merged = Opened()
    met: set[Path] = set()
    for path, opened in given.items():
        named = names[path]
        merged.lines.extend(replace(line, name=named[line.name]) for line in opened.lines if line.files[0] not in met)
        merged.failures.extend(replace(failure, name=named[failure.name]) for failure in opened.failures)
        merged.ignored.extend(named[name] for name in opened.ignored)
        met.update(line.files[0] for line in opened.lines)
    return merged


def _warn_of_stray_pictures(opened: Opened) -> None:
    """A picture that was named is read, but among vendor files it may have been swept up with them."""
    if any(not line.is_picture for line in opened.lines):
        note = Message(
            "stray_picture",
            "came with radar files, and was read as a radar picture; leave it out if it is a sketch or a photo",
        )
        opened.lines[:] = [replace(x, warnings=(*x.warnings, note)) if x.is_picture else x for x in opened.lines]


def _names(opened: Opened) -> list[str]:
    return [line.name for line in opened.lines] + [failure.name for failure in opened.failures]
