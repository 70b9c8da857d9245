import json

import pytest

from tests.aerial import builders as build
from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.inspections.surveying.test_flights import fly, levee  # noqa: F401
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.inspections.reviewing import checks, marking


def test_a_flight_is_in_every_report(levee, fly, manager, work, tmp_path):  # noqa: F811
    thermal = build.tagged(tmp_path / "hot.jpg", xmp=build.elements(ImageSource="InfraredCamera"))
    survey = fly([(40, -12, 2), (70, 15, 1)], extra=[thermal])
    land, water = levee.defects.current().order_by("chainage_m")
    checks.record_check(land, manager, "as_reported", carries_soil=True)
    marked = marking.add_finding(survey.photos.get(name="80.jpg"), manager, "leakage", [600, 500, 640, 540]).defect
    first, *_ = pages = pdf_pages(issued(levee, manager, work, "pdf").path.read_bytes())
    text = " ".join(pages)

    for said in ("1 segment needs action now", "whose water carries soil", "at once", "1 photo not searched"):
        assert said in first
    assert EMBANKMENT.card.evidence in first
    sheet = text[text.index(f"{land.reference} Piping Act now") : text.index(f"{water.reference} Piping Verify")]
    for said in (
        "The amber box",
        "right, land side",
        f"Size {land.length_m:.2f} m by",
        "2 of 2 photos",
        "carries soil",
    ):
        assert said in sheet
    assert f"{marked.reference} Leakage Verify" in text and "Not searched hot.jpg" in text
    assert "Ground searched in photos" in text and "Depth to top" not in text and "radar echoes" not in text

    rows = csv_rows(issued(levee, manager, work, "defects_csv").path.read_bytes())
    assert [(row["side"], row["carries_soil"]) for row in rows] == [("land", "True"), ("water", ""), ("land", "")]
    assert float(rows[0]["width_m"]) == pytest.approx(2, abs=0.3) and rows[0]["source"].endswith(".jpg")
    features = json.loads(issued(levee, manager, work, "geojson").path.read_bytes())["features"]
    assert {one["properties"]["layer"] for one in features} == {
        "segments",
        "work_lengths",
        "searched_ground",
        "defects",
    }
    for format in ("kml", "dxf", "gpx", "gpkg"):
        assert land.reference.encode() in issued(levee, manager, work, format).path.read_bytes()
