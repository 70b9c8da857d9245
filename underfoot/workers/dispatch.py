"""What a worker does with a message: it claims the job, and calls the handler for its kind."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from underfoot.errors import InputError
from underfoot.inspections.intake import ingestion
from underfoot.inspections.jobs import leases, log_fields
from underfoot.inspections.jobs.failure_messages import TRANSIENT_ERRORS, reason_for
from underfoot.inspections.jobs.kinds import JOBS
from underfoot.inspections.learning import fine_tuning
from underfoot.inspections.models import AnalysisResult, Job, Report, RunItem, Stage, Survey
from underfoot.inspections.models.learning import Candidate
from underfoot.inspections.reports import issuing
from underfoot.inspections.surveying import results, runs


@dataclass(frozen=True)
class Handler:
    """What a kind of job does; and how it is marked as failed, given the reason."""

    perform: Callable[[leases.Lease], None]
    fail: Callable[[leases.Lease, str], None] = leases.Lease.fail


def _process_survey(lease: leases.Lease) -> None:
    step = ingestion.read_survey if lease.job.stage == Stage.READING else runs.finish
    step(lease)


HANDLERS: dict[type[Job], Handler] = {
    Survey: Handler(_process_survey),
    RunItem: Handler(runs.run_item, runs.fail_item),
    AnalysisResult: Handler(results.measure),
    Report: Handler(issuing.issue),
    Candidate: Handler(fine_tuning.train_and_compare),
}

log = logging.getLogger(__name__)


def perform(kind: str, job_id: int, worker: str = "", *, has_gpu: bool = False) -> None:
    """Safe to call any number of times for one job."""
    if (lease := leases.claim(JOBS[kind], job_id, worker)) is None:
        return
    job, started, outcome = lease.job, time.monotonic(), "superseded"
    survey = job.pk if isinstance(job, Survey) else job.run.survey_id if isinstance(job, RunItem) else None
    with log_fields.about(job=f"{kind}:{job_id}", attempt=job.attempt, survey=survey):
        with suppress(leases.Superseded), lease.renewed():
            outcome = _attempt(lease, has_gpu=has_gpu)
        log_fields.add(duration_ms=round(1000 * (time.monotonic() - started)))
        log.info("%s %s: %s", kind, job_id, outcome)


def _attempt(lease: leases.Lease, *, has_gpu: bool) -> str:
    """Returns the outcome, for the log."""
    try:
        HANDLERS[type(lease.job)].perform(lease)
    except leases.Superseded:
        raise
    except InputError as error:
        fail(lease, error.message)
        return "failed"
    except TRANSIENT_ERRORS as error:
        log.warning("A job will be tried again: %s", error)
        lease.postpone(reason_for(error))
        return "postponed"
    except Exception as error:
        if not lease.renew():  # It was deleted or run again in the meantime.
            raise leases.Superseded from error
        log.exception("A job failed")
        if has_gpu:  # The fault may be the GPU's, and a later try goes to a CPU.
            lease.postpone(reason_for(error))
            return "postponed"
        fail(lease, reason_for(error))
        return "failed"
    return "done"


def fail(lease: leases.Lease, reason: str) -> None:
    HANDLERS[type(lease.job)].fail(lease, reason)
