"""Tracks and tie points, from files."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.files import receiver_logs
from underfoot.geo.files.cells import CellTable, Row
from underfoot.geo.files.columns import words_of
from underfoot.geo.files.content import read_bytes, read_text
from underfoot.geo.files.features import LARGEST_LOCAL_M, read_features, table_features
from underfoot.geo.files.import_log import current_import, importing
from underfoot.geo.files.outlines import read_geometry
from underfoot.geo.files.tables import OTHER_WORKBOOKS, TABLE_SUFFIXES, WORKBOOK_SUFFIXES, read_table
from underfoot.geo.files.text_geodata import read_gpx_points
from underfoot.geo.files.times import TIME_ROLES, seconds_in
from underfoot.geo.notation import Notation
from underfoot.geo.positioning import ByTiePoints, Keyed, TiePoint, Track
from underfoot.geo.track_route import UNSTATED_ACCURACY_M
from underfoot.messages import Message, phrase

_NO_FIX = {"0", "0.0", "0,0", "none", "no fix", "nofix", "invalid", "false"}
_METRES_PER_HDOP = 2.5
_NAMED_TRACE = re.compile(r"(?:trace|scan)\W*(\d+)", re.IGNORECASE)


def read_track(path: Path, crs: str | None = None, line: str | None = None) -> Track:
    """`line` names the radar file, and picks its rows from a table of several lines."""
    with importing() as log:
        track = _track(path, crs, line)
    return replace(track, datum_accuracy_m=log.accuracy_m, warnings=tuple(log.warnings))


def _track(path: Path, crs: str | None, line: str | None) -> Track:
    points = None
    if table := _track_table(path):
        if not (table.has("lon", "lat") or table.has("x", "y") or table.has("wkt")):
            raise table.lacks(phrase("columns of longitude and latitude, or of x and y"))
    else:
        reader = (lambda content: [read_gpx_points(content)]) if path.suffix.lower() == ".gpx" else None
        features = read_features(path, crs, "", reader=reader)
        table, is_point = features.table, shapely.get_type_id(features.geometries) == shapely.GeometryType.POINT
        points = {row.number: one for row, one, it in zip(table.rows, features.geometries, is_point, strict=True) if it}
        table.rows = [row for row in table.rows if row.number in points]
        _find_named_traces(table)
        # Beside a line, a few points are its ends or marks. They are the track only if they say where they belong.
        if not is_point.all() and (len(points) < 2 or not _key(table)):
            lon, lat = zip(*read_geometry(path, crs)["coordinates"], strict=True)
            return Track(lon, lat)
    _keep_line(table, line)
    listed = len(table.rows)
    table.rows = [row for row in table.rows if _has_fix(row, points[row.number] if points else None)]
    dropped, key = listed - len(table.rows), _key(table)
    if key:
        table.report_left_out(
            [row.number for row in table.rows if not row.text(key)], Message("", "no {}", table.heading(key))
        )
        table.rows = [row for row in table.rows if row.text(key)]
    if len(table.rows) < 2:
        raise table.error("it holds fewer than two usable positions.")
    found = [points[row.number] for row in table.rows] if points else table_features(table, crs).geometries
    lon, lat = map(tuple, shapely.get_coordinates(found).T.tolist())
    if len(lon) != len(table.rows):
        raise table.error("a track needs one point in each row.")
    if key != "trace":
        for heading in (one for one in table.headings if {"trace", "scan"} & set(words_of(one))):
            current_import().warn(
                table.name, "columns_unused", 'the column "{}" was not used. Head trace numbers "trace".', heading
            )
    accuracy_m = _column(table, "accuracy") if table.has("accuracy") else _column(table, "hdop") * _METRES_PER_HDOP
    accuracy = np.where(accuracy_m > 0, accuracy_m, UNSTATED_ACCURACY_M).tolist() if (accuracy_m > 0).any() else []
    if key in TIME_ROLES:
        seconds, started_at = seconds_in(table, key)
        return Track(lon, lat, "time", tuple(seconds.tolist()), tuple(accuracy), started_at, dropped)
    keys = tuple(_column(table, key).tolist()) if key else ()
    keyed_by: Keyed = "trace" if key == "trace" else "distance" if key else "nothing"
    return Track(lon, lat, keyed_by, keys, tuple(accuracy), dropped=dropped)


def _track_table(path: Path) -> CellTable | None:
    """A track's table, or None for geodata. A receiver's log is often named .txt."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES + OTHER_WORKBOOKS:
        return read_table(path, "trace,time,lon,lat")
    if suffix in receiver_logs.NMEA_SUFFIXES:  # whose sentences may lie between binary messages
        return receiver_logs.nmea_table(read_bytes(path).replace(b"\0", b"").decode("latin-1"), path.name)
    if suffix not in TABLE_SUFFIXES + receiver_logs.SOLUTION_SUFFIXES:
        return None
    text = read_text(path)
    if receiver_logs.is_nmea(text):
        return receiver_logs.nmea_table(text, path.name)
    if suffix in receiver_logs.SOLUTION_SUFFIXES or receiver_logs.is_solution(text):
        return receiver_logs.solution_table(text, path.name)
    return read_table(path, "trace,lon,lat")


