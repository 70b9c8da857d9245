"""A simulated survey of buried lines: where each survey line crosses one, there is a pick."""

import numpy as np
import shapely

from underfoot.pipeline.conductors.survey_grid import GridPick


def survey_lines(width_m=30, height_m=20, spacing_m=1.0, directions="xy"):
    def across(size_m):
        return enumerate(np.arange(-spacing_m / 2, size_m + spacing_m, spacing_m).tolist())

    along_x = {f"x{index}": [((-2.0, y), (width_m + 2.0, y))] for index, y in across(height_m)}
    along_y = {f"y{index}": [((x, -2.0), (x, height_m + 2.0))] for index, x in across(width_m)}
    return {name: path for name, path in (along_x | along_y).items() if name[0] in directions}


def mesh(width_m=30, height_m=20, spacing_m=5, depth_m=0.6):
    """The depth of each span between two joints."""
    xs, ys = range(0, width_m + 1, spacing_m), range(0, height_m + 1, spacing_m)
    spans = [((x, y), (x + spacing_m, y)) for x in xs[:-1] for y in ys]
    return dict.fromkeys(spans + [((x, y), (x, y + spacing_m)) for x in xs for y in ys[:-1]], depth_m)


def picks_of(buried, paths, seed=0, missed=0.0, strays=0, scatter_m=0.04):
    random = np.random.default_rng(seed)
    lines = [(name, shapely.LineString(path)) for name in paths for path in paths[name]]
    targets = [shapely.LineString(target) for target in buried]
    depths_m = list(buried.values())
    true = [
        (lines[line][0], lines[line][1], point, depths_m[target])
        for line, target in shapely.STRtree(targets).query([line for _, line in lines], "intersects").T
        for point in shapely.get_parts(lines[line][1].intersection(targets[target]))
        if point.geom_type == "Point" and random.random() >= missed
    ]
    for index in random.integers(len(lines), size=strays):
        name, line = lines[index]
        true.append((name, line, line.interpolate(random.random(), normalized=True), random.uniform(0.2, 1.0)))
    picks = []
    for name, line, point, depth_m in true:
        x, y = line.interpolate(max(line.project(point) + random.normal(0, scatter_m), 0)).coords[0]
        picks.append(GridPick(x, y, depth_m * random.normal(1, 0.03), max(2 * scatter_m, 0.1), name))
    return picks
