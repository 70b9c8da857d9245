"""Room on the disk, time in the database, and the size of a request; and the metrics that warn of them."""

import errno
import shutil
import socket
from contextlib import nullcontext
from hashlib import sha256

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, connections
from prometheus_client.parser import text_string_to_metric_families

from tests.inspections.api import conftest as api_fixtures
from tests.inspections.api.tus import announce, send
from tests.scenes import write_line
from underfoot.inspections import assets, storage
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import leases
from underfoot.inspections.jobs.failure_messages import DISK_FULL
from underfoot.inspections.models import Report, SourceFile, Survey, Transfer
from underfoot.inspections.models.jobs import TRIES
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.surveying import surveys
from underfoot.platform.backups import making
from underfoot.platform.cli import backup, main
from underfoot.platform.embedded import spare_space
from underfoot.workers import dispatch

api, as_user = api_fixtures.api, api_fixtures.as_user
GB = 10**9


@pytest.fixture
def free(monkeypatch):
    """Call it to have so many bytes free, on a disk of 100 GB, whose reserve is 2 GB."""
    return lambda size: monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(100 * GB, 0, size))


@pytest.fixture
def draft(api, road):
    return api.post("/api/v1/surveys/drafts/", {"asset": road.pk, "start_chainage": "0"}, format="json").json()["id"]


def test_uploads_leave_a_reserve_and_the_status_warns_first(free, api, client, manager, road, draft):
    client.force_login(manager)
    free(50 * GB)
    assert "full" not in client.get("/status/").text
    free(3 * GB)
    assert "is nearly full" in client.get("/status/").text
    assert announce(api, draft, "a.dzt", GB + 1).status_code == 507
    location = announce(api, draft, "a.dzt", GB)["Location"]

    free(2 * GB + 2)  # Others have been uploading too.
    files = {"asset": road.pk, "files": [SimpleUploadedFile("a.dzt", b"abc")]}
    refusals = send(api, location, 0, b"abc"), api.post("/api/v1/surveys/", files)
    assert [(one.status_code, one.json()["code"]) for one in refusals] == [(507, "disk_full")] * 2
    on_a_page = client.post(f"/assets/{road.pk}/settings/", {"file": SimpleUploadedFile("a.csv", b"abc")})
    assert on_a_page.status_code == 507 and "no room" in on_a_page.text
    assert client.get("/healthz").json()["disk"]


def test_on_a_full_disk_jobs_stop_and_deleting_works(free, api, client, manager, road, planted, work, tmp_path):
    done = planted(road, [])
    waiting = create_survey(road, manager, [write_line(tmp_path / "b.dzt", 100)])
    client.force_login(manager)
    free(6_000_000)
    work()
    assert Survey.objects.get(pk=waiting.pk).error == DISK_FULL
    assert not client.get("/healthz").json()["disk"] and "is full" in client.get("/status/").text
    assert api.delete(f"/api/v1/surveys/{done.pk}/").status_code == 204
    free(50 * GB)
    surveys.retry(waiting)
    work()
    assert Survey.objects.get().status == "done"


def test_the_spare_space_goes_when_the_disk_fills_and_comes_back(free, tmp_path, monkeypatch):
    monkeypatch.setattr(spare_space, "SIZE_BYTES", 4096)
    (tmp_path / "postgres").mkdir()
    there = []
    for size in (GB, 3000, 100, 5000, GB):
        free(size)
        spare_space.tend(tmp_path)
        there.append((tmp_path / "spare-space").exists())
    assert there == [True, True, False, False, True]


