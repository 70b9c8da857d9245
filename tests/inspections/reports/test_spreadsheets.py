import codecs
from dataclasses import replace

import pytest

from tests.inspections.reports.scenery import csv_rows, issued, worn_road, yard
from tests.scenes import point, starting_at
from underfoot import units
from underfoot.inspections import assets
from underfoot.inspections.models import Defect
from underfoot.inspections.rating.rules import RULES, rule_for
from underfoot.inspections.reports import spreadsheets


def test_each_segment_is_one_row_with_its_findings_and_their_chainages(planted, road, manager, work):
    worn_road(planted, road, manager)
    content = issued(road, manager, work, "csv").path.read_bytes()
    rows = csv_rows(content)

    assert content.startswith(codecs.BOM_UTF8)
    assert [(row["start_m"], row["rating"], row["assessment"]) for row in rows] == [
        ("0", "act_now", "assessed"),
        ("100", "verify", "assessed"),
        ("200", "not_assessed", "partly_assessed"),
        ("300", "not_assessed", "not_surveyed"),
    ]
    assert [float(row["affected_m"]) for row in rows] == pytest.approx([1.2 + 2, 3, 0, 0], abs=0.01)
    assert [row["finding_chainages_m"] for row in rows] == ["20.60; 70.00", "100.50", "", ""]
    assert "hyperbola at K0+070, depth 0.50 m" in rows[0]["findings"]
    assert rows[0]["rule"].startswith("Void with under 0.2 m of cover")


def test_the_csv_of_defects_keeps_what_was_rejected_and_says_so(planted, road, manager):
    empty = spreadsheets.defects_csv(road)
    worn_road(planted, road, manager)
    rows = csv_rows(spreadsheets.defects_csv(road))

    assert [(row["label"], row["rating"]) for row in rows] == [
        ("void", "act_now"),
        ("hyperbola", "inventory"),
        ("loosening", "verify"),
        ("void", "rejected"),
    ]
    assert empty.decode("utf-8-sig").split() == [",".join(rows[0])]
    pipe = rows[1]
    assert (float(pipe["lon"]), float(pipe["lat"])) == pytest.approx((5, 52 + 0.0031456 * 70 / 350), abs=2e-7)
    assert float(pipe["depth_low_m"]) < float(pipe["depth_m"]) == pytest.approx(0.5, abs=0.01)


def test_findings_with_no_position_are_not_lost(planted, road):
    planted(road, [point(250)], is_simulated=True)
    *segments, rest = csv_rows(spreadsheets.segments_csv(road))

    assert {row["rating"] for row in segments} == {"not_assessed"}
    assert (rest["segment"], rest["data"]) == ("In no segment", "simulated")
    assert "25.00 m along line.dzt" in rest["findings"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1"])
def test_no_cell_is_a_live_formula(road, name):
    assets.change_asset(road, name=name, chainage={"start_m": -50})
    first = csv_rows(spreadsheets.segments_csv(road))[0]

    assert first["asset"] == f"'{name}"
    assert (first["start"], first["start_m"]) == ("'-K0+050", "-50")


def test_a_cell_too_long_for_excel_says_what_it_leaves_out(planted, road, monkeypatch):
    monkeypatch.setattr(spreadsheets, "_LONGEST_CELL", 30)
    planted(road, [point(100 * n) for n in range(1, 8)], positioning=starting_at(0))

    cell = csv_rows(spreadsheets.segments_csv(road))[0]["finding_chainages_m"]
    assert cell == "10.00; 20.00; 30.00; 40.00; and 3 more, which the CSV of defects lists"


def test_cells_are_given_by_their_corners(planted, project):
    rows = csv_rows(spreadsheets.segments_csv(yard(planted, project)))

    assert (rows[1]["segment"], rows[1]["start"], rows[1]["end"]) == ("B1", "x 4.00, y 0.00", "x 8.00, y 4.00")
    assert {row["segment"] for row in rows if row["spans"] != "0"} == {"B1", "B2"}


def test_rules_are_described_in_feet_and_a_managers_note_is_left_alone():
    noted = replace(RULES[2], text="Within 2 m of a joint")
    with units.using(units.FOOT):
        assert str(rule_for(Defect(label="void", length_m=2), 0, [noted]).rule) == (
            "Not reviewed. If confirmed, plan: void 4.921 ft or more across (note: Within 2 m of a joint)"
        )
        assert not any(" m " in f"{rule.description} " for rule in RULES)
    assert str(RULES[0].description) == "Void with under 0.2 m of cover, or of unknown depth"
