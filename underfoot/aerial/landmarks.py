"""Spots that two photos both show, found whichever way the photos are turned.

A picture is laid flat on the ground by its tags, so that only a turn, a shift and a small change of scale are left.
Each corner in it is described by rings of brightness, and two spots are compared at every turn of their rings.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from underfoot.aerial.camera import Camera, FrameCamera, axes_of, camera_of
from underfoot.aerial.photo import AerialImage
from underfoot.arrays import FloatArray

WIDTH_PX = 640  # a photo is looked at no larger than this
MOST_SPOTS = 500
_RADII_PX = (2.5, 5.0, 8.0, 12.0, 17.0)
_SPOKES = 24
_BLOCK = 4
_FARTHEST_HEIGHTS = 2.0  # beyond this, an oblique view is too foreshortened to match
_FEWEST_TIES, _KEPT_TIES = 10, 24
_AMPLE_TIES = 40  # If this many spots agree with the photos turned as they are tagged, no other turn is tried.
_AS_TAGGED, _ANY_TURN = [0], list(range(_SPOKES // 2))  # in spokes; each stands for half a turn more, too
_LEAST_DOWN = np.cos(np.radians(15))  # of a view that is not oblique
_TOLERANCE_PX = 5.0
_TRIALS = 2000
_SPOTS_AT_ONCE = 128  # so that their likenesses stay in the processor's cache

Pixel = tuple[float, float]


@dataclass(frozen=True)
class Landmarks:
    pixels: tuple[Pixel, ...]
    rings: str  # int8 of shape (spots, radii, spokes), in base 64
    step_m: float  # of the flat picture


@dataclass(frozen=True)
class Link:
    """Two photos, by name, and the pixels of the spots that they share."""

    first: str
    second: str
    first_pixels: tuple[Pixel, ...]
    second_pixels: tuple[Pixel, ...]


def find_landmarks(photo: AerialImage, image: Image.Image) -> Landmarks | None:
    """`image` is the photo at any size. None if the photo cannot be laid flat."""
    camera = camera_of(photo)
    if not isinstance(camera, FrameCamera) or not (flat := _laid_flat(camera, image)):
        return None
    grey, pixels, step_m = flat
    is_shown = np.isfinite(grey)
    grey = np.log(np.where(is_shown, grey, np.nanmean(grey)) + 16)
    rows, columns = _corners(grey, scipy.ndimage.minimum_filter(is_shown, 2 * int(_RADII_PX[-1]) + 1, mode="constant"))
    if len(rows) < _FEWEST_TIES:
        return None
    spokes = np.exp(2j * np.pi * np.arange(_SPOKES) / _SPOKES)
    rings = np.stack(
        [
            scipy.ndimage.map_coordinates(
                _blurred(grey, 0.7 + radius / 8),
                [rows[:, None] + radius * spokes.imag, columns[:, None] + radius * spokes.real],
                order=1,
            )
            for radius in _RADII_PX
        ],
        axis=1,
    )
    rings -= rings.mean(axis=(1, 2), keepdims=True)
    rings *= 127 / (np.abs(rings).max(axis=(1, 2), keepdims=True) + 1e-9)
    return Landmarks(_as_tuples(pixels[rows, columns]), b64encode(rings.astype(np.int8).tobytes()).decode(), step_m)


def link_photos(
    first: AerialImage, first_marks: Landmarks, second: AerialImage, second_marks: Landmarks
) -> Link | None:
    """Lay one photo on another. None unless enough spots agree on how it lies."""
    cameras = camera_of(first), camera_of(second)
    if not (cameras[0] and cameras[1]):
        return None
    rings = _rings(first_marks), _rings(second_marks)
    # In an oblique view each slope turns its spots differently, so no one turn suits them all.
    is_oblique = any(axes_of(photo.pose)[2, 0] < _LEAST_DOWN for photo in (first, second) if photo.pose)
    for turns in [_ANY_TURN] if is_oblique else [_AS_TAGGED, _ANY_TURN]:
        ours, theirs = _likeliest_pairs(*rings, turns)
        pixels = np.array(first_marks.pixels)[ours], np.array(second_marks.pixels)[theirs]
        agree = _consensus(
            as_complex(cameras[0].to_ground(pixels[0])),
            as_complex(cameras[1].to_ground(pixels[1])),
            _TOLERANCE_PX * max(first_marks.step_m, second_marks.step_m),
        )
        if len(agree) >= _AMPLE_TIES:
            break
    if len(agree) < _FEWEST_TIES:
        return None
    kept = agree[np.unique(np.linspace(0, len(agree) - 1, _KEPT_TIES).astype(int))]
    return Link(first.name, second.name, _as_tuples(pixels[0][kept]), _as_tuples(pixels[1][kept]))


def fit_link(link: Link, first: Camera, second: Camera) -> tuple[complex, complex, float] | None:
    """`turn` and `shift` such that a ground point of the second camera is `turn * point + shift` to the first.

    Points are east + north * 1j. The third value is the misfit in metres.
    """
    ours = as_complex(first.to_ground(np.array(link.first_pixels)))
    theirs = as_complex(second.to_ground(np.array(link.second_pixels)))
    known = np.isfinite(ours + theirs)
    if known.sum() < 3:
        return None
    turn, shift = np.linalg.lstsq(np.column_stack([theirs[known], np.ones(known.sum())]), ours[known])[0]
    return complex(turn), complex(shift), float(np.sqrt(np.mean(np.abs(turn * theirs + shift - ours)[known] ** 2)))


def as_complex(xy: FloatArray) -> np.ndarray:
    return xy[..., 0] + 1j * xy[..., 1]


def _laid_flat(camera: FrameCamera, image: Image.Image) -> tuple[FloatArray, FloatArray, float] | None:
    """Brightness on a north-up grid, NaN outside the photo; the photo's pixel at each cell; and the cells' size."""
    photo, ground_m = camera.photo, camera.to_ground(camera.nodes)
    near = np.hypot(*ground_m.T) < _FARTHEST_HEIGHTS * camera.ground.height_m
    if near.mean() < 0.25:
        return None
    reduction = max(max(photo.width, photo.height) / WIDTH_PX, 1)
    low_m, high_m = ground_m[near].min(axis=0), ground_m[near].max(axis=0)
    step_m = max(np.nanmedian(camera.pixel_m(camera.nodes[near])) * reduction, (high_m - low_m).max() / WIDTH_PX / 1.5)
    # The projection is smooth, so it is worked out at the middle of each block of cells, and interpolated.
    shape = np.ceil((high_m - low_m) / step_m / _BLOCK).astype(int)
    axes_m = (low + step_m * _BLOCK * (np.arange(count) + 0.5) for low, count in zip(low_m, shape, strict=True))
    blocks_m = np.stack(np.meshgrid(*axes_m), axis=-1)
    coarse = camera.to_pixels(blocks_m.reshape(-1, 2)).reshape(blocks_m.shape).astype(np.float32)
    planes = (Image.fromarray(plane) for plane in np.moveaxis(coarse, -1, 0))
    pixels = np.array([plane.resize(tuple(shape * _BLOCK), Image.Resampling.BILINEAR) for plane in planes])
    size = round(photo.width / reduction), round(photo.height / reduction)
    small = np.asarray(image.convert("L").resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5), np.float32)
    return _sampled(small, *(pixels + 0.5) / reduction - 0.5), np.moveaxis(pixels, 0, -1), float(step_m)


def _sampled(values: FloatArray, columns: FloatArray, rows: FloatArray) -> FloatArray:
    """Bilinear, and NaN outside. In single precision, which is twice as quick as scipy's."""
    height, width = values.shape
    is_inside = (columns >= 0) & (columns < width - 1) & (rows >= 0) & (rows < height - 1)
    columns, rows, sampled = columns[is_inside], rows[is_inside], np.full(is_inside.shape, np.nan, np.float32)
    left, top = np.floor(columns), np.floor(rows)
    at, across, flat = (top * width + left).astype(np.intp), columns - left, values.ravel()
    upper, lower = (flat[start:][at] * (1 - across) + flat[start + 1 :][at] * across for start in (0, width))
    sampled[is_inside] = upper + (lower - upper) * (rows - top)
    return sampled


