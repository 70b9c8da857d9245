"""An endless, seeded stream of tiles: real photos of hazards, and clear ground with hazards and look-alikes laid in."""

import math
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from underfoot.arrays import ByteArray, FloatArray
from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.detectors.photos import BLANK
from underfoot.simulation.hazards import draw_hazard, draw_look_alike, lay_patch
from underfoot.simulation.patchy_ground import PLANTS, SOILS, mottled, tinted
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.examples import UNSURE
from underfoot.training.folders import LabelledPhoto
from underfoot.training.stream import NO_MARK

MOST_MARKS = 12
LABELLED_SHARE = 0.4  # of the tiles
PATCHY_SHARE = 0.45  # of the others
LOOK_ALIKES = ("shadow", "bare patch", "thing", "stone", "stone")
SMALLEST_PX = 8
PIPING = EMBANKMENT.labels.index("piping")


@dataclass(frozen=True, eq=False)
class PhotoStream:
    seed: int
    labelled: list[LabelledPhoto]
    clear: list[LabelledPhoto]

    def __getitem__(self, index: int) -> tuple[ByteArray, FloatArray]:
        """A tile, (3, TILE_PX, TILE_PX), and its marks, (MOST_MARKS, 5): class and box."""
        dice = Dice(np.random.default_rng([self.seed, index]))
        tile, marks = self._labelled(dice) if self.labelled and dice.chance(LABELLED_SHARE) else self._aerial(dice)
        padded = np.full((MOST_MARKS, 5), NO_MARK, np.float32)
        padded[: len(marks)] = marks[:MOST_MARKS]
        return np.ascontiguousarray(degraded(tile, dice).transpose(2, 0, 1)), padded

    @cached_property
    def hazards(self) -> list[list[tuple[int, Image.Image]]]:
        """Cut out of their photos, by class, so that each class can be drawn as often."""
        cut = [each for photo in self.labelled for each in photo.cutouts()]
        return [some for kind in range(len(EMBANKMENT.labels)) if (some := [one for one in cut if one[0] == kind])]

    def _labelled(self, dice: Dice) -> tuple[ByteArray, FloatArray]:
        """A real photo, from a little nearer or further, and at times with a boil from another laid into it."""
        photo = dice.pick(self.labelled)
        zoom = TILE_PX / max(photo.image.size) * dice.pick([dice.scaled(0.65, 1.25), dice.scaled(0.55, 2.2)])
        turn = dice.pick([0, dice.between(-0.15, 0.15), dice.between(-0.35, 0.35)])
        if (photo.kinds == PIPING).all() and dice.chance(0.35):  # boils are often photographed from above
            turn = dice.between(0, 2 * np.pi)
        tile, marks = _view(photo, zoom, turn, dice.scaled(0.75, 1.33), dice)
        boils = [cutout for some in self.hazards for kind, cutout in some if kind == PIPING]
        if boils and (photo.kinds == PIPING).all() and dice.chance(0.25):
            taken, size = list(marks[:, 1:]), dice.scaled(30, 140)
            centre = free_place(taken, size, dice)
            if centre and (tile[int(centre[1]), int(centre[0])] != BLANK).any():
                real = dice.chance(0.7)
                patch = dice.pick(boils) if real else self.healthy_patch(dice)
                box = lay_patch(tile, centre, size, patch, dice.rng)
                marks = np.vstack([marks, [PIPING, *box]]) if real else marks
        return tile, marks

    def _aerial(self, dice: Dice) -> tuple[ByteArray, FloatArray]:
        tile = self.patchy_ground(dice) if dice.chance(PATCHY_SHARE) else self.ground(dice)
        taken, marks = list[FloatArray](), []
        for long_thing, chance in (("tracks", 0.2), ("river", 0.12)):
            if dice.chance(chance):
                draw_look_alike(tile, _anywhere(dice), TILE_PX * dice.scaled(1.2, 3), long_thing, dice.rng)
        things = ["hazard"] * dice.pick([0, 2, 3, 4, 5, 6]) + ["healthy"] * dice.pick([0, 1, 2, 4])
        things += [dice.pick(LOOK_ALIKES) for _ in range(dice.pick([0, 2, 4, 6]))]
        for thing in dice.rng.permutation(things):
            size = dice.scaled(SMALLEST_PX, dice.pick([60, 80, 170]))
            if not (centre := free_place(taken, size, dice)):
                continue
            if thing == "healthy":
                lay_patch(tile, centre, size, self.healthy_patch(dice), dice.rng)
            elif thing != "hazard":
                draw_look_alike(tile, centre, size, thing, dice.rng)
            elif self.hazards and dice.chance(0.7):
                kind, cutout = dice.pick(dice.pick(self.hazards))
                marks.append([kind, *lay_patch(tile, centre, size, varied(cutout, dice), dice.rng)])
            else:
                kind = dice.pick(range(len(EMBANKMENT.labels)))
                marks.append([kind, *draw_hazard(tile, centre, size, EMBANKMENT.labels[kind], dice.rng)])
        return tile, np.array(marks).reshape(-1, 5)

    def ground(self, dice: Dice) -> ByteArray:
        """Clear ground from any height, recoloured, since a few sites must stand for every soil and season."""
        photo = dice.pick(self.clear)
        whole = dice.chance(0.12)
        zoom = TILE_PX / max(photo.image.size) * dice.scaled(0.75, 1.4) if whole else dice.scaled(0.35, 2)
        tile, _ = _view(photo, zoom, 0 if whole else dice.between(0, 2 * np.pi), dice.scaled(0.85, 1.18), dice)
        if whole or dice.chance(0.35):
            return tile
        mean = np.maximum(tile[::8, ::8].mean(axis=(0, 1)), 1)
        gain = (dice.scaled(70, 160) / mean.mean()) ** dice.between(0, 1) * np.exp(dice.rng.normal(0, 0.05, 3))
        mixing = np.eye(3)
        mixing[0, :2] += dice.pick([0, dice.between(-0.3, 1.3)]) * np.array([-1, 1])  # from lush to parched
        matrix = np.hstack([gain[:, None] * mixing, np.zeros((3, 1))])
        return np.array(Image.fromarray(tile).convert("RGB", tuple(matrix.ravel())))

    def patchy_ground(self, dice: Dice) -> ByteArray:
        tile = tinted(self._texture(dice), dice.pick([SOILS, SOILS, PLANTS]), dice)
        for _ in range(dice.pick([1, 1, 2])):
            colours = dice.pick([SOILS, PLANTS])
            raised = dice.chance(0.6 if colours is PLANTS else 0.3)
            tile = mottled(tile, tinted(self._texture(dice), colours, dice), dice, raised=raised)
        return tile

    def _texture(self, dice: Dice) -> ByteArray:
        """A tile of grass, trees or soil: from the air, or from close by, as a low flight sees them."""
        if self.labelled and dice.chance(0.4):
            piece = ImageOps.scale(self.healthy_patch(dice), dice.scaled(0.6, 1.6))
        else:
            source = dice.pick(dice.pick(self.clear).levels[:4])
            left, top = (int(dice.rng.integers(max(side - TILE_PX, 0) + 1)) for side in source.size)
            piece = source.crop((left, top, min(left + TILE_PX, source.width), min(top + TILE_PX, source.height)))
        pixels = np.rot90(np.asarray(piece)[:TILE_PX, :TILE_PX], dice.pick(range(4)))
        return np.pad(pixels, [(0, TILE_PX - side) for side in pixels.shape[:2]] + [(0, 0)], "symmetric")

    def healthy_patch(self, dice: Dice) -> Image.Image:
        """Laid in as hazards are, or the network would learn the seam."""
        photo = dice.pick(self.labelled if self.labelled and dice.chance(0.6) else self.clear)
        # Water and mud often reach past a loose box, so the ground beside one is not taken to be healthy.
        margins = 0.15 * np.tile(photo.boxes[:, 2:] - photo.boxes[:, :2], 2) * [-1, -1, 1, 1]
        for _ in range(4):
            size = np.minimum(dice.scaled(50, 260) * np.array([1, dice.scaled(0.35, 1.3)]), photo.image.size)
            corner = dice.rng.random(2) * (photo.image.size - size)
            box = np.append(corner, corner + size)
            if (photo.kinds != PIPING).all() and not _touches(box, photo.boxes + margins):
                return photo.image.crop(tuple(box))
        return self.healthy_patch(dice)


