"""Work stays in proportion to the change, whatever the planner knows and however long the centre-line."""

import json
from contextlib import contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.inspections.api import conftest as api_fixtures
from tests.scenes import body, point, starting_at
from underfoot.inspections import assets, bulk, shapes
from underfoot.inspections.models import Review
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import surveys

api, as_user = api_fixtures.api, api_fixtures.as_user
BODIES = 400


def rows_handled(node):
    """The most that any step of a plan handled."""
    rows = node["Actual Rows"] + sum(count for name, count in node.items() if name.startswith("Rows Removed"))
    return max([node["Actual Loops"] * rows, *map(rows_handled, node.get("Plans", ()))])


@contextmanager
def worst_plans():
    """Every join is a nested loop, as when new rows are taken for few. Yields the rows that each query handled."""
    handled = {}

    def explained(notice):
        if "plan:" in notice.message_primary:
            plan = json.loads(notice.message_primary.partition("plan:")[2])
            handled[plan["Query Text"]] = max(rows_handled(plan["Plan"]), handled.get(plan["Query Text"], 0))

    options = {
        "log_min_duration": 1,
        "log_analyze": "on",
        "log_timing": "off",
        "log_format": "json",
        "log_level": "notice",
    }
    with connection.cursor() as cursor:
        cursor.execute(
            "ANALYZE; LOAD 'auto_explain'; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
        )
        for name, value in options.items():
            cursor.execute(f"SET LOCAL auto_explain.{name} = '{value}'")
    connection.connection.add_notice_handler(explained)
    try:
        yield handled
    finally:
        connection.connection.remove_notice_handler(explained)


def test_no_plan_pairs_each_new_finding_with_each(planted, road, manager, monkeypatch):
    monkeypatch.setattr(bulk, "MANY_ROWS", BODIES)
    for start_m in (0, 100, 200):
        planted(road, [*map(point, range(10, 990, 4))], positioning=starting_at(start_m))
    long = assets.create_asset(
        road.project, "Long", "road", {"type": "LineString", "coordinates": [[6, 52], [6, 52.05]]}
    )
    found = [body(trace, trace + 2) for trace in range(4, 8 * BODIES, 8)]
    with worst_plans() as handled:
        first, _ = (planted(long, found, traces=8 * BODIES, spacing_m=1, positioning=starting_at(0)) for _ in range(2))
        made, _ = reviews.review_many(list(long.defects.all()), manager, "rejected")
        surveys.delete_survey(first)
    assert len(made) == BODIES and handled
    assert {query: rows for query, rows in handled.items() if rows > BODIES**2 / 10} == {}


@pytest.mark.parametrize("given", [{"verdict": "rejected"}, {"verdict": "confirmed", "label": "loosening"}])
def test_reviewing_many_makes_no_more_queries_than_reviewing_few(planted, road, api, given):
    found = [one for at in range(20, 950, 20) for one in (body(at, at + 4), body(at + 10, at + 12, score=0.4))]
    planted(road, {"a.dzt": found, "b.dzt": found}, positioning=starting_at(0))
    ids, counts = list(road.defects.current().order_by("along_from_m").values_list("pk", flat=True)), []
    for some in (ids[:4], ids[4:]):
        with CaptureQueriesContext(connection) as queries:
            sent = given | {"defects": [{"id": pk, "version": 0} for pk in some]}
            assert len(api.post("/api/v1/defects/review-many/", sent, format="json").json()["reviews"]) == len(some)
        counts.append(len(queries))
    assert len(ids) > 40 and counts[1] <= counts[0] + 5
    assert set(road.defects.current().values_list("state", flat=True)) == {given["verdict"]}
    assert all(set(map(int, one.before)) == {tie.pk for tie in one.findings.all()} for one in Review.objects.all())


def test_renaming_and_listing_assets_leave_the_centre_line_alone(api, road, monkeypatch):
    monkeypatch.setattr(assets, "shape_of", lambda _: 1 / 0)
    renamed = api.patch(f"/api/v1/assets/{road.pk}/?geometry=false", {"name": "New"}, format="json").json()
    assert api.get("/api/v1/assets/").json()["results"] == [renamed]
    assert renamed["name"] == "New" and "geometry" not in renamed
    (whole,) = api.get("/api/v1/assets/?geometry=true").json()["results"]
    assert (
        whole == api.get(f"/api/v1/assets/{road.pk}/").json() == renamed | {"geometry": json.loads(road.geometry.json)}
    )


def test_long_centre_lines_do_not_pile_up_in_memory(road):
    road.geometry = shapes.stored({"type": "LineString", "coordinates": [[5, 52 + i / 1e5] for i in range(120_000)]})
    for start_m in range(4):
        road.chainage = {"start_m": start_m}
        assert shapes.shape_of(road).chainage_at(0) == start_m
    assert len(shapes._shape.cache) == 2
