"""Finding the data inside a picture's plain margins, with any axis labels and colour bar in them.

Being plain does not make a margin. Quiet data is plain too, in the colour of zero amplitude, and so is a clipped
direct wave. But data fades into those, where a margin ends at once. Pictures here are (rows, columns, bands).
"""

import numpy as np
from numpy.typing import NDArray

from underfoot.arrays import BoolArray, FloatArray
from underfoot.radar.formats.colour_scales import find_scale

Area = tuple[slice, slice]

# Differences of colour, as shares of full scale.
_SAME = 0.03  # allows for JPEG compression
_NEAR = 0.08  # the greys of a window's border, in a screenshot
_DISTINCT = 0.12
_ABRUPT = 0.24

_MOST_SAMPLED = 1024
_SMALLEST_SIDE = 8
_SMEAR_PIXELS = 3
_NARROW = 0.15  # a strip this narrow beside the data is a colour bar or a label


def data_area(pixels: NDArray, full_scale: float) -> Area:
    area = _whole(pixels)
    for _ in range(2):  # a margin, and then a frame inside it
        rows, columns = _inside_one_margin(pixels[area], full_scale)
        area = _within(area[0], rows), _within(area[1], columns)
    return area


def thinned(pixels: NDArray, most: int) -> NDArray:
    """At most so many rows and columns, evenly taken."""
    return pixels[:: -(-pixels.shape[0] // most), :: -(-pixels.shape[1] // most)]


def _whole(pixels: NDArray) -> Area:
    return slice(0, pixels.shape[0]), slice(0, pixels.shape[1])


def _within(outer: slice, inner: slice) -> slice:
    return slice(outer.start + inner.start, outer.start + inner.stop)


def _inside_one_margin(pixels: NDArray, full_scale: float) -> Area:
    for edge in (pixels[:, 0], pixels[:, -1], pixels[-1], pixels[0]):
        colour = np.median(edge, axis=0)
        if _differs(edge, colour, _SAME * full_scale).mean() > 0.1:
            continue
        area = _inside_own_colour(pixels, colour, full_scale)
        if area is None and colour.min() > (1 - _SAME) * full_scale:
            area = _inside_frame(pixels, full_scale) or _inside_white_paper(pixels, colour, full_scale)
        if area and area != _whole(pixels) and min(pixels[area].shape[:2]) >= _SMALLEST_SIDE:
            return area
    return _whole(pixels)


def _inside_own_colour(pixels: NDArray, colour: FloatArray, full_scale: float) -> Area | None:
    """Inside a margin whose colour is not that of zero amplitude."""
    shares = _shares(pixels.swapaxes(0, 1), colour, _NEAR * full_scale)
    columns = _wide_runs(shares > 0.4 * np.percentile(shares, 75))
    rows = columns and _span(_shares(pixels[:, columns], colour, _NEAR * full_scale) > 0.5)
    if not rows or not columns:
        return None
    data = pixels[rows, columns]
    zero = np.median(thinned(data, 256), axis=(0, 1))
    if not _differs(zero, colour, _DISTINCT * full_scale) or _is_middle_of_scale(colour, data):
        return None
    if columns == _whole(pixels)[1]:  # so it may be a clipped direct wave
        borders = ([data[0]] if rows.start > 0 else []) + ([data[-1]] if rows.stop < len(pixels) else [])
        if any(_differs(border, colour, _ABRUPT * full_scale).mean() < 0.75 for border in borders):
            return None
    # JPEG smears the data's colour over the first pixels of the margin.
    smear = 0.3 * float(np.abs(zero - colour).max())
    return _unsmeared(rows, pixels[:, columns], colour, smear), _unsmeared(
        columns, pixels[rows].swapaxes(0, 1), colour, smear
    )


def _is_middle_of_scale(colour: FloatArray, data: NDArray) -> bool:
    """Strong echoes can make the usual colour of a picture another than that of zero."""
    scale = find_scale(thinned(data, 96)) if data.shape[2] == 3 else None
    return scale is not None and not _differs(np.array_split(scale.colours, 3)[1], colour, _DISTINCT * 255).all()


def _unsmeared(rows: slice, pixels: NDArray, colour: FloatArray, smear: float) -> slice:
    def smeared(border: NDArray) -> int:
        return int(np.cumprod(_shares(border[:_SMEAR_PIXELS], colour, smear) < 0.5).sum())

    start = rows.start + (smeared(pixels[rows]) if rows.start > 0 else 0)
    return slice(start, rows.stop - (smeared(pixels[rows][::-1]) if rows.stop < len(pixels) else 0))


def _inside_frame(pixels: NDArray, full_scale: float) -> Area | None:
    """Inside the widest black frame, as round the axes of a plot."""
    black = np.zeros(pixels.shape[2])
    uprights = np.flatnonzero(_shares(pixels.swapaxes(0, 1), black, _ABRUPT * full_scale) < 0.6)
    if len(uprights) < 2:
        return None
    widest = np.diff(uprights).argmax()
    columns = slice(int(uprights[widest]) + 1, int(uprights[widest + 1]))
    if columns.stop - columns.start < pixels.shape[1] / 3:
        return None
    rows = _span(_shares(pixels[:, columns], black, _ABRUPT * full_scale) < 0.05)
    return (slice(rows.start + 1, rows.stop - 1), columns) if rows else None


def _inside_white_paper(pixels: NDArray, white: FloatArray, full_scale: float) -> Area | None:
    """Where zero amplitude is white too, a margin shows only as echoes that stop dead on both sides."""
    columns = _span(_shares(pixels.swapaxes(0, 1), white, _ABRUPT * full_scale) > 0)
    rows = _span(_shares(pixels, white, _SAME * full_scale) > 0)
    if not rows or not columns:
        return None
    side = min(columns.start, pixels.shape[1] - columns.stop)
    ends = pixels[:, [columns.start, columns.stop - 1]]
    if side == 0 or not _differs(ends, white, 2 * _ABRUPT * full_scale).any(axis=0).all():
        return None
    # More white than that above or below is the quiet before the direct wave, or after the last echo.
    return slice(min(rows.start, side), max(rows.stop, len(pixels) - side)), columns


def _span(found: BoolArray) -> slice | None:
    places = np.flatnonzero(found)
    return slice(int(places[0]), int(places[-1]) + 1) if len(places) else None


def _wide_runs(found: BoolArray) -> slice | None:
    """From the first wide run to the last."""
    starts, stops = np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2).T
    if len(starts) == 0:
        return None
    wide = stops - starts >= _NARROW * (stops - starts).max()
    return slice(int(starts[wide][0]), int(stops[wide][-1]))


def _shares(pixels: NDArray, colour: FloatArray, by: float) -> FloatArray:
    """For each row, the share of it that differs from a colour."""
    sampled = pixels[:, :: -(-pixels.shape[1] // _MOST_SAMPLED)]
    parts = np.array_split(sampled, -(-sampled.size // 4_000_000))
    return np.concatenate([_differs(part, colour, by).mean(axis=1) for part in parts])


def _differs(pixels: NDArray, colour: FloatArray, by: float) -> BoolArray:
    return (np.abs(pixels - colour.astype(np.float32)) > by).any(axis=-1)
