"""The one velocity at which a set of slices is migrated and given its depths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low

import numpy as np

from underfoot.detectors.detection import Detection
from underfoot.pipeline.conductors.linking import link_picks
from underfoot.pipeline.conductors.slants import slant_sines
from underfoot.pipeline.conductors.survey_grid import GridPick
from underfoot.pipeline.lines.depths import Depth, line_velocity
from underfoot.pipeline.slices.lines import LineGroup, SurveyLine
from underfoot.radar.travel import TYPICAL_M_PER_NS

MOST_LINKED = 600  # findings, on consecutive lines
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
    """Their velocities. A curve that is crossed at a slant is fitted again, by itself, square to its pipe."""
    speeds = [one.depth.velocity_m_per_ns for one in findings]
    for index, sine in _slant_sines(findings, epsg).items():
        line, detection = findings[index].line, findings[index].detection
        alone = replace(line.signal, shared_velocity=None, slants=[(*(detection.apex or (0, 0)), sine)])
        if refitted := line_velocity([detection], line.read, line.entered, alone, line.travelled_m):
            speeds[index] = refitted[0]
    return speeds


def _slant_sines(findings: Sequence[FindingVelocity], epsg: int | None) -> dict[int, float]:
    """By the index of each finding that is crossed at a slant."""
    names = {line: str(index) for index, line in enumerate(dict.fromkeys(one.line for one in findings))}
    paths = {}
    for line, name in names.items():
        path = line.xy_m(np.linspace(0, line.length_m, PATH_POINTS), epsg)
        path = path[np.isfinite(path[:, 0])]
        paths[name] = [tuple(map(tuple, path.tolist()))] if len(path) > 1 else []
    xy_m = np.vstack([one.line.xy_m(one.line.metres_at(np.array([one.detection.trace])), epsg) for one in findings])
    known = np.flatnonzero(np.isfinite(xy_m).all(axis=1)).tolist()
    picks = [
        GridPick(xy_m[i, 0], xy_m[i, 1], findings[i].depth.depth_m, PICK_M, names[findings[i].line]) for i in known
    ]
    return {known[pick]: sine for pick, sine in slant_sines(link_picks(picks, paths), picks, paths).items()}
