"""Piping and leakage as a drone sees them, and harmless things that look like them, painted into a photo.

Images are uint8 (rows, columns, 3) RGB, and are changed in place. Boxes are x0, y0, x1, y1, cut to the image.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image

from underfoot.arrays import ByteArray, FloatArray
from underfoot.simulation.scenes.builder import Dice

Box = tuple[float, float, float, float]
Colour = tuple[int, int, int]
SANDS = ((176, 150, 115), (150, 135, 118), (128, 122, 116), (190, 165, 135), (140, 112, 84))
MUDDY_WATERS = ((120, 108, 88), (98, 92, 80), (135, 122, 98), (88, 90, 84))
SKIES = ((150, 162, 178), (178, 182, 188), (112, 130, 160), (125, 128, 130), (78, 86, 96))
STONES = ((165, 155, 158), (140, 135, 140), (200, 190, 182), (115, 110, 112), (180, 175, 185))
STRAWS = ((200, 190, 145), (185, 170, 140), (210, 198, 175))
MARGIN = 1.6  # how far round a thing the ground may change, in its radii


class Surroundings:
    """The ground round one thing, in coordinates that put its outline at a radius of 1."""

    def __init__(self, image: ByteArray, centre_px: tuple[float, float], diameter_px: float, dice: Dice) -> None:
        self.dice, self.radius_px = dice, diameter_px / 2
        reach = MARGIN * self.radius_px + 1
        self.left, self.top = (max(round(at - reach), 0) for at in centre_px)
        right, bottom = (max(round(at + reach), 0) for at in centre_px)
        self.region = image[self.top : bottom, self.left : right]
        self.ground = self.region.astype(np.float32)
        rows, columns, _ = self.ground.shape
        x = (np.arange(columns, dtype=np.float32) + self.left + 0.5 - centre_px[0])[None] / self.radius_px
        y = (np.arange(rows, dtype=np.float32) + self.top + 0.5 - centre_px[1])[:, None] / self.radius_px
        turn = np.float32(dice.between(0, 2 * np.pi))
        self.along, self.across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        self.light = float(np.clip((self.ground.mean() / 115) ** 0.6, 0.5, 1.15)) if self.ground.size else 1.0

    def noise(self, size: float) -> FloatArray:
        """A smooth random field of about unit deviation, with features of `size` radii."""
        rows, columns = self.along.shape
        step = max(size * self.radius_px, 1)
        knots = self.dice.rng.standard_normal((int(rows / step) + 2, int(columns / step) + 2), np.float32)
        return np.asarray(Image.fromarray(knots).resize((columns, rows), Image.Resampling.BICUBIC))

    def radii(self, narrowness: float, raggedness: float) -> FloatArray:
        wobble = raggedness * (self.noise(0.7) + 0.5 * self.noise(0.2))
        return np.hypot(self.along, self.across / narrowness) * np.exp(wobble.clip(-0.25, 0.6))

    def within(self, radii: FloatArray, edge: float, softness: float) -> FloatArray:
        return ((edge - radii) / max(softness, 1 / self.radius_px) + 0.5).clip(0, 1)

    def colour(self, choices: tuple[Colour, ...]) -> FloatArray:
        tint = self.dice.rng.normal(1, 0.03, 3) * self.dice.scaled(0.82, 1.18)
        return (np.array(self.dice.pick(choices)) * tint * self.light).astype(np.float32)

    def cover(self, share: FloatArray, colour: FloatArray, shade: FloatArray | None = None) -> None:
        self.ground += share[..., None] * ((colour if shade is None else colour * shade[..., None]) - self.ground)

    def wet(self, share: FloatArray) -> None:
        """Wet ground is darker, and its plants are muddied."""
        mud = self.ground.mean(axis=2, keepdims=True) * np.array([1.06, 1, 0.86], np.float32)
        self.cover(share, (self.ground + mud) / 2 * self.dice.between(0.5, 0.78))

    def finish(self, share: FloatArray) -> Box:
        self.region[:] = self.ground.clip(0, 255)
        rows, columns = np.nonzero(share >= min(share.max(), 0.5))
        box = self.left + columns.min(), self.top + rows.min(), self.left + columns.max() + 1, self.top + rows.max() + 1
        return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def draw_hazard(
    image: ByteArray, centre_px: tuple[float, float], diameter_px: float, label: str, rng: np.random.Generator
) -> Box:
    """Paint "piping" or "leakage" round `centre_px`, which is x, y. Off the image, its box is empty."""
    return _draw({"piping": _boil, "leakage": _seep}[label], image, centre_px, diameter_px, rng)


def draw_look_alike(
    image: ByteArray, centre_px: tuple[float, float], diameter_px: float, kind: str, rng: np.random.Generator
) -> Box:
    """Paint one of `LOOK_ALIKES`. For tracks and a river, `diameter_px` is a length, and should span the image."""
    return _draw(LOOK_ALIKES[kind], image, centre_px, diameter_px, rng)


def lay_patch(
    image: ByteArray, centre_px: tuple[float, float], diameter_px: float, patch: Image.Image, rng: np.random.Generator
) -> Box:
    """Blend in the oval that fills `patch`, a piece of another photo, turned at random and lit like the ground."""

    def blend(spot: Surroundings) -> FloatArray:
        # A photo from the ground foreshortens what it shows, so most of a patch's narrowness is undone.
        narrowness = (min(patch.size) / max(patch.size)) ** spot.dice.between(0.1, 0.6)
        side = max(round(diameter_px * 1.5), 4)
        pixels = np.asarray(patch.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=2), np.float32)
        column, row = (
            ((at + 1) * side / 2).clip(0, side - 1).astype(int) for at in (spot.along, spot.across / narrowness)
        )
        share = spot.within(spot.radii(narrowness, spot.dice.between(0, 0.1)), 0.97, spot.dice.scaled(0.05, 0.4))
        spot.cover(share, pixels[row, column] * spot.light ** spot.dice.between(0, 1.2))
        return share

    return _draw(blend, image, centre_px, diameter_px, rng)


def _draw(
    paint: Callable[[Surroundings], FloatArray],
    image: ByteArray,
    centre_px: tuple[float, float],
    diameter_px: float,
    rng: np.random.Generator,
) -> Box:
    spot = Surroundings(image, centre_px, diameter_px, Dice(rng))
    if not spot.ground.size or not (share := paint(spot)).any():
        return 0.0, 0.0, 0.0, 0.0
    return spot.finish(share)


def _boil(spot: Surroundings) -> FloatArray:
    """A smooth cone of washed-out sand with a vent, in a muddy pool, on wet ground."""
    dice, roundness = spot.dice, spot.dice.between(0.75, 1)
    outline, radii = spot.radii(roundness, 0.1), spot.radii(roundness, 0.04)
    spot.wet(spot.within(outline, dice.between(1, 1.2), 0.3))
    spot.cover(spot.within(outline, 0.95, 0.12) * dice.between(0.4, 1), spot.colour(MUDDY_WATERS))
    cone = dice.between(0.55, 0.9)
    sunlit = dice.between(0.04, 0.18) * spot.along / (radii + 0.1)
    ripples = dice.between(0, 0.06) * np.sin(radii * dice.between(12, 24)) + 0.03 * spot.noise(0.1)
    spot.cover(spot.within(radii, cone, dice.between(0.05, 0.3)), spot.colour(SANDS), 1 + sunlit + ripples)
    vent = spot.within(radii, cone * dice.between(0.2, 0.45), 0.08)
    spot.cover(vent, spot.colour(MUDDY_WATERS) * dice.between(0.45, 0.85), 1 - sunlit)
    return spot.within(outline, 1, 0)


def _seep(spot: Surroundings) -> FloatArray:
    """A ragged wet patch, with standing water that mirrors the sky between tufts."""
    dice = spot.dice
    radii = spot.radii(dice.between(0.45, 0.9), 0.2)
    spot.wet(spot.within(radii, 1, 0.25))
    tufts = dice.between(0.03, 0.22) * (spot.noise(0.08) + spot.noise(0.25))
    water = spot.within(radii + tufts, dice.between(0.55, 0.85), 0.1) * spot.within(radii, 1, 0.1)
    murk = dice.between(0, 0.6)
    colour = (1 - murk) * spot.colour(SKIES) + murk * spot.colour(MUDDY_WATERS)
    spot.cover(water * dice.between(0.7, 1), colour, 1 + 0.07 * spot.noise(0.6))
    return spot.within(radii, 1, 0)


def _shadow(spot: Surroundings) -> FloatArray:
    share = spot.within(spot.radii(spot.dice.between(0.3, 1), 0.3), 1, spot.dice.scaled(0.03, 0.3))
    spot.cover(share, spot.ground * np.array([0.85, 0.97, 1.2], np.float32) * spot.dice.between(0.2, 0.6))
    return share


def _bare_patch(spot: Surroundings) -> FloatArray:
    """Dry, rough and patchy, where a boil is wet, smooth and round."""
    radii = spot.radii(spot.dice.between(0.3, 0.9), 0.35) + 0.25 * spot.noise(0.07)
    share = spot.within(radii, 0.8, 0.5) * spot.dice.between(0.5, 1)
    spot.cover(share, spot.colour(SANDS) * spot.dice.between(0.9, 1.3), 1 + 0.1 * spot.noise(0.04))
    return share


def _solid_thing(spot: Surroundings) -> FloatArray:
    """A bush, cover, bale or vehicle."""
    dice, narrowness = spot.dice, spot.dice.between(0.4, 1)
    boxy = np.maximum(np.abs(spot.along), np.abs(spot.across) / narrowness) * 1.2
    share = spot.within(boxy if dice.chance(0.5) else spot.radii(narrowness, dice.between(0, 0.2)), 1, 0)
    _cast_shadow(spot, share)
    paint = dice.rng.uniform(20, 255, 3).astype(np.float32)
    colour = paint if dice.chance(0.3) else spot.colour(((225, 225, 225), (165, 163, 160), (45, 75, 35), (40, 42, 48)))
    spot.cover(share, colour, 1 + dice.between(0, 0.2) * spot.noise(0.15) + dice.between(0, 0.2) * spot.along)
    return share


def _stone(spot: Surroundings) -> FloatArray:
    """A boulder, stump or drain. It has a boil's colours, but corners, and the ring round it is dry and pale."""
    dice, size = spot.dice, spot.dice.pick([1, 0.8, spot.dice.between(0.3, 0.8)])
    worn = spot.within(spot.radii(0.9, 0.12) + 0.12 * spot.noise(0.08), dice.between(1, 1.2), 0.45)
    spot.cover(worn * dice.between(0.4 * (size < 1), 0.9), spot.colour(STRAWS), 1 + 0.07 * spot.noise(0.05))
    corners = dice.pick([4, 5, 6, 7])
    turns = (np.arange(corners) + dice.rng.uniform(-0.25, 0.25, corners)) * 2 * np.pi / corners
    faces = np.stack([(spot.along * np.cos(at) + spot.across * np.sin(at)) * dice.between(1.1, 1.7) for at in turns])
    share = spot.within(faces.max(axis=0) + 0.04 * spot.noise(0.2), size, 0.06)
    if dice.chance(0.7):
        _cast_shadow(spot, share)
    lit = np.append(dice.rng.normal(1, dice.between(0.03, 0.22), corners), 1.05)
    face = np.where(faces.max(axis=0) < size * dice.between(0.2, 0.8), corners, faces.argmax(axis=0))
    spot.cover(share, spot.colour((*STONES, *SANDS)), lit[face] + dice.between(0.02, 0.08) * spot.noise(0.12))
    return share


