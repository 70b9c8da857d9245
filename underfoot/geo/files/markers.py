"""Chainage markers and equations, from files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from underfoot.errors import InputError
from underfoot.geo.chainage import Chainage, Equation, Marker
from underfoot.geo.files.cells import CellTable, Row
from underfoot.geo.files.columns import unit_m
from underfoot.geo.files.features import LANDXML_SUFFIXES, Features, in_layers, read_features
from underfoot.geo.measures import measured_chainage
from underfoot.geo.notation import Notation, parse_chainage
from underfoot.messages import phrase

MOST_MARKERS = 50_000


def read_markers(
    path: Path,
    chainage: Chainage,
    crs: str | None = None,
    column: str | None = None,
    unit: str | None = None,
    layer: str | None = None,
) -> Chainage:
    """The chainage with its markers, or equations, or both, replaced by the file's.

    `column` names the column of labels, and `unit` is that of bare numbers in it. A file with no points gives
    the measures of its lines.
    """
    choose = partial(in_layers, layer=layer, must_choose=path.suffix.lower() in LANDXML_SUFFIXES)
    features = read_features(path, crs, "chainage,lon,lat", choose=choose)
    table = features.table
    if features.measures and not (shapely.get_dimensions(features.geometries) == 0).any():
        try:
            posts, jumps = measures_of(features, unit)
        except InputError as error:
            raise table.error(error) from None
        if posts:
            return replace(chainage, markers=posts, equations=jumps or chainage.equations)
    if len(table.rows) > MOST_MARKERS:
        raise table.error("it holds over {:,} markers. Export only this asset's.", MOST_MARKERS)
    _choose_labels(table, column, unit)
    markers, equations, not_points = [], [], []
    for row, geometry in zip(table.rows, features.geometries, strict=True):
        with row.located():
            if geometry is not None and shapely.get_num_coordinates(geometry) != 1:
                not_points.append(row.number)  # such as the centre-line itself, in the same file
                continue
            if equation := _equation(row, chainage.notation):
                equations.append(equation)
            label_m = equation.back_m if equation else row.chainage_m("chainage", chainage.notation)
            if label_m is None:
                raise InputError("it has no chainage. Enter one, or remove the row.")
            if geometry is not None:
                markers.append(Marker(label_m, *shapely.get_coordinates(geometry)[0].tolist()))
            elif row.text("distance") or not equation:
                markers.append(Marker(label_m, along_m=row.metres("distance")))
    if not markers and not equations:
        raise table.error("it holds no points.")
    table.report_left_out(not_points, phrase("not a point"))
    return replace(
        chainage, markers=tuple(markers) or chainage.markers, equations=tuple(equations) or chainage.equations
    )


def measures_of(features: Features, unit: str | None = None) -> tuple[tuple[Marker, ...], tuple[Equation, ...]]:
    """The chainage that M values or a LandXML alignment's stations give."""
    lines, equations = [], []
    for index, measures in features.measures.items():
        parts = shapely.get_parts(features.geometries[index])
        vertices = np.column_stack([shapely.get_coordinates(parts), measures])
        lines += np.split(vertices, np.cumsum(shapely.get_num_coordinates(parts))[:-1])
        if features.table.name.lower().endswith(LANDXML_SUFFIXES):
            equations += np.array(features.table.rows[index].text("equations").split(), float).reshape(-1, 2).tolist()
    markers, jumps = measured_chainage(lines, equations, unit_m(unit) if unit else None)
    if len(markers) > MOST_MARKERS:
        raise InputError("Its measures need over {:,} markers.", MOST_MARKERS)
    return markers, jumps


def parse_equation(text: str, notation: Notation) -> Equation:
    """Read an equation such as "K50+622.760 = K50+621.166": the label back, then the label ahead."""
    back, equals, ahead = text.partition("=")
    if not equals:
        raise InputError('"{}" is not an equation. Write the chainage back, then "=", then the one ahead.', text[:40])
    return Equation(parse_chainage(back.strip(), notation), parse_chainage(ahead.strip(), notation))


def _choose_labels(table: CellTable, column: str | None, unit: str | None) -> None:
    if not column and not table.has("chainage") and not table.has("back", "ahead"):
        placing = {table.columns.get(role) for role in ("lon", "lat", "x", "y", "wkt", "distance", "layer")}
        others = [heading for index, heading in enumerate(table.headings) if heading and index not in placing]
        column = table.headings[table.columns["name"]] if table.has("name") else others[0] if len(others) == 1 else None
        if not column:
            raise table.lacks(phrase('a column headed "chainage", or the name of the one that holds the labels'))
    if column:
        table.choose("chainage", column)
    if unit:
        unit_m(unit)
        table.units["chainage"] = unit


def _equation(row: Row, notation: Notation) -> Equation | None:
    if "=" in row.text("chainage"):
        return parse_equation(row.text("chainage"), notation)
    ahead_m = row.chainage_m("ahead", notation)
    back_m = row.chainage_m("back" if row.text("back") else "chainage", notation)
    return None if ahead_m is None or back_m is None else Equation(back_m, ahead_m)
