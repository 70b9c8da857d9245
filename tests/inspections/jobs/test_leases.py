from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now

from tests.scenes import point, starting_at, write_line
from tests.stack import until
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import leases, queue
from underfoot.inspections.models import Finding, Queue, Report, RunItem, Survey
from underfoot.inspections.models.jobs import TRIES
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.surveying import runs, surveys
from underfoot.messages import code_of
from underfoot.radar import reading
from underfoot.workers.dispatch import perform
from underfoot.workers.sweeping import sweep


@pytest.fixture
def job(road, manager):
    return request_report(road, manager, "csv")


@pytest.fixture
def sent(monkeypatch):
    """The messages that a sweep sends to an idle broker."""
    messages = []
    monkeypatch.setattr(queue, "send", lambda jobs, name: messages.extend((name, job.pk) for job in jobs))
    monkeypatch.setattr(queue, "waiting", lambda: dict.fromkeys(Queue.values, 0))
    return messages


def expire(job):
    type(job).objects.filter(pk=job.pk).update(lease_until=Now() - timedelta(seconds=1))


@pytest.mark.django_db(transaction=True)
def test_only_one_of_many_claims_succeeds(job):
    def claim(_):
        try:
            return leases.claim(Report, job.pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert [lease.job.attempt for lease in pool.map(claim, range(8)) if lease] == [1]


@pytest.mark.django_db(transaction=True)
def test_a_living_worker_keeps_its_lease_and_shows_progress(job, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_S", 0.01)
    lease = leases.claim(Report, job.pk)
    expire(job)
    with lease.renewed():
        lease.report(0.4)
        until(Report.objects.filter(progress=0.4).exists)
        assert leases.claim(Report, job.pk) is None


def test_a_stale_attempt_can_neither_renew_nor_commit(job, road):
    stale = leases.claim(Report, job.pk)
    expire(job)
    current = leases.claim(Report, job.pk)
    assert not stale.renew()
    with pytest.raises(leases.Superseded), stale.settling(name="stale"):
        road.segments.all().delete()
    with current.settling(name="current"):
        pass
    job.refresh_from_db()
    assert (job.status, job.attempt, job.name, road.segments.count()) == ("done", 2, "current", 4)
    assert leases.claim(Report, job.pk) is None


def test_results_and_done_commit_together(job):
    with pytest.raises(OSError), leases.claim(Report, job.pk).settling():
        raise OSError
    assert Report.objects.get().status == "running"


def test_the_sweeper_sends_what_is_free_and_leaves_what_is_held(job, sent):
    sweep()
    leases.claim(Report, job.pk)
    sweep()
    assert sent == [("reports", job.pk)]
    expire(job)
    sweep()
    assert sent == [("reports", job.pk)] * 2


def test_a_line_that_kills_its_workers_fails_alone_at_the_cap(road, manager, planted, work, sent, tmp_path):
    planted.scene = {"good.dzt": [point(100)]}
    files = [write_line(tmp_path / name) for name in ("deadly.dzt", "good.dzt")]
    survey = create_survey(road, manager, files, detectors=["hyperbola"], positioning=starting_at(0))
    perform("survey", survey.pk)
    deadly = RunItem.objects.get(line__name="deadly.dzt")
    for _ in range(TRIES):
        assert leases.claim(RunItem, deadly.pk)
        expire(deadly)
    assert leases.claim(RunItem, deadly.pk) is None
    work()
    assert Survey.objects.get().status == "running"
    sweep()
    work()
    survey.refresh_from_db()
    assert (survey.status, survey.findings.count()) == ("done", 1)
    assert any("deadly.dzt" in warning and f"stopped {TRIES} times" in warning for warning in survey.warnings)

    surveys.rerun(survey)
    work()
    assert not survey.lines.get(name="deadly.dzt").not_assessed


def die_reading(survey, name, times, monkeypatch):
    identify, at_death = reading.identify, {}

    def deadly(source):
        if name in source.name:
            at_death.update(Survey.objects.values("fatal_files", "tries_left").get())
            raise SystemExit
        return identify(source)

    with monkeypatch.context() as patch:
        patch.setattr(reading, "identify", deadly)
        for _ in range(times):
            with pytest.raises(SystemExit):
                perform("survey", survey.pk)
            Survey.objects.update(**at_death)  # A process that is killed tidies nothing.
            expire(survey)


def test_a_sound_file_is_not_blamed_for_a_worker_that_happened_to_die(road, manager, work, tmp_path, monkeypatch):
    survey = create_survey(road, manager, [write_line(tmp_path / "good.dzt", traces=201)], detectors=["hyperbola"])
    die_reading(survey, "good", 2, monkeypatch)
    work()
    survey.refresh_from_db()
    assert (survey.status, survey.lines.count()) == ("done", 1)


def test_files_that_kill_the_worker_that_first_reads_them_fail_alone(road, manager, work, tmp_path, monkeypatch):
    names = ["a/good.dzt", "b/good.dzt", *(f"a/deadly{number}.dzt" for number in range(TRIES))]
    files = [write_line(tmp_path / f"{number}.dzt", traces=201) for number in range(len(names))]
    survey = create_survey(road, manager, files, paths=names, detectors=["hyperbola"])
    die_reading(survey, "deadly", 1 + 2 * TRIES, monkeypatch)
    work()
    survey.refresh_from_db()
    assert (survey.status, [line.name for line in survey.lines.all()]) == ("done", names[:2])
    assert [file.name for file in survey.files.all() if code_of(file.error) == "worker_stopped"] == names[2:]

    surveys.rerun(survey)
    work()
    assert survey.lines.count() == len(names) and not survey.files.exclude(error="").exists()


def test_a_slow_attempt_that_was_given_up_on_doubles_nothing(road, manager, planted, work, tmp_path):
    planted.scene = {"line.dzt": [point(100)]}
    survey = create_survey(road, manager, [write_line(tmp_path / "line.dzt")], detectors=["hyperbola"])
    perform("survey", survey.pk)
    perform("survey", survey.pk)  # The same message twice.
    slow = leases.claim(RunItem, RunItem.objects.get().pk)
    expire(slow.job)
    work()
    with pytest.raises(leases.Superseded):
        runs.run_item(slow)
    assert (Survey.objects.get().status, Finding.objects.count()) == ("done", 1)
