"""Chainage as people write it. The notation is chosen per asset and never guessed."""

import re
from typing import Literal

from underfoot.errors import InputError
from underfoot.messages import phrase
from underfoot.units import CHAIN_M, FOOT_M, MILE_M, YARD_M

Notation = Literal["km", "miles_chains", "miles_yards", "station", "milepost"]

NOTATIONS: dict[Notation, str] = {
    "km": phrase("kilometres and metres (K12+345)"),
    "miles_chains": phrase("miles and chains (132m 76ch)"),
    "miles_yards": phrase("miles and yards (28m 1440y)"),
    "station": phrase("US stations (123+45.67)"),
    "milepost": phrase("decimal mileposts (MP 12.34)"),
}

# Segments start on multiples of their length, so these give round labels in each notation.
DEFAULT_SEGMENT_M: dict[Notation, float] = {
    "km": 100.0,
    "miles_chains": 5 * CHAIN_M,
    "miles_yards": 110 * YARD_M,
    "station": 300 * FOOT_M,
    "milepost": MILE_M / 20,
}

_N = r"(\d{1,9}(?:\.\d+)?)"
_MILES = r"(\d{1,5}) ?(?:m|mi|miles?)"
_KM = r"(?:[a-z]{0,3}k|km|kp)"

# Each spelling: a pattern, and the metres in one unit of each of its numbers.
_SPELLINGS: dict[Notation, list[tuple[str, tuple[float, ...]]]] = {
    "km": [
        (rf"(?:{_KM}|ch)?\.? ?(\d{{1,5}}) ?\+ ?{_N} ?m?", (1000, 1)),
        (rf"{_KM}\.? ?{_N}", (1000,)),
        (rf"{_N} ?km", (1000,)),
        (rf"(?:ch\.? ?)?{_N} ?m?", (1,)),
    ],
    "miles_chains": [
        (rf"{_MILES} ?{_N} ?(?:c|ch|chains?)", (MILE_M, CHAIN_M)),
        (r"(\d{1,5})[.: ](\d\d)", (MILE_M, CHAIN_M)),
        (r"(\d{1,5})(?:\.0)? ?(?:m|mi|miles?)?", (MILE_M,)),
    ],
    "miles_yards": [
        (rf"{_MILES} ?{_N} ?(?:y|yds?|yards?)", (MILE_M, YARD_M)),
        (r"(\d{1,5})[.: ](\d{4})", (MILE_M, YARD_M)),
        (r"(\d{1,5})(?:\.0)? ?(?:m|mi|miles?)?", (MILE_M,)),
    ],
    "station": [
        (rf"(?:sta\.? ?|station )?(\d{{1,7}}) ?\+ ?{_N}", (100 * FOOT_M, FOOT_M)),
        (rf"(?:sta\.? ?|station )?{_N}", (100 * FOOT_M,)),
        (rf"{_N} ?(?:ft|feet)", (FOOT_M,)),
    ],
    "milepost": [(rf"(?:mp|mm|mile|milepost)?\.? ?{_N} ?(?:mi|miles?)?", (MILE_M,))],
}


def parse_chainage(text: str, notation: Notation, *, in_table: bool = False) -> float:
    """Metres from a label. In the "km" notation a bare number is metres.

    A large bare station is taken only from a table, whose other rows and positions bear it out.

    >>> parse_chainage("DK12+345", "km")
    12345.0
    """
    label = " ".join(text.lower().split())
    sign = -1 if label.startswith("-") else 1
    label = label.removeprefix("-")
    if notation == "km" and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", label):
        raise InputError('Chainage "{}" could be kilometres or metres: write it like K12+345 or 12345 m.', text)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3} ?(m|ft|feet)", label):
        raise InputError('The comma in chainage "{}" could mark decimals or thousands: use a point, or no mark.', text)
    if notation == "station" and not in_table and re.fullmatch(r"[1-9]\d{3,}([.,]\d+)?", label):
        raise InputError('Chainage "{}" could be feet or stations: write it like 18+00, 1800 ft or 1800+00.', text)
    for pattern, units_m in _SPELLINGS[notation]:
        if match := re.fullmatch(pattern, label.replace(",", ".")):
            parts_m = [float(number) * unit_m for number, unit_m in zip(match.groups(), units_m, strict=True)]
            if len(parts_m) == 1 or parts_m[1] < units_m[0] - 1e-9:
                return sign * round(sum(parts_m), 6)
    raise InputError('"{}" is not a chainage in {}, which this asset uses.', text[:40], NOTATIONS[notation])


def format_chainage(chainage_m: float, notation: Notation) -> str:
    """A label that `parse_chainage` reads back to within a centimetre.

    >>> format_chainage(12345.5, "km")
    'K12+345.5'
    """
    if not abs(chainage_m) < 1e9:
        raise InputError("{:m} is not a chainage.", chainage_m)
    sign = "-" if chainage_m <= -0.005 else ""
    metres = abs(chainage_m)
    match notation:
        case "km":
            return sign + "K{}+{}".format(*_split(metres, 1000, digits=3, decimals=2))
        case "miles_chains":
            return sign + "{}m {}ch".format(*_split(metres / CHAIN_M, 80, digits=2, decimals=3))
        case "miles_yards":
            return sign + "{}m {}y".format(*_split(metres / YARD_M, 1760, digits=4, decimals=2))
        case "station":
            return sign + "{}+{}".format(*_split(metres / FOOT_M, 100, digits=2, decimals=2))
        case "milepost":
            return sign + "MP " + f"{metres / MILE_M:.5f}".rstrip("0").rstrip(".")


def _split(small_units: float, per_large: int, digits: int, decimals: int) -> tuple[int, str]:
    # Rounding comes first, so that 999.999 m carries into the next kilometre.
    large, rest = divmod(round(small_units * 10**decimals), per_large * 10**decimals)
    whole, fraction = divmod(rest, 10**decimals)
    return large, f"{whole:0{digits}d}" + f".{fraction:0{decimals}d}".rstrip("0").rstrip(".")
