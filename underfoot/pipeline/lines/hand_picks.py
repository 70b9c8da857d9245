"""Fits the hyperbola inside a box that a person drew, as is done for those that a detector finds."""

from itertools import product

import numpy as np

from underfoot.detectors.detection import Point
from underfoot.pipeline.lines.windows import Resampled
from underfoot.radar.curves import SHOULDER_DROP_PERIODS, follow
from underfoot.radar.processing import REACH, remove_background
from underfoot.radar.radargram import Radargram
from underfoot.radar.signal import Signal
from underfoot.radar.travel import TYPICAL_M_PER_NS

ROWS_PER_PERIOD, COLUMNS_PER_WAVELENGTH = 8, 12
MOST_PERIODS_DOWN = 3  # below the top of the box, where the apex is sought
TRIED_M_PER_NS = (0.06, 0.13)
FEWEST_PICKS = 12
LEAST_STRENGTH = 2.5  # times the usual echo at that depth
LEAST_DROP_PERIODS = 0.2  # A flatter echo is a layer's.


def fit_in_box(
    line: Radargram, signal: Signal, box: list[float], spacing_m: float, interval_ns: float
) -> tuple[Point, list[Point]] | None:
    """The apex and the curve, in traces and samples; None if no clear hyperbola has its apex there."""
    period, row_step = signal.period_samples, signal.period_samples / ROWS_PER_PERIOD
    wavelength_m = period * interval_ns * TYPICAL_M_PER_NS
    step = max(wavelength_m / COLUMNS_PER_WAVELENGTH / spacing_m, 1)
    middle, reach = (box[0] + box[2]) / 2, REACH * step
    traces = np.arange(max(round(middle - reach), 0), min(middle + reach, line.traces - 1), step)
    samples = np.arange(max(box[1] - 3 * period, 0), min(box[1] + 10 * period, line.samples - 1), row_step)
    if min(len(traces), len(samples)) < FEWEST_PICKS or not signal.strength:
        return None
    columns = Resampled(line, signal, traces, samples).read(0, len(traces))
    echoes = remove_background(columns.filtered, ROWS_PER_PERIOD, columns.live)

    origin, size = np.array([traces[0], samples[0]]), np.array([step, row_step])
    zero_row = ((signal.direct_sample or 0) - samples[0]) / row_step
    tried_traces = middle + np.array([-1, 0, 1]) * min(0.15 * (box[2] - box[0]), COLUMNS_PER_WAVELENGTH / 2 * step)
    tried_samples = np.arange(box[1], min(box[3], box[1] + MOST_PERIODS_DOWN * period) + 1e-6, period / 2)
    tried = np.array(list(product(tried_traces, tried_samples, TRIED_M_PER_NS)))
    apexes = (tried[:, :2] - origin) / size
    down, drop = np.maximum(apexes[:, 1] - zero_row, ROWS_PER_PERIOD), SHOULDER_DROP_PERIODS * ROWS_PER_PERIOD
    half_widths = np.sqrt(drop**2 + 2 * drop * down) * row_step * interval_ns * tried[:, 2] / 2 / (step * spacing_m)
    curves = follow(echoes.values, apexes, half_widths, zero_row, ROWS_PER_PERIOD)

    found = curves.apex * size + origin
    rows = curves.apex[:, 1].round().astype(int).clip(0, len(samples) - 1)
    drops = np.where(curves.clear, curves.picks[..., 1] - curves.apex[:, 1:], 0)
    is_sound = (
        (curves.clear.sum(axis=1) >= FEWEST_PICKS)
        & (curves.strength > LEAST_STRENGTH * np.median(echoes.levels, axis=0)[rows])
        & (
            np.minimum(*(side.max(axis=1) for side in np.array_split(drops, 2, axis=1)))
            > LEAST_DROP_PERIODS * ROWS_PER_PERIOD
        )
        & (found >= [box[0], box[1] - period / 2]).all(axis=1)
        & (found <= box[2:]).all(axis=1)
    )
    if not is_sound.any():
        return None
    best = (is_sound * curves.strength * curves.clear.sum(axis=1)).argmax()
    picks = (curves.picks[best, curves.clear[best]] * size + origin).round(2).tolist()
    trace, sample = found[best].round(2).tolist()
    return (trace, sample), [(across, down) for across, down in picks]
