from datetime import date, datetime

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from shapely import Point

from tests.aerial import builders
from tests.inspections.maps.reading import tiled
from tests.inspections.reports.scenery import yard
from tests.scenes import body, point, starting_at
from tests.stack import PASSWORD
from underfoot.detectors.detection import NotAssessed
from underfoot.geo.plane import EARTH
from underfoot.geo.segments import Cover
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.maps import coverage, sheet
from underfoot.simulation.photo_writer import write_photo


@pytest.fixture
def ask(client, manager):
    client.force_login(manager)
    return lambda what, asset, **query: client.get(reverse(f"api:map-{what}", args=[asset.pk]), query)


def lanes(answer):
    return {
        lane["title"]: [(mark["style"], round(mark["from_m"]), round(mark["to_m"])) for mark in lane["marks"]]
        for lane in answer.json()["lanes"]
    }


def test_tiles_hold_segments_from_afar_and_findings_to_the_millimetre_when_near(ask, client, planted, road):
    planted(road, [point(100), body(500, 560)], positioning=starting_at(0))
    pipe, void = road.defects.order_by("chainage_m")
    far, near, nearest = (tiled(client, road, level, pipe.geometry.coords) for level in (4, 14, 24))

    assert "findings" not in far
    assert "segment verify" in [one["style"] for one in far["segments"]]  # Though it is far smaller than a pixel.
    assert {one["title"]: one["style"] for one in near["findings"]} == {
        pipe.reference: "finding inventory",
        void.reference: "finding verify",
    }
    assert [one["id"] for one in near["extents"]] == [void.pk]
    (dot,) = (one["geometry"] for one in nearest["findings"])
    assert EARTH.inv(dot.x, dot.y, *pipe.geometry.coords)[2] < 0.001
    assert tiled(client, road, 14, (6, 53)) == {}


def test_a_crowd_is_thinned_but_never_hides_a_defect(ask, client, planted, road):
    planted(road, [*map(point, range(20, 980, 12)), body(500, 505)], positioning=starting_at(0))
    styles = [one["style"] for one in tiled(client, road, 11)["findings"]]

    assert styles.count("finding verify") == 1
    assert 2 < styles.count("finding inventory") < 10
    assert road.defects.count() > 75


def test_filters_narrow_the_tiles_and_the_strip_alike(ask, client, planted, road):
    old = planted(
        road, {"a.dzt": [body(100, 130, score=0.6)]}, positioning=starting_at(0), surveyed_on=date(2020, 5, 1)
    )
    planted(road, {"b.dzt": [point(100)]}, positioning=starting_at(100), surveyed_on=date(2021, 5, 1))
    void, pipe = road.defects.order_by("chainage_m")

    for query, expected in [
        ({}, [void, pipe]),
        ({"label": "void"}, [void]),
        ({"rating": "inventory"}, [pipe]),
        ({"rating": "inventory,verify"}, [void, pipe]),
        ({"state": "confirmed"}, []),
        ({"min_score": 0.7}, [pipe]),
        ({"survey": old.pk}, [void]),
        ({"since": "2021-05-01"}, [pipe]),
        ({"until": "2021-04-30"}, [void]),
        ({"survey": old.pk, "since": "2021-01-01"}, []),
    ]:
        on_strip = ask("strip", road, **query).json()["lanes"][1]["marks"]
        on_tile = tiled(client, road, 12, **query).get("findings", [])
        assert {one["id"] for one in on_tile} == {one["id"] for one in on_strip} == {one.pk for one in expected}, query
    assert [one["title"] for one in tiled(client, road, 12, survey=old.pk)["tracks"]] == ["a.dzt"]
    assert lanes(ask("strip", road, survey=old.pk))["Coverage"] == [("cover assessed", 0, 100)]


def test_the_strip_and_the_sheet_show_what_could_not_be_assessed(ask, planted, road, tmp_path):
    (tmp_path / "structures.csv").write_text("name,from,to\nMill bridge,K0+120,K0+145")
    assets.import_structures(road, tmp_path / "structures.csv")
    planted(road, [body(100, 150), NotAssessed(400, 600, "no signal")], positioning=starting_at(0))
    chart = ask("strip", road, to_m=200, ticks=4)

    assert lanes(chart) == {
        "Rating": [("segment not_assessed", 100, 200), ("segment verify", 0, 100)],
        "Findings": [("finding verify", 10, 15)],
        "Structures": [("structure", 120, 145)],
        "Coverage": [("cover assessed", 0, 40), ("cover assessed", 60, 100), ("cover missed", 40, 60)],
    }
    assert [tick["label"] for tick in chart.json()["ticks"]] == ["K0+000", "K0+050", "K0+100", "K0+150", "K0+200"]
    (missed,) = (one for one in ask("sheet", road).json()["features"] if one["style"] == "cover missed")
    ends_m = [EARTH.inv(5, 52, *end)[2] for end in missed["geometry"]["coordinates"]]
    assert ends_m == pytest.approx([40, 60], abs=0.2)


