"""Many assets at once: their stored summaries, the first page, its map, and a project's summary."""

from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.inspections.reports.scenery import csv_rows, pdf_pages, worn_road
from tests.scenes import body, northwards, point, starting_at
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.browsing import overview
from underfoot.inspections.maps import network
from underfoot.inspections.models.summaries import AssetSummary, DailySummary
from underfoot.inspections.presentation import asset_totals
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import surveys

NEAR, FAR = {"box": "4.99,51.99,5.01,52.01", "zoom": 16}, {"box": "0,50,10,55", "zoom": 7}
WHOLE_ROAD = {"traces": 3501, "positioning": starting_at(0)}


@pytest.fixture
def get(client, manager):
    client.force_login(manager)
    return client.get


def short_road(project, name, lon):
    return assets.create_asset(project, name, "road", {"type": "LineString", "coordinates": [[lon, 52], [lon, 52.001]]})


def drawn(get, view):
    return get("/api/v1/overview/map/", view).json()


def test_a_summary_agrees_with_the_assets_own_page_after_each_change(planted, road, manager):
    def category():
        stored, worked_out = AssetSummary.objects.get(asset=road), asset_totals.summary(road)
        assert stored.coverage == pytest.approx(worked_out.coverage, abs=1e-5)
        assert (stored.open_count, stored.unreviewed_count) == (worked_out.defects, worked_out.unreviewed)
        assert set(stored.lengths_m) == {key for key, count in worked_out.categories.items() if count}
        assert stored.length_m == pytest.approx(road.length_m, abs=0.01)
        return stored.category

    assert category() == "not_assessed"
    survey = planted(road, [body(200, 212, depth_m=0.15), body(1500, 1510, score=0.3)], **WHOLE_ROAD)
    void, weak = road.defects.order_by("along_from_m")
    assert category() == "verify"
    reviews.review(void, manager, "confirmed")
    assert category() == "act_now"
    reviews.review(void, manager, "rejected")
    assert category() == "possible"
    reviews.review(weak, manager, "rejected")
    assert category() == "no_finding"
    surveys.delete_survey(survey)
    assert category() == "not_assessed"


def test_nothing_that_was_not_assessed_looks_sound(get, planted, road, project, manager, tmp_path):
    planted(road, [], **WHOLE_ROAD)
    assert [one["rating"] for one in drawn(get, FAR)["markers"]] == ["no_finding"]

    short_road(project, "Never surveyed", 5.001)
    assert [(one["count"], one["rating"]) for one in drawn(get, FAR)["markers"]] == [(2, "not_assessed")]
    assert overview.projects(manager).get().category == "not_assessed"

    (table := tmp_path / "segments.csv").write_text("name,start,end\nA,K0+000,K0+100\n")
    assets.import_segments(road, table)
    lost = short_road(project, "With no summary", 6)
    AssetSummary.objects.filter(asset=lost).delete()
    assets.create_asset(project, "With no geometry", "site")
    page = get("/").context
    assert {one.rating for one in road.segments.all()} == {"no_finding"}
    assert (page["counts"], page["totals"]["unplaced"]) == ({"not_assessed": 4}, 2)


def test_a_defect_in_no_segment_rates_its_asset_and_is_on_the_map(get, planted, project, manager):
    asset = assets.create_asset(project, "Not drawn yet", "road")
    planted(asset, [body(200, 212, depth_m=0.15)], fixes=northwards(0))
    reviews.review(asset.defects.get(), manager, "confirmed")

    view = drawn(get, NEAR)
    assert [(one["name"], one["rating"]) for one in view["markers"]] == [("Not drawn yet", "act_now")]
    assert [one["id"] for one in view["defects"]] == [asset.defects.get().pk]
    assert get("/").context["urgent"] == [asset]


def test_the_map_draws_segments_then_outlines_then_markers(get, planted, road, manager, monkeypatch, client):
    worn_road(planted, road, manager)
    assert [one["rating"] for one in drawn(get, NEAR)["shapes"]] == ["not_assessed", "verify", "act_now"]
    monkeypatch.setattr(network, "MOST_SEGMENTS", 3)
    assert [one["rating"] for one in drawn(get, NEAR)["shapes"]] == ["act_now"]
    monkeypatch.setattr(network, "MOST_OUTLINES", 0)
    monkeypatch.setattr(network, "MOST_DEFECTS", 0)
    view = drawn(get, NEAR)
    assert (view["shapes"], [one["asset"] for one in view["markers"]], view["has_more_defects"]) == (
        [],
        [road.pk],
        True,
    )
    assert get("/api/v1/overview/map/", {"box": "1,2,nan,4"}).status_code == 400

    client.force_login(access.create_user("outsider", "only-for-these-tests"))
    for query in NEAR, FAR, NEAR | {"project": road.project_id}:
        assert not any(drawn(get, query).values())