def _corners(grey: FloatArray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns. Strength is judged against the surroundings, or trees would take every place from the grass."""
    down, across = np.array(np.gradient(_blurred(grey, 1.5)))
    xx, yy, xy = (_blurred(product, 2.5) for product in (across**2, down**2, across * down))
    strength = (xx + yy) / 2 - np.sqrt(((xx - yy) / 2) ** 2 + xy**2)
    rows, columns = np.nonzero((strength == _highest_near(strength)) & (strength > 1e-6) & allowed)
    standing_out = strength[rows, columns] / np.sqrt(
        scipy.ndimage.uniform_filter(strength, 61)[rows, columns].clip(1e-9)
    )
    best = np.argsort(-standing_out)[:MOST_SPOTS]
    return rows[best], columns[best]


def _blurred(values: FloatArray, sigma: float) -> FloatArray:
    """Whole rows at a time, which is several times quicker than scipy's line by line."""
    reach = round(2.5 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1, dtype=np.float32) / sigma) ** 2)
    for _ in range(2):
        padded = np.ascontiguousarray(np.pad(values, [(reach, reach), (0, 0)], "edge"))
        values = (sliding_window_view(padded, len(weights), axis=0) @ (weights / weights.sum())).T
    return values


def _highest_near(values: FloatArray) -> FloatArray:
    """The highest of the 7 x 7 cells around each, in the same way."""
    for _ in range(2):
        values = np.pad(values, [(3, 3), (0, 0)], "edge")
        for step in (1, 2, 3):
            values = np.maximum(values[step:], values[:-step])
        values = values.T
    return values


