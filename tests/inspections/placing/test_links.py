"""A mesh of conductors along y, 5 m apart, crossed by lines along x, 1 m apart.

y  |    |    |    |
   |    :    |    s      : missing from y = 10 up
   |    |    |    |      s shallow from y = 10 up
  2.5  7.5 12.5 17.5  x
"""

from datetime import date

import pytest

from tests.scenes import point
from underfoot.inspections import assets
from underfoot.inspections.presentation import asset_totals, headline, rows
from underfoot.inspections.presentation.scopes import WHOLE
from underfoot.inspections.reports import sheets
from underfoot.inspections.reviewing import checks, reviews
from underfoot.inspections.surveying import corrections, surveys

approx = pytest.approx
LAYOUT = {"kind": "grid_layout", "along": "x", "spacing_m": 1, "y_m": 0.5}


def picks(row):
    depths_m = {25: 0.6, 75: 0.6, 125: 0.6, 175: 0.6} if row < 10 else {25: 0.6, 125: 0.6, 175: 0.3}
    return [point(trace, "grounding_line", depth_m) for trace, depth_m in depths_m.items()]


@pytest.fixture
def yard(project):
    grid = {"size_m": [20, 20], "origin": {"lon": 5, "lat": 52}}
    return assets.create_asset(project, "Yard", "substation", grid=grid)


@pytest.fixture
def survey(yard, planted):
    return planted(yard, {f"line{row}.dzt": picks(row) for row in range(20)}, traces=201, positioning=LAYOUT)


def spans(survey):
    counted = survey.spans.exclude(rating="").order_by("kind")
    return [(span.kind, round(span.plan[0][0], 1), round(span.length_m), span.rating) for span in counted]


def test_picks_link_into_conductors_that_follow_their_positioning(yard, survey):
    assert [(one.plan[0][0], one.length_m) for one in survey.linked_lines.all()] == [
        approx(expected) for expected in [(2.5, 19), (7.5, 9), (12.5, 19), (17.5, 19)]
    ]
    (family,) = survey.statistics["grounding_line"]
    assert (family["runs"], family["spacing"]["median_m"], family["cover"]["least_m"]) == approx((4, 5, 0.3))
    assert not survey.spans.exists()

    corrections.set_positioning(survey, LAYOUT | {"x_m": 1})
    assert survey.linked_lines.first().geometry.coords[0][0] == approx(5 + 3.5 / 68_678, abs=1e-7)


def test_a_cell_is_cleared_only_by_lines_in_both_directions(yard, survey, planted):
    def cells():
        return [(cell.rating, round(cell.coverage, 1)) for cell in yard.segments.all()]

    assert cells() == [("not_assessed", 0.5)] * 4 and "both directions" in yard.segments.first().action
    across = {"kind": "grid_layout", "along": "y", "spacing_m": 2, "x_m": 1}
    planted(yard, {f"cross{column}.dzt": [] for column in range(5)}, traces=201, positioning=across)
    assert cells() == [("no_finding", 1), ("not_assessed", 0.5)] * 2


def test_a_cell_in_which_no_conductor_was_followed_is_not_passed_as_sound(yard, planted, manager):
    def cells():
        return [cell.rating for cell in yard.segments.all()]

    across = {"kind": "grid_layout", "along": "y", "spacing_m": 2, "x_m": 1}
    planted(yard, {f"cross{column}.dzt": [] for column in range(10)}, traces=201, positioning=across)
    west = {f"line{row}.dzt": [point(25, "grounding_line", 0.6)] for row in range(10)}
    planted(yard, west, traces=201, positioning=LAYOUT | {"spacing_m": 2, "y_m": 1})
    assets.change_asset(yard, design={"spacing_m": 5})
    assert cells() == ["no_finding", "verify"] * 2
    assert "holds pipes, bars or conductors" in yard.segments.first().rule
    assert yard.segments.last().rule == "No conductor was detected within the design spacing"
    for defect in yard.defects.filter(y_m__gt=6):
        reviews.review(defect, manager, "rejected")
    assert cells() == ["no_finding", "verify", "verify", "verify"]


