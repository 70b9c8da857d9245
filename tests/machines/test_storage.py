"""Whatever works with a folder works with S3, on a machine that has none of the files."""

import io
import os
import resource
import zipfile
from contextlib import contextmanager
from hashlib import sha256

import numpy as np
import pytest
from django.db import connection
from PIL import Image

from tests.aerial import builders as build
from tests.inspections.api import conftest as api_fixtures
from tests.inspections.api.tus import announce, send
from tests.machines.weed import free_ports
from tests.scenes import body, northwards, starting_at, write_line
from underfoot.errors import InputError
from underfoot.inspections import assets, storage
from underfoot.inspections.browsing import evidence, radargrams
from underfoot.inspections.intake import transfers
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import leases
from underfoot.inspections.jobs.failure_messages import DISK_FULL, STORE_AWAY
from underfoot.inspections.models import Report, SourceFile, Survey, Transfer
from underfoot.inspections.models.jobs import TRIES
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.storage import bucket as bucket_store
from underfoot.inspections.storage import copies, scratch
from underfoot.inspections.surveying import surveys
from underfoot.platform import stores
from underfoot.workers.dispatch import perform
from underfoot.workers.sweeping import sweep

api, as_user = api_fixtures.api, api_fixtures.as_user
ODD_NAME = "día 1/线 #1+?%.dzt"


@pytest.fixture(params=["folder", "s3"])
def elsewhere(request):
    """Call it to become a machine that has only what all machines share."""
    move = request.getfixturevalue("in_s3") if request.param == "s3" else lambda: None
    return lambda: (move(), radargrams._open.cache_clear())


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in members.items():
            archive.write(file, name)
    return path


def content(answer):
    assert answer.status_code == 200, answer.content
    return b"".join(answer.streaming_content) if answer.streaming else answer.content


def test_a_line_in_a_zip_gives_findings_pictures_and_a_report(
    elsewhere, api, road, manager, planted, work, tmp_path, django_capture_on_commit_callbacks
):
    write_line(tmp_path / "a.dzt", fixes=northwards(0))
    (side,) = tmp_path.glob("a.[dD][zZ][gG]")
    archive = zipped(tmp_path / "día.zip", {ODD_NAME: tmp_path / "a.dzt", ODD_NAME.replace("dzt", "DZG"): side})
    planted.scene = {f"día.zip/{ODD_NAME}": [body(100, 120)]}
    survey = create_survey(road, manager, [archive])
    elsewhere()
    perform("survey", survey.pk)
    elsewhere()
    work()
    finding = survey.findings.get()
    assert finding.chainage_m == pytest.approx(11, abs=0.2)

    elsewhere()
    crop = evidence.crop(finding)
    storage.remove_folder(storage.UNPACKED)  # as after a restore
    elsewhere()
    assert evidence.crop(finding) == crop
    assert content(api.get(f"/api/v1/radargrams/{finding.line_id}/tile/")).startswith(b"\x89PNG")
    original = api.get(f"/api/v1/files/{survey.files.get().pk}/original/")
    assert (content(original), int(original["Content-Length"])) == (archive.read_bytes(), archive.stat().st_size)

    report = request_report(road, manager, "defects_csv")
    work()
    elsewhere()
    issued = content(api.get(f"/api/v1/reports/{report.pk}/file/"))
    assert finding.defect.reference.encode() in issued and sha256(issued).hexdigest() == Report.objects.get().sha256
    with django_capture_on_commit_callbacks(execute=True):
        surveys.delete_survey(Survey.objects.get())
    assert not [one for one in storage.walk("") if str(survey.key) in one.name]


def test_photos_video_a_mosaic_and_terrain_are_read_from_s3(in_s3, project, manager, work, marks, settings, tmp_path):
    line = {"type": "LineString", "coordinates": [build.lonlat(0, 0), build.lonlat(200, 0)]}
    levee = assets.create_asset(project, "Levee", "embankment", line)
    pixels = np.full((3, 600, 600), 40, np.uint8)
    pixels[:, 290:310, 290:310] = 255
    build.subtitles(tmp_path / "v.SRT", np.arange(20) * 4 + 100)
    files = [build.video(tmp_path / "v.mp4", 4), tmp_path / "v.SRT", build.geotiff(tmp_path / "m.tif", pixels, 0.05)]
    terrain = build.geotiff(tmp_path / "dem.tif", np.full((1, 200, 200), 3, np.float32), 3)
    stills = {"dem.tif": terrain, "a.jpg": build.drone_jpeg(tmp_path / "a.jpg", (1000, 750), east_m=60)}
    survey = create_survey(levee, manager, [*files, zipped(tmp_path / "stills.zip", stills)])
    in_s3()
    perform("survey", survey.pk)
    in_s3()
    work()
    survey.refresh_from_db()
    assert (survey.status, survey.terrain_name) == ("done", "stills.zip/dem.tif")
    assert {photo.file for photo in survey.photos.all()} == {"v.mp4", "m.tif", "stills.zip/a.jpg"}
    assert set(survey.runs.get().items.values_list("status", flat=True)) == {"done"}

    in_s3()
    assert evidence.picture(survey.photos.get(file="stills.zip/a.jpg"))
    assert [path.suffix for path in settings.COPIES_DIR.rglob("*-*.*") if path.is_file()] == [".jpg"]
    crop = evidence.crop(levee.defects.get(placed_by="orthomosaic").best_finding)
    assert Image.open(io.BytesIO(crop)).getpixel((320, 240))[0] > 200


