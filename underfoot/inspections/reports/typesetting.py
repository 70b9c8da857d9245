"""Sets blocks of text, tables and pictures as a PDF of any length, in bounded memory.

typst holds all that it lays out, at about 0.17 MB a table row. So a document is set a batch at a time, each in a
process of its own, and the batches are joined. report.typ gets the words as JSON, so no user's text is read as markup.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

from django.utils.translation import get_language
from PIL import Image

from underfoot.languages import catalogues
from underfoot.languages.speaking import worded

Block = dict[str, Any]  # Its "kind" names the function of report.typ that sets it.

BATCH_ROWS, _PAGE_ROWS = 900, 40
_ROWS_EACH = {"sheet": 3, "figure": 20}  # what a block weighs, in table rows
_LEADING = ("page", "heading", "aside")  # never parted from what follows
_PICTURES = count()
# Or a fifth of typst's time would go on being given its memory, 4 kB at a time.
_LARGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432"}


@dataclass(frozen=True)
class SheetPicture:
    """A JPEG, which is a third of the size of a PNG: reports go by e-mail. Its file's name holds both values."""

    number: int
    size: tuple[int, int]

    @classmethod
    def of(cls, image: Image.Image, folder: Path) -> "SheetPicture":
        number = next(_PICTURES) % 2**24  # It is written as a colour.
        in_colour = image if image.mode == "RGB" else image.convert("RGB")
        in_colour.save(folder / f"{number}-{image.width}x{image.height}.picture", "JPEG", quality=82, subsampling=0)
        return cls(number, image.size)


def typeset(head: dict[str, Any], blocks: Iterable[Block], folder: Path) -> bytes:
    """`head` has the title, author and footer. The blocks can name the files in `folder`, and no others."""
    source, whole = folder / "report.typ", folder / "report.pdf"
    source.write_bytes(Path(__file__).with_name(source.name).read_bytes())
    language = get_language()
    head = worded(head) | {"language": language.partition("-")[0], "words": catalogues.words("reports", language)}
    done: list[Path] = []
    with ExitStack() as stack:
        typesetter = ThreadPoolExecutor(1)  # Batches wait for it on disk, so drawing never does.
        stack.callback(typesetter.shutdown, cancel_futures=True)
        next_page = typesetter.submit(lambda: 1)
        for batch, following in pairwise(chain(_batches(blocks), [[]])):
            done.append(folder / f"batch-{len(done)}.pdf")
            _write_json(done[-1].with_suffix(".json"), worded(batch))
            data = head | {"is_last": not following, "blocks": done[-1].with_suffix(".json").name}
            next_page = typesetter.submit(_set, data, next_page, source, done[-1])
        next_page.result()
    if len(done) == 1:
        return done[0].read_bytes()
    _run("join", whole, *done)
    return whole.read_bytes()


def _set(data: dict[str, Any], first_page: Future[int], source: Path, target: Path) -> int:
    """Typeset one batch, and return the number of the page after it."""
    _write_json(source.with_suffix(".json"), data | {"first_page": first_page.result()})
    return first_page.result() + int(_run("set", source, target))


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def _run(*arguments: str | Path) -> bytes:
    command = [sys.executable, "-P", "-m", f"{__package__}.typesetter", *arguments]
    return subprocess.run(command, env=_LARGE_PAGES | os.environ, stdout=subprocess.PIPE, check=True).stdout


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch: list[Block] = []
    weight = 0
    for block in blocks:
        for piece in _pieces(block, BATCH_ROWS - weight):
            if weight >= BATCH_ROWS and batch[-1]["kind"] not in _LEADING:
                yield batch
                batch, weight = [], 0
            batch.append(piece)
            weight += len(piece["rows"]) if "rows" in piece else _ROWS_EACH.get(piece["kind"], 1)
    yield batch


def _pieces(block: Block, room: int) -> list[Block]:
    """A long table fills the room that is left in its batch, or at least a page, and then whole batches."""
    if block["kind"] != "table":
        return [block]
    rows = block["rows"]
    cuts = [0, *range(max(room, min(_PAGE_ROWS, BATCH_ROWS)), len(rows), BATCH_ROWS), len(rows)]
    return [block | {"rows": rows[start:stop]} for start, stop in pairwise(cuts) if stop > start]
