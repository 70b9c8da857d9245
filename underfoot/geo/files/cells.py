"""A table's cells as text, found by the role of their column, and read as numbers, lengths and chainages."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from underfoot.errors import InputError
from underfoot.geo.files.columns import LENGTH_UNITS_M, recognise
from underfoot.geo.files.import_log import current_import
from underfoot.geo.files.numbers import could_be_thousands, decimal_marks, is_number, parse_number
from underfoot.geo.notation import Notation, parse_chainage
from underfoot.messages import Message, about, and_more, phrase

_BLANKS = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", phrase("none")}
_PLAIN_TEXT = {
    **dict.fromkeys([*range(32), 127, *range(0xD800, 0xE000)], " "),
    **{ord(plain) + 0xFEE0: plain for plain in "0123456789.+-=K"},  # full-width forms
    0x2212: "-",
}


ROW = phrase("row")


class CellTable:
    """Cells as text, found by the role of their column."""

    def __init__(
        self,
        name: str,
        headings: Sequence[str],
        rows: Sequence[tuple[int, Sequence[str]]],
        usual_mark: str = ".",
        row_word: str = ROW,
    ) -> None:
        self.name, self.headings, self.row_word, self._usual_mark = name, list(headings), row_word, usual_mark
        self.rows = [Row(self, number, cells) for number, cells in rows]
        self.preamble = ""  # what stands above the header
        self.columns: dict[str, int] = {}
        self.units: dict[str, str | None] = {}
        self._marks: dict[str, set[str]] = {}
        self._twice: set[str] = set()
        ranks: dict[str, tuple[int, str | None]] = {}
        known = [(found, index) for index, heading in enumerate(headings) if (found := recognise(heading))]
        for (role, rank, unit), index in sorted(known, key=lambda item: item[0][1]):
            if role not in self.columns:
                self.columns[role], self.units[role], ranks[role] = index, unit, (rank, unit)
            elif ranks[role] == (rank, unit) and any(
                row.cell(index) != row.cell(self.columns[role]) for row in self.rows
            ):
                self._twice.add(role)

    def has(self, *roles: str) -> bool:
        for role in self._twice.intersection(roles):
            raise self.error('two columns are headed "{}". Remove or rename one.', self.headings[self.columns[role]])
        return all(role in self.columns for role in roles)

    def heading(self, role: str) -> str:
        return self.headings[self.columns[role]] if role in self.columns else ""

    def choose(self, role: str, heading: str) -> None:
        """Gives a role to the column that the user named."""
        headings = [text.casefold() for text in self.headings]
        if heading.strip().casefold() not in headings:
            raise self.lacks(Message("", 'a column "{}"', heading))
        index = headings.index(heading.strip().casefold())
        self.columns = {other: at for other, at in self.columns.items() if at != index} | {role: index}
        self.units[role] = (recognise(heading) or (None,))[-1]
        self._twice.discard(role)

    def report_left_out(self, numbers: Sequence[int], why: str) -> None:
        if numbers:
            listed = and_more(", ".join(map(str, numbers[:5])), len(numbers) - 5)
            said = phrase("{}s {} were left out ({}).") if numbers[1:] else phrase("{} {} was left out ({}).")
            current_import().warn(self.name, "rows_left_out", said, self.row_word, listed, why)

    def error(self, cause: str | InputError, *values: Any) -> InputError:
        return InputError(cause, *values, about=self.name)

    def lacks(self, what: str) -> InputError:
        return self.error("it needs {}. Its columns are: {}.", what, ", ".join(self.headings)[:200] or phrase("none"))

    def marks(self, role: str) -> set[str]:
        """The decimal marks of a column: by its own values, else its unit, else the rest of the table."""
        if role not in self._marks:
            marks = decimal_marks(row.text(role) for row in self.rows[:2000])
            if not marks and self.units[role] in ("km", "mi"):
                marks = {".", ","}
            marks = marks or decimal_marks(cell for row in self.rows[:2000] for cell in row.cells)
            if not marks and not any({".": ",", ",": "."}[self._usual_mark] in row.text(role) for row in self.rows):
                marks = {self._usual_mark}
            self._marks[role] = marks
        return self._marks[role]


@dataclass(frozen=True, slots=True)
class Row:
    """Read it inside `with row.located():`, so that a message names the file and the row."""

    table: CellTable
    number: int  # as a spreadsheet shows it
    cells: Sequence[str]

    @contextmanager
    def located(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            at_row = about(Message("", "{} {}", self.table.row_word, self.number), error.message)
            raise InputError(about(self.table.name, at_row, "{}, {}")) from None

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def text(self, role: str) -> str:
        text = self.cell(self.table.columns[role]) if self.table.has(role) else ""
        return "" if text.lower() in _BLANKS else text

    def value(self, role: str) -> float | None:
        return parse_number(text, self.table.marks(role)) if (text := self.text(role)) else None

    def whole(self, role: str) -> int | None:
        return None if (value := self.value(role)) is None else round(value)

    def metres(self, role: str) -> float | None:
        """A cell as metres. It is in the unit that the cell or its heading states, else in metres."""
        if not (text := self.text(role)):
            return None
        number = text.rstrip("cdfhikmty")
        unit = text[len(number) :] or self.table.units[role] or "m"
        if unit not in LENGTH_UNITS_M:
            raise InputError('"{}" is not a length. Correct it, or remove the row.', text[:40])
        return parse_number(number.strip(), self.table.marks(role)) * LENGTH_UNITS_M[unit]

    def chainage_m(self, role: str, notation: Notation) -> float | None:
        """A label in the asset's notation, or a bare number in the unit that the heading states."""
        if not (text := self.text(role)):
            return None
        unit = self.table.units[role]
        # Under "miles", 132.76 on a British railway is miles and chains, not a decimal.
        stated = unit in LENGTH_UNITS_M and not (unit == "mi" and notation.startswith("miles_"))
        metres = notation == "km" and not could_be_thousands(text)
        return (
            self.metres(role)
            if (stated or metres) and is_number(text)
            else parse_chainage(text, notation, in_table=True)
        )

    def offset_m(self) -> float | None:
        """Positive to the right; L or R may stand beside the number or in a column of its own."""
        text = self.text("offset").upper()
        side = (text.strip("0123456789.,+- M") or self.text("side").upper())[:1]
        side = {"左": "L", "右": "R"}.get(side, side)
        if side not in ("L", "R") or not text:
            return self.metres("offset")
        size_m = abs(parse_number(text.strip("LEFTRIGHM左右 "), self.table.marks("offset") or {".", ","}))
        return size_m * LENGTH_UNITS_M.get(self.table.units["offset"] or "m", 1) * (-1 if side == "L" else 1)


def tidy(cell: str) -> str:
    """A cell on one line, with no control characters, and with the digits and signs of a Western keyboard."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return " ".join(unicodedata.normalize("NFC", cell).translate(_PLAIN_TEXT).split())


def as_text(value: object) -> str:
    """What a workbook or a geodata file stores, as a cell."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        # Three decimals could be read as thousands, which a stored number never has.
        text = "" if math.isnan(value) else f"{value:.15g}"
        return f"{text}0" if could_be_thousands(text) else text
    return "" if value is None else tidy(str(value))
