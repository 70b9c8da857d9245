"""How well the photo detector does, through the same function that users run. It needs no torch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from underfoot.arrays import ByteArray, FloatArray, IntArray
from underfoot.detectors.catalogue import EMBANKMENT, Entry
from underfoot.detectors.merging import overlap
from underfoot.detectors.photos import METRES_PER_PIXEL, find_hazards
from underfoot.simulation.hazards import draw_hazard, lay_patch
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.cases import EVALUATION_SEED
from underfoot.training.evaluation import LOWEST_SCORE, MatchCounts
from underfoot.training.folders import LabelledPhoto

LEAST_OVERLAP = 0.3  # wet ground has no sharp edge, so its boxes are loose
HAZARD_SIZES_M = (0.5, 3.0)
SCENE_PX, HAZARDS_EACH_WAY = 600, 2


@dataclass(frozen=True, eq=False)
class PhotoCase:
    image: ByteArray
    boxes: FloatArray
    kinds: IntArray
    metres_per_pixel: float | None = None


def real_cases(photos: list[LabelledPhoto]) -> Iterator[PhotoCase]:
    for photo in photos:
        yield PhotoCase(np.asarray(photo.image), photo.boxes, photo.kinds)


def simulated_cases(
    clear: list[LabelledPhoto], count: int, seed: int, cut_from: list[LabelledPhoto] | None = None
) -> Iterator[PhotoCase]:
    """Pieces of clear photos, taken to be at the network's resolution, with hazards laid in: painted or real ones."""
    cutouts = [each for photo in cut_from or [] for each in photo.cutouts()]
    for index in range(count if clear and (cutouts or cut_from is None) else 0):
        dice = Dice(np.random.default_rng([EVALUATION_SEED + seed, index]))
        ground = dice.pick(clear).image
        size = np.array(ground.size).clip(max=SCENE_PX)
        left, top = (int(dice.rng.integers(spare + 1)) for spare in ground.size - size)
        image, boxes, kinds = np.array(ground.crop((left, top, left + size[0], top + size[1]))), [], []
        for cell in product(range(HAZARDS_EACH_WAY), repeat=2):
            x, y = (cell + dice.rng.uniform(0.2, 0.8, 2)) * size / HAZARDS_EACH_WAY
            diameter_px = dice.between(*HAZARD_SIZES_M) / METRES_PER_PIXEL
            if cutouts:
                kind, cutout = dice.pick(cutouts)
                boxes.append(lay_patch(image, (x, y), diameter_px, cutout, dice.rng))
            else:
                kind = dice.pick(range(len(EMBANKMENT.labels)))
                boxes.append(draw_hazard(image, (x, y), diameter_px, EMBANKMENT.labels[kind], dice.rng))
            kinds.append(kind)
        yield PhotoCase(image, np.array(boxes), np.array(kinds), METRES_PER_PIXEL)


def evaluate_photos(detector: Entry, cases: Iterable[PhotoCase]) -> MatchCounts:
    """A hit has the right label, and a box that overlaps the true one by `LEAST_OVERLAP`."""
    tally = MatchCounts()
    for case in cases:
        tally.photos += 1
        tally.targets += len(case.boxes)
        left = np.ones(len(case.boxes), bool)
        for hazard in find_hazards(case.image, case.metres_per_pixel, threshold=LOWEST_SCORE, folder=detector.folder):
            possible = left & (case.kinds == detector.labels.index(hazard.label))
            overlaps = overlap(np.array([hazard.box]), case.boxes)[0] * possible
            best = float(overlaps.max(initial=0))
            if hit := best >= LEAST_OVERLAP:
                left[overlaps.argmax()] = False
            tally.scores.append(hazard.score)
            tally.hits.append(hit)
            tally.overlaps.append(best)
    return tally
