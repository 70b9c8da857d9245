"""A radar line as `geo` takes it, and the ground that its assessed stretches cover."""

from collections.abc import Sequence

from underfoot.detectors.detection import NotAssessed
from underfoot.geo.placing import PlacedLine
from underfoot.geo.positioning import ByTrack, Positioning, Sampling, Track, Unplaced
from underfoot.geo.segments import Cover
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup


def sampling_of(line: Radargram, entered: Setup | None = None, with_marks: bool = True) -> Sampling:
    """A line's sampling. Only tie points use the operator's marks, and finding them can take a pass over the file."""
    marks = tuple(line.marks) if with_marks else ()
    spacing_m = line.setup.overridden_by(entered or Setup()).trace_spacing_m
    return Sampling(line.traces, spacing_m, line.trace_interval_s, line.offset_m, line.recorded_at, marks)


def own_positioning(line: Radargram) -> Positioning:
    """Positioning by the line's own fixes, if it has enough of them."""
    return ByTrack(Track.from_fixes(line.fixes)) if line.fixes and len(line.fixes) > 1 else Unplaced()


def assessed_cover(
    placed: PlacedLine, not_assessed: Sequence[NotAssessed] = (), holes: Sequence[NotAssessed] = ()
) -> Cover:
    """The ground under a line, less the stretches of which nothing can be said.

    `holes` are those of them that the lines on either side cannot make up for, as where a deck shows no bars.
    """
    covers = [placed.cover(*stretch) for stretch in assessed_stretches(placed, not_assessed)]
    return Cover(
        tuple(interval for cover in covers for interval in cover.intervals_m),
        tuple(path for cover in covers for path in cover.paths_m),
        holes_m=tuple(path for gap in holes for path in placed.cover(gap.first_trace, gap.last_trace).paths_m),
    )


def assessed_stretches(placed: PlacedLine, not_assessed: Sequence[NotAssessed]) -> list[tuple[int, int]]:
    """First and last traces."""
    stretches, first = [], 0
    for stretch in sorted(not_assessed, key=lambda stretch: stretch.first_trace):
        stretches.append((first, stretch.first_trace))
        first = max(first, stretch.last_trace)
    return [(first, last) for first, last in [*stretches, (first, placed.sampling.traces - 1)] if last > first]
