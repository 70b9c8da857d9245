"""No page asks more questions of the database as findings multiply, and none has to count them."""

from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.scenes import body, point, starting_at
from underfoot.inspections.api import paging
from underfoot.inspections.browsing import listing
from underfoot.inspections.presentation import rows
from underfoot.inspections.reviewing import reviews

MOST_QUERIES = {
    "/api/v1/maps/{asset}/tiles/6/32/21/": 5,
    "/api/v1/maps/{asset}/tiles/12/2104/1352/": 9,
    "/api/v1/maps/{asset}/strip/": 13,
    "/assets/{asset}/": 39,
    "/assets/{asset}/findings/": 21,
    "/assets/{asset}/findings/?min_score=0.5&order=worst": 21,
    "/assets/{asset}/findings/?since=2000-01-01": 21,
    "/api/v1/defects/?asset={asset}": 9,
    "/api/v1/findings/?asset={asset}": 9,
    "/assets/{asset}/review/": 23,
    "/api/v1/defects/queue/?asset={asset}": 9,
    "/assets/{asset}/segments/": 17,
    "/lines/{line}/radargram/": 22,
    "/api/v1/radargrams/{line}/window/": 9,
    "/": 12,
}


@pytest.fixture
def get(client, manager):
    client.force_login(manager)
    return client.get


def test_each_view_makes_a_fixed_number_of_queries(get, planted, road):
    counts = []
    planted(road, [], positioning=starting_at(0))  # The map says more of an asset with two surveys.
    for start_m, step in (0, 900), (150, 25):
        found = [one for at in range(20, 950, step) for one in (body(at, at + 8), point(at + 15))]
        line = planted(road, found, positioning=starting_at(start_m)).lines.get()
        planted(road, found)  # A finding with no place is named by its line.
        made = {}
        for path in MOST_QUERIES:
            with CaptureQueriesContext(connection) as queries:
                assert get(path.format(asset=road.pk, line=line.pk)).status_code == 200
            made[path] = len(queries)
        counts.append(made)
    few, many = counts
    assert {path: count for path, count in many.items() if count > min(few[path], MOST_QUERIES[path])} == {}


def test_a_list_too_long_to_count_says_so_and_can_be_read_to_its_end(get, planted, road, manager, monkeypatch):
    planted(road, [*map(point, range(20, 900, 100)), body(950, 960)], positioning=starting_at(0))
    reviews.review(road.defects.first(), manager, "rejected")
    monkeypatch.setattr(listing, "MOST_COUNTED", 3)
    monkeypatch.setattr(paging.Pages, "page_size", 2)

    pages = [get("/api/v1/defects/", {"min_score": 0.5}).json()]
    while pages[-1]["next"]:
        pages.append(get(pages[-1]["next"]).json())
    assert [page["count"] for page in pages] == [None, None, None, None, 10]
    assert [one["id"] for page in pages for one in page["features"]] == [one.pk for one in road.defects.all()]
    for query, count in ({}, 10), ({"rating": "inventory"}, 8), ({"state": "rejected", "change": "new"}, 1):
        assert get("/api/v1/defects/", query).json()["count"] == count
    assert get("/api/v1/defects/queue/").json()["count"] == 9


def test_tallies_count_only_what_the_caller_may_see(client, planted, road, django_user_model):
    planted(road, [point(100)], positioning=starting_at(0))
    client.force_login(django_user_model.objects.create_user("other"))
    assert client.get("/api/v1/defects/", {"asset": road.pk}).json()["count"] == 0


def test_previous_and_next_follow_the_list_through_ties_and_findings_with_no_place(get, planted, road):
    planted(road, [point(100), point(100, depth_m=1.2), point(50)], positioning=starting_at(0))
    planted(road, [point(10), point(20)])
    order = [None, *(one.pk for one in rows.defects(road)), None]

    assert len(order) == 7
    for before, pk, after in zip(order, order[1:], order[2:], strict=False):
        assert get(reverse("finding", args=[pk])).context["neighbours"] == {"previous": before, "next": after}


def test_a_survey_lists_all_that_it_saw_wherever_they_have_since_been_put(get, planted, road):
    def listed(**query):
        return {one["id"] for one in get("/api/v1/defects/", query).json()["features"]}

    first = planted(road, [body(100, 110), body(500, 510)], positioning=starting_at(0), surveyed_on=date(2025, 1, 1))
    seen = {finding.defect_id for finding in first.findings.all()}
    later = [body(98, 108), body(502, 512), body(900, 910)]
    second = planted(road, later, positioning=starting_at(0), surveyed_on=date(2026, 1, 1))
    assert {one.survey_id for one in road.defects.all()} == {second.pk}
    assert listed(survey=first.pk) == listed(until="2025-06-01") == seen < listed(survey=second.pk)

    unplaced = planted(road, [point(10)], surveyed_on=date(2024, 1, 1))
    assert listed(until="2025-06-01") == seen | {unplaced.findings.get().defect_id}
    assert listed(survey=planted(road, [], positioning=starting_at(0)).pk) == set()
