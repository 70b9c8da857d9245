"""Verdicts on defects. Each is tied to the findings that the reviewer saw, so no later placement can lose it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone

from underfoot.analyses.labels import BODIES, INVENTORY, family_of, is_on_photos
from underfoot.errors import InputError
from underfoot.inspections import bulk
from underfoot.inspections.accounts.own_classes import photo_labels
from underfoot.inspections.models import Asset, Defect, Finding, Observation, Reason, Review, State, Status
from underfoot.inspections.models.findings import ACCEPTED_STATES
from underfoot.inspections.placing import corroboration, defect_state, echoes, line_calibration, reaches, remeasuring
from underfoot.inspections.placing.links import relink, supersede
from underfoot.inspections.placing.recompute import place_findings, place_surveys, place_true_depths
from underfoot.inspections.placing.withdrawn_rejections import restore_look_alikes
from underfoot.inspections.rating import ratings
from underfoot.inspections.shapes import locked, shape_of
from underfoot.messages import Message, any_of, phrase

MOST_AT_ONCE = 5000
_DECIDED = ("state", "repaired_on", "label", "original", "version")  # of a finding, by a verdict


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
    given: dict[str, Any] = {"reason": reason, "label": label, "repaired_on": repaired_on}
    records, conflicts = review_many([defect], user, verdict, note, versions={defect.pk: version}, **given)
    if conflicts:
        raise Conflict(conflicts[defect.pk])
    defect.refresh_from_db()
    return records[0]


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
    """The reviews that were made, and why each other defect was left as it was. More defects make no more queries."""
    if len(defects) > MOST_AT_ONCE:
        raise InputError("At most {:,} defects can be reviewed at once.", MOST_AT_ONCE)
    if verdict not in State.values:
        raise InputError("A verdict is one of {}.", ", ".join(State.values))
    if reason and (reason not in Reason.values or verdict != State.REJECTED):
        raise InputError("A reason goes with a rejection, and is one of {}.", ", ".join(Reason.values))
    records: list[Review] = []
    conflicts: dict[int, str] = {}
    with ExitStack() as locks:  # Each is held to the end, so that all are reviewed or none.
        for asset_id in sorted({defect.asset_id for defect in defects}):
            asset = locks.enter_context(locked(asset_id))
            seen, clashes = _as_seen([one for one in defects if one.asset_id == asset_id], user, versions or {})
            conflicts |= clashes
            if seen:
                records += _decide(seen, str(verdict), label, repaired_on, user=user, note=note, reason=reason)
                take_effect(asset, seen)
    return records, conflicts


def undo(record: Review, user: User) -> Review:
    """Put back what a review replaced. Reviews are undone last first, and only by whoever made them."""
    if record.user_id != user.pk:
        raise InputError("That review is {}'s. Give a verdict of your own instead.", record.user)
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
    if conflicts := _as_seen([defect], user, {defect.pk: version})[1]:
        raise Conflict(conflicts[defect.pk])
    defect.refresh_from_db()


def _as_seen(
    defects: Sequence[Defect], user: User, versions: Mapping[int, int | None]
) -> tuple[list[Defect], dict[int, str]]:
    """Those that are still as the user saw them, read afresh; and what has become of each of the others."""
    rows = Defect.objects.filter(pk__in=bulk.ids(one.pk for one in defects)).defer("geometry", "extent")
    current = {one.pk: one for one in rows.order_by().prefetch_related("merged_into")}
    newer = {one.version for one in current.values() if one.version and one.version != versions.get(one.pk)}
    latest = Review.objects.prefetch_related("user", "defect").in_bulk(newer)
    seen = []
    conflicts: dict[int, str] = {}
    for pk, given in {one.pk: one for one in defects}.items():
        if (defect := current.get(pk)) is None:
            conflicts[pk] = Message(
                "conflict", "{} is no longer there: its survey was run again or deleted.", given.reference
            )
        elif defect.merged_into:
            conflicts[pk] = Message(
                "conflict", "{} is now part of {}. Review that instead.", defect.reference, defect.merged_into.reference
            )
        elif defect.version in newer and (versions.get(pk) is not None or latest[defect.version].user_id != user.pk):
            conflicts[pk] = _conflict_message(latest[defect.version])
        else:
            seen.append(defect)
    return seen, conflicts


def append(
    defect: Defect, user: User, findings: Sequence[Finding], values: Callable[[Finding], dict[str, Any]], **facts: Any
) -> Review:
    """Give each finding new values, and record those that they replace."""
    changes = {finding.pk: values(finding) for finding in findings}
    before = {str(finding.pk): _replaced(finding, changes[finding.pk]) for finding in findings}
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
        if line_calibration.store_slants(survey, relink(survey, asset, shape_of(asset))):
            place_surveys([survey], asset)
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
    if overruled := [pk for pk, state in before.items() if state == State.REJECTED]:
        restore_look_alikes(asset, Finding.objects.filter(defect__in=bulk.ids(overruled)))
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
        raise InputError("{} was still seen on {}, so a repair on {} did not close it.", name, last_seen_on, given)
    return given


def _decide(defects: Sequence[Defect], verdict: str, label: str, day: date | None, **facts: Any) -> list[Review]:
    """As `append`, for one verdict on many defects of one asset."""
    for present, defect in {one.label: one for one in reversed(defects)}.items() if label else ():
        if label not in (labels := labels_for(present, defect.asset_id)):
            raise InputError("{} can be changed only to {}.", defect.reference, any_of(labels))
    members = defaultdict(list)
    findings = Finding.objects.filter(defect__in=bulk.ids(one.pk for one in defects)).only("defect", "box", *_DECIDED)
    for finding in findings:
        members[finding.defect_id].append(finding)
    records = []
    for defect in defects:
        repaired_on = day_of_repair(verdict, day, defect.last_seen_on, defect.reference)
        records.append(record := Review(defect=defect, verdict=verdict, repaired_on=repaired_on, **facts))
        values: dict[str, Any] = {"state": verdict}
        if State.REPAIRED in (verdict, defect.state):  # Any other verdict on what stands as repaired takes it back.
            values["repaired_on"] = repaired_on
        if label not in ("", defect.label):
            record.kind, record.label, values["label"] = str(Review.Kind.CLASS), label, label
        for finding in members[defect.pk]:
            change = values | ({"original": as_detected(finding)} if record.label else {})
            record.before[str(finding.pk)] = _replaced(finding, change)
            bulk.assign(finding, change)
    Review.objects.bulk_create(records)
    ties = []
    for record in records:
        for finding in members[record.defect_id]:
            finding.version = record.pk
            ties.append(Review.findings.through(review_id=record.pk, finding_id=finding.pk))
    bulk.insert(ties)
    bulk.analyse(len(records), Review, Review.findings.through)
    bulk.update(list(findings), _DECIDED)
    if relabelled := [record.defect_id for record in records if record.label]:
        Observation.objects.filter(defect__in=bulk.ids(relabelled)).update(label=label)
        Defect.objects.filter(pk__in=bulk.ids(relabelled)).update(label=label)
    return records


def _replaced(finding: Finding, change: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(getattr(finding, name)) for name in {"state", *change}}


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, UUID | date) else value


def _conflict_message(record: Review) -> str:
    said = phrase("{} has reviewed {} meanwhile: it is {!l}. Nothing was changed.")
    return Message("conflict", said, record.user, record.defect.reference, record.get_verdict_display())
