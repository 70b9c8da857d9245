"""A line with its answers, real or simulated, in one form for training and for evaluation."""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.finding import BODY_HEADROOM_PERIODS, POINT_BOX_PERIODS
from underfoot.radar.curves import SHOULDER_DROP_PERIODS
from underfoot.radar.travel import LIGHT_M_PER_NS, echo_ns
from underfoot.simulation.recording import SAMPLES_PER_PERIOD, Answer, Recording

UNSURE = -1  # the class of a box that is neither target nor background
KEYPOINT_DROPS_PERIODS = (0.75, 2.0)  # of the middle and the tail keypoints below the apex
FAINTEST = 1.6  # a target no stronger than this many times the added noise is not asked for
SHORTEST_BODY_M = 0.5  # of a body that the end of the line cuts off


@dataclass(frozen=True, eq=False)
class Mark:
    kind: int  # an index into the detector's labels, or UNSURE
    box: tuple[float, float, float, float]  # traces and samples; a hyperbola's is centred on its apex
    keypoints: FloatArray | None = None  # (5, 2), where the whole curve is known
    depth_m: float | None = None


@dataclass(frozen=True, eq=False)
class Example:
    values: FloatArray  # (traces, samples)
    period: float  # in samples
    step: float  # traces to a column of the canvas
    marks: tuple[Mark, ...]
    direct_sample: float | None = None
    direct_phase: float = 0.0


def point_box(trace: float, sample: float, half_width: float, period: float) -> tuple[float, float, float, float]:
    half_height = POINT_BOX_PERIODS * period / 2
    return trace - half_width, sample - half_height, trace + half_width, sample + half_height


def simulated_marks(recording: Recording, detector: Detector, visibility: FloatArray | None = None) -> tuple[Mark, ...]:
    """Exact labels. A target that the noise hides, or that is mostly off the line, is marked unsure."""
    marks = []
    traces, samples = recording.values.shape
    for answer in recording.answers:
        target = answer.target
        mark = (_point if detector.finds_points else _body)(answer, recording, detector.labels.index(target.label))
        x0, y0, x1, y1 = mark.box
        if x1 < 0 or x0 > traces - 1 or y0 > samples:
            continue
        if detector.finds_points:
            x, y = (x0 + x1) / 2, (y0 + y1) / 2
            shown = 0 <= x <= traces - 1 and y < samples - 1.2 * SAMPLES_PER_PERIOD
            x0, x1, y0, y1 = x - 1, x + 1, y - 0.5 * SAMPLES_PER_PERIOD, y + 0.5 * SAMPLES_PER_PERIOD
        else:
            x0, x1 = max(x0, 0), min(x1, traces - 1)
            shown = (x1 - x0) * recording.rig.spacing_m > max(SHORTEST_BODY_M, 0.45 * (target.end_m - target.start_m))
            shown = shown and y0 < samples - 2.5 * SAMPLES_PER_PERIOD
            mark = Mark(mark.kind, (x0, y0, x1, min(y1, samples - 1)), depth_m=mark.depth_m)
        if shown and visibility is not None:
            shown = (
                np.percentile(visibility[max(int(x0), 0) : int(x1) + 1, max(int(y0), 0) : int(y1) + 1], 90) > FAINTEST
            )
        marks.append(mark if shown and not target.doubtful else Mark(UNSURE, mark.box))
    return tuple(marks)


def _point(answer: Answer, recording: Recording, kind: int) -> Mark:
    rig, target = recording.rig, answer.target
    offset_m = np.linspace(
        0, 4 * target.top_m + target.height_m + 2 * answer.velocity_m_per_ns * rig.period_ns + rig.separation_m, 60
    )
    twt_ns = echo_ns(offset_m, target.top_m, answer.velocity_m_per_ns, rig.separation_m, target.height_m / 2)
    drops = np.array([SHOULDER_DROP_PERIODS, *KEYPOINT_DROPS_PERIODS])
    shoulder, middle, tail = np.interp(drops, (twt_ns - twt_ns[0]) / rig.period_ns, offset_m / rig.spacing_m)
    trace, sample = target.start_m / rig.spacing_m, (twt_ns[0] + rig.time_zero_ns) / recording.sample_interval_ns
    keypoints = np.stack(
        [
            trace + np.array([0, -middle, middle, -tail, tail]),
            sample + np.append(0, drops[[1, 1, 2, 2]]) * SAMPLES_PER_PERIOD,
        ],
        1,
    )
    return Mark(kind, point_box(trace, sample, shoulder, SAMPLES_PER_PERIOD), keypoints, target.top_m)


def _body(answer: Answer, recording: Recording, kind: int) -> Mark:
    rig, target = recording.rig, answer.target
    across_ns = rig.separation_m / (LIGHT_M_PER_NS if rig.height_m else answer.velocity_m_per_ns)
    top = (np.hypot(answer.top_ns, across_ns) + rig.time_zero_ns) / recording.sample_interval_ns
    inside_ns = 2 * target.height_m / (LIGHT_M_PER_NS if target.label == "void" else answer.velocity_m_per_ns)
    bottom = top + inside_ns / recording.sample_interval_ns + 1.5 * SAMPLES_PER_PERIOD
    box = (
        target.start_m / rig.spacing_m,
        top - BODY_HEADROOM_PERIODS * SAMPLES_PER_PERIOD,
        target.end_m / rig.spacing_m,
        bottom,
    )
    return Mark(kind, box, depth_m=target.top_m)
