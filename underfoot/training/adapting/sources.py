"""Lines and photos that were reviewed: how each is cut for training, and how a model is run over it."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from underfoot.aerial.camera import camera_of
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import read_pixels
from underfoot.arrays import FloatArray
from underfoot.detectors import photos
from underfoot.detectors.canvas import TILE_PX, paint
from underfoot.detectors.catalogue import Detector, Entry
from underfoot.pipeline.lines.detection import detect_line, part_count, views_of
from underfoot.pipeline.lines.windows import OVERLAP_COLUMNS, View
from underfoot.pipeline.photos.scanning import CLOSE_UP_M, scan_photo
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.training.adapting.training_examples import Crop, Guess, TrainingExample, cut

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

CROP_COLUMNS, CROP_PX = 384, 448
LOWEST_SCORE = 0.05


@dataclass(frozen=True, eq=False)
class LineSource:
    name: str
    # Gives the line, what was entered for it, and the distance at each trace if it is time-triggered.
    opened: Callable[[], AbstractContextManager[tuple[Radargram, Setup, FloatArray | None]]]

    def crops(self, example: TrainingExample, detector: Entry, most: int | None) -> Iterator[Crop]:
        assert isinstance(detector, Detector)
        with self.opened() as (line, entered, distance_m):
            if views := views_of(line, detector, entered, distance_m):
                yield from islice(_line_crops(views[len(views) // 2], example, detector), most)

    def guesses(self, example: TrainingExample, detector: Entry, below: float) -> list[Guess]:
        assert isinstance(detector, Detector)
        known = [*(mark.box[::2] for mark in example.judged), *((one.first, one.last) for one in example.checked)]
        with self.opened() as (line, entered, distance_m):
            threshold = detector.card.threshold
            count, lowest = part_count(line.traces, line.samples), max(threshold - below, LOWEST_SCORE)
            ends = (np.array(known) * count // line.traces).clip(0, count - 1).astype(int).tolist()
            results = [
                detect_line(line, detector, entered, distance_m, threshold=lowest, part=(index, count))
                for index in sorted({index for first, last in ends for index in range(first, last + 1)})
            ]
        return [Guess(one.label, one.box, one.score - threshold) for result in results for one in result.detections]


def _line_crops(view: View, example: TrainingExample, detector: Detector) -> Iterator[Crop]:
    count = len(view.column_traces)
    boxes = np.array([mark.box for mark in example.marks], float).reshape(-1, 4)
    boxes[:, ::2] = np.interp(boxes[:, ::2], view.column_traces, np.arange(count)) + 0.5
    boxes[:, 1::2] = (boxes[:, 1::2] - view.row_samples[0]) / view.samples_per_row + 0.5
    ends = np.array([(one.first, one.last) for one in example.checked], float).reshape(-1, 2)
    checked = np.interp(ends, view.column_traces, np.arange(count)) + np.array([0, 1])
    along = [
        (float(column), math.nan)
        for first, last in checked
        for column in np.linspace(first, last, 2 * math.ceil((last - first) / CROP_COLUMNS * 2) + 1)[1::2]
    ]
    for (column, row), was_wrong in _anchors(example, boxes, along, apart=CROP_COLUMNS / 8):
        first = max(min(round(column) - CROP_COLUMNS // 2, count - CROP_COLUMNS), 0)
        start = max(first - OVERLAP_COLUMNS, 0)
        columns = view.read(start, min(first + CROP_COLUMNS + OVERLAP_COLUMNS, count))
        own = slice(first - start, first - start + CROP_COLUMNS)
        canvas = paint(columns.filtered, view.scale, columns.live)[0][:, :, own].astype(np.float16)
        moved = boxes - [first, 0, first, 0]
        yield cut(example, detector.labels, canvas, moved, checked - first, (column - first, row), was_wrong)


@dataclass(frozen=True, eq=False)
class PhotoSource:
    name: str
    opened: Callable[[], AbstractContextManager[tuple[Path, AerialImage, "Terrain | None"]]]

    def crops(self, example: TrainingExample, detector: Entry, most: int | None) -> Iterator[Crop]:
        with self.opened() as (path, photo, terrain):
            yield from islice(_photo_crops(path, photo, terrain, example, detector), most)

    def guesses(self, example: TrainingExample, detector: Entry, below: float) -> list[Guess]:
        threshold = detector.card.threshold
        with self.opened() as (path, photo, terrain):
            lowest = max(threshold - below, LOWEST_SCORE)
            scan, _ = scan_photo(path, photo, terrain, threshold=lowest, folder=detector.folder)
        return [Guess(one.label, one.box, one.score - threshold) for one in scan.sightings if not one.is_weak]


def _photo_crops(
    path: Path, photo: AerialImage, terrain: "Terrain | None", example: TrainingExample, detector: Entry
) -> Iterator[Crop]:
    """Each at the scale at which it is searched. A suspect is also shown as large as on its second look."""
    size, camera = np.array([photo.width, photo.height]), camera_of(photo, terrain)

    def zoom_at(point: tuple[float, float]) -> float:
        pixel_m = float(camera.pixel_m(np.array([point]))[0]) if camera else math.nan
        if pixel_m * size.max() >= CLOSE_UP_M:
            return min(pixel_m / photos.METRES_PER_PIXEL, photos.MOST_ENLARGEMENT)
        return (
            max(side for side in (TILE_PX, *photos.TILED_SIDES_PX[:1]) if side <= max(size.max(), TILE_PX)) / size.max()
        )

    boxes = np.array([mark.box for mark in example.marks], float).reshape(-1, 4)
    checked = np.array([(one.first, one.last) for one in example.checked], float).reshape(-1, 2)
    middle_zoom = zoom_at(tuple(size / 2))
    steps = [np.linspace(0, side, 2 * math.ceil(side * middle_zoom / CROP_PX) + 1)[1::2].tolist() for side in size]
    wanted = []
    for point, was_wrong in _anchors(example, boxes, list(product(*steps)) if example.checked else [], apart=1):
        wanted.append((point, zoom := zoom_at(point), was_wrong))
        for box in boxes[np.isclose((boxes[:, :2] + boxes[:, 2:]) / 2, point).all(axis=1)][:1]:
            side = float((box[2:] - box[:2]).max())
            if not 0.8 < (again := float(np.clip(side * zoom, *photos.SECOND_LOOK_PX)) / side) / zoom < 1.25:
                wanted.append((point, again, was_wrong))
    image = read_pixels(path, photo, max(zoom for _, zoom, _ in wanted)).convert("RGB")
    for point, zoom, was_wrong in wanted:
        span = np.minimum(CROP_PX / zoom, size)
        corner = np.clip(point - span / 2, 0, size - span)
        piece = (np.append(corner, corner + span) * np.tile(image.size / size, 2)).clip(0, image.size * 2)
        shown = image.resize(
            tuple(np.maximum(span * zoom, 1).round().astype(int)), Image.Resampling.BILINEAR, tuple(piece)
        )
        moved, anchor = (boxes - np.tile(corner, 2)) * zoom, tuple((point - corner) * zoom)
        pixels = np.asarray(shown).transpose(2, 0, 1)
        yield cut(example, detector.labels, pixels, moved, (checked - corner[0]) * zoom, anchor, was_wrong)


def _anchors(
    example: TrainingExample, boxes: FloatArray, clear: list[tuple[float, float]], apart: float
) -> Iterator[tuple[tuple[float, float], bool]]:
    """Mistakes first, and then the other verdicts and the checked ground, shuffled. Close neighbours share a crop."""
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).tolist()
    judged = zip(centres, example.marks, strict=True)
    anchors = [((x, y), mark.was_wrong) for (x, y), mark in judged if mark.is_there is not None]
    anchors += [(point, False) for point in clear]
    order, taken = np.random.default_rng(0).permutation(len(anchors)), set()
    for point, was_wrong in sorted((anchors[index] for index in order), key=lambda anchor: not anchor[1]):
        if (cell := (point[0] // apart, np.nan_to_num(point[1], nan=-1) // apart)) not in taken:
            taken.add(cell)
            yield point, was_wrong
