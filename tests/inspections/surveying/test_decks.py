"""A deck on the server: judged across its lines, mapped, judged again, and issued."""

from datetime import date

import geopandas
import numpy as np
import pytest
from rest_framework.test import APIClient

from tests.decks import BARS_M, LAYOUT, LENGTH_M, write_deck
from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.scenes import starting_at
from underfoot.errors import InputError
from underfoot.inspections.assets import change_asset, create_asset
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.maps.strip import strip_of
from underfoot.inspections.models import LineBars, RunItem, Status
from underfoot.inspections.presentation import asset_totals
from underfoot.inspections.presentation.decks import Deck
from underfoot.inspections.presentation.figures import rows_of
from underfoot.inspections.presentation.rows import within
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.reviewing.known_depths import set_for_finding
from underfoot.inspections.reviewing.reviews import review
from underfoot.inspections.surveying import surveys

pytestmark = pytest.mark.filterwarnings("ignore:.*(crs|SRS)")
GUTTER, PATCH = [(-1, LENGTH_M + 1)], [(1, 2)]


@pytest.fixture
def slab(project):
    return create_asset(project, "Span 1", "site", grid={"size_m": [LENGTH_M, 2]}, segment_size_m=1)


@pytest.fixture
def survey_of(slab, manager, work, tmp_path):
    def make(*lines, detectors=("deck_condition",)):
        files = write_deck(tmp_path, *lines)
        setup = {"antenna_separation_m": 0.05}
        survey = create_survey(slab, manager, files, detectors=detectors, positioning=LAYOUT, setup=setup)
        work()
        survey.refresh_from_db()
        assert survey.status == Status.DONE
        return survey

    return make


def open_defects(slab):
    return list(slab.defects.reported().filter(label="deterioration"))


def test_from_lines_to_findings_figures_maps_and_files(survey_of, slab, manager, work, tmp_path):
    survey = survey_of({"salty_m": GUTTER}, {"salty_m": PATCH}, {}, {"bars_m": BARS_M[BARS_M < 2]})
    (defect,) = open_defects(slab)
    assert defect.findings.count() == 2 and defect.length_m == pytest.approx(LENGTH_M, abs=0.1)
    review(defect, manager, "confirmed", version=defect.version)
    cells = {cell.name: cell for cell in slab.segments.all()}
    assert [cells[f"{column}1"].rating for column in "ABCD"] == ["plan"] * 4
    assert [cells[name].rating for name in ("A2", "D2")] == ["no_finding", "not_assessed"]
    assert cells["A1"].affected_m == pytest.approx(1, abs=0.05)
    assert list(slab.defects.filter(within(cells["D1"]))) == [defect]
    shown = {row.measure.key: row for row in rows_of(slab, [cells["A1"].pk])}
    assert shown["attenuation_db"].share_beyond == pytest.approx(0.5, abs=0.05)  # one of its two lines
    assert cells["A2"].figures.get(measure="cover_m").median == pytest.approx(0.06, abs=0.006)

    client = APIClient()
    client.force_authenticate(manager)
    figures = client.get(f"/api/v1/decks/{survey.pk}/").json()
    (drawn,) = figures["maps"]
    assert (figures["assessed_m"], figures["not_assessed_m"]) == pytest.approx((14, 2), abs=0.2)
    assert figures["share"] == pytest.approx(5 / 14, abs=0.02)
    assert drawn["area_m2"] == pytest.approx(7, abs=0.5) and drawn["share"] == pytest.approx(5 / 14, abs=0.07)
    page = client.get(f"/api/v1/decks/{survey.pk}/bars/?page=2&page_size=20").json()
    rows = csv_rows(issued(slab, manager, work, "bars_csv").path.read_bytes())
    assert page["count"] == len(rows) == figures["bars"] >= 3 * len(BARS_M)
    assert [bar["cover_m"] for bar in page["results"]] == [float(row["cover_m"]) for row in rows[20:40]]

    (tmp_path / "map.gpkg").write_bytes(issued(slab, manager, work, "gpkg").path.read_bytes())
    picks = geopandas.read_file(tmp_path / "map.gpkg", layer="bar_picks")
    assert (picks[picks.geometry.y < 0.5].attenuation_db > 6).all() and len(picks) == len(rows)
    assert (picks[picks.geometry.y > 1].attenuation_db < 3).all()
    text = " ".join(pdf_pages(issued(slab, manager, work, "pdf").path.read_bytes()))
    assert f"{drawn['share'] * 100 // 1:.0f}% of the {drawn['area_m2']:.1f} m² that was mapped" in text
    assert all(words in text for words in ("Tested on simulation only", "6 to 9 dB", "not known to be sound"))

    review(defect, manager, "rejected")
    assert not slab.segments.filter(defect_count__gt=0).exists()


def test_a_new_threshold_and_a_new_run_keep_what_was_reviewed(survey_of, slab, manager, work):
    survey = survey_of({"salty_m": [(0.5, 1.2), (2.5, 3.3)]}, {})
    kept, _ = open_defects(slab)
    review(kept, manager, "confirmed", version=kept.version)
    change_asset(slab, deterioration_db=30)
    work()
    survey.refresh_from_db()
    assert open_defects(slab) == [kept]
    assert (Deck.of(survey).figures["share"], Deck.of(survey).rasters[0].share) == (0, 0)

    change_asset(slab, deterioration_db=6)
    before = open_defects(slab)
    surveys.cancel(surveys.rerun(survey))
    surveys.rerun(survey)
    work()
    assert kept in before and len(before) == 2 and open_defects(slab) == before
    assert survey.findings.count() == LineBars.objects.count() == 2

    surveys.rerun(survey, ["hyperbola"])
    work()
    assert not (LineBars.objects.exists() or survey.figures.exists() or Deck.of(survey).rasters)
    with pytest.raises(InputError, match="has no bar picks"):
        request_report(slab, manager, "bars_csv")


