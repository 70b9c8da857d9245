"""What a worker does with a message. Every model that derives from Job is a kind of job."""

import logging
import time
from contextlib import suppress

from django.apps import apps
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from underfoot.errors import InputError
from underfoot.geo.records import to_json
from underfoot.inspections.jobs import leases, log_fields
from underfoot.inspections.jobs.mishaps import PASSING, reason_for
from underfoot.inspections.models import Job, Photo, RunItem, Status, Survey
from underfoot.inspections.models.photos import Search
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import runs

JOBS: dict[str, type[Job]] = {model._meta.model_name: model for model in apps.get_models() if issubclass(model, Job)}

log = logging.getLogger(__name__)


def free_jobs() -> list[QuerySet]:
    """Those that nobody holds, by kind. Photos and lines, which may be many, are two kinds."""
    items = RunItem.objects.filter(leases.FREE)
    others = [model.objects.filter(leases.FREE) for model in JOBS.values() if model is not RunItem]
    return [items.filter(line=None), items.filter(photo=None), *others]


def perform(kind: str, job_id: int, worker: str = "", *, has_card: bool = False) -> None:
    """Safe to call any number of times for one job."""
    if (lease := leases.claim(JOBS[kind], job_id, worker)) is None:
        return
    job, started, outcome = lease.job, time.monotonic(), "superseded"
    survey = job.pk if isinstance(job, Survey) else job.run.survey_id if isinstance(job, RunItem) else None
    with log_fields.about(job=f"{kind}:{job_id}", attempt=job.attempt, survey=survey):
        with suppress(leases.Superseded), lease.renewed():
            outcome = _carry_out(lease, has_card=has_card)
        log_fields.add(duration_ms=round(1000 * (time.monotonic() - started)))
        log.info("%s %s: %s", kind, job_id, outcome)


def _carry_out(lease: leases.Lease, *, has_card: bool) -> str:
    try:
        import_string(lease.job.performer)(lease)
    except leases.Superseded:
        raise
    except InputError as error:
        fail(lease, str(error))
        return "failed"
    except PASSING as error:
        log.warning("A job will be tried again: %s", error)
        lease.postpone(reason_for(error))
        return "postponed"
    except Exception as error:
        if not lease.renew():  # It was deleted or run again under our feet.
            raise leases.Superseded from error
        log.exception("A job failed")
        if has_card:  # The fault may be the card's, and a later try goes to a CPU.
            lease.postpone(reason_for(error))
            return "postponed"
        fail(lease, reason_for(error))
        return "failed"
    return "done"


def fail(lease: leases.Lease, reason: str) -> None:
    job, failing = lease.job, lease.settling(Status.FAILED, error=reason)
    if isinstance(job, RunItem):
        with locked(job.run.survey.asset_id), failing:
            Photo.objects.filter(pk=job.photo_id).update(search=to_json(Search(not_assessed=reason)))
            runs.move_on(job)
    else:
        with failing:
            pass
