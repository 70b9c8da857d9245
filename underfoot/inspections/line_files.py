"""Opens one stored radar line, with its side files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.models import RadarLine
from underfoot.inspections.storage import unpacking
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import open_lines


@contextmanager
def open_line(line: RadarLine) -> Iterator[Radargram]:
    with storage.Scratch() as folder:
        yield line_in(folder, line)


def line_in(folder: Path, line: RadarLine) -> Radargram:
    """Open a line. It can be read for as long as the scratch folder lasts."""
    for name, stored_name in line.files.items():
        try:
            unpacking.local(stored_name)
        except InputError as error:
            raise InputError(error, about=PurePosixPath(line.name).with_name(name)) from error
        storage.backend.link(stored_name, folder / name)
    with open_lines([folder / PurePosixPath(line.name).name], maps_too=True) as opened:
        radargram = next((one for one in opened.lines if one.channel == line.channel), None)
    if radargram is None:
        raise InputError(opened.failures[0].reason if opened.failures else "can no longer be read", about=line.name)
    return replace(radargram, name=line.name)