def test_a_backup_with_no_room_names_its_folder(db, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(backup, "connected", lambda _: nullcontext())
    monkeypatch.setattr(making, "make", full)
    result = CliRunner().invoke(main, ["backup", str(tmp_path / "safe")])
    assert f"{tmp_path / 'safe'}: there is no room for the backup" in result.output


def test_a_request_that_is_too_large_names_the_limit(api, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
    answer = api.post("/api/v1/projects/", {"name": "a" * 1_000_000}, format="json")
    assert answer.status_code == 413 and "at most 1 MB, besides its files" in answer.json()["detail"]


@pytest.mark.django_db(transaction=True)
def test_waits_and_statements_have_time_limits(api, road, manager, settings, monkeypatch):
    def sleep(*_):
        connection.cursor().execute("SELECT pg_sleep(60)")

    assert settings.WEB_TIME_LIMITS == {"statement_timeout": "300000", "lock_timeout": "30000"}
    settings.DATABASE_SESSION = settings.DATABASE_SESSION | {"statement_timeout": "1000", "lock_timeout": "50"}
    report, other = request_report(road, manager, "csv"), connections.create_connection("default")
    connection.close()
    try:
        other.cursor().execute("BEGIN; SELECT FROM inspections_asset FOR NO KEY UPDATE")
        busy = api.patch(f"/api/v1/assets/{road.pk}/", {"name": "New"}, format="json")
        monkeypatch.setitem(dispatch.HANDLERS, Report, dispatch.Handler(lambda _: assets.change_asset(road, name="A")))
        dispatch.take_turn("reports")
        monkeypatch.setattr(assets, "change_asset", lambda *_, **__: sleep())
        slow = api.patch(f"/api/v1/assets/{road.pk}/", {"name": "New"}, format="json")
    finally:
        other.close()
        connection.close()
    assert [(one.status_code, one.json()["code"]) for one in (busy, slow)] == [(503, "busy"), (503, "too_slow")]
    assert Report.objects.get(leases.HELD, pk=report.pk).tries_left == TRIES  # It waits, through no fault of its own.


@pytest.mark.parametrize("store", ["folder", "s3"])
def test_a_large_file_is_joined_by_a_worker_and_sent_again_if_damaged(
    store, api, draft, planted, work, tmp_path, monkeypatch, request
):
    def upload(content):
        location = announce(api, draft, "a.dzt", len(line), sha256=sha256(line).hexdigest())["Location"]
        assert send(api, location, 0, content).status_code == 204
        assert api.head(location)["Upload-Offset"] == str(len(line)) and not SourceFile.objects.exists()
        assert api.post(f"/api/v1/surveys/{draft}/start/").json()["status"] == "queued"
        work()
        return api.get(f"/api/v1/surveys/{draft}/").json()

    if store == "s3":
        request.getfixturevalue("in_s3")
    monkeypatch.setattr(storage.backend.__class__, "quick_bytes", 1000)
    planted.scene, line = {}, write_line(tmp_path / "a.dzt", 100).read_bytes()
    damaged = upload(line[::-1])
    assert damaged["status"] == "draft" and "a.dzt arrived with another SHA-256" in damaged["error"]
    assert (upload(line)["status"], Transfer.objects.count()) == ("done", 0)
    assert SourceFile.objects.get().path.read_bytes() == line
    assert Survey.objects.get().fingerprint == sha256(sha256(line).hexdigest().encode()).hexdigest()


def test_metrics_need_their_token_and_count_the_jobs(client, road, manager, work, settings, tmp_path):
    (junk := tmp_path / "a.dzt").write_bytes(b"junk")
    create_survey(road, manager, [junk])
    request_report(road, manager, "csv")
    work()
    request_report(road, manager, "csv")
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "right"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    text = client.get("/metrics", headers={"Authorization": "Bearer right"}).text
    samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
    values = {(one.name.removeprefix("underfoot_"), *one.labels.values()): one.value for one in samples}
    assert values["queue_waiting", "reports"] == values["job_seconds_count", "report"] == 1
    assert values["job_attempts_total", "survey", "failed"] == values["job_attempts_total", "report", "done"] == 1
    assert values["queue_oldest_seconds", "reports"] > 0 == values["queue_oldest_seconds", "radar"]
    assert values["disk_free_bytes", socket.gethostname()] > 0 and road.name not in text
