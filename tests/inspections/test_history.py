"""Defects from survey to survey. A trace is 0.1 m."""

from datetime import date

import pytest

from tests.scenes import body, northwards, point, starting_at
from underfoot.errors import InputError
from underfoot.inspections.browsing import timelines
from underfoot.inspections.reviewing import regrouping, reviews
from underfoot.inspections.surveying import corrections, surveys

FIRST, SECOND, THIRD = date(2025, 5, 1), date(2026, 5, 1), date(2027, 1, 1)


@pytest.fixture
def year(road, planted):
    return lambda day, found, start=0, **way: planted(
        road, found, positioning=starting_at(start, **way), surveyed_on=day
    )


def states(asset, *names):
    defects = asset.defects.current().order_by("along_from_m", "number")
    return list(defects.values_list(*names, flat=len(names) == 1))


def test_two_years_give_exactly_the_scripted_states(road, planted, manager):
    """
    m       20      40        60     80       100 ... 150
    2025    grows   repaired  stays           |       skipped     northwards
    2026    grows!            stays  new      |                   southwards, with fixes 2 m off
    """
    first = planted(road, [body(200, 215), body(400, 420), body(600, 620)], fixes=northwards(0), surveyed_on=FIRST)
    planted(road, [body(500, 520)], fixes=northwards(100), surveyed_on=FIRST)
    grows, repaired, stays, skipped = road.defects.order_by("along_from_m")
    reviews.review_many([grows, stays, skipped], manager, "confirmed")
    reviews.review(repaired, manager, "repaired")

    found = [body(1000 - last, 1000 - first) for first, last in ((190, 230), (600, 621), (800, 820))]
    second = planted(road, found, fixes=northwards(101.6, east_m=1.2, step_m=-0.1), surveyed_on=SECOND)
    assert states(road, "number", "change", "state") == [
        (grows.number, "grown", "confirmed"),
        (repaired.number, "repaired", "repaired"),
        (stays.number, "persisting", "confirmed"),
        (5, "new", "unreviewed"),
        (skipped.number, "not_resurveyed", "confirmed"),
    ]
    assert road.defects.get(pk=grows.pk).length_m == pytest.approx(4, abs=0.1)
    assert [one.change for one in timelines.compare(first, second)] == ["grown", "repaired", "persisting", "new"]
    assert [(step.survey.day, step.change) for step in timelines.timeline(skipped)] == [
        (FIRST, "new"),
        (SECOND, "not_resurveyed"),
    ]
    assert [segment.assessed_on for segment in road.segments.all()[:2]] == [SECOND, FIRST]


def test_not_seen_again_still_counts_and_the_next_lane_is_no_resurvey(road, year, manager):
    year(FIRST, [body(200, 220)])
    reviews.review(road.defects.get(), manager, "confirmed")
    year(SECOND, [], offset_m=3.5)
    assert states(road, "change", "rating") == [("not_resurveyed", "plan")]
    year(THIRD, [])
    assert states(road, "change", "rating") == [("not_seen_again", "plan")]


def test_a_rejection_lasts_unless_the_thing_grows_and_a_repair_that_failed_comes_back(road, year, manager):
    year(FIRST, [body(200, 210), body(400, 410), body(600, 610)])
    manhole, other, filled = road.defects.all()
    reviews.review_many([manhole, other], manager, "rejected", reason="structure")
    reviews.review(filled, manager, "repaired", repaired_on=date(2025, 6, 1))
    year(SECOND, [body(202, 212, "loosening"), body(395, 425), body(600, 610)])
    assert states(road, "state", "rating") == [("rejected", ""), ("unreviewed", "verify"), ("unreviewed", "verify")]


def test_a_corrected_track_makes_and_unmakes_a_match_and_loses_no_review(road, year, manager):
    year(FIRST, [body(200, 220)])
    second = year(SECOND, [body(200, 220)], 40)
    reviews.review(road.defects.last(), manager, "confirmed")
    corrections.set_positioning(second, starting_at(0))
    assert states(road, "change", "state") == [("persisting", "confirmed")]
    corrections.set_positioning(second, starting_at(40))
    assert states(road, "number", "state") == [(1, "unreviewed"), (2, "confirmed")]


def test_an_older_survey_that_is_uploaded_later_takes_its_place_in_time(road, year):
    year(SECOND, [body(200, 240)])
    year(FIRST, [body(210, 225)])
    assert states(road, "number", "change", "first_seen_on", "last_seen_on") == [(1, "grown", FIRST, SECOND)]


def test_a_row_of_targets_that_has_shifted_pairs_off_in_order(road, planted):
    planted(road, [point(trace) for trace in (200, 215, 230)], fixes=northwards(0), surveyed_on=FIRST)
    planted(road, [point(trace) for trace in (200, 215, 230)], fixes=northwards(1), surveyed_on=SECOND)
    assert states(road, "number", "change") == [(number, "persisting") for number in (1, 2, 3)]


def test_patches_that_have_run_together_are_one_defect(road, year):
    year(FIRST, [body(200, 230), body(250, 280)])
    year(SECOND, [body(195, 285)])
    assert states(road, "number", "change") == [(1, "grown")]


def test_a_split_and_a_merge_outlast_corrections_and_can_be_undone(road, year, manager):
    year(FIRST, [body(200, 220)])
    reviews.review(road.defects.get(), manager, "rejected")
    second = year(SECOND, [body(205, 225), body(400, 420)])
    defect, far = road.defects.all()
    with pytest.raises(InputError, match="not all"):
        regrouping.split(defect, manager, list(defect.findings.all()))
    apart = regrouping.split(defect, manager, [defect.best_finding])
    corrections.set_positioning(second, starting_at(0.1))
    assert states(road, "number", "state") == [(1, "rejected"), (3, "unreviewed"), (2, "unreviewed")]

    merged = regrouping.merge(apart, far, manager)
    corrections.set_positioning(second, starting_at(0))
    assert states(road, "number", "length_m") == [(1, pytest.approx(2)), (2, pytest.approx(21.5))]
    reviews.undo(merged.history().last(), manager)
    assert states(road, "number") == [1, 3, 2]


def test_a_defect_outlives_the_survey_that_first_showed_it(road, year, planted, manager, work):
    first = year(FIRST, [body(200, 220), body(400, 420), body(600, 620)])
    year(SECOND, [body(200, 220), body(600, 620)])
    reviews.review_many(list(road.defects.all()[:2]), manager, "confirmed")
    planted.scene = {"line.dzt": []}
    surveys.rerun(first)
    work()
    assert states(road, "number", "change") == [(1, "persisting"), (2, "not_seen_again"), (3, "new")]
    surveys.delete_survey(first)
    assert states(road, "number", "change", "state") == [(1, "new", "confirmed"), (3, "new", "unreviewed")]
    assert road.defects.first().history().count() == 1


def test_a_later_reading_eases_a_confirmed_rating_only_once_it_is_confirmed_too(road, year, manager):
    year(FIRST, [body(200, 205, depth_m=0.15), body(600, 605, depth_m=0.5)])
    reviews.review_many(list(road.defects.all()), manager, "confirmed")
    assert states(road, "rating") == ["act_now", "monitor"]

    year(SECOND, [body(200, 205, depth_m=0.5), body(600, 605, depth_m=0.15)])
    assert states(road, "rating") == ["act_now", "act_now"]
    deeper = road.defects.order_by("along_from_m").first()
    assert str(deeper.rule).endswith("as confirmed in the survey of 2025-05-01")

    reviews.review(deeper, manager, "confirmed")
    assert states(road, "rating") == ["monitor", "act_now"]
