"""Cells of a substation in which a design spacing calls for conductors, and none was followed.

Spans are judged from the conductors that were found, so ground that shows none at all would otherwise pass as sound.
"""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import shapely
from django.db.models import Min
from django.utils import timezone

from underfoot.inspections.models import Asset, LinkedLine, Segment, Status
from underfoot.inspections.rating import coverage, rules


def spacing_m(asset: Asset) -> float | None:
    """The wider design spacing. None with a drawing, whose own spans say what was not detected."""
    design = asset.design or {}
    if not coverage.needs_both_ways(asset) or design.get("drawing"):
        return None
    return max(design.get("spacing_m") or 0, design.get("spacing_along_x_m") or 0) or None


def fired(asset: Asset, cells: Sequence[Segment]) -> Iterator[tuple[int, rules.RuleOutcome, date]]:
    """Each assessed cell whose middle is over one spacing from every conductor, with the day by which work is due."""
    assessed = [one for one in cells if one.bounds_m and one.coverage >= coverage.least_coverage(one)]
    if not (within_m := spacing_m(asset)) or not assessed:
        return
    standing = LinkedLine.objects.filter(survey__asset=asset, is_superseded=False).values_list("plan", flat=True)
    conductors = shapely.STRtree([shapely.LineString([point[:2] for point in plan]) for plan in standing])
    uploaded_at = asset.surveys.exclude(status=Status.DRAFT).aggregate(first=Min("created_at"))["first"]
    due_on = timezone.localdate(uploaded_at) + timedelta(rules.NO_CONDUCTOR.due_days)
    for cell in assessed:
        if not len(conductors.query(shapely.box(*cell.bounds_m).centroid, "dwithin", within_m)):
            yield cell.pk, rules.outcome_of(rules.NO_CONDUCTOR), due_on
