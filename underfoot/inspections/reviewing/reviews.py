"""Verdicts on defects. Each is tied to the findings that the reviewer saw, so no later placement can lose it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from underfoot.analyses.labels import BODIES, INVENTORY, family_of, is_on_photos
from underfoot.errors import InputError
from underfoot.inspections.accounts.own_classes import photo_labels
from underfoot.inspections.models import Asset, Defect, Finding, Reason, Review, State, Status
from underfoot.inspections.models.findings import ACCEPTED_STATES
from underfoot.inspections.placing import corroboration, defect_state, echoes, reaches, remeasuring
from underfoot.inspections.placing.links import relink, supersede
from underfoot.inspections.placing.recompute import place_findings, place_true_depths
from underfoot.inspections.rating import ratings
from underfoot.inspections.shapes import locked, shape_of

MOST_AT_ONCE = 5000


class Conflict(InputError):
    """Someone has reviewed the defect since the caller last saw it."""


def labels_for(label: str, asset_id: int) -> tuple[str, ...]:
    """The classes to which a defect of this one may be changed, itself among them."""
    return tuple(dict.fromkeys((*photo_labels(asset_id), label))) if is_on_photos(label) else family_of(label)


def review(
    defect: Defect,
    user: User,
    verdict: str,
    note: str = "",
    *,
    reason: str = "",
    label: str = "",
    repaired_on: date | None = None,
    version: int | None = None,
) -> Review:
    """`version` is the defect's, as the user saw it. `label` changes its class. A repair is of today, unless dated."""
    with locked(defect.asset_id) as asset:
        record = _decide(defect, user, verdict, note, reason, label, repaired_on, version)
        take_effect(asset, [defect])
    defect.refresh_from_db()
    return record


@transaction.atomic
def review_many(
    defects: Sequence[Defect],
    user: User,
    verdict: str,
    note: str = "",
    *,
    reason: str = "",
    label: str = "",
    repaired_on: date | None = None,
    versions: Mapping[int, int | None] | None = None,
) -> tuple[list[Review], dict[int, str]]:
    """The reviews that were made, and why each other defect was left as it was."""
    if len(defects) > MOST_AT_ONCE:
        raise InputError(f"At most {MOST_AT_ONCE:,} defects can be reviewed at once.")
    records, conflicts = [], {}
    for asset_id in sorted({defect.asset_id for defect in defects}):
        with locked(asset_id) as asset:
            chosen = list(dict.fromkeys(defect for defect in defects if defect.asset_id == asset_id))
            for defect in chosen:
                version = (versions or {}).get(defect.pk)
                try:
                    records.append(_decide(defect, user, verdict, note, reason, label, repaired_on, version))
                except Conflict as conflict:
                    conflicts[defect.pk] = str(conflict)
            take_effect(asset, chosen)
    return records, conflicts


def undo(record: Review, user: User) -> Review:
    """Put back what a review replaced. Reviews are undone last first, and only by whoever made them."""
    if record.user_id != user.pk:
        raise InputError(f"That review is {record.user}'s. Give a verdict of your own instead.")
    if record.kind in (Review.Kind.UNDO, Review.Kind.CHECK):
        raise InputError("A field check or an undoing cannot be undone. Give a new verdict instead.")
    with locked(record.defect.asset_id) as asset:
        findings = list(record.findings.all())
        in_force = Review.objects.filter(findings__in=findings, undone_by=None).exclude(kind=Review.Kind.UNDO)
        if (last := in_force.last()) != record:
            raise Conflict(
                _conflict_message(last) if last and last.pk > record.pk else "That review has already been undone."
            )
        if any(str(finding.pk) not in record.before for finding in findings):
            raise InputError("The survey on which that review was made has been deleted. Give a new verdict instead.")
        before = {finding.pk: record.before[str(finding.pk)] for finding in findings}
        defect = findings[0].defect
        facts = {"kind": Review.Kind.UNDO, "undoes": record, "verdict": before[findings[0].pk]["state"]}
        undoing = append(defect, user, findings, lambda finding: before[finding.pk], **facts)
        if record.kind == Review.Kind.VERDICT:
            take_effect(asset, {finding.defect for finding in findings})
        else:
            place_findings(findings, asset)
    return undoing


def require_seen(defect: Defect, user: User, version: int | None) -> None:
    """Raise Conflict if the locked defect has a newer review. With no version, only one's own count as seen."""
    if not Defect.objects.filter(pk=defect.pk).exists():
        raise Conflict(f"{defect.reference} is no longer there: its survey was run again or deleted.")
    defect.refresh_from_db()
    if defect.merged_into:
        raise Conflict(f"{defect.reference} is now part of {defect.merged_into.reference}. Review that instead.")
    if defect.version and version != defect.version:
        last = Review.objects.get(pk=defect.version)
        if version is not None or last.user_id != user.pk:
            raise Conflict(_conflict_message(last))


