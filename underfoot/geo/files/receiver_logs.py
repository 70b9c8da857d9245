"""A receiver's own files as tables: NMEA logs, and the solutions of RTKLIB and Emlid."""

import re
from contextlib import suppress
from datetime import datetime
from math import hypot

from underfoot.errors import InputError
from underfoot.geo.files.cells import CellTable
from underfoot.geo.files.import_log import current_import
from underfoot.geo.files.tables import MOST_ROWS
from underfoot.geo.fixes import ERROR_BY_QUALITY_M
from underfoot.geo.nmea import SENTENCE, kind_of, parse_sentence
from underfoot.messages import phrase

SOLUTION_SUFFIXES = (".pos", ".llh")
NMEA_SUFFIXES = (".nmea", ".nma", ".gga", ".log", ".gps", ".ubx")
# RTKLIB's Q as an NMEA quality: fixed, float, satellite-corrected, differential, single, precise point.
_QUALITIES = {"1": 4, "2": 5, "3": 9, "4": 2, "5": 1, "6": 5}
_SOLUTION = re.compile(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\S*(?: +-?[\d.]+){7}|^%.*latitude\(", re.MULTILINE)


def is_nmea(text: str) -> bool:
    return bool(re.search(SENTENCE, text[:100_000]))


def is_solution(text: str) -> bool:
    return bool(_SOLUTION.search(text[:100_000]))


def nmea_table(text: str, name: str) -> CellTable:
    """A row for each GGA sentence, or with none for each RMC. Only RMC has the date."""
    found = re.findall(SENTENCE, text)
    if len(found) > 2 * MOST_ROWS:
        raise InputError("it has over {:,} sentences. Split it.", 2 * MOST_ROWS, about=name)
    sentences = [(kind_of(one), parse_sentence(one)) for one in found]
    used = "GGA" if any(kind == "GGA" and said.time for kind, said in sentences) else "RMC"
    rows = []
    for kind, said in sentences:
        if kind == used:
            is_usable = said.fix and re.fullmatch(r"([01]\d|2[0-3])[0-5]\d[0-5]\d(\.\d*)?", said.time)
            clock = f"{said.time[:2]}:{said.time[2:4]}:{said.time[4:].rstrip('.')}"
            rows.append([clock, *(f"{value:.9f}" for value in said.fix[:3])] if said.fix and is_usable else [])
    # Later rows are counted on from the first, since a GGA may come before or after the RMC of its own second.
    dates = (said.date for _, said in sentences if said.fix and said.date)
    with suppress(StopIteration, ValueError):
        first = next(filter(None, rows))
        first[0] = f"{datetime.strptime(next(dates), '%d%m%y'):%d %b %Y} {first[0]}"
    table = CellTable(
        name, ["time", "lat", "lon", "accuracy"], list(enumerate(rows, start=1)), row_word=phrase("sentence")
    )
    if not rows:
        raise table.error("it holds no NMEA sentence with a position (GGA or RMC).")
    return table


def solution_table(text: str, name: str) -> CellTable:
    """Time, latitude, longitude, height, Q, satellites, then the deviations north and east."""
    lines = text.splitlines()
    if len(lines) > MOST_ROWS:
        raise InputError("it has over {:,} rows. Split it.", MOST_ROWS, about=name)
    remarks = [line for line in lines if line.lstrip().startswith("%")]
    header = next((line for line in remarks if re.search(r"\bQ\W+ns\b", line)), "")
    if header and "latitude" not in header:
        raise InputError("it is not in latitude and longitude. Export it with the format Lat/Lon/Height.", about=name)
    if any("lat/lon/height=Tokyo" in line for line in remarks):
        raise InputError("it is on the Tokyo datum. Export it in WGS 84.", about=name)
    if not header:
        current_import().warn(
            name, "clock_assumed", "it does not name its clock, which was taken to be GPS time, as Emlid's is."
        )
    clock = "time" if re.search(r"\b(UTC|JST)\b", header) else "GPST"
    angle = 3 if "latitude(d'" in header else 1  # degrees, minutes and seconds; or degrees
    rows = []
    for number, line in enumerate(lines, start=1):
        cells = re.split(r"[\s,;]+", line.strip())
        if cells[0][:1].isdigit():
            rows.append((number, _solution_row(cells, angle, "+09:00" if "JST" in header else "")))
    if not rows:
        raise InputError("it holds no RTKLIB or Emlid solution.", about=name)
    is_by_week = any(cells and cells[0] for _, cells in rows)
    if is_by_week and clock == "time":  # Weeks and seconds of UTC need no leap seconds.
        rows = [(number, cells and ["", _clock_time(cells[1]), *cells[2:]]) for number, cells in rows]
    return CellTable(name, ["week", clock, "lat", "lon", "accuracy"], rows, row_word=phrase("line"))


def _solution_row(cells: list[str], angle: int, zone: str) -> list[str]:
    """Empty where it is cut off, or is no measurement."""
    lat, lon, rest = cells[2 : 2 + angle], cells[2 + angle : 2 + 2 * angle], cells[2 + 2 * angle :]
    if len(rest) < 2 or rest[1] not in _QUALITIES:
        return []
    # A solution's own deviations are those of a perfect model, so they only ever widen the usual figure.
    accuracy_m = ERROR_BY_QUALITY_M[_QUALITIES[rest[1]]]
    with suppress(ValueError):
        accuracy_m = max(accuracy_m, hypot(*map(float, rest[3:5])))
    when = ["", f"{cells[0].replace('/', '-')} {cells[1]}{zone}"] if ":" in cells[1] else cells[:2]
    return [*when, " ".join(lat), " ".join(lon), f"{accuracy_m:.4f}"]


def _clock_time(week_seconds: str) -> str:
    whole, _, fraction = week_seconds.partition(".")
    if not whole.isdecimal():
        return week_seconds
    return f"{int(whole) // 3600 % 24:02}:{int(whole) // 60 % 60:02}:{int(whole) % 60:02}.{fraction or 0}"
