"""A defect's state and its change since earlier surveys, which follow from its findings' reviews."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from underfoot.inspections import bulk
from underfoot.inspections.models import (
    Asset,
    Change,
    Defect,
    FieldCheck,
    Finding,
    Observation,
    RunItem,
    State,
    Survey,
)
from underfoot.inspections.models.findings import STOOD_BY

BATCH = 5000
_PRECEDENCE = (State.CONFIRMED, State.REPAIRED, State.REJECTED)


def surveys_in_order(asset: Asset) -> dict[int, Survey]:
    """By id, oldest first. One `is_analysed` once a run has ended, and until then cannot have missed anything."""
    dates = ("surveyed_on", "flown_at", "created_at")
    surveys = asset.surveys.only("asset", "name", *dates, "stage", "status", "detectors")
    surveys = surveys.annotate(is_analysed=Exists(RunItem.objects.filter(run__survey=OuterRef("pk"), is_placed=True)))
    return {survey.pk: survey for survey in sorted(surveys, key=lambda survey: survey.order)}


def restate(asset: Asset, defects: QuerySet) -> None:
    """Call with the asset locked."""
    if not (known := list(defects.order_by().values_list("pk", "missed_by"))):
        return
    defects = bulk.ids(pk for pk, _ in known)
    rank = {pk: index for index, pk in enumerate(surveys_in_order(asset))}
    reviewed = Finding.objects.filter(defect__in=defects, version__gt=0).order_by("version")
    states, versions = {}, {}
    for defect_id, observation, state, version in reviewed.values_list("defect", "observation", "state", "version"):
        versions[defect_id] = version
        if state != State.UNREVIEWED:
            states[observation] = state
    checks = FieldCheck.objects.filter(finding__defect__in=defects).exclude(carries_soil=None)
    soil = dict(checks.values_list("finding__defect", "carries_soil"))
    seen: dict[int, list[Any]] = defaultdict(list)
    columns = ("defect", "survey", "pk", "change", "label", "is_unsupported")
    for defect_id, survey_id, pk, *rest in Observation.objects.filter(defect__in=defects).values_list(*columns):
        seen[defect_id].append((rank[survey_id], states.get(pk), *rest))

    for first in range(0, len(known), BATCH):
        rows = []
        for pk, missed_by in known[first : first + BATCH]:
            steps = sorted(seen[pk], key=lambda step: step[0])
            state, (last, _, change, *_) = _state(steps), steps[-1]
            if state == State.REPAIRED:
                change = Change.REPAIRED
            elif missed_by and rank[missed_by[-1]] > last:
                change = Change.NOT_SEEN_AGAIN
            values = {"state": str(state), "last_change": str(change), "version": versions.get(pk, 0)}
            is_possible = all(is_weak and verdict not in STOOD_BY for _, verdict, *_, is_weak in steps)
            rows.append(bulk.bare(Defect, id=pk, carries_soil=soil.get(pk), is_possible=is_possible, **values))
        bulk.update(rows, ["state", "last_change", "version", "carries_soil", "is_possible"])


def _state(steps: Sequence[tuple[int, str | None, str, str, bool]]) -> str:
    """A verdict carries over to later surveys, unless they show something that the reviewer did not see."""
    state, judged, was_clear = State.UNREVIEWED, "", False
    for _, together in groupby(steps, key=lambda step: step[0]):
        _, verdicts, changes, labels, weak = zip(*together, strict=True)
        is_clear = not all(weak)
        if verdict := next((one for one in _PRECEDENCE if one in verdicts), None):
            state, judged = verdict, labels[verdicts.index(verdict)]
        elif (
            state == State.REPAIRED
            or (state == State.REJECTED and (Change.GROWN in changes or (is_clear and not was_clear)))
            or (state == State.CONFIRMED and judged not in labels and is_clear)
        ):
            state = State.UNREVIEWED
        was_clear |= is_clear
    return state
