"""COR, the track file of MALA and ImpulseRadar: trace, date, time, latitude, N/S, longitude, E/W, height, M, grade."""

import re
from pathlib import Path

from underfoot.geo.fixes import Fix, Fixes, usable_fix
from underfoot.radar import limits
from underfoot.radar.formats.gnss import collect_fixes
from underfoot.radar.formats.text import number, text_lines

_TRACE = re.compile(r"\d{1,12}\b")
_POSITION = re.compile(r"(?<![^ ])([-+\d.:]{1,40}) ?([NS]) ([-+\d.:]{1,40}) ?([EW])\b(?: (\S+?) ?M (\S+))?")


def read_cor(path: Path, *, ends_in_quality: bool = False) -> Fixes:
    """The last column is the dilution of precision for MALA, and the NMEA fix quality for ImpulseRadar."""
    rows = map(_spaced, text_lines(path, limits.MAX_TRACK_BYTES))
    # A row that does not start with a number is a title, or the names of the columns.
    return collect_fixes(
        (int(trace[0]) - 1, _fix(row, ends_in_quality)) for row in rows if (trace := _TRACE.match(row))
    )


def _fix(row: str, ends_in_quality: bool) -> Fix | None:
    found = _POSITION.search(row)
    if not found:
        return None
    lat, lon, grade = _degrees(found[1], found[2]), _degrees(found[3], found[4]), found[6] or ""
    elevation_m = number(found[5] or "")
    if ends_in_quality and len(grade) == 1 and grade.isdecimal():
        return usable_fix(lat, lon, quality=int(grade), elevation_m=elevation_m)
    return usable_fix(lat, lon, dilution=number(grade), elevation_m=elevation_m)


def _spaced(line: str) -> str:
    """The row with single spaces between its columns. Commas part them only where nothing else does."""
    commas_part_columns = re.search(r',[" ]*[NS][" ]*,', line, re.IGNORECASE)
    return " ".join(re.sub('[;"|]', " ", line.upper().replace(",", " " if commas_part_columns else ".")).split())


def _degrees(text: str, hemisphere: str) -> float | None:
    """Decimal degrees, or degrees:minutes:seconds."""
    parts = [number(part) for part in text.split(":")]
    if len(parts) > 3 or None in parts:
        return None
    degrees = sum(abs(part) / 60**place for place, part in enumerate(parts) if part)
    return -degrees if hemisphere in "SW" or text.startswith("-") else degrees
