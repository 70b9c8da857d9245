"""Running one detector along one view of a line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.canvas import paint
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection, NotAssessed, Point
from underfoot.detectors.finding import BODY_HEADROOM_PERIODS, Found, find
from underfoot.messages import Message
from underfoot.pipeline.lines.windows import View, Window
from underfoot.pipeline.threads import thread_pool
from underfoot.radar.curves import follow
from underfoot.radar.processing import Echoes

SHORTEST_FAULT_COLUMNS = 4  # nothing that we look for could hide in less
FEWEST_PICKS = 7
POINT_REACH_COLUMNS = 96  # the rest of the overlap serves the running background, and longer targets


@dataclass(frozen=True, eq=False)
class _Scanned:
    detections: list[Detection]
    dead: BoolArray
    saturated: BoolArray


def scan(
    view: View, windows: list[Window], detector: Detector, lowest_score: float, progress: Callable[[float], None]
) -> tuple[list[Detection], list[NotAssessed]]:
    results = []
    with thread_pool(detecting=True) as threads:
        for result in threads.map(partial(_scan_window, view, detector, lowest_score), windows):
            results.append(result)
            progress(len(results) / len(windows))
    traces = view.column_traces[windows[0].own_first :]
    faults = [
        *_stretches(traces, np.concatenate([result.dead for result in results]), Message("no_signal", "no signal")),
        *_stretches(
            traces,
            np.concatenate([result.saturated for result in results]),
            Message("saturated", "the signal is saturated"),
        ),
    ]
    return [detection for result in results for detection in result.detections], faults


def _scan_window(view: View, detector: Detector, lowest_score: float, window: Window) -> _Scanned:
    columns = view.read(window.first, window.stop)
    canvas, echoes = paint(columns.filtered, view.scale, columns.live)
    own = slice(window.own_first - window.first, window.own_stop - window.first)
    margin = POINT_REACH_COLUMNS if detector.finds_points else len(columns.live)
    first = max(own.start - margin, 0)
    found = find(canvas[:, :, first : own.stop + margin], detector, lowest_score).shifted(first)
    centre = np.clip(found.boxes.centres[:, 0].astype(int), 0, len(columns.live) - 1)
    # Two windows may put one target on either side of their border, so both report it, and it is merged later.
    kept = (centre >= own.start - 8) & (centre < own.stop + 8)
    kept &= np.convolve(columns.live, np.ones(SHORTEST_FAULT_COLUMNS), "same")[centre] > 0
    found = Found(found.boxes[kept], found.keypoints[kept])
    detections = _detections(found, echoes, view, detector, window.first) if len(found.boxes) else []
    return _Scanned(detections, columns.dead[own], columns.saturated[own])


def _detections(found: Found, echoes: Echoes, view: View, detector: Detector, first_column: int) -> list[Detection]:
    """The detections on one canvas, in the line's own traces and samples."""

    def source(points: FloatArray) -> FloatArray:
        return view.to_source(points + np.array([first_column - 0.5, -0.5])).round(2)

    boxes, period = found.boxes, view.scale.rows_per_period
    labels = [detector.labels[index] for index in boxes.classes]
    scores = boxes.scores.astype(float).round(4).tolist()
    corners = [(x0, y0, x1, y1) for (x0, y0), (x1, y1) in source(boxes.corners.reshape(-1, 2, 2)).tolist()]
    if not detector.finds_points:
        tops = source(boxes.corners[:, :2] + [0, BODY_HEADROOM_PERIODS * period])[:, 1].tolist()
        return list(map(Detection, labels, scores, corners, tops))

    zero_row = ((view.signal.direct_sample or 0) - view.row_samples[0]) / view.samples_per_row
    curves = follow(echoes.values, boxes.centres - 0.5, boxes.sizes[:, 0] / 2, zero_row, period)
    followed = curves.clear.sum(axis=1, keepdims=True) >= FEWEST_PICKS
    apexes = source(np.where(followed, curves.apex + 0.5, boxes.centres))
    keypoints = map(_points, source(found.keypoints))
    picks = (
        _points(row[clear]) for row, clear in zip(source(curves.picks + 0.5), curves.clear & followed, strict=True)
    )
    return list(map(Detection, labels, scores, corners, apexes[:, 1].tolist(), _points(apexes), keypoints, picks))


def _points(values: FloatArray) -> tuple[Point, ...]:
    return tuple(map(tuple, values.tolist()))


def _stretches(column_traces: FloatArray, faulty: BoolArray, reason: str) -> list[NotAssessed]:
    runs = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2)
    return [
        NotAssessed(int(column_traces[first]), int(np.ceil(column_traces[stop - 1])), reason)
        for first, stop in runs
        if stop - first >= SHORTEST_FAULT_COLUMNS
    ]
