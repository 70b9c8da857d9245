"""Maps of a deck's cover and attenuation, interpolated between its lines."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.raster_layers import BLANK, Band, RasterGrid, Window, write_raster
from underfoot.pipeline.decks.figures import MEASURES, BarValues
from underfoot.pipeline.slices.gridding import Direction
from underfoot.pipeline.slices.layout import Layout, directions, headings, layout_of
from underfoot.pipeline.slices.lines import LineGroup
from underfoot.pipeline.slices.plan import NEAR_SPACINGS, NoAreaError, TooLargeError, grid_round

WIDEST_SPACING_M = 2.0
WIDEST_EDGE_M = 0.25  # how far the outermost line is spread
CELLS_M = (0.02, 0.05, 0.1)
MOST_TILES = 4000
NEARLY_BLANK = 1e-6


@dataclass(frozen=True)
class DeckMap:
    """What was written."""

    antenna_mhz: float
    lines: int
    line_spacing_m: float
    threshold_db: float
    area_m2: float  # that has an attenuation
    deteriorated_m2: float  # on which that is at the threshold or past it


def write_map(
    group: LineGroup,
    values: Sequence[BarValues],
    path: Path,
    progress: Callable[[float], None] = lambda share: None,
) -> tuple[DeckMap, RasterGrid]:
    """One band for each of `MEASURES`. `values` are those of the group's lines, in their order."""
    layout, judged = layout_of(group), max(values, key=lambda one: len(one.cover_m))
    threshold_db = judged.bars.threshold_db
    if (spacing_m := min(layout.spacing_m(way) or math.inf for way in (0, 1))) > WIDEST_SPACING_M:
        said = "The lines do not cover an area: a map needs lines side by side, {:.2g m} apart or less."
        raise NoAreaError(said, WIDEST_SPACING_M)
    cell_m = max(size_m for size_m in CELLS_M if size_m <= max(spacing_m / 5, CELLS_M[0]))
    grid = grid_round(layout, cell_m, WIDEST_EDGE_M, group.epsg)
    if grid.tiles > MOST_TILES:
        said = (
            "The lines spread over {:,.0f m} by {:,.0f m}, which is too much for one map. Upload each deck by itself."
        )
        raise TooLargeError(said, *np.ptp(layout.xy_m, axis=0))
    along_m = [np.linspace(0, line.length_m, math.ceil(line.length_m / cell_m) + 1) for line in group.lines]
    stations = np.vstack(
        [one.at(line.traces_at(at_m)) for line, one, at_m in zip(group.lines, values, along_m, strict=True)]
    )
    ways, cells = _directions(group, layout, along_m, grid), np.zeros(2)

    def tiles() -> Iterator[tuple[Window, np.ndarray]]:
        for done, window in enumerate(grid.windows(), 1):
            if (bands := _tile(ways, stations, window)) is not None:
                cells[:] += np.isfinite(bands[1]).sum(), (bands[1] >= threshold_db).sum()
                yield window, np.nan_to_num(np.where(bands == BLANK, NEARLY_BLANK, bands), nan=BLANK)
            progress(done / grid.tiles)

    tags = {"threshold_db": threshold_db, "velocity_m_per_ns": judged.velocity_m_per_ns}
    write_raster(path, grid, list(map(Band, MEASURES)), tiles(), dtype="float32", tags=tags)
    areas_m2 = (cells * cell_m**2).round(3).tolist()
    return DeckMap(round(group.antenna_mhz), len(group.lines), round(spacing_m, 3), threshold_db, *areas_m2), grid


def _directions(group: LineGroup, layout: Layout, along_m: Sequence[FloatArray], grid: RasterGrid) -> list[Direction]:
    cell_m = grid.cell_m
    paths_m = [line.xy_m(at_m, group.epsg) for line, at_m in zip(group.lines, along_m, strict=True)]
    heads = [headings(xy_m, cell_m, line.uncertainty_m) for line, xy_m in zip(group.lines, paths_m, strict=True)]
    way, where = np.concatenate([directions(one, layout.axis) for one in heads]), grid.cells(np.vstack(paths_m))
    heading, found = grid.cells(np.vstack(paths_m) + cell_m * np.vstack(heads)) - where, []
    for one in (0, 1):
        spacing_m = min(layout.spacing_m(one) or 0, WIDEST_SPACING_M)
        edge = max(min(spacing_m / 2, WIDEST_EDGE_M) / cell_m, 0.75)
        if len(index := np.flatnonzero(np.isfinite(where[:, 0]) & (way == one))):
            near = max(NEAR_SPACINGS * spacing_m / cell_m, edge)
            found.append(Direction(index, where[index], heading[index], near, edge))
    return found


def _tile(ways: Sequence[Direction], stations: FloatArray, window: Window) -> FloatArray | None:
    """(2, rows, columns). Where lines run both ways, a cell takes the thinner cover and the greater attenuation."""

    def read(index: np.ndarray) -> FloatArray:
        return np.hstack([np.nan_to_num(stations[index]), np.isfinite(stations[index])], dtype=np.float32)

    found = []
    for way in ways:
        if (sums := way.interpolate(read, window)) is not None:
            # A cell that lies nearer a stretch with no picks than one with them stays blank.
            found.append(sums[:, :2] / np.where(sums[:, 2:] > 0.5, sums[:, 2:], np.nan))
    if not found:
        return None
    cover_m, attenuation_db = np.transpose(found, (2, 0, 1))
    return np.reshape([np.fmin.reduce(cover_m), np.fmax.reduce(attenuation_db)], (2, window.height, window.width))
