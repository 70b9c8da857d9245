"""A slip is refused or can be put right, and no page says what is not so."""

import re
from datetime import datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from tests.aerial import builders as build
from tests.scenes import body, point, starting_at, write_line
from tests.stack import PASSWORD, ROAD
from underfoot import units
from underfoot.errors import InputError
from underfoot.geo.notation import parse_chainage
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import health
from underfoot.inspections.maps import sheet
from underfoot.inspections.models import Project, RunItem
from underfoot.simulation.photo_writer import write_photo
from underfoot.workers.dispatch import perform


def test_a_running_survey_says_when_no_worker_is_left(signed_in, planted, road, manager, tmp_path):
    planted.scene = {}
    survey = create_survey(road, manager, [write_line(tmp_path / "line.dzt")])
    perform("survey", survey.pk)
    perform("runitem", RunItem.objects.first().pk)
    health.beat("reports@here", queue="reports")
    page = signed_in.get(reverse("survey", args=[survey.pk])).text
    assert "Stopped at 50%" in page and "No worker is running" in page and "the work goes on" not in page
    health.beat("radar@here", queue="radar")
    assert "the work goes on" in signed_in.get(reverse("survey", args=[survey.pk])).text


def test_an_assets_kind_can_be_changed_to_one_that_suits_its_shape(send, planted, road, project):
    planted(road, [body(100, 120)], positioning=starting_at(0))
    assert not send("settings", road, "general", kind="railway")
    assert road.kind == "railway" and "mud pumping" in road.surveys.get().warnings[0]
    assert "needs a centre-line" in send("geometry", road, "shape", source="grid", size_x_m=5, size_y_m=5)
    with pytest.raises(InputError, match=r"a line 35\.6 km long"):
        assets.create_asset(project, "Yard", "site", ROAD | {"coordinates": [[5, 52], [5, 52.32]]})
    assert (road.segments.count(), project.assets.count()) == (4, 1)


def test_an_empty_asset_and_then_its_project_can_be_deleted(send, planted, road, project):
    survey = planted(road, [])
    assert "has assets" in send("members", project, "delete")
    assert "has surveys" in send("settings", road, "delete")
    assert not send("survey", survey, "delete")
    assert not send("settings", road, "delete")
    assert not send("members", project, "delete")
    assert not Project.objects.exists()


def test_adding_a_member_again_changes_no_role(send, project):
    access.set_member(project, access.create_user("ivan", PASSWORD).username, "manager")
    assert "already a member" in send("members", project, "member", username="ivan", new_role="viewer")
    assert project.memberships.get(user__username="ivan").role == "manager"
    assert not send("members", project, "role", username="ivan", new_role="viewer")
    with pytest.raises(InputError, match="ivan already exists"):
        access.create_user("Ivan", PASSWORD)


def test_a_sign_in_does_not_outlast_a_deactivation(signed_in, admin_client, admin_user, manager):
    for is_active in (False, True):
        access.set_active(manager, is_active, admin_user)
    assert (signed_in.get("/").status_code, admin_client.get("/").status_code) == (302, 200)


def test_a_date_in_the_future_is_refused_and_a_cameras_is_not_believed(
    send, planted, project, manager, work, marks, tmp_path
):
    levee = assets.create_asset(project, "Levee", "embankment")
    later = timezone.localdate() + timedelta(days=35 * 365)
    assert "to today" in send("upload", levee, "upload", surveyed_on=later)
    write_photo(tmp_path / "a.jpg", Image.new("RGB", (400, 300), "green"), build.pose(), 24, datetime(later.year, 1, 1))
    survey = create_survey(levee, manager, [tmp_path / "a.jpg"])
    work()
    assert "to today" in send("survey", survey, "details", surveyed_on=later)
    assert survey.surveyed_on is None and "cannot be right" in survey.warnings[0]


def test_papers_in_a_flight_are_no_faults_and_its_map_opens_on_its_ground(project, manager, work, marks, tmp_path):
    levee = assets.create_asset(project, "Levee", "embankment")
    others = [tmp_path / name for name in ("LICENSE", "ties.json", "cut.dzt")]
    for path in others:
        path.write_text("{}")
    survey = create_survey(levee, manager, [build.drone_jpeg(tmp_path / "a.jpg", pitch_deg=-45), *others])
    work()
    survey.refresh_from_db()
    assert [file.name for file in survey.files.exclude(error="")] == ["cut.dzt"]
    assert "Kept, but not read: LICENSE, ties.json." in survey.warnings
    assert sheet._globe_boxes(levee)["whole"][3] > build.lonlat(0, 50)[1]


def test_a_bare_station_that_may_be_feet_is_refused():
    with pytest.raises(InputError, match="feet or stations"):
        parse_chainage("1800", "station")
    assert {parse_chainage(text, "station") for text in ("18", "18+00", "1800 ft")} == {548.64}


def test_a_models_limits_are_in_the_projects_unit():
    with units.using(units.FOOT):
        assert (
            units.converted("0.2 m of cover, 1 to 3 m, 400 MHz, 5 mm")
            == "0.66 ft of cover, 3.28 to 9.84 ft, 400 MHz, 5 mm"
        )


def test_cover_is_in_inches_in_a_project_in_feet(send, signed_in, planted, road):
    planted(road, [point(100, depth_m=0.0762)], positioning=starting_at(0))
    assert not send("members", road.project, "change", units="ft")
    assert not send("settings", road, "general", minimum_cover_m=2)
    assert road.minimum_cover_m == 0.0508 and "2 in" in signed_in.get(reverse("settings", args=[road.pk])).text
    page = signed_in.get(reverse("finding", args=[road.defects.get().pk])).text
    low, high = map(float, re.search(r"3\.0 in \((\S+) to (\S+)\)", page).groups())
    assert 1 < low < 3 < high < 5


def test_the_api_changes_a_kind_and_deletes_an_empty_project(signed_in, road, project):
    asset, of_project = f"/api/v1/assets/{road.pk}/", f"/api/v1/projects/{project.pk}/"
    assert signed_in.patch(asset, {"kind": "embankment"}, "application/json").json()["kind"] == "embankment"
    assert [signed_in.delete(path).status_code for path in (of_project, asset, of_project)] == [400, 204, 204]
