"""A mosaic is kept as sheets, so that a levee's thin band costs no more than the ground that it shows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from underfoot.geo.raster_layers import BLANK, Band, RasterGrid, Window, open_layer, write_raster

SHEET = 4096  # cells along each side, at most
_BANDS = (Band("red"), Band("green"), Band("blue"))
_FAINTEST = 64  # A cell that is less opaque than this is blank.


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: RasterGrid
    picture: Image.Image  # RGBA, a pixel to a cell


def write_sheet(sheet: Sheet, path: Path, description: str) -> None:
    def cells(window: Window) -> np.ndarray:
        left, top, width, height = window
        rgba = np.moveaxis(np.asarray(sheet.picture.crop((left, top, left + width, top + height))), -1, 0)
        return np.maximum(rgba[:3], BLANK + 1) * (rgba[3] >= _FAINTEST)

    pieces = ((window, values) for window in sheet.grid.windows() if (values := cells(window)).any())
    write_raster(path, sheet.grid, _BANDS, pieces, dtype="uint8", tags={"TIFFTAG_IMAGEDESCRIPTION": description})


def read_sheet(path: Path, level: int, window: Window | None = None) -> Image.Image:
    """RGBA, of a window or of it all."""
    with open_layer(path) as layer:
        rgb = layer.read(level, window)
    return Image.fromarray(np.dstack([*rgb, (rgb[0] != BLANK) * np.uint8(255)]))
