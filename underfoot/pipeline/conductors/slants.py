"""The angle at which each survey line crosses a run.

A pipe that is crossed at a slant gives too broad a curve: at 45°, the ground would seem 41% faster, and the pipe that
much deeper. One line cannot know the angle, but a grid does.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from underfoot.pipeline.conductors.linking import LinkedRun
from underfoot.pipeline.conductors.survey_grid import LEAST_CROSSING_SINE, GridPick, Paths

SQUARE_SINE = 0.95  # about 72°
STRAIGHT_PICKS = 3  # on each side of a pick, that give the direction of its run
STRAIGHT_M = 0.5  # and of its line


def slant_sines(runs: Sequence[LinkedRun], picks: Sequence[GridPick], paths: Paths) -> dict[int, float]:
    """By the index of each pick that is crossed at a slant, the sine of the angle between its line and its run."""
    on_line = defaultdict(list)
    for run in (run for run in runs if len(run.picks) > STRAIGHT_PICKS):
        xy_m, place = np.array([point[:2] for point in run.points]), np.arange(len(run.picks))
        behind, ahead = (xy_m.take(place + side * STRAIGHT_PICKS, axis=0, mode="clip") for side in (-1, 1))
        for index, row in zip(run.picks, np.hstack([xy_m, ahead - behind]).tolist(), strict=True):
            on_line[picks[index].line].append((index, *row))
    sines: dict[int, float] = {}
    for line, rows in on_line.items():
        path, (indexes, x_m, y_m, run_x, run_y) = shapely.MultiLineString(paths[line]), np.array(rows).T
        along_m = shapely.line_locate_point(path, shapely.points(x_m, y_m))
        behind, ahead = (
            shapely.get_coordinates(shapely.line_interpolate_point(path, np.maximum(along_m + side * STRAIGHT_M, 0)))
            for side in (-1, 1)
        )
        line_x, line_y = (ahead - behind).T
        with np.errstate(invalid="ignore"):  # With no direction, no slant is known.
            sine = np.abs(run_x * line_y - run_y * line_x) / np.hypot(run_x, run_y) / np.hypot(line_x, line_y)
        is_slant = sine < SQUARE_SINE
        slants = np.maximum(sine[is_slant], LEAST_CROSSING_SINE).round(2)
        sines |= zip(indexes[is_slant].astype(int).tolist(), slants.tolist(), strict=True)
    return sines
