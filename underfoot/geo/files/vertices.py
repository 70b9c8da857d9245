"""A centre-line from a list of its points."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.centreline import join_parts
from underfoot.geo.chainage import Marker
from underfoot.geo.files.cells import Row
from underfoot.geo.files.features import Features
from underfoot.geo.measures import measured_chainage
from underfoot.geo.notation import NOTATIONS, Notation
from underfoot.geo.plane import EARTH

# No road or railway turns back this sharply between points this far apart. A receiver at a standstill stays nearer.
_ABOUT_TURN_DEG = 160
_LONGER_LEG_M, _SHORTER_LEG_M = 25, 5


def line_through(features: Features, notation: Notation) -> shapely.LineString:
    """Join points by a column of chainages or numbers, part by part, or as listed: whichever is shortest.

    A wrong order can only be longer, and so a column that means something else does no harm.
    """
    lonlat, rows = _points(features)
    line = min(_orders(lonlat, rows, notation), key=lambda line: round(EARTH.line_length(*line.T), 2))
    distinct = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
    onward_deg, back_deg, legs_m = EARTH.inv(*distinct[:-1].T, *distinct[1:].T)
    is_back = np.abs((onward_deg[1:] - back_deg[:-1] + 180) % 360 - 180) < 180 - _ABOUT_TURN_DEG
    shorter_m, longer_m = np.sort([legs_m[1:], legs_m[:-1]], axis=0)
    for lon, lat in distinct[1:-1][is_back & (longer_m > _LONGER_LEG_M) & (shorter_m > _SHORTER_LEG_M)][:1]:
        for row in rows if "chainage" in features.table.columns else ():
            try:
                if row.chainage_m("chainage", notation) is None:
                    raise InputError("It has no chainage.")
            except InputError as error:
                raise InputError(
                    "Its points are out of order, and row {} cannot be put in place. {}", row.number, error
                ) from None
        raise InputError(
            "Its points are out of order: the line turns back on itself at {:.5f}, {:.5f}. List them in order along "
            "the line, or add a column of chainages.",
            lat,
            lon,
        )
    return shapely.LineString(line)


def posts_among(features: Features, notation: Notation) -> tuple[Marker, ...]:
    """The chainages of a line's points, where a column gives them. "Label" and the like more often hold names."""
    table = features.table
    is_named = table.heading("chainage").lower() not in ("", "label", "post", "marker")
    if not is_named or (shapely.get_dimensions(features.geometries) > 0).any():
        return ()
    lonlat, rows = _points(features)
    posts = np.column_stack([lonlat, np.array([row.chainage_m("chainage", notation) for row in rows], float)])
    posts = posts[np.isfinite(posts[:, 2])]
    if len(posts) < len(rows):  # With points between them, the distances from one to the next are not known here.
        return tuple(Marker(label_m, lon, lat) for lon, lat, label_m in posts.tolist())
    return measured_chainage([posts[np.argsort(posts[:, 2], kind="stable")]], unit_m=1.0)[0]


def _points(features: Features) -> tuple[FloatArray, list[Row]]:
    points = np.flatnonzero(shapely.get_dimensions(features.geometries) == 0)
    lonlat, indices = shapely.get_coordinates(features.geometries[points], return_index=True)
    return lonlat, [features.table.rows[index] for index in points[indices]]


def _orders(lonlat: FloatArray, rows: list[Row], notation: Notation) -> Iterator[FloatArray]:
    """The first of several that are equally short is used."""
    table, within_parts = rows[0].table, np.arange(len(rows))
    for role in ("chainage", "distance", "order"):
        if role in table.columns and (keys := _keys(rows, role, notation)) is not None:
            within_parts = np.argsort(keys, kind="stable")
            if role == "chainage":
                yield lonlat[within_parts]
            break
    yield lonlat
    yield lonlat[within_parts]
    for role in ("part", "line", "layer", "name"):
        names = np.array([row.cell(table.columns[role]) for row in rows]) if role in table.columns else np.empty(0)
        distinct, counts = np.unique(names, return_counts=True)
        if 1 < len(distinct) <= 1000 and counts.min() > 1:
            parts = [shapely.LineString(lonlat[within_parts[names[within_parts] == name]]) for name in distinct]
            with suppress(InputError):
                yield join_parts(shapely.multilinestrings(parts))


def _keys(rows: list[Row], role: str, notation: Notation) -> list[float] | None:
    """The rows' sort keys, or None unless all have one. For ordering, any notation that reads them all will do."""
    for one in [notation, *NOTATIONS] if role == "chainage" else [None]:
        with suppress(InputError):
            keys = [row.chainage_m(role, one) if one else row.metres(role) for row in rows]
            return None if None in keys else [key or 0.0 for key in keys]
    return None