def test_the_line_that_shows_sound_concrete_may_come_with_a_retry(survey_of, slab, work, monkeypatch):
    from underfoot.analyses import deck_condition

    def unless_sound(line, *more):
        if line.name == "deck-1.dzt":
            raise InputError("It failed.")
        return pick_bars(line, *more)

    pick_bars = deck_condition.pick_bars
    with monkeypatch.context() as patched:
        patched.setattr(deck_condition, "pick_bars", unless_sound)
        survey = survey_of({"salty_m": GUTTER}, {})
    assert RunItem.objects.filter(status=Status.FAILED).count() == 1 and not open_defects(slab)
    surveys.retry(survey)
    work()
    assert len(open_defects(slab)) == survey.findings.count() == 1


def test_bars_in_bad_concrete_stay_findings_and_a_core_sets_the_cover_of_every_line(survey_of, work):
    survey = survey_of({"salty_m": PATCH}, {}, detectors=["deck_condition", "hyperbola"])
    assert not survey.findings.filter(defect=None).exists()
    before, cored = Deck.of(survey).result, survey.findings.filter(label="hyperbola").order_by("box__0").first()
    set_for_finding(cored, 0.07)
    work()
    deck = Deck.of(survey)
    assert deck.result != before and deck.rasters
    assert [np.nanmedian(one.cover_m) for one in deck.lines.values()] == pytest.approx([0.07, 0.07], abs=0.004)


def test_a_later_survey_fills_the_holes_of_an_earlier_one(survey_of, slab, manager, work, tmp_path):
    surveys.set_details(survey_of({}, {"bars_m": []}), "Earlier", date(2020, 5, 4))
    assert slab.segments.get(name="B1").rating == "not_assessed"
    create_survey(
        slab, manager, write_deck(tmp_path, {}, {}), detectors=["deck_condition"], positioning=LAYOUT | {"y_m": 0.1}
    )
    work()
    assert slab.segments.get(name="B1").rating == "no_finding"


def test_a_survey_with_no_bars_has_no_share_no_map_and_no_sound_cell(survey_of, slab):
    deck = Deck.of(survey_of({"bars_m": []}, {"bars_m": []}))
    assert deck.figures["share"] is None and deck.why_no_map == "No bars were picked."
    assert set(slab.segments.values_list("rating", flat=True)) == {"not_assessed"}


def test_a_deck_on_a_road_has_lanes_in_the_strip_chart_by_its_latest_survey(road, manager, work, tmp_path):
    def upload(line, day):
        options = {"detectors": ["deck_condition"], "setup": {"antenna_separation_m": 0.05}, "surveyed_on": day}
        survey = create_survey(road, manager, write_deck(tmp_path, line), positioning=starting_at(100), **options)
        work()
        return survey

    def lanes(to_m=110, **filters):
        chosen = DefectFilter(filters, road.defects.current())
        chosen.is_valid()
        return {lane.title: lane.marks for lane in strip_of(road, chosen, 90, to_m).lanes}

    def past_the_threshold(**asked):
        return sorted(mark.from_m for mark in lanes(**asked)["Attenuation"] if int(mark.style[-1]) >= 2)

    assert "Attenuation" not in lanes()
    upload({"salty_m": [(1.05, 1.95)]}, date(2026, 5, 1))
    earlier = upload({}, date(2025, 5, 1))
    assert past_the_threshold() == [101, 101.5] and past_the_threshold(survey=earlier.pk) == []
    assert len(past_the_threshold(to_m=road.length_m)) >= 1  # From afar, sound stations do not hide it.
    cover = lanes()["Cover"]
    assert (min(mark.from_m for mark in cover), max(mark.to_m for mark in cover)) == (100, 100 + LENGTH_M)
    change_asset(road, deterioration_db=30)
    work()
    assert past_the_threshold() == []


def test_many_specks_with_no_signal_do_not_hide_a_stretch_with_no_bars(survey_of, slab):
    line = survey_of({"bars_m": BARS_M[BARS_M < 2]}).lines.get()
    speck = line.not_assessed[0] | {"start_m": 0, "end_m": 0.05, "reason": "no signal"}
    line.not_assessed += [speck | {"detector": key} for key in ("hyperbola", "deck_condition") * 3]
    line.save()
    longest, other = asset_totals.summary(slab).reasons
    assert "no mat of bars was picked" in longest
    assert other == "Pipes, bars and other point targets; Deterioration of a deck or slab: no signal"


def test_a_patch_across_many_lines_lies_at_their_middle(survey_of, slab):
    survey_of({"salty_m": [(0.8, 2.2)]}, {"salty_m": PATCH}, {"salty_m": PATCH}, {})
    (defect,) = open_defects(slab)
    assert (defect.y_m, defect.width_m) == pytest.approx((0.75, 1)) and defect.x_m == pytest.approx(1.5, abs=0.15)
