"""How deep the radar saw on a line. Below that, nothing was assessed. It needs no radar file."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Literal

import numpy as np

from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.messages import phrase
from underfoot.pipeline.lines.depths import measure_depths
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

SUREST = 1001  # A line's velocity is the middle one of this many of its findings.
ROUNDING_SAMPLES = 0.1  # A reach's sample has one decimal.
_DEPTHS = 257

Limit = Literal["noise", "time_window", "detector", "finding"]
LIMITS: dict[str, str] = {
    "noise": phrase("its signal sinks into noise"),
    "time_window": phrase("the recording ends"),
    "detector": phrase("the detector searches no deeper"),
    "finding": phrase("its deepest finding sets the limit"),
}


@dataclass(frozen=True)
class DepthScale:
    depths_m: list[float]  # at evenly spaced samples, from the first to the last
    velocity_m_per_ns: float
    velocity_source: str


@dataclass(frozen=True)
class Reach:
    sample: float
    limited_by: Limit
    depth_m: float | None = None  # None with no time scale
    velocity_m_per_ns: float | None = None
    velocity_source: str | None = None


def depth_scale(
    read: Setup, entered: Setup, measured: Signal, samples: int, label: str, speeds: Sequence[tuple[float, str]]
) -> DepthScale | None:
    """Depths at the median of the findings' velocities, each with its source, or else at that usual over `label`.

    None with no time scale.
    """
    speed, source = median_low(speeds) if speeds else (None, None)
    probes = [Detection(label, 1, (0, at, 0, at), at) for at in np.linspace(0, samples - 1, _DEPTHS).tolist()]
    entered = entered.overridden_by(Setup(velocity_m_per_ns=speed))
    if not (depths := [one for one in measure_depths(probes, read, entered, measured) if one]):
        return None
    first = depths[0]
    return DepthScale(
        [round(one.depth_m, 5) for one in depths], first.velocity_m_per_ns, source or first.velocity_source
    )


def is_below(echo_sample: float, reach_sample: float | None) -> bool:
    """Whether an echo comes from below a reach. Detectors search there too, but cannot clear that ground."""
    return reach_sample is not None and bool(echo_sample > reach_sample + ROUNDING_SAMPLES)


def is_all_of(gaps: Sequence[NotAssessed], traces: int) -> bool:
    """Whether a detector left the whole line unassessed."""
    return any(gap.first_trace <= 0 and gap.last_trace >= traces - 1 for gap in gaps)


def reach_of(
    measured: Signal,
    samples: int,
    detectors: Sequence[Detector],
    scale: DepthScale | None,
    latest_sample: float | None = None,
    deepest_m: float | None = None,
) -> Reach | None:
    """Where the signal fades, or where the first of the `detectors` that assessed the line stops searching.

    It is never above the latest echo or the greatest depth of a finding. None if it was not measured.
    """
    if measured.faded_sample is None or not detectors:
        return None
    period, last = measured.period_samples, samples - 1
    searched = min(float(one.scale.row_samples(samples, period, measured.direct_sample)[-1]) for one in detectors)
    sample = min(measured.faded_sample, searched)
    limit: Limit = "time_window" if sample > last - period else "noise" if sample < searched else "detector"
    if (latest_sample or 0) > sample:
        sample, limit = latest_sample or 0, "finding"
    if scale is None:
        return Reach(round(sample, 1), limit)
    at = np.linspace(0, last, len(scale.depths_m))
    depth_m = float(np.interp(sample, at, scale.depths_m))
    if (deepest_m or 0) > depth_m:  # Its own velocity is higher than the line's.
        depth_m, limit = deepest_m or 0, "finding"
        sample = max(sample, min(float(np.interp(depth_m, scale.depths_m, at)), searched))
    return Reach(round(sample, 1), limit, depth_m, scale.velocity_m_per_ns, scale.velocity_source)