def _view(photo: LabelledPhoto, zoom: float, turn: float, stretch: float, dice: Dice) -> tuple[ByteArray, FloatArray]:
    """A tile of the photo, and its marks. A hazard that shows too little is marked unsure."""
    cos, sin = math.cos(turn), math.sin(turn)
    forward = zoom * np.array([[cos, -sin], [sin, cos]]) * [stretch**0.5, stretch**-0.5]
    size = np.array(photo.image.size)
    spare = size - TILE_PX / zoom
    # Detection puts a photo that is smaller than a tile in its top left corner.
    place = np.where((spare < 0) & dice.chance(0.4), -0.5, dice.rng.uniform(-0.55, 0.55, 2))
    centre, backward = size / 2 + place * spare, np.linalg.inv(forward)
    # An affine transform takes no means, so it starts from a copy of the photo at about the right size.
    source = photo.levels[int(np.clip(math.log2(1.15 / zoom) * 2, 0, len(photo.levels) - 1))]
    to_source = np.hstack([backward, (centre - backward.sum(axis=1) * TILE_PX / 2)[:, None]])
    to_source *= (source.size / size)[:, None]
    tile = source.transform(
        (TILE_PX, TILE_PX),
        Image.Transform.AFFINE,
        tuple(to_source.flat),
        Image.Resampling.BILINEAR,
        fillcolor=(BLANK,) * 3,
    )

    centres = ((photo.boxes[:, :2] + photo.boxes[:, 2:]) / 2 - centre) @ forward.T + TILE_PX / 2
    halves = np.sqrt(((photo.boxes[:, 2:] - photo.boxes[:, :2]) / 2) ** 2 @ forward.T**2)  # of the oval in each box
    boxes = np.hstack([centres - halves, centres + halves]).clip(0, TILE_PX)
    sides = boxes[:, 2:] - boxes[:, :2]
    shown = sides.prod(axis=1) / (2 * halves + 1e-6).prod(axis=1)
    kinds = np.where((shown > 0.35) & (sides.max(axis=1) >= SMALLEST_PX), photo.kinds, UNSURE)
    return np.array(tile), np.column_stack([kinds, boxes])[shown > 0]


