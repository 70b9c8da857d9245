"""What each survey line saw of the place where a conductor should be."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.geo.plane import lengths_along
from underfoot.pipeline.conductors.linking import WIDEST_HOLE
from underfoot.pipeline.conductors.survey_grid import SurveyGrid

_AT_A_JOINT_M = 0.25


@dataclass(frozen=True, eq=False)
class LineCrossing:
    """One line's crossing of a conductor, and the stretch of it that the crossing stands for."""

    start_m: float
    end_m: float
    bay: int  # how many joints lie before it
    pick: int | None


def crossings_along(
    conductor: shapely.LineString, joints_m: FloatArray, grid: SurveyGrid, within_m: float
) -> list[LineCrossing]:
    """The crossings in order along a conductor. What lies between two that do not touch was not surveyed."""
    xy_m = shapely.get_coordinates(shapely.remove_repeated_points(conductor.simplify(grid.gate_m / 2)))
    vertex_m, length_m = lengths_along(xy_m), conductor.length
    met: list[tuple[float, float, int | None]] = []
    for index, (start_m, end_m) in enumerate(pairwise(vertex_m)):
        if end_m == start_m:
            continue
        # A run ends on the lines of its first and last picks, so the search goes a little past its ends.
        before_m, after_m = _AT_A_JOINT_M if index == 0 else 0, _AT_A_JOINT_M if index == len(xy_m) - 2 else 0
        heading = (xy_m[index + 1] - xy_m[index]) / (end_m - start_m)
        cut = grid.crossings(xy_m[index], heading, -before_m, end_m - start_m + after_m)
        away_m, nearest = grid.nearest(cut.xy_m, cut.line)
        along_m = (start_m + cut.along_m) * length_m / vertex_m[-1]
        hits = away_m[:, 0] * cut.sine <= within_m
        for at_m, pitch_m, hit, pick in zip(along_m, cut.pitch_m, hits, nearest[:, 0], strict=True):
            # Over a joint, a line runs along the other conductor and says nothing of this one.
            on_joint = (np.abs(joints_m - at_m) < min(_AT_A_JOINT_M, pitch_m / 4)).any()
            if (hit or 0 <= at_m <= length_m) and not on_joint:
                met.append((min(max(float(at_m), 0), length_m), pitch_m, int(pick) if hit else None))
    if not met:
        return []
    stops = [(0.0, met[0][1]), *((at_m, pitch_m) for at_m, pitch_m, _ in met), (length_m, met[-1][1])]
    borders = [_border(*before, *after, joints_m) for before, after in pairwise(stops)]
    for end, end_m in ((0, 0.0), (-1, length_m)):
        if borders[end][0] == borders[end][1]:
            borders[end] = end_m, end_m
    return [
        LineCrossing(before[1], after[0], int(np.searchsorted(joints_m, at_m)), pick)
        for (before, after), (at_m, _, pick) in zip(pairwise(borders), met, strict=True)
    ]


def touching(looks: list[LineCrossing], chosen: set[LineCrossing]) -> list[list[LineCrossing]]:
    """The chosen looks, in groups with nothing between their members."""
    groups: list[list[LineCrossing]] = []
    for look in filter(chosen.__contains__, looks):
        if not groups or groups[-1][-1].end_m != look.start_m:
            groups.append([])
        groups[-1].append(look)
    return groups


def _border(
    before_m: float, pitch_m: float, after_m: float, next_pitch_m: float, joints_m: FloatArray
) -> tuple[float, float]:
    """Where one look ends and where the next begins: at a joint, if there is one between them."""
    between_m = joints_m[(joints_m >= before_m) & (joints_m <= after_m)]
    if len(between_m) and between_m[-1] - between_m[0] > 2 * _AT_A_JOINT_M:
        return float(between_m[0]), float(between_m[-1])
    if after_m - before_m > WIDEST_HOLE * max(pitch_m, next_pitch_m):
        return before_m + pitch_m / 2, after_m - next_pitch_m / 2
    middle_m = float(between_m[0]) if len(between_m) else (before_m + after_m) / 2
    return middle_m, middle_m
