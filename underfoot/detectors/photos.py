"""From one photo to the piping and leakage on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from underfoot.arrays import ByteArray, FloatArray, IntArray
from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.detectors.merging import Boxes, overlap
from underfoot.detectors.photo_judge import (
    CLOSE_CROP,
    WIDE_CROP,
    PhotoJudge,
    appearance_of,
    at_a_glance,
    describe_crops,
    judged,
    outlined,
    peaks_in,
    together,
)
from underfoot.detectors.runtime import Runtime, runtime

METRES_PER_PIXEL = 0.05  # the smallest hazard sought, of 0.5 m, is then 10 pixels across
LEAST_OVERLAP_PX = 32
BLANK = 114  # the grey beyond a photo's edge
WHOLE_SIDES_PX = (TILE_PX, 256)  # with no known scale, the photo's long side when it is seen whole
TILED_SIDES_PX = (960, 1920)  # and when it is searched in tiles, as far as it has the pixels
MOST_ENLARGEMENT = 2.0
SECOND_LOOK_PX = (32, 64)  # how large a suspect is shown, when it is looked at again
FAINTEST = 0.05  # weaker guesses have no say in a box
HOPELESS = 0.02  # a candidate that scores under this at a glance gets no closer look
UNSURE = (0.05, 0.85)  # a candidate that scores between these is judged again in finer pixels, if there are any
UNSEEN = 0.02  # the score of a second look that finds nothing
AGREEING_OVERLAP = 0.35
NESTED_SHARE = 0.5
WORTH_FOLLOWING = 0.2  # a guess that the edge of a partial search cuts is followed beyond it, if it scores this
_CUT_PX = 4  # a box that ends this near such an edge may go on
_MOST_FOLLOWINGS = 3

Box = tuple[float, float, float, float]  # left, top, right, bottom
Finer = Callable[[], Image.Image]


@dataclass(frozen=True)
class Hazard:
    label: str
    score: float
    box: Box  # in the image's pixels
    appearance: str = ""  # as `appearance_of` gives it


def find_hazards(
    image: ByteArray | Image.Image,
    metres_per_pixel: float | None,
    *,
    threshold: float | None = None,
    folder: Path | None = None,
    within: Sequence[Box] | None = None,
    finer: Finer | None = None,
) -> list[Hazard]:
    """The hazards on an RGB image, (rows, columns, 3), best first. It uses one thread, and may be called from many.

    `folder` holds a model other than the shipped one, and `threshold` replaces that of the model's card.
    `within` keeps the tiles to some parts of the image. A hazard that reaches beyond them is still outlined whole.
    `finer` gives the same picture in more pixels. It is called only if there is a doubt to settle.
    """
    detector = replace(EMBANKMENT, folder=folder) if folder else EMBANKMENT
    threshold = detector.card.threshold if threshold is None else threshold
    model, judge = runtime(detector.model_folder), PhotoJudge.of(detector.model_folder)
    photo = image if isinstance(image, Image.Image) else Image.fromarray(image)
    if metres_per_pixel:
        zooms, views = [zoom_for(metres_per_pixel)], []
    else:
        whole = _as_a_whole(model, photo)
        zooms, views = unscaled_zooms(photo), [_judged_as_a_whole(judge, photo, whole) if judge else whole]
    described: dict[tuple[float, ...], FloatArray] = {}
    for zoom in zooms:
        if judge:
            first = first_look(model, photo, zoom, within=within)
            found, close = _judged_candidates(model, judge, photo, first, zoom, finer)
            described |= dict(zip(map(tuple, found.corners), close, strict=True))
        else:
            found = candidates(model, photo, zoom, max(threshold**2, FAINTEST), within)
        views.append(found)
    found = joined(views)
    found = distinct(found[found.scores >= threshold])
    hazards = []
    for corners, score, kind in zip(found.corners, found.scores.tolist(), found.classes.tolist(), strict=True):
        box = tuple(corners.tolist())
        features = described[box] if box in described else describe_crops(photo, corners[None], CLOSE_CROP)[0]
        hazards.append(Hazard(detector.labels[kind], score, box, appearance_of(features)))
    return hazards


def zoom_for(metres_per_pixel: float) -> float:
    return min(metres_per_pixel / METRES_PER_PIXEL, MOST_ENLARGEMENT)


def unscaled_zooms(photo: Image.Image) -> list[float]:
    """At which a photo of unknown scale is searched in tiles."""
    return [side / max(photo.size) for side in TILED_SIDES_PX if side <= max(photo.size)]


def first_look(
    model: Runtime, photo: Image.Image, zoom: float, lowest: float = FAINTEST, within: Sequence[Box] | None = None
) -> Boxes:
    found = _in_tiles(model, photo, zoom, within)
    return distinct(found[found.scores >= lowest])


def candidates(
    model: Runtime, photo: Image.Image, zoom: float, lowest: float = FAINTEST, within: Sequence[Box] | None = None
) -> Boxes:
    """What the network finds at one zoom, from `lowest` up, each scored by the geometric mean of two looks."""
    found = _looked_twice(model, photo, first_look(model, photo, zoom, lowest, within), zoom)
    return found[found.scores >= FAINTEST]


def _judged_candidates(
    model: Runtime, judge: PhotoJudge, photo: Image.Image, first: Boxes, zoom: float, finer: Finer | None
) -> tuple[Boxes, FloatArray]:
    """With the features of their close crops. Those cost least, and rule out most, so they are seen first."""
    close = describe_crops(photo, first.corners, CLOSE_CROP)
    is_open = at_a_glance(judge.candidates, first, close) >= HOPELESS
    first, close = first[is_open], close[is_open]
    found = _judged_closely(model, judge, photo, first, zoom, close)
    if finer and (is_unsure := (found.scores >= UNSURE[0]) & (found.scores < UNSURE[1])).any():
        fine = finer()
        scales = np.tile(np.divide(fine.size, photo.size), 2)
        unsure = replace(first, corners=first.corners * scales)[is_unsure]
        features = describe_crops(fine, unsure.corners, CLOSE_CROP)
        again = _judged_closely(model, judge, fine, unsure, zoom / scales[0], features)
        found.scores[is_unsure], found.classes[is_unsure] = again.scores, again.classes
    return found[found.scores > 0], close[found.scores > 0]


def _judged_closely(
    model: Runtime, judge: PhotoJudge, photo: Image.Image, first: Boxes, zoom: float, close: FloatArray
) -> Boxes:
    """Every one, in order. Those that the network no longer sees at a second look score nothing."""
    found = _looked_twice(model, photo, first, zoom)
    is_seen, scores = found.scores >= FAINTEST, np.zeros(len(found))
    features = np.hstack([close[is_seen], describe_crops(photo, found.corners[is_seen], WIDE_CROP)])
    seen = judged(judge.candidates, found[is_seen], features)
    scores[is_seen], found.classes[is_seen] = seen.scores, seen.classes
    return replace(found, scores=scores)


def _looked_twice(model: Runtime, photo: Image.Image, first: Boxes, zoom: float) -> Boxes:
    again = _second_look(model, photo, first.corners, zoom)
    classes = np.where(again.scores > 0, again.classes, first.classes)
    return Boxes(first.corners, np.sqrt(first.scores * again.scores.clip(UNSEEN)), classes)


def tile_starts(length_px: int) -> list[int]:
    """The fewest tiles that cover a length, evenly spread."""
    count = max(-(-(length_px - LEAST_OVERLAP_PX) // (TILE_PX - LEAST_OVERLAP_PX)), 1)
    return np.linspace(0, max(length_px - TILE_PX, 0), count).round().astype(int).tolist()


def _in_tiles(model: Runtime, photo: Image.Image, zoom: float, within: Sequence[Box] | None = None) -> Boxes:
    """One box for each hazard, in the photo's pixels. The pieces of one that tiles cut apart are put together."""
    size = np.maximum(np.multiply(photo.size, zoom).round().astype(int), 1)
    scales = np.tile(photo.size / size, 2)
    parts = [np.array([0, 0, *size])] if within is None else [box / scales for box in np.array(within)]
    pieces, tiles, searched = list[Boxes](), list[int](), list[IntArray]()
    for _ in range(1 + _MOST_FOLLOWINGS):
        for part in parts:
            searched.append(area := _of_whole_tiles(part, size))
            sides = tuple((area[2:] - area[:2]).tolist())
            shown = tuple((area * scales).clip(0, photo.size * 2))
            pixels = np.asarray(photo.resize(sides, Image.Resampling.BILINEAR, shown, reducing_gap=2))
            corners = list(product(*map(tile_starts, sides)))
            cut = [pixels[top : top + TILE_PX, left : left + TILE_PX] for left, top in corners]
            for corner, found in zip(corners, _on_tiles(model, cut), strict=True):
                tiles += [len(pieces)] * len(found)
                pieces.append(replace(found, corners=found.corners + np.tile(area[:2] + corner, 2)))
        found = _mended(joined(pieces), tiles)
        if not (parts := list(_cut_off(found.corners[found.scores >= WORTH_FOLLOWING], searched, size))):
            break
    return replace(found, corners=found.corners * scales)