def test_a_direction_that_no_line_crossed_is_in_the_headline(yard, survey, tmp_path):
    drawing = tmp_path / "design.csv"
    drawing.write_text('wkt\n"LINESTRING (0 5, 20 5)"\n"LINESTRING (0 15, 20 15)"\n')
    assets.import_design(yard, drawing)
    assert "No line crossed 2 spans" in " ".join(headline.remarks(yard, asset_totals.summary(yard)))


def test_the_headline_says_what_no_design_was_entered_for(yard, survey):
    def unchecked():
        return [said for said in headline.remarks(yard, asset_totals.summary(yard)) if "would not show" in said]

    assert len(unchecked()) == 2
    yard = assets.change_asset(yard, design={"depth_m": 0.6})
    assert unchecked() == ["No design spacing or drawing was entered, so a missing conductor would not show."]
    yard = assets.change_asset(yard, design={"depth_m": 0.6, "spacing_m": 5})
    assert not unchecked()


def test_a_pick_that_was_dug_up_has_a_sheet_among_the_inventory(yard, survey, manager, tmp_path):
    dug = rows.defects(yard)[1]
    checks.record_check(dug, manager, "as_reported", note="Copper, sound")
    (sheet,) = [one for one in sheets.of_inventory(yard, WHOLE, tmp_path) if dug.reference in one.get("title", "")]
    assert sheet["events"][-1][1].endswith("Copper, sound")


def test_a_design_shows_the_shallow_span_and_the_one_not_detected(yard, survey, manager, tmp_path):
    drawing = tmp_path / "design.csv"
    drawing.write_text("wkt\n" + "".join(f'"LINESTRING ({x} 0, {x} 20)"\n' for x in (2.5, 7.5, 12.5, 17.5)))
    assets.change_asset(yard, design={"depth_m": 0.6})
    assets.import_design(yard, drawing)
    assert spans(survey) == [("not_detected", 7.5, 10, "verify"), ("shallow", 17.5, 10, "verify")]
    assert {cell.name: (cell.rating, round(cell.affected_m)) for cell in yard.segments.all()} == {
        "A1": ("not_assessed", 0),
        "B1": ("not_assessed", 0),
        "A2": ("verify", 10),
        "B2": ("verify", 10),
    }
    assert {line.name for line in survey.spans.get(kind="not_detected").crossed_by()} == {
        f"line{row}.dzt" for row in range(10, 20)
    }
    for defect in yard.defects.filter(depth_m__lt=0.4):
        reviews.review(defect, manager, "confirmed")
    assert yard.segments.get(name="B2").rating == "plan"


def test_a_minimum_cover_alone_gives_shallow_spans_until_their_picks_are_rejected(yard, survey, manager):
    assets.change_asset(yard, minimum_cover_m=0.5)
    assert [span[:2] for span in spans(survey)] == [("shallow", 17.5)]
    for defect in yard.defects.filter(depth_m__lt=0.4):
        reviews.review(defect, manager, "rejected")
    assert not spans(survey)


def test_a_resurvey_supersedes_the_conductors_and_spans_that_it_follows(yard, survey, planted):
    assets.change_asset(yard, minimum_cover_m=0.5)
    assert [span[0] for span in spans(survey)] == ["shallow"]
    surveys.set_details(survey, survey.name, date(2025, 1, 1))
    mended = {f"line{row}.dzt": [point(175, "grounding_line", 0.6)] for row in range(20)}
    later = planted(yard, mended, traces=201, positioning=LAYOUT, surveyed_on=date(2026, 1, 1))
    assert [one.is_superseded for one in survey.linked_lines.all()] == [False, False, False, True]
    assert (spans(survey), {cell.rating for cell in yard.segments.all()}) == ([], {"not_assessed"})
    surveys.delete_survey(later)
    assert [span[0] for span in spans(survey)] == ["shallow"]
