"""Real pictures and lines as training examples and as clutter.

Data sets box a hyperbola in their own ways, some tightly and some loosely. Each box is turned into one apex, found in
the signal inside it. Those apexes are model-labelled; the boxes are the work of the data sets' authors.
"""

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector
from underfoot.radar.curves import drop, read_off
from underfoot.radar.processing import analytic, remove_background, time_filter
from underfoot.radar.radargram import Radargram
from underfoot.radar.signal import measure_signal
from underfoot.radar.spacing import even_columns, resample
from underfoot.simulation.recording import SAMPLES_PER_PERIOD
from underfoot.training.examples import UNSURE, Example, Mark, point_box
from underfoot.training.folders import Picture
from underfoot.training.model_labels import compact_echoes, disturbed_boxes

KEPT_TRACES_PER_COLUMN = 1.5  # finer than the canvas, so that an example can be stretched
LOOSE_PERIODS = 2.2  # a box taller than this holds more than the top of one hyperbola
MOST_TRACES = 20_000
WIDEST_POINT_COLUMNS = 30


def field_example(picture: Picture, detector: Detector) -> Example:
    line = picture.line
    signal = measure_signal(line, line.setup)
    frequency_mhz, spacing_m = signal.frequency_mhz(line.setup), line.setup.trace_spacing_m
    known = frequency_mhz and spacing_m and detector.scale.step_m(frequency_mhz) / spacing_m
    step = known or detector.scale.step_traces(signal.likeness_traces, line.traces)
    traces = even_columns(np.arange(min(line.traces, MOST_TRACES), dtype=float), max(step / KEPT_TRACES_PER_COLUMN, 1))
    size = np.array([traces[1] - traces[0], signal.period_samples / SAMPLES_PER_PERIOD])
    first = max((signal.direct_sample or 0) - 2 * signal.period_samples, 0)
    at = np.arange(first, line.samples - 1, size[1])[: 40 * SAMPLES_PER_PERIOD]
    # Filtered at a shorter period than its own, a line is resampled and keeps its wow and its noise.
    kernel = np.maximum(1 - np.abs(np.arange(line.samples)[:, None] - at) / max(size[1], 1), 0)
    values = resample(line.signal, line.traces, traces) @ (kernel / kernel.sum(axis=0)).astype(np.float32)
    values = (values - values.mean()) / values.std()

    marks = _model_marks(picture, detector, _filtered(values), step / size[0])
    for box, label in zip((picture.boxes - [0, first, 0, first]) / np.tile(size, 2), picture.labels, strict=True):
        if label not in detector.labels:
            marks += [Mark(UNSURE, tuple(box))] if detector.finds_points else []  # a cavity, too, makes hyperbolas
        elif detector.finds_points:
            marks.append(Mark(detector.labels.index(label), _apex_box(values, box)))
            marks += [Mark(UNSURE, tuple(box))] if is_loose(box, SAMPLES_PER_PERIOD) else []
        else:
            marks.append(Mark(detector.labels.index(label), tuple(box)))
    if detector.finds_points and np.isfinite(picture.unlabelled_below):
        marks.append(Mark(UNSURE, (0, picture.unlabelled_below / size[1], len(values), values.shape[1])))
    return Example(values, SAMPLES_PER_PERIOD, step / size[0], tuple(marks))


def _model_marks(picture: Picture, detector: Detector, filtered: FloatArray, step: float) -> list[Mark]:
    """Model-labelled marks for what the picture's own boxes leave out."""
    period, marks = SAMPLES_PER_PERIOD, []
    if picture.kind and (detector.finds_points or picture.kind in detector.labels):
        strongest, others = disturbed_boxes(filtered, period, picture.kind)
        marks += [Mark(detector.labels.index(picture.kind), strongest)] if picture.kind in detector.labels else []
        marks += [Mark(UNSURE, box) for box in others]
    if detector.finds_points and np.isinf(picture.unlabelled_below) and picture.kind != "":
        marks += [Mark(UNSURE, box) for box in compact_echoes(filtered, period, WIDEST_POINT_COLUMNS * step)]
    return marks


def healthy(line: Radargram) -> Picture:
    return Picture(line, np.zeros((0, 4)), (), np.inf)


def is_loose(box: FloatArray, period: float) -> bool:
    return bool(box[3] - box[1] > LOOSE_PERIODS * period)


def clutter(example: Example) -> FloatArray:
    """The example's ground at about unit strength, with its marked targets faded out."""
    filtered = _filtered(example.values)
    echoes = remove_background(filtered, example.period)
    return (echoes.gained * (1 - soft_mask(example, 0.25)) / 1.5).clip(-4, 4)


def soft_mask(example: Example, margin: float) -> FloatArray:
    """1 inside the example's boxes, falling to 0 over `margin` times their size."""
    mask = np.zeros_like(example.values)
    for x0, y0, x1, y1 in (mark.box for mark in example.marks):
        across, down = (
            np.clip(1 + np.minimum(np.arange(count) - low, high - np.arange(count)) / (margin * (high - low) + 3), 0, 1)
            for count, low, high in ((mask.shape[0], x0, x1), (mask.shape[1], y0, y1))
        )
        np.maximum(mask, np.outer(across, down), out=mask)
    return mask


def _filtered(values: FloatArray) -> FloatArray:
    return values @ time_filter(values.shape[1], np.arange(values.shape[1], dtype=float), SAMPLES_PER_PERIOD)


def _apex_box(values: FloatArray, box: FloatArray) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = box
    period = SAMPLES_PER_PERIOD
    if not is_loose(box, period):
        return point_box((x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, period)
    # The apex is where the most signal adds up along both limbs of a hyperbola, beyond what a flat layer would give.
    signal = np.ascontiguousarray(analytic(remove_background(_filtered(values), period).values))
    signal /= np.abs(signal) ** 0.3 + 1e-9
    x = np.arange(max(x0, 0), min(x1, len(values) - 1), max((x1 - x0) / 40, 1))[:, None, None]
    y = np.arange(max(y0, 0) + 2, y0 + 0.7 * (y1 - y0), 2)[None, :, None]
    prior = np.exp(-0.5 * ((x - (x0 + x1) / 2) / (0.6 * (x1 - x0))) ** 2 - 0.5 * ((y - y0) / (0.6 * (y1 - y0))) ** 2)[
        ..., 0
    ]
    best = (-np.inf, 0.0, 0.0, 0.0)
    for half_width in (x1 - x0) * np.geomspace(0.1, 0.45, 7):
        offsets = half_width * np.linspace(-1.9, 1.9, 21)
        columns = np.round(x + offsets).astype(int) + np.zeros(y.shape, int)
        curved = read_off(signal, columns, y + drop(offsets, half_width, np.array(4.0 * period), period) + 0 * x)
        left, right = np.abs(curved[..., :11].mean(axis=2)), np.abs(curved[..., 10:].mean(axis=2))
        flat = np.abs(read_off(signal, columns, y + 0 * offsets + 0 * x).mean(axis=2))
        score = (np.abs(curved.mean(axis=2)) + np.minimum(left, right) - 0.5 * flat) * prior
        i, j = np.unravel_index(score.argmax(), score.shape)
        best = max(best, (score[i, j], x[i, 0, 0], y[0, j, 0], half_width))
    return point_box(*best[1:], period)
