"""The pieces that a PDF is made of. report.typ sets each kind."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.utils.translation import pgettext_lazy

from underfoot.inspections.presentation import tables
from underfoot.inspections.reports.canvas import Figure
from underfoot.inspections.reports.typesetting import Block

NEW_PAGE: Block = {"kind": "page", "only_from_first": False}
OFF_THE_FIRST_PAGE: Block = NEW_PAGE | {"only_from_first": True}
SIGNATURES: Block = {"kind": "signatures", "person": pgettext_lazy("person", "Name")}


def heading(text: str, level: int = 1) -> Block:
    return {"kind": "heading", "text": text, "level": level}


def prose(text: str) -> Block:
    return {"kind": "prose", "text": text}


def aside(text: str) -> Block:
    """Says how to read what follows it."""
    return {"kind": "aside", "text": text}


def notice(title: str, text: str) -> Block:
    return {"kind": "notice", "title": title, "text": text}


def bullets(items: Iterable[str]) -> Block:
    return {"kind": "bullets", "items": list(items)}


def facts(pairs: Iterable[tuple[str, str]]) -> Block:
    return {"kind": "facts", "pairs": [(title, str(text)) for title, text in pairs if text]}


def table(columns: Sequence[tables.Column], records: Iterable[Any], size_pt: float = 7.5) -> Block:
    filled = tables.tabulate(columns, records)
    return {"kind": "table", "columns": filled.columns, "rows": filled.rows, "size_pt": size_pt}


def section(title: str, note: str, listed: Block) -> Iterator[Block]:
    """A heading with its table; or nothing, if the table is empty."""
    if listed["rows"]:
        yield from (heading(title), aside(note), listed)


def figure(drawn: Figure, folder: Path) -> Block:
    file = saved(drawn.svg, ".svg", folder)
    return {"kind": "figure", "title": drawn.title, "file": file, "labels": drawn.labels, "legend": drawn.legend}


def saved(content: bytes, suffix: str, folder: Path) -> str:
    """The name by which a block can show it."""
    path = folder / f"{uuid4().hex}{suffix}"
    path.write_bytes(content)
    return path.name
