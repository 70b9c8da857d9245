"""Signing off a utility plan. A sign-off is kept for good, and holds only while the plan is as it was."""

from django.contrib.auth.models import User

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, PlanSignOff, State
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.presentation.sign_off_state import plan_hash
from underfoot.inspections.reviewing.reviews import Conflict
from underfoot.inspections.shapes import locked


def sign_off(asset: Asset, user: User, name: str, note: str = "", plan_sha256: str = "") -> PlanSignOff:
    """`plan_sha256` is that of the plan as the user saw it."""
    with locked(asset.pk) as asset:
        if plan_sha256 not in ("", present := plan_hash(asset)):
            raise Conflict("The plan has changed since you opened it. Open it again. Nothing was signed.")
        if asset.surveys.filter(status__in=UNDER_WAY, is_held=False).exists():
            raise InputError("A survey is still being analysed. Sign off once it has finished.")
        if waiting := asset.utility_runs.on_plan().filter(state=State.UNREVIEWED).count():
            raise InputError("Confirm, reject or delete every run first. Not yet reviewed: {:,}.", waiting)
        audit.record("run.signed_off", asset, by=user, name=name)
        return asset.sign_offs.create(user=user, name=name, note=note, plan_sha256=present)
