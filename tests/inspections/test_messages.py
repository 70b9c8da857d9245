"""Faults, warnings and reasons keep their codes in the database, and are put into words where they are shown."""

import pytest
from rest_framework.test import APIClient

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.scenes import body, starting_at
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections.models import Project
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import corrections
from underfoot.messages import Message

COARSE = Message("traces_too_far_apart", "traces are {:.3g m} apart", 0.3048)


@pytest.fixture
def survey(planted, road, manager, tmp_path):
    """In a project in feet: a line that runs 30 m past the road's end, and a file that is cut off."""
    Project.objects.update(units="ft")
    road.refresh_from_db()
    (tmp_path / "cut 2 m.dzt").write_bytes(b"{not a radar file}")
    found = [body(200, 210, depth_m=0.15), NotAssessed(400, 500, COARSE)]
    made = planted(road, found, positioning=starting_at(280), files=[tmp_path / "cut 2 m.dzt"])
    reviews.review(road.defects.get(), manager, "confirmed")
    return made


@pytest.fixture
def api(manager):
    api = APIClient()
    api.force_authenticate(manager)
    return lambda path: api.get(f"/api/v1/{path}").json()


def test_pages_and_reports_are_in_feet_and_the_api_in_metres_with_codes(survey, road, manager, client, api, work):
    client.force_login(manager)
    page = client.get(f"/surveys/{survey.pk}/").text
    pdf = " ".join(pdf_pages(issued(road, manager, work, "pdf").path.read_bytes()))
    for shown in (page, pdf):
        assert "runs 98 ft past the end" in shown and "traces are 1 ft apart" in shown and "cut 2 m.dzt" in shown
        assert "m past" not in shown and "m apart" not in shown
    assert page.count("ends inside its header") == 1
    rule = "Void with under {} of cover, or of unknown depth"
    assert rule.format("0.6562 ft") in pdf and "0.2 m of cover, or of" not in pdf
    assert rule.format("0.6562 ft") in client.get(f"/assets/{road.pk}/segments/").text
    assert csv_rows(issued(road, manager, work, "defects_csv").path.read_bytes())[0]["rule"] == rule.format("0.6562 ft")

    assert api("defects/")["features"][0]["properties"]["rule"] == rule.format("0.2 m")
    answer = api(f"surveys/{survey.pk}/")
    said = dict(zip(answer["warning_codes"], answer["warnings"], strict=True))
    assert said["past_the_end"] == "line.dzt: The line runs 30 m past the end of the asset."
    assert {one["name"]: one["error_code"] for one in answer["files"]} == {"cut 2 m.dzt": "invalid", "line.dzt": ""}
    stretch = api("lines/")["results"][0]["not_assessed"][0]
    assert (stretch["code"], stretch["reason"]) == ("traces_too_far_apart", "traces are 0.305 m apart")


def test_plain_text_from_an_earlier_release_still_shows(survey, manager, client, api):
    survey.lines.update(read_warnings=["is {odd} by 2 m"])
    survey.files.filter(name="cut 2 m.dzt").update(error='{"code": 1}')
    corrections.set_positioning(survey, starting_at(0))
    client.force_login(manager)
    page = client.get(f"/surveys/{survey.pk}/").text
    assert "line.dzt: is {odd} by 2 m" in page and "{&quot;code&quot;: 1}" in page
    line = api("lines/")["results"][0]
    assert (line["warnings"][0], line["warning_codes"][0]) == ("is {odd} by 2 m", "")


def test_a_tracks_warnings_keep_their_codes_but_a_caller_cannot_forge_one(survey, manager, api, tmp_path):
    (track := tmp_path / "track.csv").write_text("trace,lon,lat\n0,5,52\n1000,5,52.0009\nTotal\n")
    corrections.import_track(survey, track)
    assert "rows_left_out" in api("lines/")["results"][0]["warning_codes"]

    forged = {"code": "x", "template": "{0.__class__}", "values": [1]}
    points = [{"trace": 0, "chainage": "0"}, {"trace": 1000, "chainage": "100"}]
    caller = APIClient()
    caller.force_authenticate(manager)
    for warnings, status in (([forged], 400), ([], 200)):
        body = {"positioning": {"kind": "tie_points", "points": points, "warnings": warnings}}
        assert caller.post(f"/api/v1/surveys/{survey.pk}/positioning/", body, format="json").status_code == status
