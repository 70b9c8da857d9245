"""Possible findings and the radar's reach, as pages, the API and reports tell of them."""

import json
import re
from dataclasses import replace

import pytest

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.scenes import body, point, starting_at
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections.reviewing import reviews


@pytest.fixture
def get(client, manager):
    client.force_login(manager)
    return client.get


@pytest.fixture
def survey(planted, road):
    """All of the road, with one pipe, and in its first segment a possible void."""
    planted.signal = replace(planted.signal, faded_sample=80)
    return planted(road, [body(100, 120, score=0.3), point(1500)], traces=3502, positioning=starting_at(0))


def test_the_api_lists_them_only_when_asked(get, survey, road):
    for path in ("findings", "defects"):
        for query, scores in ("", [0.9]), ("possible=only", [0.3]), ("possible=include", [0.3, 0.9]):
            page = get(f"/api/v1/{path}/?asset={road.pk}&{query}").json()
            assert sorted(one["properties"]["score"] for one in page["features"]) == scores
            assert page["count"] == len(scores)
        [faint] = get(f"/api/v1/{path}/?possible=only").json()["features"]
        assert get(f"/api/v1/{path}/{faint['id']}/").json()["properties"]["is_possible"]
        assert get(f"/api/v1/{path}/?possible=perhaps").status_code == 400
    queue = get("/api/v1/defects/queue/").json()
    assert ([one["properties"]["is_possible"] for one in queue["features"]], queue["count"]) == ([False, True], 2)
    assert get("/api/v1/defects/queue/?possible=exclude").json()["count"] == 1
    assert [one["possible_count"] for one in get(f"/api/v1/assets/{road.pk}/segments/").json()] == [1, 0, 0, 0]
    assert get("/api/v1/overview/").json()["results"][0]["possible"] == 1
    line = get(f"/api/v1/lines/{survey.lines.get().pk}/").json()
    assert (line["reach"]["depth_m"], line["reach"]["limited_by"]) == (pytest.approx(1, abs=1e-3), "noise")


def test_no_page_calls_the_ground_clear_until_someone_has_looked(get, survey, road, manager):
    def text(path):
        return re.sub(r'(?s)<details id="legend".*?</details>', "", get(path).text).lower()  # It names every rating.

    asset, segment = f"/assets/{road.pk}/", road.segments.first()
    for path in (asset, f"{asset}segments/", f"{asset}findings/", f"/surveys/{survey.pk}/"):
        assert "nobody has looked at 1 possible finding" in text(path), path
    assert "no defect was found" not in text(asset)
    for path in ("/", f"/segments/{segment.pk}/?panel={road.pk}"):
        assert "possible</span>" in text(path) and "no finding</span>" not in text(path), path
    lanes = get(f"/api/v1/maps/{road.pk}/strip/").json()["lanes"]
    assert [mark["id"] for mark in lanes[0]["marks"] if mark["style"] == "segment possible"] == [segment.pk]
    assert "1.00 m, where its signal sinks into noise" in text(f"/lines/{survey.lines.get().pk}/")

    reviews.review(road.defects.get(is_possible=True), manager, "rejected")
    assert "no defect was found" in text(asset) and "no finding</span>" in text("/")


def test_reports_count_them_and_exports_leave_them_out(survey, road, manager, work):
    pages = pdf_pages(issued(road, manager, work, "pdf").path.read_bytes())
    assert "Nobody has looked at 1 possible finding" in pages[0] and "No defect was found" not in pages[0]
    assert "The radar saw down to about 1.00 m. Nothing below that was assessed." in pages[0]
    assert road.defects.get(is_possible=True).reference in " ".join(pages).split("Possible findings Too doubtful")[1]
    segments = csv_rows(issued(road, manager, work, "csv").path.read_bytes())
    assert [(row["possible"], row["findings"]) for row in segments[:1]] == [("1", "")]
    features = json.loads(issued(road, manager, work, "geojson").path.read_bytes())["features"]
    assert [one["properties"]["label"] for one in features if "reference" in one["properties"]] == ["hyperbola"]


def test_one_below_the_reach_says_so_until_it_is_confirmed(get, planted, road, manager, work):
    planted.signal = replace(planted.signal, faded_sample=80)
    faint = [point(100, depth_m=0.9, score=0.3), point(500, depth_m=1.4, score=0.3)]
    survey = planted(road, faint, positioning=starting_at(0))
    some, why = "Some possible findings lie below", "lies below the depth to which its line was assessed"

    def said():
        found = get("/api/v1/findings/?possible=include").json()["features"]
        pages = [get(f"/findings/{defect.pk}/").text for defect in road.defects.all()]
        flags = [one["properties"]["is_below_reach"] for one in found]
        return flags, [why in page for page in pages], some in get(f"/surveys/{survey.pk}/").text

    assert said() == ([False, True], [False, True], True)
    printed = " ".join(pdf_pages(issued(road, manager, work, "pdf").path.read_bytes()))
    assert some in printed and "It scores low" in printed
    reviews.review(road.defects.last(), manager, "confirmed")
    assert said() == ([False, False], [False, False], False)


def test_a_range_gives_the_reach_of_its_own_lines(get, planted, road, manager, work):
    old = planted(road, [], positioning=starting_at(0))
    for start_m, faded in (100, 40), (200, 80):
        planted.signal = replace(planted.signal, faded_sample=faded)
        planted(road, [], positioning=starting_at(start_m))
    blind = planted(road, [NotAssessed(0, 1000, "no signal")], positioning=starting_at(200))
    for survey in (old, blind):
        assert "Not measured" in get(f"/lines/{survey.lines.get().pk}/").text
    whole = pdf_pages(issued(road, manager, work, "pdf").path.read_bytes())[0]
    assert "0.50 m on its shallowest line and 1.00 m on its deepest" in whole and "On 2 lines" in whole
    part = issued(road, manager, work, "pdf", start="K0+110", end="K0+190")
    assert "The radar saw down to about 0.50 m. Nothing below" in pdf_pages(part.path.read_bytes())[0]
