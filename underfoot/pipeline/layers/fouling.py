"""The top of the fouling in ballast whose bottom is known.

Its echo is often no stronger than the scatter of clean stones. But fines fill the voids that scatter, so fouled
ballast is also quiet. The two signs are weighed together, against ballast that is clean to the bottom.
"""

from math import log

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.pipeline.layers import paths
from underfoot.pipeline.layers.sections import PERIOD, FlatSection, StationGrid
from underfoot.pipeline.layers.structures import TRACK_BED

ALL_CLEAN = 1.15  # the score of ballast with no fouling, which an echo must beat
QUIET, QUIET_WEIGHT = 0.5, 0.7  # the scatter of fouled against clean ballast; what a period of it counts for
MERGED = round(0.8 * PERIOD)  # rows above the bottom, within which the two echoes are one
LEAST_DELAY = 0.16  # of the time in fouled ballast. With less, its top would give no echo.
TOO_HIGH = 0.1  # of the depth of the bottom nearby
CLEAR_MARGIN = 0.8


def clean_bottom(section: FlatSection, bottom: paths.Path, plain_top: FloatArray, sampling: StationGrid) -> paths.Path:
    """The path of the clean ballast's bottom. It is `bottom` itself where no fouling shows, and NaN where that is.

    `plain_top` is the row of the fouling's top, where its echo alone has shown it.
    """
    known, stations = np.isfinite(bottom.row), np.arange(len(bottom.row))
    if known.sum() < sampling.stations(5):
        return bottom
    floor = np.interp(stations, stations[known], bottom.row[known]).round().astype(int)
    values = section.values[:, : floor.max() + PERIOD]
    above = floor[:, None].astype(np.float32) - np.arange(values.shape[1], dtype=np.float32)
    envelope = section.envelope[:, : values.shape[1]]
    scatter = _clean_scatter(envelope, above, sampling) + np.float32(1e-20)
    # The logarithm of the odds that each row is fouled, for speckle. Their sum runs down to the bottom's own echo.
    odds = (-2 * log(QUIET) - np.pi / 4 * (QUIET**-2 - 1) * np.square(envelope / scatter)).clip(-1.5)
    summed = np.tri(values.shape[1], k=-PERIOD // 2, dtype=np.float32) * (QUIET_WEIGHT / PERIOD)
    below = (odds * (above > MERGED)) @ summed
    fits = _delay_fits(floor, plain_top, above, sampling)
    score = paths.scores_of(values, np.maximum(scatter, paths.faintest(section, sampling)), sampling)
    score += fits * (below.clip(-0.3, 2) + 0.4) - 0.4
    score[:, : sampling.first_row] = paths.BARRED
    np.copyto(score, ALL_CLEAN, where=above <= MERGED)
    np.copyto(score, paths.BARRED, where=above < 0)
    rows = paths.best_rows(score)
    margin = paths.along(score[stations, rows] - ALL_CLEAN, sampling.stations(2))
    row, echo, _ = paths.timed(values, rows, sampling)
    is_fouled = known & (floor - rows > MERGED)
    confidence = np.where(is_fouled, (0.25 + margin / CLEAR_MARGIN).clip(0, 1), bottom.confidence)
    row = np.where(is_fouled, np.where(margin > 0, paths.steadied(row), np.nan), bottom.row)
    return paths.Path(row, confidence, np.where(is_fouled, echo, bottom.echo))


def _delay_fits(floor: np.ndarray, plain_top: FloatArray, above: np.ndarray, sampling: StationGrid) -> FloatArray:
    """Fouling delays the bottom's echo. This falls from 1 to 0 for a top that would put the bottom too high."""
    delay = np.float32(LEAST_DELAY)
    level = floor - delay * np.nan_to_num(floor - plain_top)
    shallow = scipy.ndimage.percentile_filter(level[::8], 25, 2 * sampling.stations(40 / 8) + 1, mode="mirror")
    shallow = np.repeat(shallow, 8)[: len(floor), None].astype(np.float32)
    smooth = paths.along(floor.astype(np.float32), sampling.stations(1))[:, None]
    short = np.maximum(1 - (smooth - delay * above) / np.maximum(shallow, 1), 0)
    # The bottom's own rise and fall hides the delay of fouling that fills less than half of the ballast.
    is_thick = above > 0.55 * smooth
    return np.maximum(1 - is_thick * short / np.float32(TOO_HIGH), 0)


def _clean_scatter(envelope: FloatArray, above: np.ndarray, sampling: StationGrid) -> FloatArray:
    """The strength of clean ballast at each place: that of the livelier lengths nearby, at the same depth."""
    block, scatter = sampling.stations(2), np.empty_like(envelope)
    for part in np.array_split(np.arange(len(envelope)), max(round(len(envelope) / sampling.stations(150)), 1)):
        some = slice(part[0], part[0] + len(part) // block * block)
        means = envelope[some].reshape(-1, block, envelope.shape[1]).mean(axis=1)
        inside = (above[some].reshape(-1, block, envelope.shape[1]) > MERGED).all(axis=1)
        counts = inside.sum(axis=0)
        lively = np.sort(means * inside, axis=0)[-1 - (0.3 * counts).astype(int), np.arange(len(counts))]
        rows = np.flatnonzero((counts >= 0.5 * len(means)) & (np.arange(len(counts)) >= sampling.first_row))
        level = np.interp(np.arange(len(counts)), rows, lively[rows]) if len(rows) else means.mean(axis=0)
        # Scatter only fades with depth. What seems to grow is the echo of an interface.
        scatter[part[0] : part[-1] + 1] = np.minimum.accumulate(paths.along(level, PERIOD // 2))
    return scatter


def permittivity(rows: FloatArray, sampling: StationGrid) -> FloatArray:
    """Of the fouled ballast at each station, given the rows of its top and bottom. NaN where the line cannot tell.

    Fouling slows the pulse, so the bottom's echo comes later wherever the top rises.
    """
    lag, reach = sampling.stations(2), sampling.stations(100)
    moves = np.zeros(rows.shape)
    moves[:, :-lag] = rows[:, lag:] - rows[:, :-lag]
    is_fouled = rows[0] < rows[1]
    is_telling = (is_fouled | np.roll(is_fouled, -lag)) & (np.abs(moves[0]) > 0.7 * PERIOD) & np.isfinite(moves[1])
    top, bottom = np.where(is_telling, moves, 0)
    moved, delayed = paths.along(np.abs(top), reach), paths.along(-np.sign(top) * bottom, reach)
    slower = 1 + delayed / (moved + 1e-9)
    is_known = (moved > 0.05 * PERIOD) & (slower > 1.1) & (slower < 1.9)
    return np.where(is_known, TRACK_BED.permittivities[0] * slower**2, np.nan)