def varied(cutout: Image.Image, dice: Dice, most_cut: float = 0.22) -> Image.Image:
    """A few dozen hazards must stand for all."""
    cutout = cutout.resize((96, max(round(96 * cutout.height / cutout.width), 4)), Image.Resampling.BILINEAR)
    cut = dice.rng.uniform(0, most_cut, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]
    cutout = cutout.crop(tuple(cut * (cutout.size * 2)))
    for enhancer, most in ((ImageEnhance.Color, 1.5), (ImageEnhance.Contrast, 1.4), (ImageEnhance.Brightness, 1.25)):
        cutout = enhancer(cutout).enhance(dice.scaled(1 / most, most))
    return ImageOps.mirror(cutout) if dice.chance(0.5) else cutout


def degraded(tile: ByteArray, dice: Dice) -> ByteArray:
    image = Image.fromarray(tile)
    if dice.chance(0.3):  # as a second look enlarges a small suspect
        small = round(TILE_PX * dice.between(0.35, 0.95))
        image = image.resize((small, small), Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR)
    if dice.chance(0.4):
        image.save(stored := BytesIO(), "JPEG", quality=round(dice.between(50, 95)))
        image = Image.open(stored)
    return np.asarray(image)


def _anywhere(dice: Dice) -> tuple[float, float]:
    return dice.between(2, TILE_PX - 2), dice.between(2, TILE_PX - 2)


def free_place(taken: list[FloatArray], size: float, dice: Dice) -> tuple[float, float] | None:
    """A centre for a thing of this size, clear of the boxes in `taken`, to which its own is added."""
    for _ in range(3):
        centre = _anywhere(dice)
        box = np.tile(centre, 2) + 0.6 * size * np.array([-1, -1, 1, 1])
        if not _touches(box, np.array(taken).reshape(-1, 4)):
            taken.append(box)
            return centre
    return None


def _touches(box: FloatArray, others: FloatArray) -> bool:
    return bool(((box[:2] < others[:, 2:]) & (box[2:] > others[:, :2])).all(axis=1).any())
