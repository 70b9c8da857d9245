import hashlib
import io
import json
import resource
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.scenes import point, write_line
from underfoot.inspections.models import SourceFile, Survey


@pytest.fixture
def line(tmp_path):
    return write_line(tmp_path / "source.dzt", traces=200).read_bytes()


@pytest.fixture
def upload(api, road, planted, work):
    planted.scene = {}

    def send(*files, **fields):
        data = {"asset": road.pk, "files": [SimpleUploadedFile(*file) for file in files]} | fields
        answer = api.post("/api/v1/surveys/", data)
        if answer.status_code != 201:
            return answer
        assert answer.json()["status"] == "queued"
        work()
        return api.get(f"/api/v1/surveys/{answer.json()['id']}/").json()

    return send


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def line_names(api):
    return [line["name"] for line in api.get("/api/v1/lines/").json()["results"]]


def test_bad_files_fail_alone_and_are_kept(api, upload, line):
    files = {"good.DZT": line, "empty.dzt": b"", "cut.dzt": line[:300], "notes.xyz": b"words", "bad.zip": b"PK words"}
    survey = upload(*files.items(), start_chainage="K0+010")
    assert (survey["status"], survey["progress"], line_names(api)) == ("done", 1, ["good.DZT"])
    for file in survey["files"]:
        content = files[file["name"]]
        assert file["sha256"] == hashlib.sha256(content).hexdigest()
        assert b"".join(api.get(f"/api/v1/files/{file['id']}/original/").streaming_content) == content
        assert bool(file["error"]) == (file["name"] != "good.DZT")
        assert not file["error"] or f"{file['name']}: {file['error']}" in survey["warnings"]
    assert all(source.path.stat().st_mode & 0o222 == 0 for source in SourceFile.objects.all())


def test_a_survey_with_nothing_readable_fails_with_the_name_and_the_cause(upload):
    survey = upload(("empty.dzt", b""))
    assert survey["status"] == "failed" and "empty.dzt: is empty" in survey["error"]
    assert len(survey["files"]) == 1


def test_archives_folders_and_namesakes_all_give_lines(api, upload, line, planted):
    planted.scene = {"day.zip/inner.zip/b.dzt": [point(50)]}
    archive = zipped({"site/a.dzt": line, "site/empty.dzt": b"", "inner.zip": zipped({"b.dzt": line})})
    files = [("day.zip", archive), ("x.dzt", line), ("x.dzt", line), ("c.dzt", line), ("read me.doc", b"words")]
    survey = upload(*files, paths=["day.zip", "x.dzt", "x.dzt", "job/north/c.dzt", "job/read me.doc"])
    assert set(line_names(api)) == {"day.zip/site/a.dzt", *planted.scene, "x.dzt", "2/x.dzt", "job/north/c.dzt"}
    assert {file["name"]: file["error"] for file in survey["files"] if file["error"]} == {
        "day.zip": "site/empty.dzt: is empty"
    }
    assert "Kept, but not read: job/read me.doc." in survey["warnings"]
    (finding,) = api.get("/api/v1/findings/").json()["features"]
    assert api.get(finding["properties"]["crop"], headers={"Accept": "image/png"}).content.startswith(b"\x89PNG")


def test_more_files_than_may_be_open_at_once(upload, line):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        survey = upload(("a.dzt", line), *((f"{number}.txt", b"words") for number in range(300)))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (survey["status"], len(survey["files"])) == ("done", 301)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"start_chainage": "somewhere"}, "somewhere"),
        ({"start_chainage": "K9+000"}, "never occurs"),
        ({"direction": "decreasing"}, "needs a start chainage"),
        ({"detectors": "hyperbola,ghosts"}, "ghosts"),
        ({"paths": ["../a.dzt"]}, "cannot be used"),
        ({"setup": json.dumps({"antenna_mhz": 0.4})}, "antenna_mhz must be from"),
        ({"positioning": json.dumps({"kind": "grid", "x_m": 0})}, "y_m"),
    ],
)
def test_a_wrong_field_is_refused_with_its_cause(upload, line, fields, cause):
    answer = upload(("a.dzt", line), **fields)
    assert answer.status_code == 400 and cause in answer.json()["detail"]
    assert not Survey.objects.exists()


def test_an_upload_past_the_limit_is_refused(upload, line, settings):
    settings.UPLOAD_MAX_BYTES = 10_000
    answer = upload(("a.dzt", line))
    assert answer.status_code == 413 and "at most" in answer.json()["detail"]


def test_corrections_by_the_api(api, upload, line, planted):
    planted.scene = {"a.dzt": [point(50)]}
    path = f"/api/v1/surveys/{upload(('a.dzt', line), start_chainage='100', direction='decreasing')['id']}"

    def after(route, data, format="json"):
        answer = api.post(route, data, format=format)
        assert answer.status_code == 200, answer.json()
        return api.get("/api/v1/findings/").json()["features"][0]["properties"]

    assert after(f"{path}/setup/", {"setup": {"trace_spacing_m": 0.2}})["chainage_m"] == pytest.approx(90)
    moved = after(f"{path}/positioning/", {"positioning": {"kind": "chainage", "start": "K0+200"}})
    assert moved["chainage_m"] == pytest.approx(210)
    ties = SimpleUploadedFile("ties.csv", b"trace,chainage\n0,K0+020\n100,K0+042\n")
    assert after(f"{path}/tie-points/", {"file": ties}, "multipart")["chainage_m"] == pytest.approx(31)
    track = SimpleUploadedFile("track.csv", b"trace,lon,lat\n0,5.0,52.0\n199,5.0,52.000358\n")
    tracked = after(f"{path}/track/", {"file": track, "antenna_forward_m": 1}, "multipart")
    assert tracked["chainage_m"] == pytest.approx(11, abs=0.1)
    finding = api.get("/api/v1/findings/").json()["features"][0]["id"]
    assert after(f"/api/v1/findings/{finding}/known-depth/", {"depth_m": 0.4})["depth_m"] == pytest.approx(
        0.4, rel=0.01
    )


def test_only_the_name_and_date_of_a_finished_survey_can_be_patched(api, upload, line):
    path = f"/api/v1/surveys/{upload(('a.dzt', line), name='Spring')['id']}/"
    dated = api.patch(path, {"surveyed_on": "2020-03-04"}, format="json").json()
    assert (dated["name"], dated["surveyed_on"], dated["status"]) == ("Spring", "2020-03-04", "done")
    assert api.patch(path, {"name": "March"}, format="json").json()["surveyed_on"] == "2020-03-04"
    assert api.patch(path, {"name": "April", "start_chainage": "5"}, format="json").status_code == 400
    assert api.get(path).json()["name"] == "March"