def test_a_flight_shows_its_photos_their_ground_and_its_coverage(ask, client, project, manager, work, marks, tmp_path):
    line = {"type": "LineString", "coordinates": [builders.lonlat(0, 0), builders.lonlat(200, 0)]}
    levee = assets.create_asset(project, "Levee", "embankment", line)
    for at_m in (50, 80):
        write_photo(
            tmp_path / f"{at_m}.jpg",
            Image.new("RGB", (1000, 750), "green"),
            builders.pose(at_m),
            24,
            datetime(2026, 3, 1),
        )
    survey = create_survey(levee, manager, sorted(tmp_path.glob("*.jpg")))
    work()
    survey.photos.filter(name="80.jpg").update(kind="thermal")
    drawn = tiled(client, levee, 12, builders.lonlat(60, 0))

    assert {one["title"]: one["style"] for one in drawn["photos"]} == {
        "50.jpg": "photo visible",
        "80.jpg": "photo thermal",
    }
    assert [one["geometry"].contains(Point(builders.lonlat(20, 0))) for one in drawn["footprints"]].count(True) == 1
    assert lanes(ask("strip", levee))["Coverage"] == [("cover assessed", 14, 116)]  # Each photo is 72 m wide.


_INTERVALS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)).map(lambda one: (one[0], sum(one))), max_size=6)


@settings(derandomize=True, max_examples=60, database=None)
@given(_INTERVALS, _INTERVALS)
def test_what_is_missed_is_exactly_what_was_passed_and_not_assessed(surveyed, assessed):
    def metres(intervals):
        return {metre for start, end in intervals for metre in range(start, end)}

    found = coverage.stretches([("", Cover(tuple(surveyed)), Cover(tuple(assessed)))])
    assert metres(found["cover missed"]) == metres(surveyed) - metres(assessed)


def test_a_place_is_found_by_chainage_reference_or_name(ask, planted, road):
    planted(road, [point(100)], positioning=starting_at(0))
    defect, segment = road.defects.get(), road.segments.last()
    place = ask("place", road, q=" k0+250 ").json()

    assert EARTH.inv(5, 52, place["lon"], place["lat"])[2] == pytest.approx(250, abs=0.01)
    assert {ask("place", road, q=typed).json()["defect"] for typed in (defect.reference.lower(), "D1")} == {defect.pk}
    assert ask("place", road, q=segment.name).json()["segment"] == segment.pk
    assert "never occurs" in ask("place", road, q="K9+000").text
    assert "has no finding" in ask("place", road, q=f"D{road.pk + 1}-0001").text


def test_a_local_grid_is_drawn_in_metres_and_a_crowded_one_by_view(ask, planted, project, monkeypatch):
    site = yard(planted, project)
    features = ask("sheet", site, frame="grid").json()["features"]
    (span,) = (one for one in features if one["style"] == "span shallow")

    assert [x for x, _ in span["geometry"]["coordinates"]] == pytest.approx([6] * len(span["geometry"]["coordinates"]))
    assert [[one["style"] for one in features].count(style) for style in ("track", "linked")] == [9, 3]
    monkeypatch.setattr(sheet, "MOST_FINDINGS", 10)
    assert ask("sheet", site, frame="grid").json()["left_out"] == site.defects.count() - 10
    assert ask("sheet", site, frame="grid", grid_box="5,-1,7,20").json()["left_out"] == 0


def test_bad_questions_are_refused_and_outsiders_get_nothing(ask, client, road):
    tile = reverse("api:map-tile", args=[road.pk, 3, 4, 2])
    for what, query in [("strip", {"from_m": 900}), ("strip", {"to_m": "nan"}), ("sheet", {"box": "1,2,nan,4"})]:
        assert ask(what, road, **query).status_code == 400
    assert client.get(reverse("api:map-tile", args=[road.pk, 3, 8, 0])).status_code == 400
    assert client.get(tile, {"since": "soon"}).status_code == 400

    client.force_login(access.create_user("other", PASSWORD))
    assert {ask(what, road, q="0").status_code for what in ("strip", "sheet", "place")} == {404}
    assert client.get(tile).status_code == 404
    assert client.get(reverse("api:overview-list")).json()["results"] == []
