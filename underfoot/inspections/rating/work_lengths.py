"""Neighbouring defects that one crew would deal with in one visit, the most urgent first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from underfoot.geo.alignment import Alignment
from underfoot.geo.segments import merge_intervals
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Rating
from underfoot.inspections.rating.ratings import RATED, stretch_m
from underfoot.inspections.shapes import shape_of

NEEDING_A_VISIT = (Rating.ACT_NOW, Rating.VERIFY, Rating.PLAN)
GAP_M = {"railway": 25.0}  # Machines that work on track are not stopped and set up again for less.
USUAL_GAP_M = 10.0
_READ = ("asset", "number", "label", "segment", "along_from_m", "along_to_m", "length_m", "placed_by", *RATED)


@dataclass(frozen=True)
class WorkLength:
    """Defects for one visit. On a site, or off the centre-line, it is a cell or one defect, and has no ends."""

    priority: int
    rating: str  # with the rule and the action, of its worst defect
    rule: str
    action: str
    due_on: date  # the earliest of any
    name: str
    affected_m: float
    defects: Sequence[Defect]
    along_from_m: float | None = None
    along_to_m: float | None = None
    chainage_from: str = ""
    chainage_to: str = ""
    length_m: float | None = None

    @property
    def assignees(self) -> list[str]:
        return sorted({defect.assignee.username for defect in self.defects if defect.assignee_id})

    @property
    def unassigned(self) -> int:
        return sum(not defect.assignee_id for defect in self.defects)

    @property
    def order_numbers(self) -> list[str]:
        return sorted({defect.order_number for defect in self.defects} - {""})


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
    lengths.sort(key=lambda one: (Rating.values.index(one.rating), one.due_on, -one.affected_m))
    return [replace(one, priority=priority) for priority, one in enumerate(lengths, start=1)]


def _where(defect: Defect) -> str:
    return defect.reference if defect.x_m is None else wording.on_grid(defect.x_m, defect.y_m)


def _of(defects: Sequence[Defect], name: str) -> WorkLength:
    worst = min(defects, key=lambda defect: (Rating.values.index(defect.rating), defect.due_on))
    affected_m = round(sum(defect.length_m or 0 for defect in defects), 3)
    due_on = min(defect.due_on for defect in defects)
    return WorkLength(0, worst.rating, worst.rule, worst.action, due_on, name, affected_m, defects)


def _along(defects: Sequence[Defect], alignment: Alignment) -> WorkLength:
    stretches_m = merge_intervals(map(stretch_m, defects))
    start_m, end_m = stretches_m[0][0], stretches_m[-1][1]
    first, last = (alignment.format(alignment.chainage_at(at_m)) for at_m in (start_m, end_m))
    return replace(
        _of(defects, first if first == last else wording.from_to(first, last)),
        affected_m=round(sum(to_m - from_m for from_m, to_m in stretches_m), 3),
        along_from_m=start_m,
        along_to_m=end_m,
        chainage_from=first,
        chainage_to=last,
        length_m=round(end_m - start_m, 3),
    )
