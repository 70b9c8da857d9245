"""Keeps each line's record of how deep the radar saw."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Max, Q, QuerySet, prefetch_related_objects

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import DETECTORS
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections import bulk
from underfoot.inspections.models import Finding, RadarLine, State
from underfoot.inspections.models.findings import IS_DUG, IS_POSSIBLE
from underfoot.inspections.placing import line_parts
from underfoot.pipeline.decks.detector import DECK_CONDITION
from underfoot.pipeline.lines import reach
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

_DETECTORS = DETECTORS | {DECK_CONDITION.key: DECK_CONDITION}

Speeds = list[tuple[float, str]]


def velocities_of(line: RadarLine) -> Speeds:
    """The velocities of a line's surest findings, each with its source."""
    return [one for one in _surest_first(line.findings.all())[: reach.SUREST] if one[0] is not None]


def scale_of(line: RadarLine, measured: Signal, speeds: Speeds | None = None) -> reach.DepthScale | None:
    speeds = velocities_of(line) if speeds is None else speeds
    label = next((label for key in line.survey.detectors for label in SEARCHES[key].label_keys), "")
    return reach.depth_scale(Setup(**line.read), Setup(**line.entered), measured, line.samples, label, speeds)


def measure(lines: Sequence[RadarLine]) -> None:
    """Set each line's reach, once it is described and its findings are stored with their depths. Saves nothing."""
    is_counted = Q(observation__isnull=False) & ~IS_POSSIBLE & ~Q(state=State.REJECTED)
    is_seen = ~IS_DUG | Q(velocity_source="calibrated")  # No echo came from a true depth that is impossible.
    by_line = _findings_of(line.pk for line in lines).order_by().values_list("line")
    sums = by_line.annotate(
        count=Count("pk"),
        latest=Max("echo_sample", filter=is_counted),
        deepest=Max("depth_m", filter=is_counted & is_seen),
    )
    deepest = {pk: {"latest_sample": sample, "deepest_m": depth_m} for pk, _, sample, depth_m in sums}
    # Most lines have so few findings that all are among the surest, and one query serves them.
    speeds: dict[int, Speeds] = {pk: [] for pk, count, *_ in sums if count <= reach.SUREST}
    for pk, *speed in _surest_first(_findings_of(speeds).exclude(velocity_m_per_ns=None), "line").iterator():
        speeds[pk].append(tuple(speed))
    for line in lines:
        found = deepest.get(line.pk, {"latest_sample": None, "deepest_m": None})
        line.reach = _reach_of(line, speeds.get(line.pk) if line.pk in deepest else [], found)


def _findings_of(line_ids: Iterable[int]) -> QuerySet:
    return Finding.objects.filter(line__in=bulk.ids(line_ids))


def _surest_first(findings: QuerySet, *more: str) -> QuerySet:
    return findings.order_by("-score", "id").values_list(*more, "velocity_m_per_ns", "velocity_source")


def _reach_of(line: RadarLine, speeds: Speeds | None, deepest: dict[str, Any]) -> dict[str, Any] | None:
    if not line.measured or (measured := Signal(**line.measured)).faded_sample is None:
        return None
    detectors = [
        _DETECTORS[key]
        for key in {item.model.detector for item in line_parts.items_of(line) if item.is_placed}
        if key in _DETECTORS and not reach.is_all_of(gaps_of(line, key), line.traces)
    ]
    found = reach.reach_of(measured, line.samples, detectors, scale_of(line, measured, speeds), **deepest)
    return asdict(found) if found else None


def update_after_review(findings: Iterable[Finding]) -> None:
    """Update reaches after a review. Give the findings as they were and are; only a deep one can move a reach."""
    on_lines = [one for one in findings if one.line_id]
    lines = RadarLine.objects.filter(pk__in={one.line_id for one in on_lines}).exclude(reach=None)
    by_id = lines.defer(*RadarLine.BULKY).in_bulk()
    if moved := list({line for one in on_lines if (line := by_id.get(one.line_id)) and _is_as_deep(one, line.reach)}):
        prefetch_related_objects(moved, line_parts.ITEMS)
        measure(moved)
        bulk.update(moved, ["reach"])


def _is_as_deep(finding: Finding, known: dict[str, Any]) -> bool:
    is_deep = finding.depth_m is not None and finding.depth_m >= (known["depth_m"] or 0)
    return is_deep or finding.echo_sample >= known["sample"] - 1


def gaps_of(line: RadarLine, detector: str) -> list[NotAssessed]:
    own = (gap for gap in line.not_assessed if gap["detector"] == detector)
    return [NotAssessed(gap["first_trace"], gap["last_trace"], gap["reason"]) for gap in own]
