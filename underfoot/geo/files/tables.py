"""The one reader for tables that users type or export, as text or as a workbook."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from underfoot.errors import InputError
from underfoot.geo.files.cells import CellTable, tidy
from underfoot.geo.files.columns import recognise, unit_of
from underfoot.geo.files.content import read_bytes, read_text
from underfoot.geo.files.import_log import current_import
from underfoot.geo.files.numbers import is_number
from underfoot.geo.files.workbooks import Rows, read_sheets
from underfoot.messages import phrase

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", *WORKBOOK_SUFFIXES)
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
MOST_ROWS = 1_000_000
_HEADER_WITHIN_ROWS = 50
_USUAL_MARK = {",": ".", "\t": ".", ";": ",", "|": ".", " ": "."}  # by separator
_TOTALS = ("total", "totals", "sum", "summe", "合计", "合計", "总计", "總計")


def read_table(path: Path, example: str) -> CellTable:
    """The header is the row with the most known headings. `example` is one that the caller could use."""
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise InputError("this type of workbook cannot be read. Save it as .xlsx or CSV.", about=path.name)
    rows, usual_mark = (_best_sheet(path, example), ".") if path.suffix.lower() in WORKBOOK_SUFFIXES else _split(path)
    if not (header := _header(rows)):
        raise InputError('no header row was found. Put one above the values, such as "{}".', example, about=path.name)
    if len(rows) > MOST_ROWS + 1:
        raise InputError("it has over {:,} rows. Split it.", MOST_ROWS, about=path.name)
    above, headings, below = rows[: header[1]], rows[header[1]][1], rows[header[1] + 1 :]
    below = [(number, cells) for number, cells in below if "".join(cells).strip("-=:` ") and cells != headings]
    if below and _is_units(below[0][1]):
        units = below.pop(0)[1] + [""] * len(headings)
        headings = [f"{name} ({unit})" if unit_of(unit) else name for name, unit in zip(headings, units, strict=False)]
    body, remarks = _without_remarks(below, len(headings))
    table = CellTable(path.name, headings, body, usual_mark)
    table.preamble = "\n".join(",".join(cells) for _, cells in above)
    for row in table.rows if path.suffix.lower() not in WORKBOOK_SUFFIXES else ():
        if any(row.cells[len(headings) :]):
            with row.located():
                raise InputError(
                    "it has {} values under {} headings. If the numbers have decimal commas, separate the columns "
                    "with semicolons.",
                    len(row.cells),
                    len(headings),
                )
    if not body:
        raise table.error("it has no rows below its header.")
    values_above = [number for number, cells in above if sum(map(is_number, cells)) > 1 and cells[0][:1] != "#"]
    table.report_left_out(values_above, phrase("above the header"))
    table.report_left_out(remarks, phrase("a comment, a note or a total"))
    return table


def _split(path: Path) -> tuple[Rows, str]:
    """The rows, split by the separator that gives the best header; and the decimal mark that is usual with it."""
    text = read_text(path)

    def merit(separator: str) -> tuple[float, float]:
        header = _header(list(islice(_rows(text[:100_000], separator), _HEADER_WITHIN_ROWS)), separator == " ")
        return (header[0][0] - (separator == " "), header[0][1]) if header else (-1, 0)

    try:
        separator = max(_USUAL_MARK, key=merit)
        return list(islice(_rows(text, separator, is_whole=True), MOST_ROWS + 2)), _USUAL_MARK[separator]
    except csv.Error as error:
        raise InputError(
            "it cannot be read as a table ({}). Check its quotation marks.", error, about=path.name
        ) from None


def _rows(text: str, separator: str, *, is_whole: bool = False) -> Iterator[tuple[int, list[str]]]:
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    last_line = 0
    for number, cells in enumerate(lines, start=1):
        # A quotation mark that is never closed makes one cell of all the rows after it.
        if is_whole and cells and lines.line_num > last_line + 1 and text.endswith(f'"{cells[-1]}'):
            raise csv.Error(f"row {number} runs on into the rows below it")
        last_line = lines.line_num
        yield number, [tidy(cell) for cell in cells]


def _best_sheet(path: Path, example: str) -> Rows:
    """The one whose header is most like the example."""
    sheets, wanted = read_sheets(read_bytes(path), path.name), _roles(example.split(","))
    roles = {name: _roles(rows[found[1]][1]) for name, rows in sheets.items() if (found := _header(rows))}
    merits = {name: (len(found & wanted), len(found) > 1) for name, found in roles.items()}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            'the sheets "{}" and "{}" both hold such a table. Keep only one.', best[0], best[1], about=path.name
        )
    if best and len(sheets) > 1:
        current_import().warn(path.name, "sheets_unused", 'of its {} sheets, only "{}" was read.', len(sheets), best[0])
    return sheets[best[0]] if best else []


def _roles(cells: Sequence[str]) -> set[str]:
    return {found[0] for cell in cells if (found := recognise(cell))}


def _header(rows: Rows, is_split_at_spaces: bool = False) -> tuple[tuple[int, float], int] | None:
    """How many of its headings are known, and what share of them; and its index."""
    found = []
    for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        known, filled = len(_roles(cells)), sum(map(bool, cells))
        # Split at its spaces, a title can look like a header, so there most words must be known.
        if known > (filled / 2 if is_split_at_spaces else 0) and not any(map(is_number, cells)):
            found.append(((known, known / filled), index))
    return max(found, key=lambda one: (one[0][0], -one[1]), default=None)


def _is_units(cells: list[str]) -> bool:
    return any(map(unit_of, cells)) and not any(re.search(r"\d", cell) for cell in cells)


def _without_remarks(rows: Rows, columns: int) -> tuple[Rows, list[int]]:
    """The rows of values; and the numbers of comments, of totals, and of prose below the table."""
    remarks = {number for number, cells in rows if _is_remark(cells)}
    rows = [row for row in rows if row[0] not in remarks]
    while len(rows) > 1 and columns > 1:
        number, cells = rows[-1]
        first, *others = filter(None, cells)
        set_apart = len(cells) == 1 or number > rows[-2][0] + 1
        if others or not set_apart or not re.search(r"[^\W\d]{3,}[ :,]+\w", first):
            break
        remarks.add(rows.pop()[0])
    return rows, sorted(remarks)


def _is_remark(cells: list[str]) -> bool:
    """Not "# 5", which is a name."""
    first = next(filter(None, cells)).lower()
    return bool(re.match(r"# \D|#total", first)) or first.rstrip(":") in _TOTALS
