"""Keeps in each line's `measured` what its neighbours add: a shared time zero and velocity, and its slant crossings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from underfoot.geo.placing import PlacedLine
from underfoot.inspections import bulk
from underfoot.inspections.models import Finding, RadarLine, Survey
from underfoot.inspections.models.findings import DETECTED, IS_CURVED, detection_of
from underfoot.pipeline.lines.depths import LINE_CURVES
from underfoot.pipeline.lines.shared_calibration import FEWEST_LINES, Recorded, share
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal


def share_among(lines: Sequence[RadarLine], placed: Sequence[PlacedLine], findings: QuerySet) -> None:
    """Set the shared time zero and velocity on all of a survey's lines. Saves nothing."""
    curves = defaultdict(list)
    if len(lines) >= FEWEST_LINES:
        rank = Window(RowNumber(), partition_by="line", order_by=[F("score").desc(), "box__0"])
        clearest = findings.filter(IS_CURVED).annotate(rank=rank).filter(rank__lte=LINE_CURVES).order_by("rank")
        for line_id, *detected in clearest.values_list("line", *DETECTED):
            curves[line_id].append(detection_of(*detected))
    searched = [(line, where) for line, where in zip(lines, placed, strict=True) if line.measured]
    recorded = [
        Recorded(
            curves[line.pk],
            Setup(**line.read),
            Setup(**line.entered),
            Signal(**line.measured),
            line.samples,
            line.channel,
            where.sampling.recorded_at,
            where.travelled_m(),
        )
        for line, where in searched
    ]
    for (line, _), signal in zip(searched, share(recorded), strict=True):
        line.measured = asdict(signal)


def store_slants(survey: Survey, sines: Mapping[int, float]) -> bool:
    """Store the sines that linking gave, by the ids of findings. True if they changed, so that depths must follow."""
    slants = defaultdict(list)
    curved = Finding.objects.filter(IS_CURVED, pk__in=bulk.ids(sines))
    for pk, line_id, apex in curved.values_list("pk", "line", "apex") if sines else ():
        slants[line_id].append([*apex, sines[pk]])
    lines = survey.lines.filter(Q(pk__in=bulk.ids(slants)) | Q(measured__slants__0__isnull=False))
    changed = [one for one in lines.only("survey", "measured") if one.measured.get("slants") != slants.get(one.pk)]
    for line in changed:
        line.measured["slants"] = slants.get(line.pk)
    bulk.update(changed, ["measured"])
    return bool(changed)


def is_moved_by(survey: Survey, before: Sequence[Finding]) -> bool:
    """Whether a change to these, given as they were, may move what the survey's lines share."""
    now = dict(Finding.objects.filter(pk__in=[one.pk for one in before]).values_list("pk", "curve"))
    changed = [one for one in before if (one.curve if one.defect_id else []) != now.get(one.pk, [])]
    if not changed or survey.lines.count() < FEWEST_LINES:
        return False
    curved = survey.findings.filter(IS_CURVED, defect__isnull=False)
    return any(
        curved.filter(line=one.line_id, score__gt=one.score)[:LINE_CURVES].count() < LINE_CURVES for one in changed
    )
