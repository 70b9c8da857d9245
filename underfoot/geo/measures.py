"""Chainage from the measures (M values) on a line's vertices."""

from collections.abc import Sequence

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.chainage import Equation, Marker
from underfoot.geo.plane import EARTH
from underfoot.units import FOOT_M, MILE_M

_UNITS_M = np.array([1.0, 1000.0, FOOT_M, MILE_M, 100.0, 100 * FOOT_M])
_THINNED_TO_M = 0.02
_SAME_PLACE_M = 0.05


def measured_chainage(
    lines: Sequence[FloatArray], equations: Sequence[Sequence[float]] = (), unit_m: float | None = None
) -> tuple[tuple[Marker, ...], tuple[Equation, ...]]:
    """From (n, 3) longitudes, latitudes and measures; and equations, back then ahead, that the measures run through.

    No file states the unit of its measures, so it is the one in which they keep pace with the line. Where one part
    ends and the next begins with another measure, there is an equation.
    """
    parts = [part for line in lines if len(part := _with_distances(line)) > 1 and np.ptp(part[:, 2]) > 0]
    if not parts:
        return (), ()
    parts = sorted((part if _pace(part) > 0 else part[::-1] for part in parts), key=lambda part: part[0, 2])
    pace = float(np.median([abs(_pace(part)) for part in parts]))
    if unit_m is None:
        unit_m = float(_UNITS_M[np.abs(_UNITS_M * pace - 1).argmin()])
        if abs(unit_m * pace - 1) > 0.2:
            raise InputError(
                "Its measures advance {:.3g} for each metre of the line, which fits no unit of length.", pace
            )
    jumps = [Equation(back * unit_m, ahead * unit_m) for back, ahead in equations]
    markers, before = [], None
    for part in parts:
        label_m, along_m = part[:, 2] * unit_m, np.abs(part[:, 3] - part[0, 3])
        corners_m = shapely.get_coordinates(shapely.simplify(shapely.linestrings(along_m, label_m), _THINNED_TO_M))
        kept = np.unique(np.searchsorted(along_m, corners_m[:, 0] - 1e-9))
        if before is not None and EARTH.inv(*before[:2], *part[0, :2])[2] < _SAME_PLACE_M:
            kept = kept[1:]  # The end of the part before stands for it.
            if abs(before[2] * unit_m - label_m[0]) > _SAME_PLACE_M:
                jumps.append(Equation(float(before[2] * unit_m), float(label_m[0])))
        passed = np.full(len(part), True)
        for back, ahead in equations:
            passed &= label_m > back * unit_m
            label_m[passed] += (ahead - back) * unit_m
        markers += [Marker(round(float(label_m[index]), 4), *part[index, :2].tolist()) for index in kept]
        before = part[-1]
    return tuple(markers), tuple(jumps)


def _with_distances(line: FloatArray) -> FloatArray:
    """The vertices that have a measure, each with its distance along the line as a fourth column."""
    along_m = np.append(0, np.cumsum(EARTH.line_lengths(line[:, 0], line[:, 1])))
    rows = np.column_stack([line, along_m])[np.abs(line[:, 2]) < 1e12]  # A Shapefile writes -1e38 for none.
    return rows[np.diff(rows[:, 3], prepend=-1) > 1e-3]


def _pace(part: FloatArray) -> float:
    """Measure for each metre, over most of the length."""
    steps, lengths_m = np.diff(part[:, 2]), np.abs(np.diff(part[:, 3]))
    return float(np.quantile(steps / lengths_m, 0.5, weights=lengths_m, method="inverted_cdf"))
