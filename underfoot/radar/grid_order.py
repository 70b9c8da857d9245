"""Which place in a grid each radar file takes. One that could not be read was still walked, and keeps its place."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from underfoot.radar.formats import FORMATS
from underfoot.radar.reading import Opened

_HEADERS = {suffix for kind in FORMATS for suffix in kind.header_suffixes}


def natural(name: str) -> str:
    """A key that puts LINE2 before LINE10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def unread_lines(opened: Opened) -> list[str]:
    """Failed files of the kind that the lines are, and headers whose data file is missing; one name for each line."""
    read = {PurePosixPath(line.name.lower()) for line in opened.lines}
    suffixes, taken = {path.suffix for path in read} | _HEADERS, {path.with_suffix("") for path in read}
    failed = ((PurePosixPath(failure.name.lower()), failure.name) for failure in opened.failures)
    by_stem = {path.with_suffix(""): name for path, name in failed if path.suffix in suffixes}
    return sorted((name for stem, name in by_stem.items() if stem not in taken), key=natural)


def places(chosen: Sequence[str], read: Sequence[str], unread: Sequence[str]) -> dict[str, int]:
    """The chosen files' places in a grid, from 0. `read` and `unread` are all the survey's.

    Unread files count where they lie between two neighbours, or before the survey's first line.
    """
    chosen = list(dict.fromkeys(chosen))
    rank = {name: index for index, name in enumerate(sorted(set(read), key=natural))}
    place = {name: index for index, name in enumerate(sorted({*read, *unread}, key=natural))}
    found = {name: 0 if rank[name] else place[name] for name in chosen[:1]}
    for before, name in pairwise(chosen):
        are_neighbours = abs(rank[name] - rank[before]) == 1
        found[name] = found[before] + (abs(place[name] - place[before]) if are_neighbours else 1)
    return found
