"""One target gives one finding, even when two detectors see it."""

from collections.abc import Sequence

import numpy as np

from underfoot.detectors.detection import Detection

EDGE_SHARE = 0.15  # of a body's length: its edges diffract a little beyond its ends
AROUND_BARS = ("deterioration",)  # The hyperbolas inside such a body are the very bars by which it was found.


def is_echo_of_body(detections: Sequence[Detection], weak: Sequence[bool] | None = None) -> list[bool]:
    """Which of one line's detections are hyperbolas inside the box of a void or loosening, and so part of its echo.

    Their broad curves would give far too high a velocity. What lies beneath is kept: it may be the pipe that leaked.
    A body that is `weak`, and so only possible, takes in only the hyperbolas that are weak too.
    """
    apexes = np.array([detection.apex or (np.nan, np.nan) for detection in detections]).reshape(-1, 2)
    order = np.argsort(apexes[:, 0])
    traces, samples = apexes[order].T
    echoes = np.zeros(len(detections), bool)
    is_weak = np.zeros(len(detections), bool) if weak is None else np.array(weak, bool)
    for body in (index for index, one in enumerate(detections) if not one.apex and one.label not in AROUND_BARS):
        first, top, last, bottom = detections[body].box
        edge = EDGE_SHARE * (last - first)
        over = slice(*np.searchsorted(traces, [first - edge, last + edge]))
        inside = order[over][(samples[over] >= top) & (samples[over] <= bottom)]
        echoes[inside[is_weak[inside]] if is_weak[body] else inside] = True
    return echoes.tolist()
