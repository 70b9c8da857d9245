"""Ties each known depth to the finding that was dug, dates repairs, and drops the wording that rules came with."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from django.db import migrations
from django.utils import timezone

NEAR_M = 0.5
WORDINGS = {  # of the default rules, which every saved version copied. Any other is a manager's own.
    "Void with under 0.2 m of cover, or of unknown depth",
    "Void with 0.2 to 0.3 m of cover",
    "Void 1.5 m or more across",
    "Void that has grown",
    "Void 0.8 to 1.5 m across",
    "Void not shown to reach 0.8 m across, with 0.3 m of cover or more",
    "Loosening with under 0.3 m of cover",
    "Loosening 3 m or more across",
    "Loosening that has grown",
    "Loosening",
    "Mud pumping over 30% of the segment or more",
    "Mud within 0.25 m of the surface, or of unknown depth",
    "Mud pumping over 5% of the segment or more",
    "Mud within 0.4 m of the surface",
    "Mud pumping that has grown",
    "Mud pumping",
    "Water that carries soil",
    "Piping or leakage that has grown",
    "Piping whose water runs clear",
    "Piping that has not been checked on site",
    "Leakage whose water runs clear",
    "Leakage that has not been checked on site",
}


def date_repairs(apps: Any, schema_editor: Any) -> None:
    """A repair is of the day on which it was recorded. One that a check found nothing at had become a rejection."""
    reviews, checks, findings = (_rows(apps, name) for name in ("Review", "FieldCheck", "Finding"))
    repairs = reviews.filter(verdict="repaired", kind__in=["verdict", "class"])
    for repair in repairs.iterator():
        reviews.filter(pk=repair.pk).update(repaired_on=timezone.localdate(repair.created_at))
    for finding in findings.filter(pk__in=repairs.values("findings")).only("state").iterator():
        repaired_on: date | None = None
        for review in finding.reviews.filter(undone_by=None, kind__in=["verdict", "class", "check"]).order_by("pk"):
            if review.kind != "check" or review.verdict == "confirmed":
                repaired_on = review.repaired_on
            elif repaired_on:
                reviews.filter(pk=review.pk).update(verdict="repaired")
                made = checks.filter(finding__reviews=review, created_at__lte=review.created_at).order_by("pk").last()
                checks.filter(pk=made and made.pk).update(repair_holds=True)
        if repaired_on and finding.state in ("repaired", "rejected"):
            findings.filter(pk=finding.pk).update(state="repaired", repaired_on=repaired_on)


def attach_known_depths(apps: Any, schema_editor: Any) -> None:
    """A line held a trace and a depth, which went to whichever finding was nearest at each placement."""
    checks, known = _rows(apps, "FieldCheck").filter(repair_holds=False), _rows(apps, "KnownDepth")
    lines = _rows(apps, "RadarLine").exclude(depths_at_traces=[])
    for line in lines.only("survey", "traces", "length_m", "depths_at_traces").iterator():
        for entry in line.depths_at_traces:
            finding, check = _dug(line, entry, checks)
            if check is None or not _is_corrected(check, checks):
                created_at = check.created_at if check else line.survey.created_at
                _enter(known, created_at, line=line, finding=finding, **entry)
    for check in checks.filter(found="something_else", depth_m__isnull=False, finding__line__isnull=False):
        if not _is_corrected(check, checks):
            finding = check.finding
            where = {"line_id": finding.line_id, "trace": next(_traces(finding))}
            _enter(known, check.created_at, finding=finding, depth_m=check.depth_m, **where)


def _enter(known: Any, created_at: datetime, **values: Any) -> None:
    known.filter(pk=known.create(**values).pk).update(created_at=created_at)


def _dug(line: Any, entry: dict[str, float], checks: Any) -> tuple[Any, Any]:
    """The finding that an entry was made for, if any; and the check that made it, if one did."""
    trace = entry["trace"]
    for check in checks.filter(finding__line=line, found="as_reported", depth_m=entry["depth_m"]).order_by("-pk"):
        if trace in _traces(check.finding):
            return check.finding, check
    spare = NEAR_M * (line.traces - 1) / line.length_m if line.length_m else 0
    shown = line.findings.exclude(defect=None)
    over = list(shown.filter(box__0__lte=trace + spare, box__2__gte=trace - spare))
    exact = [one for one in (*shown.exclude(original=None), *over) if trace in _traces(one)]
    if exact:  # The older one was there to be dug.
        return min(exact, key=lambda one: one.pk), None
    return min(over, key=lambda one: (one.is_weak, abs(next(_traces(one)) - trace)), default=None), None


def _traces(finding: Any) -> Iterator[float]:
    """Where it is, and then wherever it was before its box was adjusted."""
    yield finding.apex[0] if finding.apex else (finding.box[0] + finding.box[2]) / 2
    for review in finding.reviews.filter(kind__in=["box", "undo"]):
        before = review.before[str(finding.pk)]
        if apex := before.get("apex", finding.apex):
            yield apex[0]
        elif box := before.get("box"):
            yield (box[0] + box[2]) / 2


def _is_corrected(check: Any, checks: Any) -> bool:
    later = checks.filter(finding__defect=check.finding.defect_id, pk__gt=check.pk)
    return later.filter(found="nothing").exists() or later.exclude(depth_m=None).exists()


def drop_default_wordings(apps: Any, schema_editor: Any) -> None:
    for rule_set in _rows(apps, "RuleSet").all():
        rule_set.rules = [rule | {"text": ""} if rule["text"] in WORDINGS else rule for rule in rule_set.rules]
        rule_set.save(update_fields=["rules"])


def ask_for_placement(apps: Any, schema_editor: Any) -> None:
    _rows(apps, "Asset").filter(surveys__isnull=False).update(is_stale=True)
    schema_editor.connection.check_constraints()  # A table with deferred checks cannot be altered.


def _rows(apps: Any, name: str) -> Any:
    return apps.get_model("inspections", name).objects


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0006_depths_repairs_and_span_reviews"),
    ]

    operations = [
        *(
            migrations.RunPython(step, migrations.RunPython.noop)
            for step in (date_repairs, attach_known_depths, drop_default_wordings, ask_for_placement)
        ),
        migrations.RemoveField(model_name="radarline", name="depths_at_traces"),
    ]
