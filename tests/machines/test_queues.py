"""Which queue a job goes to, and what the status page says of it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.aerial import builders as build
from tests.scenes import point, write_line
from underfoot.analyses import definition
from underfoot.detectors import devices
from underfoot.errors import InputError
from underfoot.inspections.assets import create_asset
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import health, leases, queue
from underfoot.inspections.models import Queue, Report, RunItem, Survey, Worker
from underfoot.inspections.models.jobs import TRIES
from underfoot.inspections.reports.reporting import request_report
from underfoot.workers import pools, sweeping
from underfoot.workers.dispatch import perform


@pytest.fixture
def sent(monkeypatch):
    """Call it for the queues of the messages since it was last called."""
    names = []
    monkeypatch.setattr(queue, "send", lambda jobs, name: names.extend(name for _ in jobs))
    monkeypatch.setattr(queue, "waiting", lambda: dict.fromkeys(Queue.values, 0))
    return lambda: sorted(names.pop() for _ in range(len(names)))


@pytest.fixture
def survey(road, manager, planted, sent, tmp_path):
    planted.scene = {"a.dzt": [point(100)]}
    health.beat("radar@one", queue="radar", machine="one", device="CPU", processes=4)
    health.beat("gpu0@two", queue="gpu", machine="two", device="A GPU")
    return create_survey(road, manager, [write_line(tmp_path / "a.dzt")], detectors=["hyperbola"])


def test_radar_flights_and_reports_never_share_a_queue(road, project, manager, sent, tmp_path):
    levee = create_asset(project, "Levee", "embankment", None)
    perform("survey", create_survey(road, manager, [write_line(tmp_path / "a.dzt")], detectors=["hyperbola"]).pk)
    assert sent() == ["radar"] * 2
    perform("survey", create_survey(levee, manager, [build.drone_jpeg(tmp_path / "a.jpg")]).pk)
    assert sent() == ["flights"] * 2
    request_report(road, manager, "csv")
    assert sent() == ["reports"]


def test_detection_goes_to_a_card_but_never_waits_for_one(survey, sent):
    assert sent() == ["radar"]
    perform("survey", survey.pk)
    sweeping.sweep()
    assert sent() == ["gpu"] * 2

    RunItem.objects.update(created_at=timezone.now() - 2 * leases.PATIENCE)
    sweeping.sweep()
    assert sent() == ["gpu", "radar"]
    Worker.objects.filter(queue="gpu").update(seen_at=timezone.now() - timedelta(minutes=1))
    sweeping.sweep()
    assert sent() == ["radar"]


def test_what_fails_on_a_gpu_is_tried_on_a_cpu(survey, sent, work, monkeypatch):
    perform("survey", survey.pk)
    with monkeypatch.context() as broken:
        broken.setattr(definition, "detect_line", lambda *_, **__: 1 / 0)
        perform("runitem", RunItem.objects.get().pk, has_gpu=True)
    RunItem.objects.update(lease_until=survey.created_at)
    sent()
    sweeping.sweep()
    assert sent() == ["radar"]
    work()
    assert (Survey.objects.get().status, survey.findings.count(), RunItem.objects.get().error) == ("done", 1, "")


def test_a_worker_that_is_stopped_gives_its_jobs_back_with_their_tries(road, manager):
    mine, theirs = (leases.claim(Report, request_report(road, manager, "csv").pk, name) for name in ("mine", "theirs"))
    sweeping.release("mine", is_blameless=True)
    assert list(Report.objects.filter(leases.FREE).values_list("pk", "tries_left")) == [(mine.job.pk, TRIES)]
    assert (mine.renew(), theirs.renew()) == (False, True)


def test_each_card_gets_one_process_that_sees_no_other(monkeypatch):
    monkeypatch.setattr(devices, "device", lambda: "cuda")
    monkeypatch.setattr(devices, "usable_gpus", lambda: [devices.Gpu(uuid, "1", "A GPU") for uuid in "25"])
    planned = pools.plan("here", ["gpu", "radar"], 6)
    seen = [(one.name, one.processes, one.environment.get("CUDA_VISIBLE_DEVICES")) for one in planned]
    assert seen == [("radar@here", 6, None), ("gpu0@here", 1, "2"), ("gpu1@here", 1, "5")]
    assert planned[0].environment == {"UNDERFOOT_DEVICE": "cpu"}
    monkeypatch.setattr(devices, "device", lambda: "cpu")
    assert "gpu" not in {one.queue for one in pools.plan("here")}
    for queues, fault in ((["gpu"], "needs a CUDA GPU"), (["sonar"], "no queue named sonar")):
        with pytest.raises(InputError, match=fault):
            pools.plan("here", queues)


def test_the_status_shows_workers_and_queues_but_no_one_else_s_surveys(
    survey, road, manager, client, django_user_model
):
    perform("survey", survey.pk)
    leases.claim(RunItem, RunItem.objects.get().pk, "gpu0@two")
    request_report(road, manager, "csv")
    client.force_login(manager)
    status = client.get("/api/v1/status/").json()
    loads = {one["name"]: (one["processes"], one["running"], one["waiting"]) for one in status["queues"]}
    assert (loads["gpu"], loads["radar"], loads["reports"]) == ((1, 1, 0), (4, 0, 0), (0, 0, 1))
    assert [(one["device"], one["running"]) for one in status["workers"]] == [("CPU", 0), ("A GPU", 1)]
    page = client.get("/status/").text
    assert "A GPU" in page and "No worker serves reports" in page and road.name in page

    client.force_login(django_user_model.objects.create_user("outsider"))
    assert road.name not in client.get("/status/").text
