"""What a real instrument and its operator do to a clean line. Arrays are (traces, samples)."""

from io import BytesIO

import numpy as np
import scipy
from PIL import Image

from underfoot.arrays import FloatArray
from underfoot.radar.processing import running_mean
from underfoot.simulation.recording import SAMPLES_PER_PERIOD
from underfoot.simulation.scene import PULSE_DELAY_PERIODS
from underfoot.simulation.scenes.builder import Dice

DIRECT_ENDS = round((PULSE_DELAY_PERIODS + 1.5) * SAMPLES_PER_PERIOD)


def roughen(clean: FloatArray, dice: Dice, ground: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
    """The line as recorded; and how far each of its echoes stands above the noise and clutter that were added.

    `ground` is real clutter of about unit strength, to lay the line over.
    """
    values = _ringing(clean / np.abs(clean).max(), dice)
    traces, samples = values.shape
    mean = values.mean(axis=0)
    echoes = values - mean
    strength = _fading(echoes)
    depth = np.linspace(0, 1, samples, dtype=np.float32)

    noise = strength * dice.scaled(0.004, 0.25) * np.exp(dice.between(-0.5, 2) * (depth - 0.5))
    if dice.chance(0.4):  # in lossy ground, the echoes sink into the receiver's own noise before the record ends
        noise += strength * 0.3 * np.exp(dice.between(4, 8) * (depth - dice.between(0.65, 1.2)))
    values = values + dice.rng.standard_normal(values.shape, np.float32) * noise
    masking = 0.5 * noise
    if ground is not None:
        clutter = strength * dice.scaled(0.06, 0.7) * np.exp(dice.between(-3, 1) * (depth - 0.5))
        clutter *= np.clip(np.arange(samples) / DIRECT_ENDS * 2 - 1, 0, 1).astype(np.float32)
        values, masking = values + ground * clutter, masking + clutter
    if dice.chance(0.4):  # the antenna rings, alike in every trace or nearly so
        ringing = _wavy(dice, samples) * strength * dice.scaled(0.1, 1.5) * (np.arange(samples) > DIRECT_ENDS)
        drift = dice.between(0, 0.25) * dice.wander(np.arange(traces), dice.scaled(20, 200))
        values += np.outer(1 + drift + dice.pick([0, 0, 0.5]) * _step(dice, traces), ringing)
    if dice.chance(0.45):  # the surface changes under the antenna, and the direct wave with it
        change = np.gradient(mean) * dice.between(-0.8, 0.8) + mean * dice.between(-0.3, 0.3)
        where = _step(dice, traces) if dice.chance(0.5) else 0.4 * dice.wander(np.arange(traces), dice.scaled(4, 30))
        values += np.outer(
            where * dice.scaled(0.15, 1), change * np.clip(3 - 3 * np.arange(samples) / DIRECT_ENDS, 0, 1)
        )
    if dice.chance(0.3):
        values += mean * dice.between(-0.8, 1)
    if dice.chance(0.5):  # the antenna lifts and settles
        values *= np.exp(dice.scaled(0.005, 0.08) * dice.wander(np.arange(traces), dice.scaled(2, 40)))[:, None]
    if dice.chance(0.12):  # radio interference, or scrap metal under the antenna
        start = int(dice.rng.integers(traces))
        width = np.exp(-np.square((np.arange(traces) - start) / dice.scaled(0.4, 4)))
        values += np.outer(width, _wavy(dice, samples) * strength * dice.scaled(0.3, 2))
    if dice.chance(0.65):
        values *= (strength[0] / strength) ** dice.between(0.3, 1.25)
        if dice.chance(0.3):
            limit = np.abs(values).max() * dice.between(0.4, 0.9)
            values = values.clip(-limit, limit)
    return values.astype(np.float32), np.abs(echoes) / masking


def under_uneven_cover(values: FloatArray, dice: Dice, step: float, most: float = 1) -> FloatArray:
    """Real ground is slower and lossier in one place than in the next, so no echo from below it is smooth.

    `step` is the traces to a column of the canvas.
    """
    traces, samples = values.shape
    along, down = np.arange(traces) / step, np.arange(samples, dtype=np.float32)
    below = np.clip((down - 0.6 * DIRECT_ENDS) / (4 * SAMPLES_PER_PERIOD), 0, 1)
    late = most * dice.scaled(0.03, 0.18) * SAMPLES_PER_PERIOD * dice.wander(along, dice.scaled(5, 25))
    dim = most * dice.scaled(0.08, 0.5) * dice.wander(along, dice.scaled(4, 20))
    at = np.clip(down - np.outer(late, below).astype(np.float32), 0, samples - 1.001)
    whole = at.astype(np.intp)
    before, after = (np.take_along_axis(values, whole + lag, 1) for lag in (0, 1))
    return ((before + (after - before) * (at - whole)) * np.exp(np.outer(dim, below))).astype(np.float32)


def as_picture(values: FloatArray, dice: Dice) -> FloatArray:
    """The line as viewing software saves it: gained, clipped to 256 greys, marked, compressed."""
    mean = values.mean(axis=0)
    values = values * _fading(values - mean) ** -dice.between(0.3, 1)
    mean = values.mean(axis=0)
    limit = np.percentile(np.abs(values - mean)[::3, ::3], 99.5) * dice.scaled(0.7, 5)
    grey = 127.5 + 127 * ((values - mean * dice.pick([0, 0, 0.9, 1])) / limit).clip(-1, 1)
    if dice.chance(0.2):
        grey[dice.rng.integers(len(grey), size=3), : int(grey.shape[1] * dice.between(0.1, 0.25))] = 255
    picture = Image.fromarray(grey.astype(np.uint8))
    if dice.chance(0.5):
        saved = BytesIO()
        picture.save(saved, "JPEG", quality=round(dice.between(60, 95)))
        picture = Image.open(saved)
    return np.asarray(picture, np.float32) - 127.5


def _ringing(values: FloatArray, dice: Dice) -> FloatArray:
    """A longer pulse, a trembling time zero, and high frequencies that die first."""
    traces, samples = values.shape
    padded = scipy.fft.next_fast_len(samples + 6 * SAMPLES_PER_PERIOD, real=True)
    ratio = (scipy.fft.rfftfreq(padded) * SAMPLES_PER_PERIOD).astype(np.float32)
    spectrum = scipy.fft.rfft(values, padded)
    if dice.chance(0.45):
        later = np.exp(-2j * np.pi * ratio * dice.between(0.5, 1.2))
        spectrum *= 1 + dice.between(-0.45, 0.45) * later / (1 - dice.between(-0.5, 0.5) * later)
    if dice.chance(0.3):
        spectrum *= np.exp(-np.square((ratio - 1) / dice.between(0.55, 1.2)))
    if dice.chance(0.5):  # a real pulse starts sharply, and its low frequencies trail
        spectrum *= np.exp(1j * dice.between(0, 1.3) * np.minimum(ratio - 1, 1.5) ** 2)
    if dice.chance(0.5):
        late = dice.scaled(0.002, 0.04) * dice.wander(np.arange(traces), dice.scaled(1, 60))
        turn = np.outer(2 * np.pi * late, ratio).astype(np.float32)
        spectrum *= np.cos(turn) - 1j * np.sin(turn)
    values = scipy.fft.irfft(spectrum, padded)[:, :samples]
    if dice.chance(0.4):
        dull = scipy.fft.irfft(spectrum * np.exp(dice.between(0.5, 2) * (0.7 - ratio)), padded)[:, :samples]
        values = values + (dull - values) * np.linspace(0, 1, samples, dtype=np.float32)
    return values


def _fading(echoes: FloatArray) -> FloatArray:
    """How strong the stronger echoes are at each sample, as one exponential."""
    loud = np.log(running_mean(np.abs(echoes).max(axis=0), SAMPLES_PER_PERIOD) + 1e-9)[DIRECT_ENDS:]
    samples = np.arange(echoes.shape[1])
    slope, level = np.polyfit(samples[DIRECT_ENDS:], loud, 1)
    return np.exp(level + min(slope, 0) * samples).astype(np.float32)


def _step(dice: Dice, traces: int) -> FloatArray:
    """0 at one end of the line and 1 at the other, changing over a few traces."""
    return (1 + np.tanh((np.arange(traces) - dice.between(0, traces)) / dice.scaled(0.7, 10) * dice.pick([-1, 1]))) / 2


def _wavy(dice: Dice, samples: int) -> FloatArray:
    knots = dice.wander(np.arange(samples), SAMPLES_PER_PERIOD * dice.between(1, 4))
    return (knots * np.sin(2 * np.pi * np.arange(samples) / SAMPLES_PER_PERIOD * dice.between(0.6, 1.2))).astype(
        np.float32
    )