def _rings(marks: Landmarks) -> FloatArray:
    rings = np.frombuffer(b64decode(marks.rings), np.int8).reshape(-1, len(_RADII_PX), _SPOKES).astype(np.float32)
    return rings / (np.sqrt((rings**2).sum(axis=(1, 2), keepdims=True)) + 1e-9)


def _likeliest_pairs(ours: FloatArray, theirs: FloatArray, turns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Spots that are each other's best match, best first."""
    # Half a turn leaves the sum of opposite spokes as it is and negates their difference, so half the turns will do.
    turned = sliding_window_view(np.concatenate([theirs, theirs], axis=2), _SPOKES, axis=2)[:, :, turns]
    (our_sums, our_differences), (sums, differences) = _folded(ours), _folded(turned.transpose(2, 0, 1, 3))
    likeness = np.full((len(ours), len(theirs)), -np.inf, np.float32)
    for turn in range(len(turns)):
        for start in range(0, len(ours), _SPOTS_AT_ONCE):
            some = slice(start, start + _SPOTS_AT_ONCE)
            better_way = our_sums[some] @ sums[turn].T + np.abs(our_differences[some] @ differences[turn].T)
            np.maximum(likeness[some], better_way, out=likeness[some])
    best = likeness.argmax(axis=1)
    mutual = np.flatnonzero(likeness.argmax(axis=0)[best] == np.arange(len(ours)))
    mutual = mutual[np.argsort(-likeness[mutual, best[mutual]])]
    return mutual, best[mutual]


def _folded(rings: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The sums and the differences of opposite spokes, each with a spot's rings in one row."""
    near, far = np.split(rings, 2, axis=-1)
    return (near + far).reshape(*rings.shape[:-2], -1), (near - far).reshape(*rings.shape[:-2], -1)


def _consensus(ours: np.ndarray, theirs: np.ndarray, tolerance_m: float) -> np.ndarray:
    """The most pairs that one turn, shift and modest scale explains, trying those that two good pairs give."""
    if len(ours) < _FEWEST_TIES:
        return np.empty(0, int)
    ours, theirs = ours.astype(np.complex64), theirs.astype(np.complex64)
    one, other = (np.random.default_rng(0).random((2, _TRIALS)) ** 2 * len(ours)).astype(int)
    with np.errstate(all="ignore"):
        turn = (ours[one] - ours[other]) / (theirs[one] - theirs[other])
        modest = np.abs(np.log(np.abs(turn))) < 0.35
    if not modest.any():
        return np.empty(0, int)
    turn, one = turn[modest, None], one[modest, None]
    agree = np.abs(turn * (theirs - theirs[one]) + ours[one] - ours) < tolerance_m
    return np.flatnonzero(agree[agree.sum(axis=1).argmax()])


def _as_tuples(pixels: FloatArray) -> tuple[Pixel, ...]:
    return tuple((column, row) for column, row in pixels.astype(float).round(1).tolist())
