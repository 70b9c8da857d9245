"""A range means that range, whatever its segments leave out."""

import pytest

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.scenes import body, starting_at
from underfoot.inspections import assets
from underfoot.inspections.presentation import asset_totals, headline
from underfoot.inspections.presentation.scopes import part_of
from underfoot.inspections.reviewing import reviews


@pytest.fixture
def bridges(road, tmp_path):
    """
    0   20 44               300 324  350
    |   |==|                |==|     |
    """
    (tmp_path / "segments.csv").write_text("from,to\nK0+020,K0+044\nK0+300,K0+324\n")
    return assets.import_segments(road, tmp_path / "segments.csv")


def test_the_gaps_of_a_table_count_in_coverage(bridges, planted, manager, work):
    for start in (20, 300):
        planted(bridges, [], traces=241, positioning=starting_at(start))
    text = " ".join(pdf_pages(issued(bridges, manager, work, "pdf", start="K0+000", end="K0+340").path.read_bytes()))
    assert "K0+000 to K0+340 only" in text and "No defect was found in the 14% that was assessed." in text
    assert "292 m lies in no segment" in text and "In no segment K0+044 to K0+300" in text
    assert (
        headline.verdict(bridges, asset_totals.summary(bridges)) == "No defect was found in the 13% that was assessed."
    )


@pytest.mark.parametrize(("start", "end"), [("K0+030", "K0+200"), ("K0+100", "K0+200")])
def test_a_void_in_a_gap_is_in_every_file_of_its_range(bridges, planted, manager, work, start, end):
    planted(bridges, [body(500, 510, depth_m=0.15)], positioning=starting_at(100))
    reviews.review(void := bridges.defects.get(), manager, "confirmed")

    def file(format):
        return issued(bridges, manager, work, format, start=start, end=end).path.read_bytes()

    assert [row["reference"] for row in csv_rows(file("defects_csv"))] == [void.reference]
    assert void.reference in csv_rows(file("csv"))[-1]["findings"] and void.reference in file("gpx").decode()
    assert "1 defect in no segment needs action now" in pdf_pages(file("pdf"))[0]
    elsewhere = asset_totals.summary(bridges, part_of(bridges, 250, 350))
    assert headline.verdict(bridges, elsewhere) == "No part of K0+250 to K0+350 is known to have been assessed."


def test_a_segment_with_a_small_defect_still_counts_as_not_assessed(road, planted, manager):
    planted(road, [body(50, 55, depth_m=1)], traces=121, positioning=starting_at(0))
    reviews.review(road.defects.get(), manager, "confirmed")
    said = headline.remarks(road, asset_totals.summary(road))
    assert any(text.startswith("4 segments not assessed") and "That includes 1 rated" in text for text in said)
