"""From a radar line to what a detector finds on it, and to where it could not look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector, detector_named
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.detectors.merging import Boxes, groups
from underfoot.messages import Message
from underfoot.pipeline.lines.scanning import scan
from underfoot.pipeline.lines.windows import View
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal, measure_signal
from underfoot.radar.spacing import even_columns, moving

GUESSED_SCALES = (0.65, 0.82, 1.0, 1.25, 1.55)  # tried in turn where the spacing is unknown
FEWEST_COLUMNS, MOST_COLUMNS = 12, 50_000_000
FEWEST_PERIODS = 2.5
PART_SAMPLES = 80_000_000  # some seconds of work, against which the windows that two parts both search are few


@dataclass(frozen=True)
class LineResult:
    detections: tuple[Detection, ...]  # in order along the line
    not_assessed: tuple[NotAssessed, ...]
    measured: Signal
    possible: tuple[Detection, ...] = ()  # candidates too weak to report, in the same order


class _CannotAssessError(Exception):
    """Its arguments are those of a `Message`."""


def part_count(traces: int, samples: int) -> int:
    """How many workers can usefully share a line."""
    return max(round(traces * samples / PART_SAMPLES), 1)


def detect_line(
    line: Radargram,
    detector: str | Detector,
    entered: Setup | None = None,
    distance_m: FloatArray | None = None,
    progress: Callable[[float], None] | None = None,
    *,
    threshold: float | None = None,
    part: tuple[int, int] = (0, 1),
    measured: Signal | None = None,
) -> LineResult:
    """`entered` overrides the file. `distance_m` is that travelled at each trace of a time-triggered line.

    `part` is an index and a count of equal stretches. Together, the parts' detections are those of the whole line.
    `measured` is the line's signal, where another detector has measured it with the same setup.
    """
    first, stop = (line.traces * index // part[1] for index in (part[0], part[0] + 1))
    model = detector_named(detector) if isinstance(detector, str) else detector
    setup = line.setup.overridden_by(entered or Setup())
    signal = measured or measure_signal(line, setup)
    try:
        views = _views(line, setup, signal, model, distance_m)
    except _CannotAssessError as reason:
        return LineResult((), (NotAssessed(first, stop - 1, Message(*reason.args)),), signal)

    threshold = model.card.threshold if threshold is None else threshold
    lowest = min(threshold, model.card.lowest_score)
    scans = []
    for done, view in enumerate(views):

        def report(share: float, done: int = done) -> None:
            if progress:
                progress((done + share) / len(views))

        scans.append(scan(view, view.windows(first, stop), model, lowest if len(views) == 1 else lowest / 3, report))
    agreed = _agreed([detections for detections, _ in scans], model, signal)
    kept = sorted((found for found in agreed if first <= found.trace < stop), key=lambda found: found.trace)
    faults = [
        NotAssessed(max(fault.first_trace, first), min(fault.last_trace, stop - 1), fault.reason)
        for fault in sorted(scans[len(scans) // 2][1], key=lambda stretch: stretch.first_trace)
        if fault.first_trace < stop and fault.last_trace >= first
    ]
    detections = tuple(found for found in kept if found.score >= threshold)
    if signal.faded_sample == 0 and not detections:
        faults = [NotAssessed(first, stop - 1, Message("only_noise", "no echo stands above the noise, at any depth"))]
    possible = tuple(found for found in kept if lowest <= found.score < threshold)
    return LineResult(detections, tuple(faults), signal, possible)


def views_of(
    line: Radargram, detector: Detector, entered: Setup | None = None, distance_m: FloatArray | None = None
) -> list[View]:
    """The line as the detector sees it: one view, or several if its scale is unknown, or none if it cannot."""
    setup = line.setup.overridden_by(entered or Setup())
    try:
        return _views(line, setup, measure_signal(line, setup), detector, distance_m)
    except _CannotAssessError:
        return []


def _check_signal(line: Radargram, setup: Setup, signal: Signal, detector: Detector) -> None:
    if line.traces < 8:
        raise _CannotAssessError("line_too_short", "the line is too short")
    if signal.coherence < 0.15:
        raise _CannotAssessError("no_signal", "no signal: neighbouring traces have nothing in common")
    if line.samples < FEWEST_PERIODS * signal.period_samples:
        raise _CannotAssessError("window_too_short", "the time window is too short for this antenna")
    low, high = detector.antenna_mhz
    # Ground loads an antenna, so the frequency in the signal may lie well below the one on its label.
    stated, measured = setup.antenna_mhz, signal.frequency_mhz(setup)
    if (stated and not low <= stated <= high) or (not stated and measured and not 0.55 * low <= measured <= 1.3 * high):
        raise _CannotAssessError(
            "antenna_out_of_range",
            "the antenna ({:.0f} MHz) is outside this detector's range, {:g} to {:g} MHz",
            stated or measured,
            low,
            high,
        )


def _views(
    line: Radargram, setup: Setup, signal: Signal, detector: Detector, distance_m: FloatArray | None
) -> list[View]:
    _check_signal(line, setup, signal, detector)
    scale, frequency_mhz = detector.scale, signal.frequency_mhz(setup)
    if distance_m is None and setup.trace_spacing_m:
        distance_m = np.arange(line.traces) * setup.trace_spacing_m
    if distance_m is not None and (scale.column_m or frequency_mhz):
        travelled, steps = distance_m, [scale.step_m(frequency_mhz or 0)]
        strides = np.diff(distance_m)
        spacing_m = float(np.median(strides[strides > 0])) if strides.any() else 0
        if spacing_m > (widest_m := detector.widest_step * steps[0]):
            raise _CannotAssessError(
                "traces_too_far_apart",
                "traces are {:.3g m} apart; this detector needs {:.2g m} or less",
                spacing_m,
                widest_m,
            )
        # Columns between traces add nothing, and a network is taught at scales this far from its own.
        steps = [float(np.clip(spacing_m, steps[0], scale.widest_column * steps[0]))]
    else:
        travelled = (
            np.arange(line.traces, dtype=float)
            if line.is_picture or line.simulated
            else np.cumsum(moving(line, signal), dtype=float)
        )
        step = scale.step_traces(signal.likeness_traces, float(travelled[-1]))
        steps = [step * factor for factor in GUESSED_SCALES]
    columns = (travelled[-1] - travelled[0]) / max(steps)
    if not columns >= FEWEST_COLUMNS:
        raise _CannotAssessError("line_too_short", "the line is too short, or the antenna did not move")
    if columns > MOST_COLUMNS:
        raise _CannotAssessError("line_too_long", "the line is longer than any survey; check its trace spacing")
    return [View.at_scale(line, signal, scale, even_columns(travelled, step)) for step in steps]


def _agreed(scans: Sequence[Sequence[Detection]], detector: Detector, signal: Signal) -> list[Detection]:
    """One detection for each target, scored by the mean of the better half of the views."""
    found = [detection for detections in scans for detection in detections]
    view_of = np.repeat(np.arange(len(scans)), [len(detections) for detections in scans])
    scores = np.array([detection.score for detection in found])
    boxes = Boxes(np.array([detection.box for detection in found]).reshape(-1, 4), scores, np.zeros(len(found), int))
    agreed = []
    for group in groups(boxes, points=detector.finds_points, period=signal.period_samples):
        if len(scans) == len(group) == 1:
            agreed.append(found[group[0]])
            continue
        by_view = np.zeros(len(scans))
        np.maximum.at(by_view, view_of[group], scores[group])
        best = found[group[0]]
        if not detector.finds_points:  # a body longer than one window's reach is seen in parts
            parts = boxes.corners[group[view_of[group] == view_of[group[0]]]]
            best = replace(best, box=(float(parts[:, 0].min()), best.box[1], float(parts[:, 2].max()), best.box[3]))
        agreed.append(replace(best, score=round(float(np.sort(by_view)[len(scans) // 2 :].mean()), 4)))
    return agreed
