"""Work that is given to someone."""

from datetime import date

import numpy as np
import pytest
from django.test import Client

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.scenes import body, northwards
from tests.stack import PASSWORD
from underfoot.inspections.accounts import access
from underfoot.inspections.alerts import texts
from underfoot.inspections.assets import change_asset
from underfoot.inspections.browsing import worklist
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.placing.recompute import place_asset
from underfoot.inspections.rating import figures, ratings
from underfoot.inspections.rating.work_lengths import work_lengths
from underfoot.inspections.reviewing import assignments, regrouping, reviews

VOIDS = [body(100, 120), body(160, 180), body(800, 820)]


@pytest.fixture
def crew(project):
    access.create_user("crew", PASSWORD)
    return access.set_member(project, "crew", "inspector")


@pytest.fixture
def defects(planted, road):
    planted(road, VOIDS, fixes=northwards(0))
    return list(road.defects.order_by("along_from_m"))


def assigned(road):
    return list(road.defects.current().order_by("along_from_m").values_list("assignee__username", "order_number"))


def test_a_work_length_is_assigned_and_shows_near_its_assignee(defects, road, crew, send, signed_in, manager, planted):
    assert send("work", road, "assign", assignee="crew") == "Tick the work to assign."
    ticked = f"{defects[0].pk} {defects[1].pk} "
    assert not send("work", road, "assign", defects=ticked, assignee="crew")
    assert not send("work", road, "assign", defects=ticked, order_number="WO-<7>")
    planted(road, [*VOIDS, body(230, 250)], fixes=northwards(0))

    assert assigned(road) == [("crew", "WO-<7>")] * 2 + [(None, "")] * 2
    page = signed_in.get(f"/assets/{road.pk}/work/").text
    assert "1 unassigned" in page and "WO-&lt;7&gt;" in page
    phone = Client()
    phone.force_login(crew.user)
    assert list(phone.get("/nearby/").context["own_work"]) == defects[:2]
    near = phone.get("/nearby/", {"lon": 5, "lat": 52, "mine": "on"})
    assert [one["defect"] for one in near.context["suspects"]] == defects[:2]

    reviews.review(road.defects.get(pk=defects[0].pk), manager, "rejected")
    assert list(phone.get("/nearby/").context["own_work"]) == defects[1:2]
    access.remove_member(crew)
    assert assigned(road)[:2] == [(None, "WO-<7>")] * 2


def test_an_assignment_outlasts_a_merge_and_can_then_be_cleared(defects, road, crew, send, manager):
    assert not send("finding", defects[1], "assign", assignee="crew", order_number="7")
    kept = regrouping.merge(defects[0], defects[1], manager)
    assert assigned(road) == [("crew", "7"), (None, "")]

    assignments.assign(road, [kept.pk], assignee=None, order_number=None)
    place_asset(road)
    assert assigned(road) == [(None, "")] * 2


def test_the_api_assigns_to_members_only(defects, road, crew, signed_in):
    def assign(**given):
        return signed_in.post("/api/v1/defects/assign/", {"defects": [defects[2].pk]} | given, "application/json")

    access.create_user("stranger", PASSWORD)
    assert "not an active member" in assign(assignee="stranger").json()["detail"]
    assert assign(assignee="crew", defects=[defects[2].pk, 10**12]).status_code == 400
    assert assign(assignee="crew", order_number="9").status_code == 204

    (found,) = signed_in.get("/api/v1/defects/", {"assignee": "crew"}).json()["features"]
    assert (found["id"], found["properties"]["assignee"]) == (defects[2].pk, "crew")
    lengths = signed_in.get(f"/api/v1/assets/{road.pk}/work-lengths/").json()
    assert sorted((one["assignees"], one["order_numbers"]) for one in lengths) == [([], []), (["crew"], ["9"])]


def test_the_defects_csv_ends_in_the_assignment(defects, road, crew, manager, work):
    assignments.assign(road, [defects[0].pk], assignee="crew", order_number="=7")
    first, second, _ = csv_rows(issued(road, manager, work, "defects_csv").path.read_bytes())
    assert list(first.items())[-3:] == [("asset", road.name), ("assignee", "crew"), ("order_number", "'=7")]
    assert (second["assignee"], second["order_number"]) == ("", "")


def measure_asphalt(road, *thicknesses_m):
    """In each of the first segments, against a design of 0.2 m."""
    survey, road.design_thickness = road.surveys.get(), {"asphalt_m": 0.2}
    road.save()
    made = [
        figures.figure_of(segment.pk, survey.pk, "asphalt_m", np.array([thickness_m]), 1)
        for segment, thickness_m in zip(road.segments.all(), thicknesses_m, strict=False)
    ]
    figures.replace(survey, ["asphalt_m"], made)
    ratings.rate(road)


def measured_work(road):
    lengths = (one for one in work_lengths(road) if one.segments)
    return [(one.name, one.rating, one.assignees, one.order_numbers) for one in lengths]


def test_thin_asphalt_is_work_that_can_be_assigned_and_outlasts_new_segments(
    defects, road, crew, send, signed_in, manager, work
):
    measure_asphalt(road, 0.1, 0.1, 0.17, 0.1)  # The first has voids too, and the third is only monitored.
    first, _, third, fourth = (one.pk for one in road.segments.all()[:4])
    assert not send("work", road, "assign", segments=f"{first} {first + 1} ", assignee="crew")
    address = f"/api/v1/assets/{road.pk}/assign/"
    for segments, status in (([first, first + 1, fourth], 204), ([third], 400), ([], 400)):
        answer = signed_in.post(address, {"segments": segments, "order_number": "WO-9"}, "application/json")
        assert answer.status_code == status

    expected = [("K0+000 to K0+200", "plan", ["crew"], ["WO-9"]), ("K0+300 to K0+350", "plan", [], ["WO-9"])]
    assert measured_work(road) == expected and assigned(road) == [(None, "")] * 3
    assert "2 places were assigned" in texts.alert(Event.objects.filter(kind="work_assigned"))[0]
    _, digest = texts.digest(date.today(), [], {"defect_count": 0}, worklist.places_assigned_to(crew.user))
    assert "K0+000 to K0+200 · Asphalt" in digest and "order WO-9" in digest and "K0+300" not in digest
    dig_list = " ".join(pdf_pages(issued(road, manager, work, "dig_list").path.read_bytes()))
    assert "5 places" in dig_list and "crew" in dig_list and dig_list.count("WO-9") == 2
    assert "the depths of its layers were tested on simulation only" in dig_list

    change_asset(road, segment_size_m=50)
    measure_asphalt(road, *[0.1] * 4, 0.2, 0.2, 0.1, 0.1)
    assert measured_work(road) == expected
    access.remove_member(crew)
    assert measured_work(road)[0][2:] == ([], ["WO-9"])
