"""Work that is given to someone."""

import pytest
from django.test import Client

from tests.scenes import body, northwards
from tests.stack import PASSWORD
from underfoot.inspections.accounts import access
from underfoot.inspections.placing.recompute import place_asset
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
