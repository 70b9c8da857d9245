"""Detections put on the ground. It needs no radar file, so a corrected position moves findings at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.geo.placing import PlacedLine
from underfoot.geo.positioning import ByTrack, Positioning, Sampling, Track, Unplaced
from underfoot.geo.positions import Position
from underfoot.geo.segments import Cover
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

# A detector's error in where a body ends, as one standard deviation. It follows from the error measured for mud,
# and is assumed for voids and loosening.
BODY_END_M = 0.4


@dataclass(frozen=True)
class Placement:
    """A point target starts and ends at its centre. On a centre-line, the start is the end with less distance."""

    centre: Position
    start: Position
    end: Position


def sampling_of(line: Radargram, entered: Setup | None = None, with_marks: bool = True) -> Sampling:
    """Only tie points use the operator's marks, and finding them can take a pass over the file."""
    marks = tuple(line.marks) if with_marks else ()
    spacing_m = line.setup.overridden_by(entered or Setup()).trace_spacing_m
    return Sampling(line.traces, spacing_m, line.trace_interval_s, line.offset_m, line.recorded_at, marks)


def own_positioning(line: Radargram) -> Positioning:
    """By the line's own fixes, if it has enough of them."""
    return ByTrack(Track.from_fixes(line.fixes)) if line.fixes and len(line.fixes) > 1 else Unplaced()


def place_detections(placed: PlacedLine, detections: Sequence[Detection]) -> list[Placement]:
    at = placed.at(np.ravel([(detection.trace, *detection.extent) for detection in detections]))
    ends_m = np.repeat([0 if detection.apex else BODY_END_M for detection in detections], 3)
    positions = list(replace(at, uncertainty_m=np.hypot(at.uncertainty_m, ends_m)))
    return [
        Placement(centre, last, first) if _runs_back(first, last) else Placement(centre, first, last)
        for centre, first, last in zip(positions[::3], positions[1::3], positions[2::3], strict=True)
    ]


def assessed_cover(placed: PlacedLine, not_assessed: Sequence[NotAssessed] = ()) -> Cover:
    """The ground under a line, less the stretches of which nothing can be said."""
    covers = [placed.cover(*stretch) for stretch in assessed_stretches(placed, not_assessed)]
    return Cover(
        tuple(interval for cover in covers for interval in cover.intervals_m),
        tuple(path for cover in covers for path in cover.paths_m),
    )


def assessed_stretches(placed: PlacedLine, not_assessed: Sequence[NotAssessed]) -> list[tuple[int, int]]:
    """First and last traces."""
    stretches, first = [], 0
    for stretch in sorted(not_assessed, key=lambda stretch: stretch.first_trace):
        stretches.append((first, stretch.first_trace))
        first = max(first, stretch.last_trace)
    return [(first, last) for first, last in [*stretches, (first, placed.sampling.traces - 1)] if last > first]


def _runs_back(first: Position, last: Position) -> bool:
    return first.distance_m is not None and last.distance_m is not None and last.distance_m < first.distance_m