def test_a_site_on_a_tied_grid_is_drawn_by_its_cells(get, project, monkeypatch):
    assets.create_asset(project, "Yard", "site", grid={"size_m": [90, 20], "origin": {"lon": 5, "lat": 52}})
    (cells,) = drawn(get, NEAR)["shapes"]
    assert (cells["rating"], len(cells["geometry"]["coordinates"])) == ("not_assessed", 18)
    monkeypatch.setattr(network, "MOST_SEGMENTS", 3)
    assert [one["geometry"]["type"] for one in drawn(get, NEAR)["shapes"]] == ["Polygon"]


def test_urgent_defects_are_those_to_act_on_the_suspects_of_such_and_the_overdue(planted, road, manager, calendar):
    planted(road, [body(200, 212, depth_m=0.15), body(900, 904, depth_m=1.2), point(500)], positioning=starting_at(0))
    shallow, deep = road.defects.filter(label="void").order_by("along_from_m")
    assert list(overview.urgent_defects(manager)) == [shallow]
    calendar.wait(31)
    assert list(overview.urgent_defects(manager)) == [shallow, deep]
    reviews.review(shallow, manager, "repaired")
    assert list(overview.urgent_defects(manager)) == [deep]


def test_queries_and_rows_do_not_grow_with_the_assets(get, planted, road, project, manager):
    def counts():
        made = []
        for path, query in ("/", {}), (f"/projects/{project.pk}/", {}), ("/api/v1/overview/map/", NEAR):
            with CaptureQueriesContext(connection) as queries:
                assert get(path, query).status_code == 200
            made.append(len(queries))
        return made

    worn_road(planted, road, manager)
    few = counts()
    for index in range(24):
        short_road(access.create_project(manager, f"P{index}") if index % 2 else project, f"R{index}", 5 + index / 3000)

    assert counts() == few
    assert (len(get("/").context["page"]), len(get("/", {"page": 2}).context["page"])) == (20, 5)
    assert [one.name for one in get("/", {"q": "r23"}).context["page"]] == ["R23"]
    assert list(get("/", {"only": "action", "q": "\0"}).context["page"]) == [road]
    assert get("/", {"only": "not_assessed"}).context["page"].paginator.count == 24


def test_a_projects_summary_gives_the_change_since_a_day(get, planted, road, project, manager, calendar):
    def table(**query):
        answer = get(f"/api/v1/projects/{project.pk}/summary/csv/", query)
        return {row["asset"]: row for row in csv_rows(answer.getvalue())}

    planted(road, [], traces=2001, positioning=starting_at(0), surveyed_on=calendar.day(), is_simulated=True)
    calendar.wait(2)
    since = calendar.day()
    planted(road, [body(200, 212, depth_m=0.15)], positioning=starting_at(0), surveyed_on=since)
    reviews.review(road.defects.get(), manager, "confirmed")
    assets.create_asset(project, "=Yard", "substation", grid={"size_m": [20, 10]})
    calendar.wait(9)

    north, yard = table(since=since).values()
    lengths = [
        round(float(north[f"{key}_m"])) for key in ("act_now", "no_finding", "not_assessed", "earlier_no_finding")
    ]
    assert lengths == [100, 100, 150, 200]
    assert float(north["ground_not_assessed_m"]) == pytest.approx(150, abs=1)
    facts = ("rating", "earlier_rating", "change", "new_defects", "overdue", "data")
    assert [north[name] for name in facts] == ["act_now", "not_assessed", "worse", "1", "1", "simulated"]
    assert [yard[name] for name in ("asset", "not_assessed_cells", "length_m", "change")] == [
        "'=Yard",
        "2",
        "",
        "added",
    ]
    assert table(since=calendar.day())["North arm"]["change"] == "same"

    pdf = " ".join(pdf_pages(get(f"/api/v1/projects/{project.pk}/summary/pdf/", {"since": since}).getvalue()))
    page = get(f"/projects/{project.pk}/summary/", {"since": since}).text
    for words in (
        "Length by rating",
        "150 m of 350 m",
        road.defects.get().reference,
        "+100 m",
        "Worse",
        "North arm (simulated data)",
    ):
        assert words in pdf and words in page, words

    access.change_project(project, units="ft")
    assert round(float(table()["North arm"]["act_now_ft"])) == 328
    DailySummary.objects.filter(day__lt=since).delete()  # as on a server that was upgraded since
    assert table(since=since)["North arm"]["change"] == "not_recorded"
    assert "No change is given" in get(f"/projects/{project.pk}/summary/", {"since": since}).text
    assert get(f"/api/v1/projects/{project.pk}/summary/csv/", {"since": date.max}).status_code == 400
    assert "an earlier day" in get(f"/projects/{project.pk}/summary/", {"since": date.max}).text
