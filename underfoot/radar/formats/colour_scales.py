"""Undoing a colour scale. A scale is a path through colour space, and amplitude is the distance along it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from underfoot.arrays import FloatArray, IntArray

_LEVELS = 255  # odd, so that a scale's middle colour is a level
_CLUSTERS = 24
_BITS = 6  # for each of red, green and blue, in the table from colour to level
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)
_MOST_PIXELS = 2000
_EXACT = 2.5  # a misfit that rounding can explain
_CLOSE = 24.0  # and one that JPEG compression can

# Evenly spaced colours of common scales, from the most negative amplitude to the most positive.
_KNOWN = {
    "grey": "000000 ffffff",
    "seismic": "00004c 0000ff ffffff ff0000 800000",
    "blue-white-red": "0000ff ffffff ff0000",
    "red-blue": "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d65f4d b2182b 67001f",
    "red-grey": "1a1a1a 4d4d4d 878787 bababa e0e0e0 ffffff fddbc7 f4a582 d65f4d b2182b 67001f",
    "purple-orange": "2d004b 542788 8073ac b2abd2 d8daeb f7f7f7 fee0b6 fdb863 e08214 b35806 7f3b08",
    "green-brown": "003c30 01665e 35978f 80cdc1 c7eae5 f5f5f5 f6e8c3 dfc27d bf812d 8c510a 543005",
    "cool-warm": "3b4cc0 6282ea 8db0fe b8d0f9 dddddd f5c4ad f49a7b de604d b40426",
    "spectral": "5e4fa2 3288bd 66c2a5 abdda4 e6f598 ffffbf fee08b fdae61 f46d43 d53e4f 9e0142",
    "jet": "000080 0000c8 0000ff 0040ff 0080ff 00bfff 15ffe2 48ffaf 7bff7b afff48 e2ff15 ffd200 ff9700 ff5c00 "
    "ff2100 c80000 800000",
    "classic jet": "000080 0000ff 0080ff 00ffff 80ff80 ffff00 ff8000 ff0000 800000",
    "turbo": "30123b 4040a2 466be3 4294ff 28bceb 18ddc2 32f298 6dfe62 a4fc3c cdec34 eecf3a fdac34 fb7e21 eb500e "
    "d02f05 a91601 7a0403",
    "rainbow": "8000ff 5542fd 2b7ff6 00b4ec 2adddd 55f6ca 80ffb4 aaf69b d5dd7f ffb462 ff7f42 ff4221 ff0000",
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "plasma": "0d0887 4c02a1 7e03a8 aa2395 cc4778 e66c5c f89540 fdc527 f0f921",
    "inferno": "000004 210c4a 57106e 8a226a bc3754 e45a31 f98e09 f9cb35 fcffa4",
    "hot": "0b0000 5e0000 b20000 ff0700 ff5a00 ffae00 ffff04 ffff81 ffffff",
}


@dataclass(frozen=True, eq=False)
class ColourScale:
    name: str | None  # None for one that was worked out from the picture's own colours
    colours: FloatArray  # (levels, 3)
    misfit: float = 0.0  # mean distance of a picture's colours from it, in 8-bit units

    @property
    def is_certain(self) -> bool:
        return self.name is not None and self.misfit <= _EXACT

    def levels(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The level of each pixel of a (rows, columns, 3) picture."""
        if self.name == GREY.name:
            return np.array([np.rint(row @ _LUMINANCE) for row in rgb], np.uint8)
        shape, shift = (1 << _BITS,) * 3, 8 - _BITS
        table = np.full(shape, -1, np.int16).ravel()  # filled in for the colours met
        levels = np.empty(rgb.shape[:2], np.uint8)
        for row, colours in zip(levels, rgb, strict=True):
            cells = np.ravel_multi_index(tuple((colours >> shift).T), shape)
            if len(new := np.unique(cells[table[cells] < 0])):
                centres = (np.column_stack(np.unravel_index(new, shape)) << shift) + ((1 << shift) - 1) / 2
                table[new] = _nearest(centres, self.colours)[0]
            row[:] = table[cells]
        return levels


