"""What a worker does with a message: it claims a job, and calls the handler for its kind."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from underfoot.errors import InputError
from underfoot.inspections.intake import ingestion
from underfoot.inspections.jobs import counts, leases, log_fields, turns
from underfoot.inspections.jobs.failure_messages import BUSY, TRANSIENT_ERRORS, reason_for
from underfoot.inspections.jobs.kinds import JOBS
from underfoot.inspections.jobs.queue import wake
from underfoot.inspections.learning import fine_tuning
from underfoot.inspections.models import AnalysisResult, Job, Queue, Report, RunItem, Stage, Status, Survey
from underfoot.inspections.models.learning import Candidate
from underfoot.inspections.reports import issuing
from underfoot.inspections.storage import copies
from underfoot.inspections.surveying import results, runs

SPELL_S = 1.0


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


def take_turns(queue: str, worker: str, message: str) -> None:
    """Perform jobs for a moment, since a message costs a good part of a short line. Then pass the message on."""
    until = time.monotonic() + SPELL_S
    while take_turn(queue, worker, message):
        if time.monotonic() >= until:
            wake(queue)
            return


def take_turn(queue: str, worker: str = "", message: str = "") -> bool:
    """Perform the job whose turn it is in a queue. Whether any waited."""
    if taken := turns.take(queue, worker, message):
        try:
            _perform(taken[0], has_gpu=queue == Queue.GPU)
        finally:
            turns.end(taken[1])
    return taken is not None


def perform(kind: str, job_id: int, worker: str = "", *, has_gpu: bool = False) -> None:
    """Perform one job, out of turn. Safe to call any number of times."""
    if lease := leases.claim(JOBS[kind], job_id, worker):
        _perform(lease, has_gpu=has_gpu)


def _perform(lease: leases.Lease, *, has_gpu: bool) -> None:
    job, started, outcome = lease.job, time.monotonic(), "superseded"
    kind, job_id = job._meta.model_name, job.pk
    with log_fields.about(job=f"{kind}:{job_id}", attempt=job.attempt, survey=_survey_id(job)):
        with suppress(leases.Superseded), lease.renewed():
            outcome = _attempt(lease, has_gpu=has_gpu)
        seconds = time.monotonic() - started
        log_fields.add(duration_ms=round(1000 * seconds))
        log.info("%s %s: %s", kind, job_id, outcome)
        counts.add(kind, outcome, seconds)


def _survey_id(job: Job) -> int | None:
    if isinstance(job, Survey):
        return job.pk
    return reduce(getattr, f"{job.survey_path}_id".split("__"), job) if job.survey_path else None


def _attempt(lease: leases.Lease, *, has_gpu: bool) -> str:
    """Returns the outcome, one of `counts.OUTCOMES`."""
    try:
        if lease.job.survey_path:  # Its findings would take room in the database.
            copies.make_room()
        HANDLERS[type(lease.job)].perform(lease)
    except leases.Superseded:
        raise
    except InputError as error:
        fail(lease, error.message)
        return "failed"
    except TRANSIENT_ERRORS as error:
        log.warning("A job will be tried again: %s", error)
        lease.postpone(reason := reason_for(error), is_blameless=reason == BUSY)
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
    return "failed" if lease.outcome == Status.FAILED else "done"


def fail(lease: leases.Lease, reason: str) -> None:
    HANDLERS[type(lease.job)].fail(lease, reason)
