"""Resumable uploads, drafts, cancelling and retrying."""

from hashlib import sha256

import pytest

from tests.inspections.api.tus import announce, send
from tests.scenes import body, starting_at, write_line
from underfoot.analyses import definition
from underfoot.inspections.jobs import health
from underfoot.inspections.models import RunItem, SourceFile, Survey
from underfoot.workers.dispatch import perform


@pytest.fixture
def draft(api, road):
    return api.post("/api/v1/surveys/drafts/", {"asset": road.pk, "start_chainage": "0"}, format="json").json()["id"]


def put(api, draft, name, content):
    location = announce(api, draft, name, len(content))["Location"]
    assert send(api, location, 0, content).status_code == 204
    return location


def test_a_file_goes_on_from_where_it_broke_off(api, draft):
    content = bytes(range(256)) * 40
    known = {"sha256": sha256(content).hexdigest()}
    location = announce(api, draft, "día 1/a.dzt", len(content), **known)["Location"]
    assert send(api, location, 0, content[:3000])["Upload-Offset"] == "3000"
    assert "has not all arrived" in api.post(f"/api/v1/surveys/{draft}/start/").json()["detail"]

    assert announce(api, draft, "día 1/a.dzt", len(content), **known)["Location"] == location
    assert api.head(location)["Upload-Offset"] == "3000"
    assert send(api, location, 0, content).status_code == 409
    assert send(api, location, 3000, content[3000:] + b"!").status_code == 413
    assert send(api, location, 3000, content[3000:]).status_code == 204
    source = SourceFile.objects.get()
    assert (source.name, source.sha256, source.path.read_bytes()) == ("día 1/a.dzt", known["sha256"], content)


def test_a_file_with_the_wrong_hash_is_not_kept(api, draft):
    location = announce(api, draft, "a.dzt", 3, sha256=sha256(b"abc").hexdigest())["Location"]
    assert "SHA-256" in send(api, location, 0, b"abd").json()["detail"]
    assert (api.head(location)["Upload-Offset"], SourceFile.objects.count()) == ("0", 0)


def test_a_namesake_replaces_a_file_and_bad_names_and_sizes_are_refused(api, draft):
    put(api, draft, "a.dzt", b"first")
    put(api, draft, "a.dzt", b"other")
    assert SourceFile.objects.get().path.read_bytes() == b"other"
    assert [announce(api, draft, name, 1).status_code for name in ("../a", "a.dzt/b", "")] == [400] * 3
    assert [announce(api, draft, "b", size).status_code for size in (10**15, -1, "many")] == [413, 400, 400]


def test_a_draft_shows_what_was_understood_before_it_runs(api, road, draft, planted, work, tmp_path):
    planted.scene, survey = {"a.dzt": [body(100, 120)]}, f"/api/v1/surveys/{draft}/"
    put(api, draft, "a.dzt", write_line(tmp_path / "a.dzt").read_bytes())
    empty = announce(api, draft, "b.dzt", 0)["Location"]
    api.post(f"{survey}read/")
    work()
    read = api.get(survey).json()
    assert (read["status"], read["stage"], read["lines"], planted.inferences) == ("draft", "ready", 1, 0)
    assert [file["error"] for file in read["files"]] == ["", "is empty"]
    assert {segment.assessment for segment in road.segments.all()} == {"not_surveyed"}

    assert api.delete(empty).status_code == 204
    assert api.patch(survey, {"start_chainage": "200"}, format="json").json()["stage"] == "uploading"
    api.post(f"{survey}start/")
    work()
    assert (api.get(survey).json()["status"], road.defects.get().along_from_m) == ("done", pytest.approx(210))
    assert "has been started" in announce(api, draft, "c.dzt", 1).json()["detail"]


def test_the_same_files_under_other_names_are_recognised_and_double_nothing(api, road, draft, planted, work, tmp_path):
    first = planted(road, [body(100, 120)], positioning=starting_at(0))
    put(api, draft, "copy.dzt", (tmp_path / "line.dzt").read_bytes())
    assert api.post(f"/api/v1/surveys/{draft}/read/").json()["duplicate_of"] == first.pk
    again = planted(road, [body(100, 120)], positioning=starting_at(0))
    assert "the same files" in again.warnings[0]
    assert road.defects.count() == 1


def test_a_cancelled_survey_goes_on_without_repeating_work(api, road, draft, planted, work, tmp_path):
    planted.scene, survey = {"a.dzt": [body(100, 120)], "b.dzt": [body(500, 520)]}, f"/api/v1/surveys/{draft}/"
    api.patch(survey, {"detectors": ["road_voids"]}, format="json")
    for name in planted.scene:
        put(api, draft, name, write_line(tmp_path / name).read_bytes())
    api.post(f"{survey}start/")
    perform("survey", draft)
    perform("runitem", RunItem.objects.first().pk)
    running = api.get(survey).json()
    assert (running["items"], running["items_finished"], running["progress"]) == (2, 1, 0.5)
    assert running["seconds_left"] is None
    health.beat("radar@here", queue="radar")
    assert api.get(survey).json()["seconds_left"] is not None

    assert api.post(f"{survey}cancel/").json()["status"] == "cancelled"
    work()
    assert (planted.inferences, road.defects.count()) == (1, 0)
    api.post(f"{survey}retry/")
    work()
    assert (api.get(survey).json()["status"], planted.inferences, road.defects.count()) == ("done", 2, 2)


def test_a_retry_does_only_what_failed(api, road, planted, work, monkeypatch):
    working = definition.detect_line

    def failing(line, *rest, part):
        return 1 / 0 if line.name == "b.dzt" else working(line, *rest, part=part)

    scene = {"a.dzt": [body(100, 120)], "b.dzt": [body(500, 520)]}
    survey = planted(road, scene, positioning=starting_at(0), detectors=["road_voids"])
    monkeypatch.setattr(definition, "detect_line", failing)
    api.post(f"/api/v1/surveys/{survey.pk}/rerun/")
    work()
    monkeypatch.setattr(definition, "detect_line", working)
    api.post(f"/api/v1/surveys/{survey.pk}/retry/")
    work()
    assert (planted.inferences, [defect.number for defect in road.defects.all()]) == (4, [1, 2])
    assert not any("could not be assessed" in warning for warning in Survey.objects.get().warnings)
