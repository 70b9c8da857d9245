"""Text side files, and the `KEY = value` headers among them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from underfoot.errors import InputError
from underfoot.radar import limits
from underfoot.radar.formats.source import SIMULATED, Source

_LONGEST_LINE = 8192
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)\s*[A-Za-z]*")
_METRES = {
    **dict.fromkeys(("m", "meter", "metre"), 1.0),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 0.01),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 0.001),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("in", "inch", "inche"), 0.0254),
}


def check_size(path: Path, limit_bytes: int) -> None:
    if path.stat().st_size > limit_bytes:
        raise InputError("is larger than the limit of {} MB", limit_bytes // limits.MB)


def text_lines(path: Path, limit_bytes: int) -> Iterator[str]:
    """The lines that hold anything. Only ASCII matters to a reader, so bytes of a legacy code page are dropped."""
    check_size(path, limit_bytes)
    with path.open(encoding="utf-8-sig", errors="ignore") as file:
        for line in iter(partial(file.readline, _LONGEST_LINE), ""):
            if line := line.replace("\0", "").strip():
                yield line


def number(text: str) -> float | None:
    """A finite number, with a decimal point or comma, and perhaps a unit after it."""
    found = _NUMBER.fullmatch(text.strip())
    value = float(found[1].replace(",", ".")) if found else math.nan
    return value if math.isfinite(value) else None


def moment(text: str, *layouts: str) -> datetime | None:
    for layout in layouts:
        try:
            return datetime.strptime(text.strip(), layout)
        except ValueError:
            continue
    return None


def metres_per(unit: str, source: Source) -> float | None:
    metres = _METRES.get(unit.lower().strip(" .").removesuffix("s"))
    if metres is None:
        source.warnings.add(
            "unit_unknown", "gives lengths in an unknown unit ({}), so they are left unknown", repr(unit[:20])
        )
    return metres


def scaled(value: float | None, factor: float | None) -> float | None:
    return None if value is None or factor is None else value * factor


@dataclass(frozen=True)
class Header:
    """Values by upper-case key."""

    name: str
    values: dict[str, str]
    free_text: list[str]  # the lines with no key

    @classmethod
    def parse(cls, name: str, lines: Iterable[str], separator: str) -> "Header":
        header = cls(name, {}, [])
        for line in lines:
            key, found, value = line.partition(separator)
            if found:
                header.values.setdefault(" ".join(key.upper().split()), value.strip())
            else:
                header.free_text.append(line)
        return header

    @classmethod
    def beside(cls, source: Source, suffix: str, separator: str) -> "Header":
        """The header file that a data file cannot do without."""
        path = source.side(suffix)
        if path is None:
            raise InputError("needs its header file, {}{}, in the same folder", source.path.stem, suffix.upper())
        source.used.append(path)
        try:
            return cls.parse(path.name, text_lines(path, limits.MAX_HEADER_BYTES), separator)
        except InputError as error:
            raise InputError("its header {} {}", path.name, error) from error

    def text(self, key: str) -> str:
        return self.values.get(key, "")

    def number(self, key: str) -> float | None:
        return number(self.text(key))

    def required(self, key: str) -> float:
        value = self.number(key)
        if value is None:
            raise InputError("its header {} gives no number for {}", self.name, key)
        return value

    @property
    def simulated(self) -> bool:
        return any(SIMULATED in text for text in (*self.values.values(), *self.free_text))
