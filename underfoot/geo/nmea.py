"""The NMEA sentences that give a position: GGA, and RMC, which has the date but no dilution."""

from typing import NamedTuple

from underfoot.geo.fixes import Fix, usable_fix

# Sentences get cut off and glued to the next, so one may start anywhere in a line.
SENTENCE = r'\$[A-Z]{2}(?:GGA|RMC),[^$*"\r\n]*(?:\*[0-9A-F]{2})?'
_WHOLE_COMMAS = {"GGA": (14,), "RMC": (11, 12, 13)}
_QUALITY_BY_MODE = {"": 1, "A": 1, "D": 2, "P": 3, "R": 4, "F": 5}  # The other modes are not measurements.


class Sentence(NamedTuple):
    time: str = ""  # hhmmss.ss, in UTC
    date: str = ""  # ddmmyy
    fix: Fix | None = None


def kind_of(sentence: str) -> str:
    return sentence[3:6].upper()


def parse_sentence(text: str) -> Sentence:
    """Read an NMEA sentence. Of a damaged one, nothing is known."""
    import pynmea2

    try:
        # With no checksum, only the count of its fields shows that a sentence is whole.
        said = pynmea2.parse(text, check=text.count(",") not in _WHOLE_COMMAS[kind_of(text)])
        if kind_of(text) == "GGA":
            date, quality, dilution = "", said.gps_qual, _dilution(said.horizontal_dil)
        else:
            mode = said.data[11] if len(said.data) > 11 else ""
            date, quality, dilution = said.data[8], _QUALITY_BY_MODE.get(mode, 0) if said.status == "A" else 0, None
        elevation_m = _number(said.data[8]) if kind_of(text) == "GGA" and len(said.data) > 8 else None
        is_placed = said.lat and said.lon and said.lat_dir in ("N", "S") and said.lon_dir in ("E", "W")
        fix = usable_fix(said.latitude, said.longitude, quality, dilution, elevation_m) if is_placed else None
    except (ValueError, OverflowError, IndexError):
        return Sentence()
    return Sentence(said.data[0], date, fix)


def _number(text: str) -> float | None:
    size = _dilution(text.removeprefix("-"))
    return -size if size and text.startswith("-") else size


def _dilution(text: str) -> float | None:
    return float(text) if text.replace(".", "", 1).isdecimal() else None
