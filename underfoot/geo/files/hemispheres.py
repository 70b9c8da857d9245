"""A table's longitudes and latitudes, wherever it says which side of the globe they are on."""

import re

from underfoot.errors import InputError
from underfoot.geo.files.cells import CellTable, Row
from underfoot.geo.files.columns import words_of
from underfoot.geo.files.numbers import parse_degrees
from underfoot.geo.plane import require_degrees

_SIGNS = {
    "lon": {"e": 1, "east": 1, "东": 1, "東": 1, "w": -1, "west": -1, "西": -1},
    "lat": {"n": 1, "north": 1, "北": 1, "s": -1, "south": -1, "南": -1},
}
_COLUMNS = {"lon": "east_west", "lat": "north_south"}
_RUN_TOGETHER = re.compile(r"(\d{1,3})([0-5]\d[.,]\d+) ?([NSEW]?)")  # degrees and minutes, as in NMEA


def degrees_in(table: CellTable) -> list[list[float | None]]:
    """Longitude and latitude for each row. The hemisphere is in the cell, in a column of its own, or in the heading."""
    beside = {role: _letters_beside(table, role) for role in _SIGNS}
    if None in beside.values():  # One column of compass letters alone is more likely a direction of travel.
        beside = dict.fromkeys(_SIGNS)
    columns = {role: table.columns.get(_COLUMNS[role], beside[role]) for role in _SIGNS}
    headed = {role: _headed(table, role) for role in _SIGNS}
    # A longitude near Greenwich would pass for degrees, so one value decides for the whole table.
    is_nmea = any(
        (found := _RUN_TOGETHER.fullmatch(row.text(role)))
        and int(found[1]) > 1
        and (found[3] or columns[role] is not None)
        for row in table.rows
        for role in _SIGNS
    )
    is_lettered = any(row.cell(column) for column in columns.values() if column is not None for row in table.rows)
    result: list[list[float | None]] = []
    for row in table.rows:
        with row.located():
            if not (row.text("lon") and row.text("lat")):
                result.append([None, None])
                continue
            lon, lat = (_degrees(row, role, columns[role], headed[role], is_nmea, is_lettered) for role in _SIGNS)
            if abs(lon) > 180 or abs(lat) > 90:
                require_degrees(lon, lat, f'"{row.text("lon")[:20]}, {row.text("lat")[:20]}"')
            result.append([lon, lat])
    return result


def _degrees(row: Row, role: str, column: int | None, headed: int, is_nmea: bool, is_lettered: bool) -> float:
    text = row.text(role)
    if is_nmea:
        if not (found := _RUN_TOGETHER.fullmatch(text.zfill(len(text) + 3 - len(re.split("[.,]", text)[0])))):
            raise InputError('"{}" is not in degrees and minutes (ddmm.mmmm), as other rows are.', text[:40])
        text = " ".join(found.groups()).strip()
    degrees, letter = parse_degrees(text), "" if column is None else row.cell(column).lower()
    if not letter:
        if is_lettered and degrees > 0 and not (headed or re.search("[NSEWnsew]", text)):
            raise InputError('it does not say which hemisphere "{}" is in.', text[:40])
        return -abs(degrees) if headed < 0 else degrees
    if letter not in _SIGNS[role]:
        raise InputError('"{}" is not a hemisphere. Write N, S, E or W.', letter[:20])
    if degrees < 0 < _SIGNS[role][letter]:
        raise InputError('"{}" is negative, but its hemisphere is {}. Correct one of them.', text[:40], letter.upper())
    return abs(degrees) * _SIGNS[role][letter]


def _letters_beside(table: CellTable, role: str) -> int | None:
    """The column after the coordinate, or else before it, if it holds only that coordinate's compass letters."""
    for column in (table.columns[role] + 1, table.columns[role] - 1):
        letters = {row.cell(column).lower() for row in table.rows} - {""}
        if column >= 0 and letters and letters <= _SIGNS[role].keys():
            return column
    return None


def _headed(table: CellTable, role: str) -> int:
    """The sign that a heading such as "Longitude (W)" gives, or 0."""
    return _SIGNS[role].get((words_of(table.heading(role)) or [""])[-1], 0)
