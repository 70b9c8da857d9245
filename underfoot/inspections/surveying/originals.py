"""Opens a survey's files. The readers see a tree of links, so nothing can happen to an original."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from underfoot.archives import is_archive, is_litter
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.models import SourceFile
from underfoot.inspections.storage import unpacking
from underfoot.radar.formats import FORMATS
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import Failure, Opened, open_lines

_SIDE_SUFFIXES = {".srt", *(suffix for kind in FORMATS for suffix in kind.header_suffixes + kind.side_suffixes)}


@dataclass(frozen=True)
class Tree:
    """A survey's files as they were uploaded, with a folder in place of each archive."""

    root: Path
    stored_names: dict[str, str] = field(default_factory=dict)  # by the path within it
    failures: list[Failure] = field(default_factory=list)

    def files_of(self, line: Radargram) -> dict[str, str]:
        """The stored names of its data file and its side files, by their own names."""
        return {path.name: self.stored_names[path.relative_to(self.root).as_posix()] for path in line.files}


@contextmanager
def laid_out(sources: Sequence[SourceFile]) -> Iterator[Tree]:
    with storage.Scratch() as scratch:
        (tree := Tree(scratch / "survey")).root.mkdir()
        with ThreadPoolExecutor(storage.AT_ONCE) as threads:
            tree.failures.extend(one for some in threads.map(partial(_lay_out, tree), sources) for one in some)
        _join_side_files(tree)
        yield tree


def _join_side_files(tree: Tree) -> None:
    """Move a side file that was added by itself beside its namesake, if only one folder has that, and lacks it."""
    folders = defaultdict(set)
    for path in map(PurePosixPath, tree.stored_names):
        if path.suffix.lower() not in _SIDE_SUFFIXES:
            for stem in (path.stem, path.name):
                folders[stem.lower()].add(path.parent)
    present = {name.lower() for name in tree.stored_names}
    for name in [name for name in tree.stored_names if "/" not in name]:
        side = PurePosixPath(name.lower())
        if side.suffix in _SIDE_SUFFIXES and len(homes := folders[side.stem]) == 1:
            beside = str(min(homes) / name)
            if beside.lower() not in present:
                (tree.root / name).rename(tree.root / beside)
                tree.stored_names[beside] = tree.stored_names.pop(name)


def _lay_out(tree: Tree, source: SourceFile) -> list[Failure]:
    target = tree.root / source.name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with unpacking.missed():
            if not is_archive(target) or is_litter(target.name):
                storage.backend.link(source.stored_name, target)
                tree.stored_names[source.name] = source.stored_name
                return []
            members, failures = unpacking.unpack(source.stored_name, target)
    except InputError as error:
        return [Failure(source.name, error.message)]
    tree.stored_names.update({f"{source.name}/{member}": name for member, name in members.items()})
    return [Failure(f"{source.name}/{one.name}", one.reason) for one in failures]


def open_survey(tree: Tree) -> Opened:
    """Open a survey's lines, each named by its path within the tree."""
    entries = sorted(entry for entry in tree.root.iterdir() if not is_litter(entry.name))
    loose = [entry for entry in entries if not entry.is_dir()]
    found = Opened(failures=list(tree.failures))
    for paths in [loose, *([entry] for entry in entries if entry.is_dir())]:
        folder = Path() if paths is loose else Path(paths[0].name)
        with open_lines(paths) as opened:
            found.lines.extend(replace(line, name=str(folder / line.name)) for line in opened.lines)
            found.ignored.extend(str(folder / name) for name in opened.ignored)
            found.failures.extend(
                one if one.name == str(folder) else Failure(str(folder / one.name), one.reason)
                for one in opened.failures
            )
    return found
