"""The one velocity at which a set of slices is migrated and given its depths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.conductors.linking import link_picks
from underfoot.pipeline.conductors.survey_grid import GridPick, straight_fit
from underfoot.pipeline.lines.depths import Depth, line_velocity
from underfoot.pipeline.slices.lines import LineGroup, SurveyLine
from underfoot.radar.travel import TYPICAL_M_PER_NS

MOST_LINKED = 600  # findings, on consecutive lines
SQUARE_SINE = 0.95  # about 72°
STRAIGHT_PICKS = 3  # on each side of a pick, that give the direction of its pipe
PATH_POINTS = 32
PICK_M = 0.1  # how far a pick may stray along its line


@dataclass(frozen=True)
class Velocity:
    m_per_ns: float = TYPICAL_M_PER_NS
    source: str = "assumed"
    findings: int = 0  # how many it is the median of


@dataclass(frozen=True)
class FindingVelocity:
    line: SurveyLine
    detection: Detection
    depth: Depth


def velocity_of(group: LineGroup, findings: Sequence[FindingVelocity], dug: Sequence[float] = ()) -> Velocity:
    """The median of the best that there is. Give findings line after line; `dug` are the velocities above digs."""
    entered = [speed for line in group.lines if (speed := line.entered.velocity_m_per_ns)]
    if dug or entered:
        return Velocity(round(median(dug or entered), 4), "calibrated" if dug else "entered", len(dug))
    if fitted := [one for one in findings if one.depth.velocity_source == "fitted"][:MOST_LINKED]:
        return Velocity(round(median_low(_squared_up(fitted, group.epsg)), 4), "fitted", len(fitted))
    for source in ("pooled", "assumed"):
        if speeds := [one.depth.velocity_m_per_ns for one in findings if one.depth.velocity_source == source]:
            return Velocity(round(median(speeds), 4), source, len(speeds))
    return Velocity()


def _squared_up(findings: Sequence[FindingVelocity], epsg: int | None) -> list[float]:
    """A pipe that is crossed at an angle gives too broad a curve: at 45°, the ground would seem 41% faster.

    One line cannot know the angle, but a grid does. Such a curve is fitted again, against distance square to its pipe.
    """
    speeds = []
    for one, sine in zip(findings, _crossing_sines(findings, epsg), strict=True):
        line, refitted = one.line, None
        if sine < SQUARE_SINE:
            alone = replace(line.signal, shared_velocity=None)
            refitted = line_velocity(
                [one.detection],
                line.read,
                line.entered,
                alone,
                sine * line.metres_at(np.arange(line.placed.sampling.traces, dtype=float)),
            )
        speeds.append(refitted[0] if refitted else one.depth.velocity_m_per_ns)
    return speeds


def _crossing_sines(findings: Sequence[FindingVelocity], epsg: int | None) -> FloatArray:
    """Of the angle between each finding's line and the run that it lies on; 1 if it lies on none."""
    names = {line: str(index) for index, line in enumerate(dict.fromkeys(one.line for one in findings))}
    paths = {}
    for line, name in names.items():
        path = line.xy_m(np.linspace(0, line.length_m, PATH_POINTS), epsg)
        path = path[np.isfinite(path[:, 0])]
        paths[name] = [tuple(map(tuple, path.tolist()))] if len(path) > 1 else []
    reach_m = np.array([-0.25, 0, 0.25])
    around = np.array([one.line.xy_m(one.line.metres_at(one.detection.trace) + reach_m, epsg) for one in findings])
    known = np.flatnonzero(np.isfinite(around).all(axis=(1, 2)))
    picks = [
        GridPick(around[i, 1, 0], around[i, 1, 1], findings[i].depth.depth_m, PICK_M, names[findings[i].line])
        for i in known.tolist()
    ]
    sines = np.ones(len(findings))
    for run in (run for run in link_picks(picks, paths) if len(run.picks) > STRAIGHT_PICKS):
        members = known[list(run.picks)]
        for place, index in enumerate(members):
            _, pipe = straight_fit(around[members[max(place - STRAIGHT_PICKS, 0) : place + STRAIGHT_PICKS + 1], 1])
            step = around[index, 2] - around[index, 0]
            sines[index] = abs(pipe[0] * step[1] - pipe[1] * step[0]) / max(np.hypot(*step), 1e-9)
    return sines.clip(0.4, 1)
