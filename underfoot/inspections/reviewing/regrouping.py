"""Splits a wrong match, and merges two defects that are one. Both hold through any later placement."""

from collections.abc import Sequence
from uuid import uuid4

from django.contrib.auth.models import User

from underfoot.analyses.labels import family_of
from underfoot.errors import InputError
from underfoot.inspections.models import Defect, Finding, Review, State
from underfoot.inspections.placing.recompute import place_findings
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.shapes import locked


def split(defect: Defect, user: User, findings: Sequence[Finding], version: int | None = None) -> Defect:
    """Make these of its findings a defect apart, which is returned. The part seen first keeps the reference."""
    with locked(defect.asset_id) as asset:
        reviews.require_seen(defect, user, version)
        members = list(defect.findings.all())
        if not set() < set(findings) < set(members):
            raise InputError("Choose some of the findings of {}, but not all of them.", defect.reference)
        chosen_pin, rest_pin = uuid4(), uuid4()
        facts = {"kind": Review.Kind.SPLIT, "verdict": defect.state}
        reviews.append(defect, user, members, lambda one: {"pin": chosen_pin if one in findings else rest_pin}, **facts)
        place_findings(members, asset)
    defect.refresh_from_db()
    return Finding.objects.get(pk=findings[0].pk).defect


def merge(defect: Defect, other: Defect, user: User) -> Defect:
    """The older reference carries on. If either was confirmed, so is the whole; other verdicts must agree to stand."""
    if defect == other or defect.asset_id != other.asset_id:
        raise InputError("Choose another defect of the same asset.")
    with locked(defect.asset_id) as asset:
        for one in (defect, other):
            one.refresh_from_db()
            reviews.require_seen(one, user, one.version)
        if other.label not in family_of(defect.label):
            raise InputError("{} and {} are of classes that cannot be one thing.", defect.reference, other.reference)
        states = {defect.state, other.state}
        agreed = defect.state if len(states) == 1 else State.UNREVIEWED
        values = {"pin": uuid4(), "state": State.CONFIRMED if State.CONFIRMED in states else agreed}
        if State.REPAIRED in states and values["state"] != State.REPAIRED:
            values["repaired_on"] = None
        members = list(Finding.objects.filter(defect__in=[defect, other]))
        facts = {
            "kind": Review.Kind.MERGE,
            "verdict": values["state"],
            "note": f"{defect.reference}, {other.reference}",
        }
        reviews.append(defect, user, members, lambda _: values, **facts)
        place_findings(members, asset)
    return Finding.objects.get(pk=members[0].pk).defect
