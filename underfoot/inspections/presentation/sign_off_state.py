"""Whether a utility plan is still as it was signed off."""

from typing import Any

from django.utils import timezone
from django.utils.translation import gettext

from underfoot.geo.records import sha256_of_json
from underfoot.inspections.models import Asset, PlanSignOff, RadarLine, State
from underfoot.inspections.models.utility_runs import DETAILS


def sign_off_text(asset: Asset) -> str:
    if (last := asset.sign_offs.select_related("user").last()) is None:
        return gettext("Not signed off")
    signed = gettext("{name} ({user}) on {day}").format(
        name=last.name, user=last.user, day=timezone.localdate(last.created_at)
    )
    if holds(last):
        return (
            gettext("Signed off by {signed}: {note}").format(signed=signed, note=last.note)
            if last.note
            else gettext("Signed off by {signed}").format(signed=signed)
        )
    return gettext("Not signed off: the plan has changed since it was signed by {signed}").format(signed=signed)


def holds(record: PlanSignOff) -> bool:
    return record.plan_sha256 == plan_hash(record.asset)


def plan_hash(asset: Asset) -> str:
    """Of the runs, the findings and where the lines ran, to the millimetre. A rerun that finds the same keeps it."""
    lines = RadarLine.objects.filter(survey__asset=asset, is_placed=True, survey__is_held=False)
    findings = asset.defects.reported().exclude(state=State.REJECTED)
    shown = [
        list(asset.utility_runs.on_plan().values_list("number", "state", "plan", *DETAILS)),
        list(findings.values_list("number", "label", "x_m", "y_m", "along_from_m", "offset_m", "depth_m")),
        list(lines.order_by("survey", "name", "channel").values_list("name", "positioning")),
    ]
    origin = asset.grid.get("origin")
    return sha256_of_json([_rounded(shown), origin])


def _rounded(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_rounded(one) for one in value]
    return round(value, 3) + 0 if isinstance(value, float) else value
