"""Projects take turns at the workers, and so do the surveys within one."""

from datetime import timedelta

import pytest
from django.db import connections
from django.db.models import F
from django.db.models.functions import Now

from tests.scenes import write_line
from tests.stack import ROAD
from underfoot.inspections.accounts.access import create_project
from underfoot.inspections.assets import create_asset
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import health, leases, queue, turns
from underfoot.inspections.models import Report, RunItem, Survey
from underfoot.inspections.models.jobs import TRIES, JobCount, Turn
from underfoot.inspections.reports.reporting import request_report
from underfoot.workers import dispatch, sweeping
from underfoot.workers.dispatch import perform, take_turn


@pytest.fixture
def upload(manager, planted, work, tmp_path):
    def upload(asset, lines):
        files = [write_line(tmp_path / f"{number}.dzt", traces=201) for number in range(lines)]
        planted.scene = {file.name: [] for file in files}
        return create_survey(asset, manager, files, detectors=["hyperbola"])

    return upload


@pytest.fixture
def other_road(manager):
    return create_asset(create_project(manager, "Another"), "South arm", "road", ROAD)


def taken(queue="radar"):
    """The survey whose job is taken next. The job goes on running, and all running jobs become 5 s older."""
    _, turn = turns.take(queue, "", "")
    Turn.objects.update(taken_at=F("taken_at") - timedelta(seconds=5))
    return turn.survey_id


def test_a_short_survey_goes_through_all_its_stages_after_one_item_of_another_project_s(upload, road, other_road):
    large = upload(road, 6)
    take_turn("radar")
    take_turn("radar")
    Turn.objects.update(taken_at=F("taken_at") - timedelta(seconds=20))
    short = upload(other_road, 1)
    for _ in ("reading", "searching", "placing"):
        take_turn("radar")
    assert Survey.objects.get(pk=short.pk).status == "done"
    assert RunItem.objects.filter(run__survey=large, status="done").count() == 1


def test_projects_share_the_processes_evenly_however_many_surveys_each_has(upload, road, other_road):
    first, second, other = (upload(asset, 4).pk for asset in (road, road, other_road))
    for survey in (first, second, other):
        perform("survey", survey)
    order = [taken() for _ in range(8)]
    assert order[:4] in ([first, other, second, other], [first, other, other, second])
    assert [order.count(survey) for survey in (first, second, other)] == [2, 2, 4]


def test_reports_take_turns_too(road, other_road, manager):
    *_, last = (request_report(asset, manager, "csv") for asset in (road, road, road, other_road))
    taken("reports")
    assert turns.take("reports", "", "")[0].job == last
    assert turns.take("radar", "", "") is None


def test_a_survey_that_waits_says_so(upload, road, manager, client):
    def shown():
        page = client.get(f"/surveys/{survey.pk}/").text
        is_waiting = client.get(f"/api/v1/surveys/{survey.pk}/").json()["is_waiting"]
        return is_waiting, "Waiting for its turn" in page, ">Waiting</span>" in client.get("/status/").text

    survey = upload(road, 2)
    client.force_login(manager)
    health.beat("radar@here", queue="radar")
    take_turn("radar")
    Turn.objects.update(ended_at=Now() - timedelta(seconds=10))
    assert shown() == (True, True, True)
    taken()
    assert shown() == (False, False, False)


@pytest.mark.parametrize("served", [["radar"], ["gpu"], ["radar", "gpu"]])
def test_an_item_is_taken_by_just_the_queues_that_are_sent_it(upload, road, served):
    perform("survey", upload(road, 1).pk)
    for name in served:
        health.beat(name, queue=name)
    for tries_left in (TRIES, 1):
        for age in (timedelta(), 2 * leases.PATIENCE):
            for name in served:
                RunItem.objects.update(status="queued", tries_left=tries_left, created_at=Now() - age)
                is_sent = name in leases.queues_for(RunItem.objects.get(), set(served))
                assert bool(turns.take(name, "", "")) == is_sent


def test_the_job_of_a_process_that_died_is_free_at_once_and_its_turn_ends(road, manager):
    for message in ("mine", "theirs"):
        request_report(road, manager, "csv")
        turns.take("reports", "", message)
    sweeping.release_job("mine")
    assert list(Report.objects.filter(leases.FREE)) == [Report.objects.earliest("pk")]
    assert JobCount.objects.get().outcome == "lost"
    Report.objects.update(attempt=F("attempt") + 1)
    turns.end_lost()
    assert not Turn.objects.filter(ended_at=None).exists()


@pytest.mark.django_db(transaction=True)
def test_a_job_whose_row_is_locked_holds_up_no_other(road, manager):
    first, second = (request_report(road, manager, "csv") for _ in range(2))
    other = connections.create_connection("default")
    other.cursor().execute(f"BEGIN; UPDATE inspections_report SET progress = 1 WHERE id = {first.pk}")
    try:
        assert turns.take("reports", "", "")[0].job == second
    finally:
        other.close()


@pytest.mark.parametrize(("spell_s", "messages"), [(3600, 2), (0, 7)])
def test_few_messages_see_many_jobs_through(
    spell_s, messages, road, manager, monkeypatch, django_capture_on_commit_callbacks
):
    waiting, taken = [], 0
    monkeypatch.setattr(queue._broker(), "send_task", lambda _, queue, **__: waiting.append(queue))
    monkeypatch.setattr(queue, "MOST_MESSAGES", 2)
    monkeypatch.setattr(dispatch, "SPELL_S", spell_s)
    monkeypatch.setitem(dispatch.HANDLERS, Report, dispatch.Handler(leases.Lease.finish))
    reports = [request_report(road, manager, "csv") for _ in range(5)]
    with django_capture_on_commit_callbacks(execute=True):
        leases.announce(*reports)
    while waiting:
        dispatch.take_turns(waiting.pop(), "", str(taken := taken + 1))
    assert (taken, Report.objects.filter(status="done").count()) == (messages, 5)