def test_an_upload_goes_on_at_any_web_server_from_where_it_broke(elsewhere, api, road, monkeypatch):
    class Breaking(io.BytesIO):
        def read(self, size):
            return super().read(500) or 1 / 0

    monkeypatch.setattr(bucket_store, "LONGEST_PIECE_BYTES", 1000)
    whole = np.random.default_rng(0).bytes(10_000)
    draft = api.post("/api/v1/surveys/drafts/", {"asset": road.pk}, format="json").json()["id"]
    location = announce(api, draft, ODD_NAME, len(whole), sha256=sha256(whole).hexdigest())["Location"]
    with pytest.raises(ZeroDivisionError):
        transfers.receive(Transfer.objects.get(), 0, Breaking(whole[:2500]), len(whole))
    elsewhere()
    assert api.head(location)["Upload-Offset"] == "2500"

    assert send(api, location, 2500, whole[2500:]).status_code == 204
    elsewhere()
    assert SourceFile.objects.get().path.read_bytes() == whole
    assert not list(storage.walk(Transfer.objects.get().folder))
    assert announce(api, draft, "empty.txt", 0)["Upload-Offset"] == "0" and SourceFile.objects.count() == 2


def test_a_folder_is_read_in_place_and_a_user_s_own_file_is_left_alone(road, manager, settings, tmp_path):
    line = write_line(tmp_path / "a.dzt")
    path = create_survey(road, manager, [line]).files.get().path
    assert path.is_relative_to(settings.MEDIA_ROOT) and not settings.COPIES_DIR.exists()
    assert (path.stat().st_mode & 0o777, line.stat().st_nlink) == (0o400, 1)


def test_copies_make_way_oldest_first_but_not_while_in_use(in_s3, settings, monkeypatch):
    monkeypatch.setattr(copies, "IN_USE_S", 0)
    names = [f"reports/{number}" for number in range(8)]
    for name in names:
        storage.store(name, name.encode() * 100)
    in_s3()
    settings.COPIES_MAX_BYTES = 3 * 900
    with storage.Scratch() as folder:
        storage.backend.link(names[0], folder / "in use")
        for name in names[1:]:
            assert storage.local(name).read_bytes() == name.encode() * 100
        assert [name for name in names if copies.path_of(name).exists()] == [names[0], *names[-2:]]
    settings.COPIES_MAX_BYTES = 8 * 900
    assert sorted(path.name for path in storage.local_folder("reports").iterdir()) == list("01234567")


def test_only_the_scratch_folders_of_dead_processes_are_cleared(settings):
    with storage.Scratch() as living:
        (dead := settings.SCRATCH_DIR / "dead").mkdir()
        for folder in (living, dead):
            os.utime(folder, (0, 0))
        scratch.clear_scratch()
        assert (living.exists(), dead.exists()) == (True, False)


def test_a_store_that_is_away_fails_a_job_clearly_at_the_cap(in_s3, road, manager, settings, monkeypatch):
    report, working = request_report(road, manager, "csv"), settings.STORAGES
    monkeypatch.setattr(bucket_store._CLIENT, "retries", {"total_max_attempts": 1})
    monkeypatch.setenv("UNDERFOOT_S3_ENDPOINT", f"http://127.0.0.1:{free_ports(1)[0]}")
    settings.STORAGES = working | {"default": stores.from_environment()}
    for _ in range(TRIES):
        perform("report", report.pk)
        assert Report.objects.filter(leases.HELD).update(lease_until=report.created_at)
    sweep()
    report.refresh_from_db()
    assert (report.status, report.error) == ("failed", STORE_AWAY)


def test_a_bucket_with_no_keys_is_refused_before_anything_looks_for_some(monkeypatch):
    monkeypatch.setenv("UNDERFOOT_S3_BUCKET", "surveys")
    with pytest.raises(InputError, match="UNDERFOOT_S3_ACCESS_KEY"):
        stores.from_environment()


@contextmanager
def no_room_beyond(size_bytes):
    connection.ensure_connection()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_a_clear_failure_that_can_be_retried(elsewhere, api, road, manager, planted, work, tmp_path):
    line, small = write_line(tmp_path / "a.dzt", 4001), write_line(tmp_path / "b.dzt", 100)
    archive = zipped(tmp_path / "lines.zip", {"a.dzt": line, "b.dzt": small})
    planted.scene = {"lines.zip/a.dzt": [body(100, 120)]}
    survey = create_survey(road, manager, [archive], positioning=starting_at(0))
    draft = api.post("/api/v1/surveys/drafts/", {"asset": road.pk}, format="json").json()["id"]
    location = announce(api, draft, "a.dzt", line.stat().st_size)["Location"]
    with no_room_beyond(200_000), line.open("rb") as file:
        work()
        refused = api.post("/api/v1/surveys/", {"asset": road.pk, "files": [file]})
        cut = send(api, location, 0, line.read_bytes())
    survey.refresh_from_db()
    assert (survey.status, survey.error, Survey.objects.count()) == ("failed", DISK_FULL, 2)
    assert (refused.status_code, cut.status_code) == (507, 507)

    surveys.retry(survey)
    work()
    assert (Survey.objects.get(pk=survey.pk).status, survey.lines.count(), survey.findings.count()) == ("done", 2, 1)
    offset = int(api.head(location)["Upload-Offset"])
    assert send(api, location, offset, line.read_bytes()[offset:]).status_code == 204
    assert SourceFile.objects.get(survey=draft).path.read_bytes() == line.read_bytes()
