"""Real examples as other instruments and other ground might have shown them."""

from dataclasses import replace

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.radar.processing import remove_background
from underfoot.simulation.instrument import DIRECT_ENDS, under_uneven_cover
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.examples import UNSURE, Example, Mark
from underfoot.training.field import soft_mask


def ground_piece(clutter: list[FloatArray], shape: tuple[int, ...], dice: Dice, step: float) -> FloatArray:
    """A random piece of real clutter, mirrored as often as it takes to fill `shape`."""
    source = dice.pick(clutter)
    strides = 1.5 / step * dice.scaled(0.6, 1.6), dice.scaled(0.85, 1.2)
    for axis, (count, stride) in enumerate(zip(shape, strides, strict=True)):
        last = source.shape[axis] - 1
        index = (dice.between(0, 2 * last) + np.arange(count) * stride) % (2 * last)
        source = source.take(np.minimum(index, 2 * last - index).round().astype(int), axis)
    return source * dice.pick([-1, 1])


def varied(example: Example, clutter: list[FloatArray], dice: Dice) -> Example:
    values, mean = example.values, example.values.mean(axis=0)
    # Clutter fades as the example does, or it would drown the deeper half.
    echo = remove_background(values[::2], example.period).fading.mean(axis=0)
    if clutter and dice.chance(0.4):
        values = values + ground_piece(clutter, values.shape, dice, example.step) * echo * dice.scaled(0.2, 1.3)
    if dice.chance(0.3):
        values = values + dice.rng.standard_normal(values.shape, np.float32) * echo * dice.scaled(0.1, 1)
    if dice.chance(0.2):
        values = values + dice.rng.standard_normal(values.shape, np.float32) * echo.mean() * dice.scaled(0.1, 0.7)
    if dice.chance(0.5):
        values = values - mean * dice.pick([1, dice.between(-1, 1)])
    if dice.chance(0.3):
        values = under_uneven_cover(values, dice, example.step, most=0.5)
    if dice.chance(0.5):
        values = values * np.exp(0.4 * dice.wander(np.arange(values.shape[1]), 4 * example.period), dtype=np.float32)
    if dice.chance(0.15):
        limit = np.abs(values).max() * dice.between(0.25, 0.7)
        values = values.clip(-limit, limit)
    return replace(example, values=values, direct_phase=dice.pick([0, np.pi, dice.between(0, 2 * np.pi)]))


def laid_in(ground: Example, real: Example, dice: Dice) -> Example:
    """A simulated line with a real example's echoes laid into it, so that what looks real can be a target anywhere.

    An example with no marks is laid in whole, and teaches that the seam means nothing.
    """
    echoes = real.values - np.median(real.values, axis=0)
    whole = Mark(UNSURE, (0.15 * len(echoes), 0, 0.85 * len(echoes), 0.7 * echoes.shape[1]))
    mask = soft_mask(real if real.marks else replace(real, marks=(whole,)), 0.3)
    zoom = np.array([ground.step / real.step * dice.scaled(0.7, 1.4), dice.scaled(0.85, 1.2)])
    echoes, mask = (scipy.ndimage.zoom(part, zoom, order=1) for part in (echoes * mask, mask))
    rows, columns = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return ground
    room = np.array(ground.values.shape) - [columns[-1] - columns[0] + 1, 0]
    left = round(dice.between(0, max(room[0], 0)))
    top = DIRECT_ENDS + round(dice.between(0, 1) ** 2 * 0.5 * max(room[1] - DIRECT_ENDS, 0))
    values = ground.values.copy()
    place = values[left : left + columns[-1] - columns[0] + 1, top : top + rows[-1] - rows[0] + 1]
    piece, share = (part[columns[0] :, rows[0] :][: place.shape[0], : place.shape[1]] for part in (echoes, mask))
    level = np.abs(values[:, top : top + place.shape[1]] - values[:, top : top + place.shape[1]].mean(axis=0))
    level = np.exp(np.polyval(np.polyfit(np.arange(place.shape[1]), np.log(level.mean(axis=0) + 1e-12), 1), 10))
    strength = np.sqrt(np.square(piece).sum() / share.sum()) + 1e-12
    place += piece * np.float32(level / strength * (dice.scaled(2.5, 8) if real.marks else dice.scaled(0.5, 2)))

    shift = np.tile([left - columns[0], top - rows[0]], 2)
    marks = [replace(mark, box=tuple(np.array(mark.box) * np.tile(zoom, 2) + shift)) for mark in real.marks]
    return replace(ground, values=values, marks=(*ground.marks, *marks))
