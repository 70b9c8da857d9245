"""Keeps each line's record of how deep the radar saw."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.db.models import Max, Q

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import DETECTORS
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections import bulk
from underfoot.inspections.models import Finding, RadarLine, State
from underfoot.inspections.models.findings import IS_DUG, IS_POSSIBLE
from underfoot.pipeline.decks.detector import DECK_CONDITION
from underfoot.pipeline.lines import reach
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

_DETECTORS = DETECTORS | {DECK_CONDITION.key: DECK_CONDITION}
_BULKY = ("track", "surveyed_cover", "assessed_cover", "assessed_paths")


def velocities_of(line: RadarLine) -> list[tuple[float, str]]:
    """The velocities of a line's surest findings, each with its source."""
    surest = line.findings.order_by("-score", "id").values_list("velocity_m_per_ns", "velocity_source")
    return [one for one in surest[: reach.SUREST] if one[0] is not None]


def scale_of(line: RadarLine, measured: Signal) -> reach.DepthScale | None:
    speeds = velocities_of(line)
    label = next((label for key in line.survey.detectors for label in SEARCHES[key].label_keys), "")
    return reach.depth_scale(Setup(**line.read), Setup(**line.entered), measured, line.samples, label, speeds)


def measure(line: RadarLine) -> dict[str, Any] | None:
    """Measure a line's reach, once it is described and its findings are stored with their depths."""
    if not line.measured or (measured := Signal(**line.measured)).faded_sample is None:
        return None
    searched = line.items.filter(is_placed=True, model__detector__in=line.survey.detectors)
    detectors = [
        _DETECTORS[key]
        for key in set(searched.values_list("model__detector", flat=True))
        if key in _DETECTORS and not reach.is_all_of(gaps_of(line, key), line.traces)
    ]
    counted = line.findings.exclude(observation=None).exclude(IS_POSSIBLE).exclude(state=State.REJECTED)
    is_seen = ~IS_DUG | Q(velocity_source="calibrated")  # No echo came from a true depth that is impossible.
    deepest = counted.aggregate(latest_sample=Max("echo_sample"), deepest_m=Max("depth_m", filter=is_seen))
    found = reach.reach_of(measured, line.samples, detectors, scale_of(line, measured), **deepest)
    return asdict(found) if found else None


def update_after_review(findings: Iterable[Finding]) -> None:
    """Update reaches after a review. Give the findings as they were and are; only a deep one can move a reach."""
    on_lines = [one for one in findings if one.line_id]
    lines = RadarLine.objects.filter(pk__in={one.line_id for one in on_lines}).exclude(reach=None)
    by_id = lines.defer(*_BULKY).in_bulk()
    moved = {line for one in on_lines if (line := by_id.get(one.line_id)) and _is_as_deep(one, line.reach)}
    for line in moved:
        line.reach = measure(line)
    bulk.update(list(moved), ["reach"])


def _is_as_deep(finding: Finding, known: dict[str, Any]) -> bool:
    is_deep = finding.depth_m is not None and finding.depth_m >= (known["depth_m"] or 0)
    return is_deep or finding.echo_sample >= known["sample"] - 1


def gaps_of(line: RadarLine, detector: str) -> list[NotAssessed]:
    own = (gap for gap in line.not_assessed if gap["detector"] == detector)
    return [NotAssessed(gap["first_trace"], gap["last_trace"], gap["reason"]) for gap in own]
