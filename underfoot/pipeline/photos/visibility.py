"""The parts of a photo in which a hazard could not have been seen: too dark, burnt out, blank or blurred."""

from collections.abc import Iterator

import numpy as np
import shapely
from PIL import Image

from underfoot.arrays import BoolArray
from underfoot.messages import Message, phrase

CELLS = 32  # each way
DARK, BURNT, BLANK = range(16), range(244, 256), range(128, 129)  # grey levels; a decoder fills in with the last
_SAMPLES_A_CELL = 16  # each way
_LOST_SHARE = 0.7  # of a cell's pixels
_USUAL_SHARE = 0.25  # of a photo's cells. Shadows, glints and white roofs take up less.
LEAST_SHARPNESS = 0.2  # Real photos have 0.28 or more; blurred by 4 pixels, they have less than this.
_REDUCTIONS = (4, 12)  # At the first, a heavy blur leaves only noise, which looks sharp.
_STEP, _LEAST_CONTRAST = 4, 0.5


def cells_where(mask: Image.Image, share: float) -> BoolArray:
    """(CELLS, CELLS): where over that share of a mask's pixels are set."""
    return np.asarray(mask.resize((CELLS, CELLS), Image.Resampling.BOX)) > 255 * share


def area_of(cells: BoolArray, size: tuple[int, int]) -> shapely.Geometry:
    """The area of some cells, in the pixels of a photo of that width and height."""
    rows, columns = np.nonzero(cells)
    area = shapely.union_all(shapely.box(columns, rows, columns + 1, rows + 1))
    return shapely.transform(area, lambda corners: corners * size / CELLS)


def unseen(grey: Image.Image, searched: BoolArray) -> tuple[BoolArray, str | None]:
    """The searched cells in which nothing can be ruled out, and why. The picture is at the detector's scale."""
    sampled = grey.resize(np.minimum(grey.size, _SAMPLES_A_CELL * CELLS).tolist(), Image.Resampling.NEAREST)
    lost = {
        name: searched & cells_where(sampled.point([255 if level in levels else 0 for level in range(256)]), share)
        for name, levels, share in (
            (phrase("too dark"), DARK, _LOST_SHARE),
            (phrase("burnt out"), BURNT, _LOST_SHARE),
            (phrase("blank"), BLANK, 0.99),
        )
    }
    if min(sharpness(grey), default=1) < LEAST_SHARPNESS:
        return searched, Message("blurred", "it is too blurred to rule anything out")
    cells = np.logical_or.reduce(list(lost.values()))
    if cells.sum() <= _USUAL_SHARE * searched.sum():
        return np.zeros_like(searched), None
    return cells, Message(
        "badly_exposed",
        "{:.0%} of it is {}",
        cells.sum() / searched.sum(),
        max(lost, key=lambda name: lost[name].sum()),
    )


def sharpness(grey: Image.Image) -> Iterator[float]:
    """Fine detail over coarse, at each scale and in each direction: 1 for noise, and 1/16 where all is smooth.

    A picture of one colour has neither, and gives none.
    """
    finer = grey.convert("F").reduce(_REDUCTIONS[0])
    for reduction in _REDUCTIONS:
        levels = np.asarray(finer.reduce(reduction // _REDUCTIONS[0]))
        for way in ((0, 1), (1, 0), (1, 1), (1, -1)) if min(levels.shape) > 4 * _STEP else ():
            fine, coarse = (_curvature(levels, np.multiply(way, step)) for step in (1, _STEP))
            if coarse > _LEAST_CONTRAST:
                yield fine / coarse


def _curvature(levels: np.ndarray, step: np.ndarray) -> float:
    """The root mean square of the second difference."""
    rows, columns = np.subtract(levels.shape, 2 * _STEP)
    before, here, after = (levels[top:, left:][:rows, :columns] for top, left in _STEP + np.outer((-1, 0, 1), step))
    return float(np.sqrt(np.mean((before + after - 2 * here) ** 2)))
