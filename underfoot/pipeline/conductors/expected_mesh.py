"""Where conductors should lie, judged from those that were found and a design spacing."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely

from underfoot.arrays import BoolArray, FloatArray
from underfoot.geo.plane import axes_of
from underfoot.pipeline.conductors.families import extents_of, families_of, plan_of
from underfoot.pipeline.conductors.linking import LinkedRun


def expected_mesh(
    runs: Sequence[LinkedRun], spacings_m: tuple[float, float], reach_m: float
) -> list[shapely.LineString]:
    """Straight conductors in the two main directions, and every run in any other.

    `spacings_m` are for the direction nearer the grid's y axis, then for the other. A span is expected only between
    nodes that some run comes within `reach_m` of, so the notch of an L-shaped mesh is left alone.
    """
    families = families_of(runs)
    if not families:
        return []
    crosswise = [other for other in families if 75 < abs(other.bearing_deg - families[0].bearing_deg) < 105]
    main = [families[0], *crosswise[:1]]
    found = shapely.STRtree([shapely.LineString(plan_of(run)) for run in runs])
    frames = [axes_of(family.bearing_deg) for family in main]
    rows = []
    for family in main:
        spacing_m = spacings_m[45 < family.bearing_deg < 135]
        rows.append(_rows(extents_of([runs[index] for index in family.runs], family.bearing_deg), spacing_m))

    mesh = [found.geometries[index] for family in families if family not in main for index in family.runs]
    for index, frame in enumerate(frames):
        for aside_m, start_m, end_m in rows[index]:
            nodes_m = np.empty(0)
            if len(main) == 2:
                across = frames[1 - index][0]
                nodes_m = (rows[1 - index][:, 0] - aside_m * frame[0] @ across) / (frame[1] @ across)
            nodes = shapely.points(aside_m * frame[0] + np.outer(nodes_m, frame[1]))
            reached = np.isin(np.arange(len(nodes)), found.query(nodes, "dwithin", reach_m)[0])
            start_m, end_m = _grown(start_m, end_m, nodes_m, reached)
            if end_m > start_m:
                mesh.append(shapely.LineString(np.array([[aside_m, start_m], [aside_m, end_m]]) @ frame))
    return mesh


def _rows(extents: FloatArray, spacing_m: float) -> FloatArray:
    """Runs in line with each other as one row, with rows added wherever the design leaves room for them."""
    extents = extents[np.argsort(extents[:, 0])]
    groups = np.split(extents, np.flatnonzero(np.diff(extents[:, 0]) > min(0.25 * spacing_m, 0.5)) + 1)
    rows = [
        (np.average(group[:, 0], weights=group[:, 2] - group[:, 1]), group[:, 1].min(), group[:, 2].max())
        for group in groups
    ]
    for before, after in list(pairwise(rows)):
        asides_m = np.linspace(before[0], after[0], max(int((after[0] - before[0]) / spacing_m + 0.4), 1) + 1)[1:-1]
        rows += [(aside_m, max(before[1], after[1]), min(before[2], after[2])) for aside_m in asides_m]
    return np.array(rows)


def _grown(start_m: float, end_m: float, nodes_m: FloatArray, reached: BoolArray) -> tuple[float, float]:
    """An extent carried outwards from node to node, as far as the first that no run reaches."""
    low_m = nodes_m[~reached & (nodes_m < start_m)].max(initial=-np.inf)
    high_m = nodes_m[~reached & (nodes_m > end_m)].min(initial=np.inf)
    within_m = nodes_m[(nodes_m > low_m) & (nodes_m < high_m)]
    return float(within_m.min(initial=start_m)), float(within_m.max(initial=end_m))
