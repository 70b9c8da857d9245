"""The visible sheets of an Excel workbook, as rows of text."""

import io
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias
from zipfile import BadZipFile, ZipFile

from underfoot.errors import InputError
from underfoot.geo.files.cells import as_text
from underfoot.geo.files.content import parse_xml

Rows: TypeAlias = list[tuple[int, list[str]]]  # each with its number, as a spreadsheet shows it

LARGEST_WORKBOOK_MB = 32  # unpacked
MOST_CELLS = 3_000_000  # with the empty ones between the others
_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError),
    *(ValueError, BadZipFile, zlib.error),
)


def read_sheets(content: bytes, name: str) -> dict[str, Rows]:
    """The sheets that hold anything, by their titles."""
    try:
        _check_parts(ZipFile(io.BytesIO(content)))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that are not read
            return {title: rows for title, rows in _sheets(content) if rows}
    except InputError as error:
        raise InputError(error, about=name) from None
    except _DAMAGE as error:
        raise InputError("it is damaged, has a password, or is not really an .xlsx workbook.", about=name) from error


def _check_parts(archive: ZipFile) -> None:
    parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    if sum(part.file_size for part in parts) > LARGEST_WORKBOOK_MB * 2**20:
        raise InputError("it unpacks to over {} MB. Save the sheet as CSV.", LARGEST_WORKBOOK_MB)
    for part in parts:
        if part.filename.endswith((".xml", ".rels")):
            with archive.open(part) as stream:
                parse_xml(stream.read(part.file_size))


def _sheets(content: bytes) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook  # slow to import

    stored, typed = (load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (True, False))
    cells_left = MOST_CELLS
    for sheet, formulas in zip(stored.worksheets, typed.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Many writers state them wrongly.
        formulas.reset_dimensions()
        rows = []
        for number, (cells, as_typed) in enumerate(zip(sheet.rows, formulas.rows, strict=True), start=1):
            if (cells_left := cells_left - len(cells) - 1) < 0:
                raise InputError("it spans over {:,} cells. Save the sheet as CSV.", MOST_CELLS)
            if any(texts := [_text(*pair) for pair in zip(cells, as_typed, strict=True)]):
                rows.append((number, texts))
        yield sheet.title, rows


def _text(cell: Any, as_typed: Any) -> str:
    """A formula that was never calculated stays as it was typed, so that it cannot pass for an empty cell."""
    return as_text(as_typed.value if cell.value is None and cell.data_type == "n" else cell.value)
