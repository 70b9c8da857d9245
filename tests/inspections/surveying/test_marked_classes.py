"""Cracks, slides and a project's own classes, which only people mark."""

from datetime import date

import pytest

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages
from tests.inspections.surveying.test_flights import fly, levee  # noqa: F401
from underfoot.errors import InputError
from underfoot.geo.records import to_json
from underfoot.inspections.accounts.own_classes import set_own_classes
from underfoot.inspections.browsing.other_views import other_views
from underfoot.inspections.rating import rule_sets, rules
from underfoot.inspections.reviewing import checks, marking, reviews
from underfoot.inspections.surveying import surveys

# ruff: noqa: F811
UNDER_THE_CAMERA, NEXT_DAY = [486, 361, 514, 389], date(2026, 3, 15)


def mark(survey, user, label, box=UNDER_THE_CAMERA):
    return marking.add_finding(survey.photos.first(), user, label, box).defect


def test_each_class_is_rated_even_under_rules_that_were_saved_without_it(levee, fly, manager):
    rule_sets.set_rules(levee.project, "embankment", manager, to_json(rules.defaults("embankment")))
    survey = fly([], (50,))
    marked = [mark(survey, manager, label) for label in ("slide", "crack", "erosion", "burrow")]
    assert [(one.rating, one.due_days) for one in marked] == [
        ("act_now", 0),
        ("verify", 1),
        ("verify", 1),
        ("plan", 30),
    ]
    checks.record_check(marked[-1], manager, "as_reported", carries_soil=True)
    assert levee.defects.get(label="burrow").rating == levee.segments.first().rating == "act_now"


def test_a_crack_is_followed_and_no_flight_is_said_to_have_missed_it(levee, fly, manager):
    crack = mark(fly([], (50,)), manager, "crack")
    later = fly([], (50,), surveyed_on=NEXT_DAY)
    crack.refresh_from_db()
    assert (crack.change, crack.rating) == ("not_resurveyed", "verify")
    assert [(view.relation, view.outcome) for view in other_views(crack.best_finding)] == [("later", "not_marked")]
    again = mark(later, manager, "crack", [460, 361, 540, 389])
    assert (again.pk, again.change, again.due_days) == (crack.pk, "grown", 0)


def test_a_mark_never_takes_the_place_of_a_boil(levee, fly, manager, work):
    survey = fly([(50, 0, 2)], (50, 60))
    marking.add_finding(survey.photos.last(), manager, "crack", [347, 361, 375, 389])
    fly([], (50,), surveyed_on=date(2026, 3, 13))
    mark(levee.surveys.get(surveyed_on=date(2026, 3, 13)), manager, "slide")
    surveys.rerun(survey)
    work()
    found = sorted(levee.defects.current().values_list("label", "state"))
    assert found == [("crack", "confirmed"), ("piping", "unreviewed"), ("slide", "confirmed")]
    assert levee.defects.get(label="crack").missed_in == 0


def test_a_suspect_that_is_a_burrow_stays_one_through_a_rerun_and_can_be_taken_back(levee, fly, manager, work):
    survey = fly([(40, -12, 1)], (20, 50))
    review = reviews.review(levee.defects.get(), manager, "confirmed", label="burrow")
    surveys.rerun(survey)
    work()
    assert list(levee.defects.current().values_list("label", "rating", "seen_in")) == [("burrow", "plan", 2)]
    reviews.undo(review, manager)
    assert list(levee.defects.current().values_list("label", "state")) == [("piping", "unreviewed")]


def test_a_projects_own_class_is_marked_rated_and_reported(levee, fly, manager, work):
    survey, label = fly([], (50,)), "own:HDPE liner torn"
    with pytest.raises(InputError, match="The class is one of"):
        mark(survey, manager, label)
    set_own_classes(levee.project, ["  HDPE  liner torn", "", "hdpe liner torn", "车辙"])
    assert levee.project.own_classes == ["HDPE liner torn", "车辙"]
    assert (mark(survey, manager, label).rating, levee.defects.get().due_days) == ("verify", 7)
    own_rule = [{"labels": [label], "rating": "act_now", "action": "Patch it", "due_days": 2}]
    rule_sets.set_rules(levee.project, "embankment", manager, own_rule)
    set_own_classes(levee.project, [])
    rule_sets.set_rules(levee.project, "embankment", manager, own_rule)
    text = " ".join(pdf_pages(issued(levee, manager, work, "pdf").path.read_bytes()))
    assert f"{levee.defects.get().reference} HDPE liner torn Act now" in text and "own:" not in text
    assert "No detector looks for cracks, slides, erosion or burrows" in text
    assert [row["label"] for row in csv_rows(issued(levee, manager, work, "defects_csv").path.read_bytes())] == [label]
    for format in ("dxf", "kml", "gpkg"):
        assert issued(levee, manager, work, format).status == "done"


@pytest.mark.parametrize("titles", [["crack"], ["a, b"], ["=1+1"], ["x" * 41], ["a\0"], list("abcdefghijklm")])
def test_unfit_classes_are_refused(project, titles):
    with pytest.raises(InputError):
        set_own_classes(project, titles)
