"""Writes the events that alerts tell of. Call each function in the transaction that causes its event."""

from typing import Any

from django.db.models import Count, Q, QuerySet

from underfoot.inspections.models import Job, Report, Status, Survey
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.findings import IS_CLOSED, IS_WAITING

MOST_LISTED = 100  # defects, and segments, in one event. Its counts are of all.


def record(kind: Any, asset_id: int, user_id: int | None = None, **values: Any) -> None:
    Event.objects.create(kind=kind, asset_id=asset_id, user_id=user_id, values=values)


def of_defects(defects: QuerySet) -> dict[str, Any]:
    """The values of an event about defects: how many there are, and the most urgent as they now stand."""
    listed = [
        {
            "id": one.pk,
            **{name: getattr(one, name) for name in ("reference", "label", "rating", "chainage", "order_number")},
            "due_on": one.due_on and str(one.due_on),
            "is_simulated": one.survey.is_simulated,
            "lon": one.geometry and one.geometry.x,
            "lat": one.geometry and one.geometry.y,
        }
        for one in defects.prefetch_related("survey").order_by(SEVERITY, "due_on", "-score", "pk")[:MOST_LISTED]
    ]
    return {"defect_count": len(listed) if len(listed) < MOST_LISTED else defects.count(), "defects": listed}


def record_end(job: Job, status: str, error: str) -> None:
    """Of a job that has just been given this status. A draft that cannot be read says so to whoever is uploading it."""
    if isinstance(job, Report) and status == Status.DONE:
        record(Event.Kind.REPORT_READY, job.asset_id, job.requested_by_id, report=job.pk, format=job.format)
    elif isinstance(job, Survey) and status in (Status.DONE, Status.FAILED) and not job.is_held:
        survey = Survey.objects.get(pk=job.pk)
        if status == Status.FAILED:
            record(Event.Kind.SURVEY_FAILED, survey.asset_id, survey=survey.pk, name=str(survey), error=error)
        else:
            record(Event.Kind.SURVEY_DONE, survey.asset_id, survey=survey.pk, name=str(survey), **_results(survey))


def _results(survey: Survey) -> dict[str, int]:
    seen = survey.asset.defects.current().filter(pk__in=survey.observations.values("defect"))
    counts = seen.aggregate(
        defect_count=Count("pk", filter=~Q(rating="")),
        possible_count=Count("pk", filter=IS_WAITING & Q(is_possible=True)),
        inventory_count=Count("pk", filter=~IS_CLOSED & Q(is_inventory=True, is_possible=False)),
    )
    failed = sum(run.items.filter(status=Status.FAILED).count() for run in survey.runs.order_by("-pk")[:1])
    return counts | {"failure_count": failed + len(survey.unread_lines), "warning_count": len(survey.warnings)}