def append(
    defect: Defect, user: User, findings: Sequence[Finding], values: Callable[[Finding], dict[str, Any]], **facts: Any
) -> Review:
    """Give each finding new values, and record those that they replace."""
    changes = {finding.pk: values(finding) for finding in findings}
    before = {
        str(finding.pk): {name: _plain(getattr(finding, name)) for name in {"state", *changes[finding.pk]}}
        for finding in findings
    }
    record = Review.objects.create(defect=defect, user=user, before=before, **facts)
    record.findings.add(*findings)
    for pk, change in changes.items():
        Finding.objects.filter(pk=pk).update(version=record.pk, **change)
    return record


def take_effect(asset: Asset, defects: Iterable[Defect]) -> None:
    """Update states and ratings after verdicts that move nothing. The defects are as they were before them."""
    before = {defect.pk: defect.state for defect in defects}
    defect_state.update_states(asset, asset.defects.current().filter(pk__in=before))
    place_true_depths(asset)
    now = dict(asset.defects.filter(pk__in=before).values_list("pk", "state"))
    findings = list(Finding.objects.filter(defect__in=now).defer("geometry"))
    crossed = {pk for pk in now if (before[pk] == State.REJECTED) != (now[pk] == State.REJECTED)}
    weak = {one.defect_id for one in findings if one.is_unsupported}
    raised = {pk for pk in weak if (before[pk] in ACCEPTED_STATES) != (now[pk] in ACCEPTED_STATES)}
    turned = [defect.pk for defect in defects if defect.label in INVENTORY and defect.pk in crossed | raised]
    for survey in asset.surveys.filter(observations__defect__in=turned).distinct():
        relink(survey, asset, shape_of(asset))
    if turned:
        supersede(asset, shape_of(asset))
    ratings.rate(asset, ratings.Scope({defect.pk for defect in defects}))
    reaches.update_after_review(findings)
    labels = {defect.pk: defect.label for defect in defects}
    changed = [one for one in findings if one.defect_id in crossed or one.label != labels[one.defect_id]]
    unmatched = [one for one in changed if one.label not in family_of(labels[one.defect_id])]
    if moving := {
        *unmatched,
        *corroboration.near_weak_findings(asset, changed),
        *remeasuring.may_regroup(asset, changed),
    }:
        place_findings(sorted(moving, key=lambda one: one.pk), asset)
    if bodies := [defect.pk for defect in defects if defect.label in BODIES]:
        rejected = Finding.objects.filter(defect__in=bodies, defect__state=State.REJECTED)
        echoes.release(asset, rejected.filter(survey__status=Status.DONE))


def as_detected(finding: Finding) -> dict[str, Any]:
    return finding.original or {"label": finding.label, "box": finding.box}


def day_of_repair(verdict: str, given: date | None, last_seen_on: date, name: str) -> date | None:
    """The checked day of a repair. None unless the verdict is a repair."""
    today = timezone.localdate()
    if given is None:
        return today if verdict == State.REPAIRED else None
    if verdict != State.REPAIRED or given > today:
        raise InputError("The day of a repair goes with the verdict “repaired”, and is not in the future.")
    if given < last_seen_on:
        raise InputError(f"{name} was still seen on {last_seen_on}, so a repair on {given} did not close it.")
    return given


def _decide(
    defect: Defect,
    user: User,
    verdict: str,
    note: str,
    reason: str,
    label: str,
    repaired_on: date | None,
    version: int | None,
) -> Review:
    if verdict not in State.values:
        raise InputError(f"A verdict is one of {', '.join(State.values)}.")
    if reason and (reason not in Reason.values or verdict != State.REJECTED):
        raise InputError(f"A reason goes with a rejection, and is one of {', '.join(Reason.values)}.")
    require_seen(defect, user, version)
    if label and label not in (labels := labels_for(defect.label, defect.asset_id)):
        raise InputError(f"{defect.reference} can be changed only to {' or '.join(labels)}.")
    findings = list(defect.findings.defer("geometry"))
    repaired_on = day_of_repair(verdict, repaired_on, defect.last_seen_on, defect.reference)
    facts: dict[str, Any] = {"verdict": verdict, "note": note, "reason": reason, "repaired_on": repaired_on}
    values: dict[str, Any] = {"state": verdict}
    if State.REPAIRED in (verdict, defect.state):  # Any other verdict on what stands as repaired takes the repair back.
        values["repaired_on"] = repaired_on
    if label in ("", defect.label):
        return append(defect, user, findings, lambda _: values, **facts)
    defect.observations.update(label=label)
    Defect.objects.filter(pk=defect.pk).update(label=label)
    facts |= {"kind": Review.Kind.CLASS, "label": label}
    return append(defect, user, findings, lambda one: values | {"label": label, "original": as_detected(one)}, **facts)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, UUID | date) else value


def _conflict_message(record: Review) -> str:
    return (
        f"{record.user} has reviewed {record.defect.reference} meanwhile: it is {record.verdict}. Nothing was changed."
    )