def _of_whole_tiles(part: FloatArray, size: IntArray) -> IntArray:
    """The part, made up to at least one tile each way, as far as the picture goes."""
    sides = np.minimum((part[2:] - part[:2]).round().clip(TILE_PX), size)
    start = ((part[:2] + part[2:] - sides) / 2).round().clip(0, size - sides)
    return np.concatenate([start, start + sides]).astype(int)


def _cut_off(boxes: FloatArray, searched: list[IntArray], size: IntArray) -> Iterator[FloatArray]:
    """What to search next for each box that reaches the edge of all that has been."""
    area, outwards = shapely.union_all(shapely.box(*np.transpose(searched))), np.array([-1, -1, 1, 1])
    for box in boxes:
        if not area.covers(shapely.box(*(box + _CUT_PX * outwards).clip(0, np.tile(size, 2)))):
            yield box + 2 * LEAST_OVERLAP_PX * outwards


def _as_a_whole(model: Runtime, photo: Image.Image) -> Boxes:
    """The boxes that a few sizes of the photo, and their mirror images, agree on."""
    views = []
    for side in WHOLE_SIDES_PX:
        zoom = side / max(photo.size)
        mirrored = _in_tiles(model, photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT), zoom)
        corners = mirrored.corners[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [photo.width, 0, photo.width, 0]
        views += [_in_tiles(model, photo, zoom), replace(mirrored, corners=corners)]
    return _voted(views)


def _judged_as_a_whole(judge: PhotoJudge, photo: Image.Image, found: Boxes) -> Boxes:
    """The network's boxes as the judge sees them, and the judge's own. Where the two agree they become one."""
    chances = judge.chance_map(photo)
    own = outlined(chances, photo.size)
    found = replace(found, scores=together(peaks_in(chances, photo.size, found.corners), found.scores))
    agree = overlap(own.corners, found.corners)[0] > AGREEING_OVERLAP
    both = joined([own, found[agree]])
    agreed = replace(_voted([both])[np.arange(1)], scores=both.scores.max(keepdims=True))
    return joined([agreed, found[~agree]])


def _second_look(model: Runtime, photo: Image.Image, suspects: FloatArray, zoom: float) -> Boxes:
    """Each suspect's score and label, from a tile that holds it and its three mirror images, each in its own quarter.

    They then owe nothing to where the tiles fell; and a road, seen from further away, no longer passes for a pool.
    """
    sizes = suspects[:, 2:] - suspects[:, :2]
    zooms = np.clip(sizes.max(axis=1) * zoom, *SECOND_LOOK_PX) / sizes.max(axis=1)
    tiles = [_mirrored(photo, *view) for view in zip(suspects[:, :2] + sizes / 2, zooms, strict=True)]
    centres, looked = TILE_PX * np.array(list(product((0.25, 0.75), repeat=2))), []
    for box, half, found in zip(suspects, sizes * zooms[:, None] / 2, _on_tiles(model, tiles), strict=True):
        scores = (overlap(np.hstack([centres - half, centres + half]), found.corners) > AGREEING_OVERLAP) * found.scores
        kind = np.bincount(found.classes, scores.sum(axis=0), minlength=1).argmax()
        looked.append(Boxes(box[None], scores.max(axis=1, initial=0).mean(keepdims=True), np.array([kind])))
    return joined(looked)


def _mirrored(photo: Image.Image, centre: FloatArray, zoom: float) -> ByteArray:
    quarter = TILE_PX // 2
    wanted = np.tile(centre, 2) + quarter / 2 / zoom * np.array([-1, -1, 1, 1])
    shown = wanted.clip(0, photo.size * 2)
    place = ((shown - np.tile(wanted[:2], 2)) * zoom).round().astype(int)
    view = Image.new("RGB", (quarter, quarter), (BLANK,) * 3)
    piece_size = tuple(np.maximum(place[2:] - place[:2], 1))
    view.paste(photo.resize(piece_size, Image.Resampling.BILINEAR, tuple(shown)), tuple(place[:2]))
    return np.pad(np.asarray(view), [(0, quarter), (0, quarter), (0, 0)], "symmetric")


def _on_tiles(model: Runtime, tiles: list[ByteArray]) -> Iterator[Boxes]:
    """The boxes on each of several pictures of one size."""
    if not tiles:
        return
    rows, columns, _ = tiles[0].shape
    canvases = np.full((len(tiles), 3, TILE_PX, TILE_PX), BLANK, np.uint8)
    canvases[:, :, :rows, :columns] = np.transpose(tiles, (0, 3, 1, 2))
    for corners, scores in model.boxes(canvases):
        likely = (scores >= FAINTEST).any(axis=1)
        corners, scores = corners[likely].clip(0, [columns, rows] * 2), scores[likely]
        found = Boxes(corners, scores.max(axis=1), scores.argmax(axis=1))
        yield _voted([found[found.sizes.min(axis=1) > 1]])


def _voted(views: list[Boxes]) -> Boxes:
    """Boxes that agree become their weighted mean, scored by the mean over the views of each one's best."""
    boxes, view = joined(views), np.repeat(np.arange(len(views)), [len(each) for each in views])
    free, found = np.ones(len(boxes), bool), []
    for best in np.argsort(-boxes.scores, kind="stable"):
        if free[best]:
            group = free & (overlap(boxes.corners[[best]], boxes.corners)[0] > AGREEING_OVERLAP)
            free &= ~group
            members, best_by_view = boxes[group], np.zeros(len(views))
            np.maximum.at(best_by_view, view[group], members.scores)
            corners = np.average(members.corners, axis=0, weights=members.scores**2)
            kind = np.bincount(members.classes, members.scores**2).argmax()
            found.append(Boxes(corners[None], best_by_view.mean(keepdims=True), np.array([kind])))
    return joined(found)


def _mended(pieces: Boxes, tiles: list[int]) -> Boxes:
    """Boxes from different tiles that cover the same ground, and are about as sure, become the box round them all."""
    corners, free, tile = pieces.corners.copy(), np.ones(len(pieces), bool), np.array(tiles)
    kept = []
    for best in np.argsort(-pieces.scores, kind="stable"):
        if not free[best]:
            continue
        free[best] = False
        kept.append(best)
        sure = (tile != tile[best]) & (pieces.scores > 0.7 * pieces.scores[best])
        # Pieces on both sides of a seam share little of their area, but most of their extent along it.
        while (same := free & sure & _meet(_shared(corners[best], corners))).any():
            group = np.vstack([corners[best], corners[same]])
            corners[best] = *group[:, :2].min(axis=0), *group[:, 2:].max(axis=0)
            free &= ~same
    return replace(pieces, corners=corners)[np.array(kept, int)]


def _meet(shared: FloatArray) -> np.ndarray:
    return (shared.min(axis=1) > 0) & (shared.max(axis=1) > NESTED_SHARE)


def distinct(boxes: Boxes) -> Boxes:
    """Best first, less each box that lies mostly inside a better one, or round it."""
    kept: list[int] = []
    for index in np.argsort(-boxes.scores, kind="stable"):
        if not (_shared(boxes.corners[index], boxes.corners[kept]).prod(axis=1) > NESTED_SHARE).any():
            kept.append(index)
    return boxes[np.array(kept, int)]


def _shared(box: FloatArray, others: FloatArray) -> FloatArray:
    """(others, 2): the width and the height that each has in common with `box`, as shares of the smaller."""
    common = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return common.clip(0) / np.minimum(box[2:] - box[:2], others[:, 2:] - others[:, :2])


def joined(parts: list[Boxes]) -> Boxes:
    return Boxes(
        np.concatenate([np.zeros((0, 4)), *(part.corners for part in parts)]),
        np.concatenate([np.zeros(0), *(part.scores for part in parts)]),
        np.concatenate([np.zeros(0, int), *(part.classes for part in parts)]),
    )