def _cast_shadow(spot: Surroundings, share: FloatArray) -> None:
    offset = (spot.dice.rng.uniform(-0.3, 0.3, 2) * spot.radius_px).round().astype(int)
    spot.cover(np.roll(share, tuple(offset), (0, 1)), spot.ground * spot.dice.between(0.25, 0.6))


def _tracks(spot: Surroundings) -> FloatArray:
    """A pair of ruts, or a path or road."""
    dice, half_width = spot.dice, spot.dice.scaled(0.01, 0.2)
    aside = np.abs(spot.across + dice.between(-0.3, 0.3) * spot.along**2)
    if dice.chance(0.5):
        aside, half_width = np.abs(aside - half_width), half_width / 3
    share = spot.within(aside + 0.2 * half_width * spot.noise(0.03), half_width, half_width / 3)
    colour = spot.colour((*SANDS, *STONES, (80, 80, 85), (70, 60, 48)))
    spot.cover(share * dice.between(0.5, 1), colour, 1 + 0.05 * spot.noise(0.005))
    return share


def _river(spot: Surroundings) -> FloatArray:
    """Open water, which runs on past the picture."""
    dice, half_width = spot.dice, spot.dice.scaled(0.12, 0.6)
    aside = np.abs(spot.across + 0.04 * spot.noise(0.4)) + 0.006 * spot.noise(0.03)
    spot.wet(spot.within(aside, half_width + dice.between(0, 0.04), 0.02))
    share = spot.within(aside, half_width, 0.01)
    ripples = 0.05 * spot.noise(0.3) + dice.between(0, 0.05) * spot.noise(0.008)
    spot.cover(share, spot.colour((*MUDDY_WATERS, *SKIES, (45, 62, 52), (40, 60, 80))), 1 + ripples)
    return share


LOOK_ALIKES = {
    "shadow": _shadow,
    "bare patch": _bare_patch,
    "thing": _solid_thing,
    "stone": _stone,
    "tracks": _tracks,
    "river": _river,
}
