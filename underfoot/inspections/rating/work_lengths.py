"""What one crew would deal with in one visit, the most urgent first: neighbouring defects, or measured segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from underfoot.geo.alignment import Alignment
from underfoot.geo.segments import merge_intervals
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Rating, Segment, SegmentAssignment
from underfoot.inspections.rating.coverage import LEAST_GAP_M
from underfoot.inspections.rating.ratings import RATED, stretch_m
from underfoot.inspections.rating.segment_work import NEEDING_A_VISIT, SegmentWork, segment_work
from underfoot.inspections.shapes import shape_of

GAP_M = {"railway": 25.0}  # Machines that work on track are not stopped and set up again for less.
USUAL_GAP_M = 10.0
_READ = ("asset", "number", "label", "segment", "along_from_m", "along_to_m", "length_m", "placed_by", *RATED)


@dataclass(frozen=True)
class WorkLength:
    """Defects for one visit; or else segments that one rule rates for what was measured along them.

    On a site, or off the centre-line, it is a cell or one defect, and has no ends.
    """

    priority: int
    rating: str  # with the rule and the action, of its worst defect
    rule: str
    action: str
    due_on: date  # the earliest of any
    name: str
    affected_m: float  # by its defects
    defects: Sequence[Defect]
    along_from_m: float | None = None
    along_to_m: float | None = None
    chainage_from: str = ""
    chainage_to: str = ""
    length_m: float | None = None
    measured: Sequence[SegmentWork] = ()

    @property
    def segments(self) -> list[Segment]:
        return [one.segment for one in self.measured]

    @property
    def _assigned(self) -> list[Defect | SegmentAssignment]:
        return [*self.defects, *(one.assignment for one in self.measured)]

    @property
    def assignees(self) -> list[str]:
        return sorted({one.assignee.username for one in self._assigned if one.assignee_id})

    @property
    def unassigned(self) -> int:
        return sum(not one.assignee_id for one in self._assigned)

    @property
    def order_numbers(self) -> list[str]:
        return sorted({one.order_number for one in self._assigned} - {""})


def work_lengths(asset: Asset, gap_m: float | None = None) -> list[WorkLength]:
    """Defects no more than `gap_m` apart share one. What is only monitored needs no visit."""
    gap_m = GAP_M.get(asset.kind, USUAL_GAP_M) if gap_m is None else gap_m
    defects = asset.defects.current().filter(rating__in=NEEDING_A_VISIT).select_related("assignee")
    defects = defects.only(*_READ, "x_m", "y_m", "assignee__username", "order_number")
    lengths = []
    if isinstance(shape := shape_of(asset), Alignment):
        groups: list[list[Defect]] = []
        reach_m = float("-inf")
        for defect in sorted(defects.exclude(along_from_m=None), key=stretch_m):
            start_m, end_m = stretch_m(defect)
            if start_m > reach_m:
                groups.append([])
            groups[-1].append(defect)
            reach_m = max(reach_m, end_m + gap_m)
        lengths = [_along(group, shape) for group in groups]
    off_the_line = defects.filter(along_from_m=None).order_by("segment", "number").prefetch_related("segment")
    for segment, together in groupby(off_the_line, lambda one: one.segment):
        rest = list(together)
        lengths += [_of(rest, segment.name)] if segment else [_of([one], _where(one)) for one in rest]
    lengths += of_segments(asset, segment_work(asset))
    lengths.sort(key=lambda one: (Rating.values.index(one.rating), one.due_on, -one.affected_m))
    return [replace(one, priority=priority) for priority, one in enumerate(lengths, start=1)]


def of_segments(asset: Asset, work: Sequence[SegmentWork]) -> list[WorkLength]:
    """Segments that meet, and that the same rule rates, share one. A cell is one of its own."""
    groups: list[list[SegmentWork]] = []
    for one in work:
        if not (groups and _follows(one, groups[-1][-1])):
            groups.append([])
        groups[-1].append(one)
    shape, lengths = shape_of(asset) if work else None, []
    for group in groups:
        first, last, (rating, rule, action, _) = group[0].segment, group[-1].segment, group[0].outcome
        length = WorkLength(
            0, rating, rule, action, min(one.due_on for one in group), first.name, 0, (), measured=group
        )
        if isinstance(shape, Alignment):
            length = _between(length, shape, first.along_from_m, last.along_to_m)
        lengths.append(length)
    return lengths


def _follows(one: SegmentWork, before: SegmentWork) -> bool:
    if one.segment.length_m is None or one.outcome != before.outcome:
        return False
    return one.segment.along_from_m - before.segment.along_to_m < LEAST_GAP_M


def _where(defect: Defect) -> str:
    return defect.reference if defect.x_m is None else wording.on_grid(defect.x_m, defect.y_m)


def _of(defects: Sequence[Defect], name: str) -> WorkLength:
    worst = min(defects, key=lambda defect: (Rating.values.index(defect.rating), defect.due_on))
    affected_m = round(sum(defect.length_m or 0 for defect in defects), 3)
    due_on = min(defect.due_on for defect in defects)
    return WorkLength(0, worst.rating, worst.rule, worst.action, due_on, name, affected_m, defects)


def _along(defects: Sequence[Defect], alignment: Alignment) -> WorkLength:
    stretches_m = merge_intervals(map(stretch_m, defects))
    length = replace(_of(defects, ""), affected_m=round(sum(to_m - from_m for from_m, to_m in stretches_m), 3))
    return _between(length, alignment, stretches_m[0][0], stretches_m[-1][1])


def _between(length: WorkLength, alignment: Alignment, start_m: float, end_m: float) -> WorkLength:
    first, last = (alignment.format(alignment.chainage_at(at_m)) for at_m in (start_m, end_m))
    return replace(
        length,
        name=first if first == last else wording.from_to(first, last),
        along_from_m=start_m,
        along_to_m=end_m,
        chainage_from=first,
        chainage_to=last,
        length_m=round(end_m - start_m, 3),
    )
