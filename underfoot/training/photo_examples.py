"""What the photo model's judge learns from: candidates on clear ground, and hazards and harmless ground laid into it.

Harmless ground is laid in just as hazards are, or the judge would learn the seam.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underfoot.arrays import ByteArray, FloatArray
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.detectors.merging import Boxes, overlap
from underfoot.detectors.photo_judge import describe_boxes
from underfoot.detectors.photos import candidates, first_look, joined, unscaled_zooms
from underfoot.detectors.runtime import Runtime
from underfoot.simulation.hazards import Box, draw_hazard, lay_patch
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.folders import LabelledPhoto
from underfoot.training.photo_stream import PATCHY_SHARE, PhotoStream, degraded, free_place, varied

SIZES_PX = (10, 80)
BOX_NOISE = 0.06  # of a side, since the network's boxes are not exact
HARD_SCORE, HARD_COPIES = 0.3, 4  # A false candidate that scores this well is also shown turned and relit.
HEALTHY_SHARE = 2 / 3  # of the tiles have harmless ground laid in
NO_FOLD = -1


@dataclass(frozen=True, eq=False)
class JudgeExample:
    features: FloatArray
    kind: str
    site: int
    fold: int = NO_FOLD  # of the labelled photos that it was cut from


@dataclass(frozen=True, eq=False)
class ClearSearch:
    """All the candidates on one clear photo."""

    photo: Image.Image
    site: int
    found: Boxes
    features: FloatArray

    @classmethod
    def of(cls, model: Runtime, photo: Image.Image, site: int) -> "ClearSearch":
        found = joined([candidates(model, photo, zoom) for zoom in unscaled_zooms(photo) or [1.0]])
        return cls(photo, site, found, describe_boxes(photo, found.corners))

    def examples(self, dice: Dice) -> Iterator[JudgeExample]:
        yield from (JudgeExample(features, "ground", self.site) for features in self.features)
        for box in np.repeat(self.found.corners[self.found.scores >= HARD_SCORE], HARD_COPIES, axis=0):
            middle, side = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max()
            round_it = self.photo.crop((*(middle - 1.5 * side), *(middle + 1.5 * side)))
            shown = varied(round_it.rotate(dice.between(0, 360), Image.Resampling.BILINEAR), dice, most_cut=0)
            corners = np.array([[1, 1, 2, 2]]) * shown.width / 3 * dice.rng.normal(1, BOX_NOISE / 2, 4)
            yield JudgeExample(describe_boxes(shown, corners)[0], "ground", self.site)


def laid_examples(
    model: Runtime, sites: Sequence[list[LabelledPhoto]], folds: Sequence[list[LabelledPhoto]], tiles: int
) -> Iterator[JudgeExample]:
    """Each tile holds the ground of one site and the hazards of one fold, so that either can be held out."""
    streams = [
        (site, fold, PhotoStream(0, folds[fold], sites[site])) for site, fold in np.ndindex(len(sites), len(folds))
    ]
    for index in range(tiles):
        (site, fold, stream), dice = streams[index % len(streams)], Dice(np.random.default_rng([1, index]))
        tile = stream.patchy_ground(dice) if dice.chance(PATCHY_SHARE) else stream.ground(dice)
        taken, laid = list[FloatArray](), []
        things = ["real", "real", dice.pick(["real", "painted"]), *(["healthy"] if dice.chance(HEALTHY_SHARE) else [])]
        for thing in things:
            if centre := free_place(taken, size := dice.scaled(*SIZES_PX), dice):
                laid.append(_lay(thing, tile, centre, size, stream, dice))
        photo = Image.fromarray(degraded(tile, dice))
        for kind, box in laid:
            if (sides := np.subtract(box[2:], box[:2])).min() > 3:
                corners = box + dice.rng.normal(0, BOX_NOISE, (1, 4)) * np.tile(sides, 2)
                yield JudgeExample(describe_boxes(photo, corners)[0], kind, site, fold)
        found = first_look(model, photo, 1)
        found = found[overlap(found.corners, np.reshape(taken, (-1, 4))).sum(axis=1) == 0]
        yield from (
            JudgeExample(features, "ground", site, fold) for features in describe_boxes(photo, found.corners[:2])
        )


def _lay(
    thing: str, tile: ByteArray, centre: tuple[float, float], size: float, stream: PhotoStream, dice: Dice
) -> tuple[str, Box]:
    if thing == "real":
        kind, cutout = dice.pick(dice.pick(stream.hazards))
        return EMBANKMENT.labels[kind], lay_patch(tile, centre, size, varied(cutout, dice), dice.rng)
    if thing == "painted":
        label = dice.pick(EMBANKMENT.labels)
        return f"painted {label}", draw_hazard(tile, centre, size, label, dice.rng)
    return "laid-in ground", lay_patch(tile, centre, size, varied(stream.healthy_patch(dice), dice), dice.rng)