def _key(table: CellTable) -> str:
    roles = ("trace", "distance", *TIME_ROLES)
    return next((role for role in roles if any(row.text(role) for row in table.rows)), "")


def _find_named_traces(table: CellTable) -> None:
    """Waypoints and placemarks that are named like "Trace 120"."""
    named = [_NAMED_TRACE.fullmatch(row.text("name")) for row in table.rows]
    if not table.has("trace") and sum(map(bool, named)) > 1:
        table.columns["trace"], table.units["trace"] = len(table.headings), None
        table.headings.append("trace")
        table.rows = [
            replace(row, cells=[*row.cells, name[1] if name else ""])
            for row, name in zip(table.rows, named, strict=True)
        ]


def read_tie_points(path: Path, notation: Notation, crs: str | None = None, line: str | None = None) -> ByTiePoints:
    with importing() as log:
        points = _tie_points(read_table(path, "trace,chainage"), notation, crs, line)
    return ByTiePoints(points, datum_accuracy_m=log.accuracy_m, warnings=tuple(log.warnings))


def _tie_points(table: CellTable, notation: Notation, crs: str | None, line: str | None) -> tuple[TiePoint, ...]:
    _keep_line(table, line)
    if not any(table.has(role) for role in ("trace", "distance", "mark")):
        raise table.lacks(phrase("a column trace, distance or mark, to say where on the radar line each point is"))
    features = table_features(table, crs, local_within=LARGEST_LOCAL_M)
    points = []
    for row, point in zip(table.rows, features.geometries, strict=True):
        with row.located():
            x, y = shapely.get_coordinates(point)[0].tolist() if point else (None, None)
            on_line = row.value("trace"), row.metres("distance"), None if row.text("trace") else row.whole("mark")
            on_asset = row.chainage_m("chainage", notation), row.offset_m() or 0.0, row.whole("occurrence")
            points.append(
                TiePoint(*on_line, *on_asset, *((None, None, x, y) if features.is_local else (x, y, None, None)))
            )
    if len(points) < 2:
        raise table.error("it holds one tie point, and at least two are needed.")
    return tuple(points)


def _keep_line(table: CellTable, line: str | None) -> None:
    def stem(name: str) -> str:
        return re.sub(r"\.[a-z]\w{1,3}$", "", PurePosixPath(name.replace("\\", "/")).name.lower())

    names = list(dict.fromkeys(row.text("line") for row in table.rows))
    if len(names) > 1:
        for row in (row for row in table.rows if not row.text("line")):
            with row.located():  # Merged cells, and names written once for a block of rows, come out like this.
                raise InputError('its "{}" is empty. Name the line in every row.', table.heading("line"))
        table.rows = [row for row in table.rows if line and stem(row.text("line")) == stem(line)]
        if not table.rows:
            listed = ", ".join(names[:5])[:100]
            raise table.error(
                "it covers several lines ({}), and none is named like {}.", listed, line or phrase("the radar file")
            )


def _has_fix(row: Row, point: shapely.Point | None) -> bool:
    """Receivers log a lost fix as a quality of 0, as blanks, or as zeros."""
    if row.table.has("quality") and row.cell(row.table.columns["quality"]).lower() in _NO_FIX:
        return False
    if point is not None:
        return not point.is_empty and bool(point.x or point.y)
    texts = map(row.text, next(roles for roles in (("wkt",), ("lon", "lat"), ("x", "y")) if row.table.has(*roles)))
    filled = [text.strip("0.,-") if text else None for text in texts]
    return None not in filled and any(filled)


def _column(table: CellTable, role: str) -> FloatArray:
    values = []
    for row in table.rows if table.has(role) else ():
        with row.located():
            values.append(row.metres(role) if role in ("distance", "accuracy") else row.value(role))
    return np.array(values, dtype=float)
