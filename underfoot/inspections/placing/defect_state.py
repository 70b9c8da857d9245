"""A defect's state and its change since earlier surveys, which follow from its findings' reviews."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from django.db.models import QuerySet

from underfoot.inspections import bulk
from underfoot.inspections.models import (
    Asset,
    Change,
    FieldCheck,
    Finding,
    Observation,
    State,
)
from underfoot.inspections.models.findings import ACCEPTED_STATES
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.placing.columns import DefectColumns

BATCH = 5000
_PRECEDENCE = (State.CONFIRMED, State.REPAIRED, State.REJECTED)


class _Verdict(NamedTuple):
    state: str
    version: int
    repaired_on: date | None


class _Step(NamedTuple):
    """An observation."""

    rank: int
    day: date
    verdict: _Verdict | None
    change: str
    label: str
    is_weak: bool


def update_states(asset: Asset, defects: QuerySet) -> None:
    """Derive the defects' states from their reviews. Call with the asset locked."""
    if not (known := list(defects.order_by().values_list("pk", "missed_by"))):
        return
    defects = bulk.ids(pk for pk, _ in known)
    surveys = surveys_in_order(asset)
    rank, days = {pk: index for index, pk in enumerate(surveys)}, {pk: one.day for pk, one in surveys.items()}
    reviewed = Finding.objects.filter(defect__in=defects, version__gt=0).order_by("version")
    verdicts, versions = {}, {}
    repairs: dict[int, date] = {}
    for defect_id, observation, *said in reviewed.values_list("defect", "observation", *_Verdict._fields):
        verdict = _Verdict(*said)
        versions[defect_id] = verdict.version
        if verdict.state != State.UNREVIEWED:
            verdicts[observation] = verdict
        if verdict.repaired_on:
            repairs[defect_id] = max(verdict.repaired_on, repairs.get(defect_id, date.min))
    checks = FieldCheck.objects.filter(finding__defect__in=defects).exclude(carries_soil=None)
    soil = dict(checks.values_list("finding__defect", "carries_soil"))
    seen: dict[int, list[_Step]] = defaultdict(list)
    columns = ("defect", "survey", "pk", "change", "label", "is_unsupported")
    for defect_id, survey_id, pk, *rest in Observation.objects.filter(defect__in=defects).values_list(*columns):
        seen[defect_id].append(_Step(rank[survey_id], days[survey_id], verdicts.get(pk), *rest))

    for first in range(0, len(known), BATCH):
        rows = []
        for pk, missed_by in known[first : first + BATCH]:
            steps = sorted(seen[pk], key=lambda step: step.rank)
            state, change = _state(steps), steps[-1].change
            if state == State.REPAIRED:
                change = str(Change.REPAIRED)
            elif missed_by and rank[missed_by[-1]] > steps[-1].rank:
                change = str(Change.NOT_SEEN_AGAIN)
            values = {"state": state, "last_change": change, "version": versions.get(pk, 0)}
            values |= {"carries_soil": soil.get(pk), "repaired_on": repairs.get(pk)}
            is_possible = all(
                one.is_weak and not (one.verdict and one.verdict.state in ACCEPTED_STATES) for one in steps
            )
            rows.append(DefectColumns(id=pk, is_possible=is_possible, **values))
        bulk.update(rows, ["state", "last_change", "version", "carries_soil", "repaired_on", "is_possible"])


def _state(steps: Sequence[_Step]) -> str:
    """A verdict carries over to later surveys, unless they show something that the reviewer did not see."""
    in_force: _Verdict | None = None
    judged, was_clear = "", False
    for _, group in groupby(steps, key=lambda step: step.rank):
        together = list(group)
        is_clear = not all(one.is_weak for one in together)
        given = [(one.verdict, one.label) for one in together if one.verdict]
        if in_force and in_force.state == State.REPAIRED and together[0].day < (in_force.repaired_on or date.min):
            # What was seen before a repair says nothing of it, unless someone has judged that since.
            given = [one for one in given if one[0].version > in_force.version]
        elif in_force and _is_overtaken(in_force, judged, together, is_clear=is_clear, was_clear=was_clear):
            in_force = None
        if given:
            in_force, judged = min(given, key=lambda one: _PRECEDENCE.index(one[0].state))
        was_clear |= is_clear
    return in_force.state if in_force else str(State.UNREVIEWED)


def _is_overtaken(verdict: _Verdict, judged: str, seen: Sequence[_Step], *, is_clear: bool, was_clear: bool) -> bool:
    if verdict.state == State.REJECTED:
        return any(one.change == Change.GROWN for one in seen) or (is_clear and not was_clear)
    return verdict.state == State.REPAIRED or (is_clear and all(one.label != judged for one in seen))
