"""The map, the API, the CSV, the GeoJSON and the PDF say the same of every segment."""

import json
import re

import geopandas
import pytest
from rest_framework.test import APIClient

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages, worn_road
from underfoot.inspections.formatting import wording
from underfoot.inspections.reviewing import reviews

TILE = "13/4209/2705"  # all of the road


def test_on_every_segment_with_a_defect_across_a_boundary(planted, road, manager, work, tmp_path):
    worn_road(planted, road, manager)
    across = road.defects.get(label="loosening")  # K0+098 to K0+103
    reviews.review(across, manager, "confirmed")
    api = APIClient()
    api.force_authenticate(manager)
    segments = api.get(f"/api/v1/assets/{road.pk}/segments/").json()

    assert [(one["rating"], one["defect_count"]) for one in segments] == [
        ("act_now", 2),
        ("plan", 1),
        ("not_assessed", 0),
        ("not_assessed", 0),
    ]
    assert [one["affected_m"] for one in segments] == pytest.approx([1.2 + 2, 3, 0, 0], abs=0.01)

    styles = {one["name"]: f"segment {one['rating']}" for one in segments}
    (tmp_path / "tile.pbf").write_bytes(api.get(f"/api/v1/maps/{road.pk}/tiles/{TILE}/").content)
    drawn = geopandas.read_file(tmp_path / "tile.pbf", layer="segments")
    assert dict(zip(drawn["title"], drawn["style"], strict=True)) == styles
    marks = api.get(f"/api/v1/maps/{road.pk}/strip/").json()["lanes"][0]["marks"]
    assert {mark["title"].split(":")[0]: mark["style"] for mark in marks} == styles

    rows = csv_rows(issued(road, manager, work, "csv").path.read_bytes())
    features = json.loads(issued(road, manager, work, "geojson").path.read_bytes())["features"]
    exported = [one["properties"] for one in features if one["properties"]["layer"] == "segments"]
    for table in (rows, exported):
        for row, one in zip(table, segments, strict=True):
            assert (row["segment"], int(row["defects"])) == (one["name"], one["defect_count"])
            for name in ("rating", "rule", "action", "due_on", "assessment"):
                assert (row[name] or None) == (one[name] or None)
            for name in ("start_m", "end_m", "affected_m", "coverage"):
                assert float(row[name]) == pytest.approx(one[name], abs=1e-4)
    assert [across.reference in row["findings"] for row in rows] == [True, True, False, False]

    text = " ".join(pdf_pages(issued(road, manager, work, "pdf").path.read_bytes()))
    listed = text[text.index("Each takes the rating") :]
    for one in segments:
        words = f"{one['name']} {wording.category_title(one['rating'])} {one['rule']} {one['action']}"
        printed = re.search(rf"{re.escape(words)} (.*?)([\d.]+) m (\d+)%", listed)
        assert printed, words
        assert all(str(said) in printed[1].split() for said in (one["due_on"], one["defect_count"]) if said)
        assert float(printed[2]) == pytest.approx(one["affected_m"], abs=0.005)
        assert int(printed[3]) == pytest.approx(100 * one["coverage"], abs=1)