def _through(stops: FloatArray, places: FloatArray) -> FloatArray:
    wanted = np.linspace(places[0], places[-1], _LEVELS)
    return np.column_stack([np.interp(wanted, places, channel) for channel in stops.T])


def _known(name: str, text: str) -> ColourScale:
    stops = np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3).astype(float)
    return ColourScale(name, _through(stops, np.arange(len(stops), dtype=float)))


GREY = _known("grey", _KNOWN["grey"])


def find_scale(rgb: NDArray[np.uint8]) -> ColourScale | None:
    """The scale that a (rows, columns, 3) picture was drawn with, or None if its colours lie along no one path."""
    pixels = rgb.reshape(-1, 3).astype(float)
    chroma = np.ptp(pixels, axis=1)
    paper_white = np.median(pixels.min(axis=1)) > 200  # the middle of several colour scales
    if np.percentile(chroma, 99.9 if paper_white else 90) <= 8:  # a grey picture may be annotated in colour
        return GREY

    # Most pixels are near zero amplitude, where scales look alike, so each distinct colour gets a say as well.
    distinct = pixels[np.unique(pixels // 8 @ [1 << 10, 1 << 5, 1], return_index=True)[1]]
    pixels = pixels[:: -(-len(pixels) // _MOST_PIXELS)]
    distinct = distinct[:: -(-len(distinct) // _MOST_PIXELS)]

    def fitted(scale: ColourScale) -> ColourScale:
        gaps = [_nearest(colours, scale.colours)[1].mean() for colours in (pixels, distinct)]
        return replace(scale, misfit=float(np.mean(gaps)))

    best = min((fitted(_known(name, text)) for name, text in _KNOWN.items()), key=lambda scale: scale.misfit)
    if best.misfit > _EXACT:
        # A traced path hugs any noise, so it has to fit far better than a known scale to be believed.
        traced = fitted(_trace_scale(distinct))
        if best.misfit > 1.5 * traced.misfit + 2:
            return traced if traced.misfit <= _CLOSE / 2 else None
    return best if best.misfit <= _CLOSE else None


def _trace_scale(pixels: FloatArray) -> ColourScale:
    """The longest path in the shortest tree that joins the picture's main colours."""
    from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

    centres = pixels[:1].copy()
    while len(centres) < _CLUSTERS and (gaps := _nearest(pixels, centres)[1]).max() > 4:
        centres = np.vstack([centres, pixels[gaps.argmax()]])
    for _ in range(3):
        owner = _nearest(pixels, centres)[0]
        centres = np.array([pixels[owner == cluster].mean(axis=0) for cluster in np.unique(owner)])
    tree = minimum_spanning_tree(np.linalg.norm(centres[:, None] - centres, axis=2))
    lengths, before = shortest_path(tree, directed=False, return_predecessors=True)
    first, last = np.unravel_index(lengths.argmax(), lengths.shape)
    path = [last]
    while path[-1] != first:
        path.append(before[first, path[-1]])
    colours = _through(centres[path], lengths[last, path])
    # By custom the red end is positive, or else the bright one.
    rise = colours[-1] - colours[0]
    upward = rise[0] - rise[2] if rise[0] * rise[2] < 0 else rise @ _LUMINANCE
    return ColourScale(None, colours if upward >= 0 else colours[::-1])


def _nearest(colours: FloatArray, among: FloatArray) -> tuple[IntArray, FloatArray]:
    """For each colour, the index of the nearest among the others, and how far that is."""
    partial_squares = np.sum(among**2, axis=1) - 2 * np.einsum("ik,jk->ij", colours, among)
    index = partial_squares.argmin(axis=1)
    return index, np.linalg.norm(colours - among[index], axis=1)
