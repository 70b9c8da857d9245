"""Lines recorded together share their time zero and their velocities. It needs no radar file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.depths import line_velocity
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

FEWEST_LINES = 3  # with fewer, there is no telling how well they agree
LEAST_SCATTER = 0.02  # of one line's velocity about that of the others
OWN_SHARE = 0.25  # of a fit's variance; the rest is an error of the method, which every line has alike


@dataclass(frozen=True, eq=False)
class Recorded:
    """One line, as it was recorded and searched."""

    detections: Sequence[Detection]  # of every detector, possible ones too
    read: Setup
    entered: Setup
    measured: Signal
    samples: int
    channel: int = 0
    recorded_at: datetime | None = None
    distance_m: FloatArray | None = None  # at each trace of a time-triggered line

    @property
    def session(self) -> tuple[object, ...]:
        """The same for lines of one day, one antenna and one setting of the instrument."""
        setup = self.read.overridden_by(self.entered)
        rig = setup.antenna_mhz, setup.antenna_separation_m, setup.antenna_height_m
        return self.recorded_at and self.recorded_at.date(), self.channel, self.samples, setup.sample_interval_ns, *rig


def share(lines: Sequence[Recorded]) -> list[Signal]:
    """Each line's signal, with what the others of its session add to it."""
    signals = [replace(line.measured, shared_lag_samples=None, shared_velocity=None) for line in lines]
    sessions = defaultdict(list)
    for index, line in enumerate(lines):
        sessions[line.session].append(index)
    for members in (members for members in sessions.values() if len(members) >= FEWEST_LINES):
        lag = _shared_lag([signals[index] for index in members])
        timed = [replace(lines[index], measured=replace(signals[index], shared_lag_samples=lag)) for index in members]
        velocity = _shared_velocity(timed)
        for index, line in zip(members, timed, strict=True):
            signals[index] = replace(line.measured, shared_velocity=velocity)
    return signals


def _shared_lag(signals: Sequence[Signal]) -> float | None:
    """A shallow echo drags the middle of the direct wave on one line, but not its onset, and not on all lines."""
    lags = [one.direct_sample - one.onset_sample for one in signals if one.direct_sample and one.onset_sample]
    return float(np.median(lags)) if len(lags) >= FEWEST_LINES else None


def _shared_velocity(lines: Sequence[Recorded]) -> tuple[float, float, float] | None:
    """The more the lines disagree, beyond what each is unsure of, the less it says."""
    fits = (line_velocity(one.detections, one.read, one.entered, one.measured, one.distance_m) for one in lines)
    if len(fitted := [fit for fit in fits if fit]) < FEWEST_LINES:
        return None
    velocities, spreads, twt_ns = np.array(fitted).T
    middle = np.median(velocities)
    apart = np.log(velocities / middle)
    # A few lines may agree by chance, so their scatter is taken for more than it seems.
    variance = np.square(apart).sum() / (len(fitted) - 2)
    spread = np.sqrt(max(variance - OWN_SHARE * np.median(spreads) ** 2, LEAST_SCATTER**2))
    return float(middle), float(spread), float(np.median(twt_ns))
