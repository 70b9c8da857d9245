"""The work that rules on measures, such as a layer's thickness, call for in segments; and who has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import shapely

from underfoot.inspections.models import Asset, Rating, Segment, SegmentAssignment
from underfoot.inspections.rating import figures, rules
from underfoot.inspections.rating.rules import RuleOutcome

NEEDING_A_VISIT = (Rating.ACT_NOW, Rating.VERIFY, Rating.PLAN)


@dataclass(frozen=True)
class SegmentWork:
    segment: Segment
    outcome: RuleOutcome  # the worst of those that its figures fire
    due_on: date
    assignment: SegmentAssignment  # blank, if it has none


def segment_work(asset: Asset) -> list[SegmentWork]:
    """In order along the asset. A defect that rates the same segment worse does not hide it."""
    rated = asset.segments.filter(rating__in=NEEDING_A_VISIT)
    fired = figures.fired(asset, list(rated.values_list("pk", flat=True)), rules.rules_for(asset))
    mildest_first = sorted(fired, key=lambda one: (rules.urgency(one[1])[0], one[2]), reverse=True)
    worst = {pk: (outcome, due_on) for pk, outcome, due_on in mildest_first if outcome.rating in NEEDING_A_VISIT}
    if not worst:
        return []
    segments = [one for one in rated.defer("geometry").order_by("along_from_m", "id") if one.pk in worst]
    return [
        SegmentWork(segment, *worst[segment.pk], assignment)
        for segment, assignment in zip(segments, _assignments(asset, segments), strict=True)
    ]


def box_of(segment: Segment) -> list[float]:
    return segment.bounds_m or [segment.along_from_m, -1, segment.along_to_m, 1]


def _assignments(asset: Asset, segments: Sequence[Segment]) -> list[SegmentAssignment]:
    given = list(asset.segment_assignments.select_related("assignee"))
    tree = shapely.STRtree([shapely.box(*one.box_m) for one in given])
    under = (tree.query(shapely.box(*box_of(segment)).centroid) for segment in segments)
    return [given[max(indexes)] if len(indexes) else SegmentAssignment() for indexes in under]
