"""Permittivity from the strength of an echo, against that of a metal plate under the same horn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from math import isclose
from pathlib import PurePosixPath

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.pipeline.layers.sections import FlatSection, StationGrid, find_surface
from underfoot.radar.radargram import Radargram

MOST_TRACES = 20_000
PLAUSIBLE = (3.0, 14.0), (3.5, 25.0)  # permittivities of a surface course, and of a base
STEADY_M = 1.0  # on each side
_NAMED = re.compile(r"(?<![a-z])(?:metal[ _-]?)?plate(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Plate:
    strength: float  # of its echo, against the direct wave, so that a change of gain between the files cancels
    path_samples: float  # from time zero to that echo


def could_be_plate(line: Radargram) -> bool:
    """By its name, and by traces that stay alike below the echo: a plate hides the ground."""
    if line.is_picture or line.traces > MOST_TRACES or not _NAMED.search(PurePosixPath(line.name).stem):
        return False
    traces = line.signal(0, min(line.traces, 2000))
    swing = np.abs(np.diff(traces, axis=1)).max(axis=0)
    after_echo = int(np.flatnonzero(swing >= 0.15 * swing.max())[-1]) + line.samples // 32
    deep = np.diff(traces[:, min(after_echo, line.samples - 4) :], axis=1)
    deep -= deep.mean(axis=0)
    # Noise is all that is left there, and noise is not shared by neighbouring traces.
    return bool(np.vdot(deep[1:], deep[:-1]) <= 0.25 * np.vdot(deep, deep) or deep.std() < 1e-3 * np.ptp(traces))


def plate_for(line: Radargram, plates: Sequence[Radargram]) -> Radargram | None:
    """Of the plates that were recorded like the line, the one whose name is most like its own."""

    def is_alike(plate: Radargram) -> bool:
        intervals_ns = (one.setup.sample_interval_ns or 0 for one in (plate, line))
        return (plate.channel, plate.samples) == (line.channel, line.samples) and isclose(*intervals_ns, rel_tol=0.01)

    return max(filter(is_alike, plates), key=lambda one: SequenceMatcher(a=one.name, b=line.name).ratio(), default=None)


def measure_plate(plate: Radargram, sampling: StationGrid) -> Plate:
    if not sampling.is_in_air:
        raise InputError("a plate calibrates only an antenna in the air. Enter its height.", about=plate.name)
    record = sampling.filtered(plate.signal(0, min(plate.traces, MOST_TRACES)))
    row, echo = find_surface(record, replace(sampling, line=plate))
    samples = sampling.samples[0] + row * sampling.row_samples
    # A plate is often recorded at several heights. Those nearest to the line's own need the least correction.
    nearest = np.argsort(np.abs(samples - sampling.surface_sample))[: max(len(row) // 3, 1)]
    direct_row = int(np.abs(sampling.samples - sampling.direct_sample).argmin())
    direct = np.abs(record[:, max(direct_row - 2, 0) : direct_row + 3]).max(axis=1)
    if not np.median(direct):
        raise InputError("the plate's recording holds no signal.", about=plate.name)
    strength = np.median(np.abs(echo[nearest])) / np.median(direct)
    return Plate(float(strength), float(np.median(samples[nearest])) - _zero_sample(sampling))


def _zero_sample(sampling: StationGrid) -> float:
    return (sampling.setup.time_zero_ns or 0) / (sampling.setup.sample_interval_ns or 1)


def permittivities(
    plate: Plate, section: FlatSection, sampling: StationGrid, upper_row: FloatArray, upper_echo: np.ndarray
) -> FloatArray:
    """(2, stations): of the surface course and of the base. NaN where a value is not plausible."""
    path = np.maximum(section.surface_sample - _zero_sample(sampling), 1)
    spreading = _spreading(path, section.surface)
    of_plate = plate.strength * section.direct * (plate.path_samples / path) ** spreading + 1e-30
    size = 2 * sampling.stations(STEADY_M) + 1
    surface = scipy.ndimage.median_filter(section.surface / of_plate, size, mode="mirror").clip(0, 0.95)
    upper = np.square((1 + surface) / (1 - surface))
    # In the asphalt the wave spreads as it would over a shorter path in air. Its loss there is not known.
    farther = (1 + np.nan_to_num(upper_row) * sampling.row_samples / upper / path) ** spreading
    signed = np.copysign(np.abs(upper_echo), upper_echo.real) * farther / of_plate / (1 - surface**2)
    known, contrast = np.isfinite(upper_row), np.full(len(path), np.nan)
    contrast[known] = scipy.ndimage.median_filter(signed[known], size, mode="mirror").clip(-0.9, 0.9)
    found = np.array([upper, upper * np.square((1 + contrast) / (1 - contrast))])
    least, most = np.transpose(PLAUSIBLE)[:, :, None]
    is_plausible = (found > least) & (found < most)
    return np.where(is_plausible & is_plausible[0], found, np.nan)


def _spreading(path: FloatArray, strength: FloatArray) -> float:
    """The power of the path by which the echo weakens. A bouncing horn shows it; otherwise it is that of a point."""
    rise, change = np.diff(np.log(path)), np.diff(np.log(strength + 1e-30))
    if np.std(path) < 0.005 * np.mean(path) or np.vdot(rise, rise) < 1e-4:
        return 1.0
    return float(np.clip(-np.vdot(rise, change.clip(-0.1, 0.1)) / np.vdot(rise, rise), 0.5, 1))
