"""An uploaded orthomosaic as sheets. Its pixels are copied, not resampled: each sheet takes the grid that they have."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from affine import Affine

from underfoot.aerial.mosaics import as_picture, read_values, shown_range
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.rasters import MapGrid, open_raster
from underfoot.geo.datums import DatumShift
from underfoot.geo.raster_layers import RasterGrid, projected, utm_epsg
from underfoot.pipeline.mosaics.sheets import SHEET, Sheet

_SAMPLED_WINDOWS, _SAMPLE_PX = 32, 128

Box = tuple[int, int, int, int]  # first column, first row, width and height


def sheet_boxes(windows: Sequence[AerialImage]) -> list[Box]:
    """The parts of one orthomosaic that its windows touch. The rest of it is empty."""
    boxes = [_box_of(window) for window in windows]
    width, height = (max(box[axis] + box[axis + 2] for box in boxes) for axis in (0, 1))
    corners = {
        (left, top)
        for x, y, across, down in boxes
        for left in range(x - x % SHEET, x + across, SHEET)
        for top in range(y - y % SHEET, y + down, SHEET)
    }
    return [(left, top, min(SHEET, width - left), min(SHEET, height - top)) for left, top in sorted(corners)]


def orthomosaic_sheets(path: Path, windows: Sequence[AerialImage], shift: DatumShift | None) -> Iterator[Sheet]:
    """Values of over 8 bits are given one range, so that they look alike in every sheet."""
    with open_raster(path) as raster:
        lie = MapGrid(raster, shift)
        sampled = windows[:: max(len(windows) // _SAMPLED_WINDOWS, 1)]
        samples = [read_values(raster, _box_of(window), (_SAMPLE_PX, _SAMPLE_PX)) for window in sampled]
    shown = shown_range(*(np.concatenate(parts, axis=-1) for parts in zip(*samples, strict=True)))
    for box in sheet_boxes(windows):
        with open_raster(path) as raster:
            picture = as_picture(*read_values(raster, box, box[2:]), shown)
        yield Sheet(_grid_of(box, lie), picture)


def _box_of(photo: AerialImage) -> Box:
    assert photo.window
    return *photo.window.origin, photo.width, photo.height


def _grid_of(box: Box, lie: MapGrid) -> RasterGrid:
    """Over one sheet, its own coordinate system and UTM differ only by a shift, a turn and a stretch."""
    cells = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * box[2:]
    lonlat = lie.degrees(cells + box[:2])
    epsg = utm_epsg(*lonlat[0])
    fitted = np.linalg.lstsq(np.column_stack([cells, np.ones(4)]), projected(lonlat, epsg))[0]
    return RasterGrid(*box[2:], Affine(*fitted.T.ravel().tolist()), epsg)
