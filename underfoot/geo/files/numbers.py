"""Numbers, angles and times as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from math import isfinite

from dateutil import parser

from underfoot.errors import InputError

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 or 1.234
_GROUPED = re.compile(r"[+-]?\d{1,3}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_PLAIN = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d{1,3})?")
_ANGLE = re.compile(
    r"([NSEW])? ?(-)?(\d{1,3}(?:\.\d+)?) ?[°º: ]? ?(?:(?<=\D)(\d\d?(?:\.\d+)?) ?['\u2032: ]? ?)?"
    r"(?:(?<=[^\d.])(\d\d?(?:\.\d+)?) ?(?:\"|''|\u2033)? ?)?([NSEW])?"
)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that these values prove to be decimal marks."""
    plain = (match for text in texts if not _EITHER.fullmatch(text) and (match := _PLAIN.fullmatch(text)))
    return {mark for match in plain if (mark := match[1] or match[2])}


def could_be_thousands(text: str) -> bool:
    return bool(_EITHER.fullmatch(text))


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def parse_number(text: str, marks: set[str]) -> float:
    """`marks` holds the decimal marks in use, which settle whether 1,234 is about one or about a thousand."""
    if either := _EITHER.fullmatch(text):
        if not marks:
            whole = text.replace(either[1], "")
            raise InputError('"{}" could be a decimal or {}. Write {}0 or {}.', text, whole, text, whole)
        plain = text.replace(either[1], "." if either[1] in marks else "")
    elif _PLAIN.fullmatch(text):
        plain = text.replace(",", ".")
    elif grouped := _GROUPED.fullmatch(text):
        plain = text.replace(grouped[1], "").replace(",", ".")
    else:
        plain = "nan"
    if not isfinite(number := float(plain)):
        raise InputError('"{}" is not a number. Correct it, or remove the row.', text[:40])
    return number


def parse_degrees(text: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds, with a sign or a compass letter."""
    if _PLAIN.fullmatch(text):
        return parse_number(text, {".", ","})
    angle = _ANGLE.fullmatch(_in_signs(text))
    if not angle or max(float(angle[4] or 0), float(angle[5] or 0)) >= 60:
        raise InputError('"{}" is not an angle. Write decimal degrees, such as 51.9675.', text[:40])
    degrees = float(angle[3]) + float(angle[4] or 0) / 60 + float(angle[5] or 0) / 3600
    return -degrees if angle[2] or (angle[1] or angle[6]) in ("S", "W") else degrees


def _in_signs(angle: str) -> str:
    """As exiftool and people write it out: 51 deg 56' 39.59" North."""
    angle = re.sub(r"(?<![A-Z])([NSEW])(ORTH|OUTH|AST|EST)", r"\1", angle.upper().replace(",", "."))
    return re.sub(" ?DEG", "°", angle).replace("\u2019", "'").replace("\u201d", '"')


def parse_time(text: str) -> datetime:
    """A time with no zone is taken as UTC, and one with no date as on 1 January 2000."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        try:
            time = parser.parse(text, default=datetime(2000, 1, 1))
        except (ValueError, OverflowError):
            raise InputError('"{}" is not a time. Write it like 2026-05-31 14:03:20.', text[:40]) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
