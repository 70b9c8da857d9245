"""Sets blocks of text, tables and pictures as a PDF of any length, in bounded memory.

typst holds all that it lays out, at about 0.17 MB a table row. So a document is set a batch at a time, each in a
process of its own, and the batches are joined. report.typ gets the words as JSON, so no user's text is read as markup.
"""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

Block = dict[str, Any]  # Its "kind" names the function of report.typ that sets it.

BATCH_ROWS, _PAGE_ROWS = 300, 40
_ROWS_EACH = {"sheet": 6, "figure": 20}  # what a block weighs, in table rows
_LEADING = ("page", "heading", "aside")  # never parted from what follows


def typeset(head: dict[str, Any], blocks: Iterable[Block], folder: Path) -> bytes:
    """`head` has the title, author and footer. The blocks can name the files in `folder`, and no others."""
    source, whole = folder / "report.typ", folder / "report.pdf"
    source.write_bytes(Path(__file__).with_name(source.name).read_bytes())
    done: list[Path] = []
    with ThreadPoolExecutor(1) as typesetter:  # It sets one batch while the next is being drawn.
        next_page = typesetter.submit(lambda: 1)
        for batch, following in pairwise(chain(_batches(blocks), [[]])):
            data = head | {"first_page": next_page.result(), "is_last": not following, "blocks": batch}
            done.append(folder / f"from-page-{data['first_page']}.pdf")
            next_page = typesetter.submit(_set, data, source, done[-1])
        next_page.result()
    if len(done) == 1:
        return done[0].read_bytes()
    _run("join", whole, *done)
    return whole.read_bytes()


def _set(data: dict[str, Any], source: Path, target: Path) -> int:
    """Typeset one batch, and return the number of the page after it."""
    source.with_suffix(".json").write_text(json.dumps(data, default=asdict, ensure_ascii=False), encoding="utf-8")
    return data["first_page"] + int(_run("set", source, target))


def _run(*arguments: str | Path) -> bytes:
    command = [sys.executable, "-P", "-m", f"{__package__}.typesetter", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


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
