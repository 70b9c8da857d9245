"""A long line is searched in parts, each a job of its own. This puts together what they say."""

from collections import defaultdict
from dataclasses import replace

from underfoot.detectors.detection import NotAssessed
from underfoot.inspections.models import RadarLine, RunItem, Status
from underfoot.messages import Message

NOT_YET = Message("not_searched_yet", "it has not been searched yet")
ITEMS = "items__model"


def stretch(traces: int, part: int, parts: int) -> range:
    return range(traces * part // parts, traces * (part + 1) // parts)


def items_of(line: RadarLine) -> list[RunItem]:
    """Those of its survey's detectors, oldest first. Read the lines with `prefetch_related(ITEMS)`."""
    return [item for item in line.items.all() if item.model.detector in line.survey.detectors]


def gaps_by_detector(line: RadarLine) -> dict[RunItem, list[NotAssessed]]:
    """For each detector that has finished with the line, one of its items, and the stretches that it did not assess.

    Ground is not cleared while what was found on it is still held back.
    """
    by_detector = defaultdict(list)
    for item in items_of(line):
        if item.is_placed or item.status == Status.FAILED:
            by_detector[item.model.detector].append(item)
    return {items[-1]: _gaps(items, line.traces) for items in by_detector.values()}


def _gaps(items: list[RunItem], traces: int) -> list[NotAssessed]:
    parts = items[-1].parts
    latest = {item.part: item for item in items if item.parts == parts}
    gaps: list[NotAssessed] = []
    for part in range(parts):
        item, own = latest.get(part), stretch(traces, part, parts)
        if item and item.status == Status.DONE:
            more = [NotAssessed(**gap) for gap in item.skipped]
        else:
            more = [NotAssessed(own.start, own.stop - 1, item.error if item else NOT_YET)]
        cut = {gap.reason: index for index, gap in enumerate(gaps) if gap.last_trace == own.start - 1}
        for gap in more:
            if gap.first_trace == own.start and (index := cut.get(gap.reason)) is not None:
                gaps[index] = replace(gaps[index], last_trace=gap.last_trace)
            else:
                gaps.append(gap)
    return gaps
