"""Hands each depth that was measured on site to every sighting of its defect.

Sightings are grouped and matched by their estimates alone, so this never changes which of them are one defect.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from django.db.models import F
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone

from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Finding, KnownDepth, RadarLine, Survey
from underfoot.inspections.models.findings import IS_DUG
from underfoot.inspections.placing.columns import FindingColumns
from underfoot.pipeline.lines.searching import NEAR_A_DIG_M

RISEN_SHARE = 0.75  # of both the true depth and the estimate that went with it. Any less is no error of the estimate.


def finding_at(line: RadarLine, trace: float, depth_m: float) -> Finding | None:
    """The nearest finding whose box reaches a trace; a clear one before a weak one that is not right at it."""
    spare = NEAR_A_DIG_M * (line.traces - 1) / line.length_m if line.length_m else 0

    def remoteness(finding: Finding) -> tuple[bool, int, float]:
        traces = round(abs(finding.detection.trace - trace))
        return finding.is_weak and traces > 0, traces, abs((finding.estimated_depth_m or 0) - depth_m)

    return min(
        Finding.objects.over(line, trace - spare, trace + spare).exclude(defect=None), key=remoteness, default=None
    )


def apply_known_depths(asset: Asset) -> list[Survey]:
    """Sets each finding's `true_depth_m`, and gives the surveys in which any changed. Those must be placed again.

    Call with the asset locked, once its defects are settled.
    """
    known = list(KnownDepth.objects.filter(line__survey__asset=asset))
    for loose in (one for one in known if one.finding_id is None):
        if finding := finding_at(loose.line, loose.trace, loose.depth_m):
            loose.finding = finding
            loose.save(update_fields=["finding"])
    wanted = _true_depths([one for one in known if one.finding_id])
    stored = dict(Finding.objects.filter(IS_DUG, survey__asset=asset).order_by().values_list("pk", "true_depth_m"))
    if not (changed := [pk for pk in wanted.keys() | stored.keys() if wanted.get(pk) != stored.get(pk)]):
        return []
    bulk.update([FindingColumns(id=pk, true_depth_m=wanted.get(pk)) for pk in changed], ["true_depth_m"])
    return list(Survey.objects.filter(pk__in=Finding.objects.filter(pk__in=changed).values("survey")).order_by("pk"))


def _true_depths(known: Sequence[KnownDepth]) -> dict[int, float]:
    """Each finding's true depth: its own, or the latest of its defect that holds for it. `known` is oldest first."""
    own = {one.finding_id: one.depth_m for one in known}
    defects = Finding.objects.filter(pk__in=own).values("defect")
    day = Coalesce("survey__surveyed_on", TruncDate("survey__created_at"))
    sightings = Finding.objects.filter(defect__in=defects, line__isnull=False).only("defect", "estimated_depth_m")
    by_id = sightings.annotate(day=day, last_repair=F("defect__repaired_on")).in_bulk()
    of_defect = defaultdict(list)
    for finding in by_id.values():
        of_defect[finding.defect_id].append(finding)
    handed: dict[int, float] = {}
    for one in known:
        dug, dug_on = by_id[one.finding_id], timezone.localdate(one.created_at)
        handed |= {other.pk: one.depth_m for other in of_defect[dug.defect_id] if _holds(one, dug_on, dug, other)}
    return handed | own


def _holds(known: KnownDepth, dug_on: date, dug: Finding, other: Finding) -> bool:
    """Whether a true depth holds for a sighting: not across a repair, nor if it has risen since, as voids do."""
    if dug.last_repair and (dug.day < dug.last_repair) != (other.day < dug.last_repair):
        return False
    if other.day <= dug_on or other.estimated_depth_m is None:
        return True
    return other.estimated_depth_m >= RISEN_SHARE * min(known.depth_m, dug.estimated_depth_m or known.depth_m)
