"""The tables of poses that OpenDroneMap, Metashape and exiftool write, brought to the plain one's columns."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pyproj

from underfoot.errors import InputError
from underfoot.geo.datums import parse_crs
from underfoot.geo.files.cells import CellTable
from underfoot.geo.files.columns import recognise, words_of
from underfoot.geo.files.content import read_text
from underfoot.geo.files.crs import defined_by, is_on_earth
from underfoot.geo.files.tables import MOST_ROWS, WORKBOOK_SUFFIXES, read_table
from underfoot.messages import phrase

EXAMPLE = "photo,longitude,latitude,height,yaw,pitch,roll"
_ODM_SYSTEM = re.compile(r"EPSG:\d+|WGS ?84 UTM (\d\d?) ?([NS])|\+proj=.*", re.IGNORECASE)
_POSITION_WORDS = {"lat", "latitude", "lon", "long", "lng", "longitude", "easting", "northing", "x", "y", "position"}
_NOT_POSITIONS = {
    "error",
    "accuracy",
    "std",
    "sigma",
    "var",
    "ref",
    "resolution",
    "speed",
    "offset",
    "dimension",
    "center",
    "cb",
}
_ESTIMATES = {
    "lon": "x",
    "lat": "y",
    "x": "x",
    "y": "y",
    "altitude": "z",
    "yaw": "yaw",
    "pitch": "pitch",
    "roll": "roll",
}
_SEA_LEVEL = re.compile(r"([\d.]+) m (Above|Below) Sea Level")


@dataclass(frozen=True)
class PoseTable:
    table: CellTable
    crs: pyproj.CRS | None = None  # that it names
    from_nadir: bool = False  # Its program counts pitch from straight down.


def read_pose_table(path: Path) -> PoseTable:
    text = "" if path.suffix.lower() in WORKBOOK_SUFFIXES else read_text(path)
    if system := _ODM_SYSTEM.fullmatch(re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0].strip()):
        return _open_drone_map(text, system, path.name)
    table = read_table(path, EXAMPLE)
    if any(re.match(r"x/|x_est$", heading.lower()) for heading in table.headings):
        return _metashape(table, text)
    if table.has("altitude"):  # exiftool writes its sign in words.
        column, sign = (
            table.columns["altitude"],
            table.headings.index("GPSAltitudeRef") if "GPSAltitudeRef" in table.headings else None,
        )
        table.rows = [replace(row, cells=_signed(list(row.cells), column, sign)) for row in table.rows]
    return PoseTable(table)


def unused_positions(table: CellTable) -> list[str]:
    """The headings of filled columns that look like coordinates, and are not those that will be read."""
    roles = next((roles for roles in (("wkt",), ("lon", "lat"), ("x", "y")) if table.has(*roles)), ())
    used = {table.columns[role] for role in (*roles, "east_west", "north_south") if role in table.columns}
    return [
        heading
        for index, heading in enumerate(table.headings)
        if index not in used and _is_position(heading) and any(row.cell(index) for row in table.rows)
    ]


def _is_position(heading: str) -> bool:
    words, role = set(words_of(heading)), (recognise(heading) or [None])[0]
    return role in ("lon", "lat", "x", "y") or bool(words & _POSITION_WORDS and not words & _NOT_POSITIONS)


def _open_drone_map(text: str, system: re.Match[str], name: str) -> PoseTable:
    """geo.txt: its system, then rows of name, x, y and perhaps z, yaw, pitch, roll and two accuracies."""
    if system[1]:
        crs: pyproj.CRS | None = parse_crs(f"32{'6' if system[2].upper() == 'N' else '7'}{int(system[1]):02}")
    else:
        crs = defined_by(system[0]) if system[0].startswith("+") else parse_crs(system[0])
    lines = [(number, line.split()) for number, line in enumerate(text.splitlines(), start=1) if line.strip()][1:]
    if not lines or len(lines) > MOST_ROWS:
        raise InputError("it needs from 1 to {:,} rows below its coordinate system.", MOST_ROWS, about=name)
    rows = []
    for number, cells in (line for line in lines if not line[1][0].startswith("#")):
        cells = ["" if cell.lower() == "nan" else cell for cell in cells]
        if not any(cell.strip("0.-") for cell in cells[4:7]):  # Zeros only hold the place before the accuracies.
            cells[4:7] = [""] * len(cells[4:7])
        rows.append((number, cells))
    headings = ["photo", "x", "y", "altitude", "yaw", "pitch", "roll", "accuracy"]
    return PoseTable(
        CellTable(name, headings, rows, row_word=phrase("line")), crs if is_on_earth(crs) else None, from_nadir=True
    )


def _metashape(table: CellTable, text: str) -> PoseTable:
    """Where a camera was aligned, its estimated values replace the source ones."""
    stated = re.search(r"CoordinateSystem: *(.*\])", text[:100_000] or table.preamble)
    crs = defined_by(stated[1]) if stated else None
    lower = [heading.lower() for heading in table.headings]
    headings, sources = ["photo"], [[table.columns.get("chainage", 0)]]
    for role, axis in _ESTIMATES.items():
        estimate = [lower.index(f"{axis}_est")] if f"{axis}_est" in lower else []
        if role in table.columns or (
            estimate and role not in ("lon", "lat") and not (role in "xy" and table.has("lon"))
        ):
            headings.append(role)
            sources.append(estimate + ([table.columns[role]] if role in table.columns else []))
    if "pitch" not in headings:
        headings += [heading for heading in lower if heading.startswith("omega")]
    if is_on_earth(crs) and crs and crs.is_projected and "altitude" in headings:
        is_feet = "foot" in crs.axis_info[-1].unit_name
        headings[headings.index("altitude")] += " (ft)" if is_feet else ""
    rows = [(row.number, [next(filter(None, map(row.cell, among)), "") for among in sources]) for row in table.rows]
    return PoseTable(CellTable(table.name, headings, rows), crs if is_on_earth(crs) else None, from_nadir=True)


def _signed(cells: list[str], column: int, sign: int | None) -> list[str]:
    if column < len(cells) and (found := _SEA_LEVEL.fullmatch(cells[column])):
        cells[column] = ("-" if found[2] == "Below" else "") + found[1]
    elif sign is not None and max(column, sign) < len(cells) and cells[sign] in ("1", "Below Sea Level"):
        cells[column] = "-" + cells[column].lstrip("-")
    return cells
