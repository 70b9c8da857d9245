"""Repairs and deadlines follow the calendar. A trace is 0.1 m."""

import pytest

from tests.scenes import body, starting_at
from underfoot.errors import InputError
from underfoot.inspections.browsing import overview, timelines
from underfoot.inspections.models import FieldCheck
from underfoot.inspections.models.audit import AuditEntry
from underfoot.inspections.rating import rule_sets, rules
from underfoot.inspections.rating.work_lengths import work_lengths
from underfoot.inspections.reviewing import checks, reviews
from underfoot.inspections.surveying import corrections, surveys

VOID = body(200, 210)  # "plan", in 180 days, by the fifth rule


@pytest.fixture
def survey(road, planted, calendar):
    return lambda found, days=0, at=0: planted(road, found, positioning=starting_at(at), surveyed_on=calendar.day(days))


@pytest.fixture
def say(road, manager):
    return lambda verdict, **more: reviews.review(road.defects.current().first(), manager, verdict, **more)


def states(road):
    return road.defects.current().values_list("state", "due_on").get()


def test_only_a_survey_since_a_repair_reopens_it_and_with_new_deadlines(road, survey, say, calendar):
    survey([VOID], -60)
    say("confirmed")
    calendar.wait(400)
    say("repaired", repaired_on=calendar.day(-10))
    late = survey([VOID], -11)
    assert states(road) == ("repaired", None)
    surveys.set_details(late, late.name, calendar.day(-9))
    assert states(road) == ("unreviewed", calendar.day(14))
    say("confirmed")
    assert states(road) == ("confirmed", calendar.day(180))


@pytest.mark.parametrize(("days", "fault"), [(1, "not in the future"), (-6, "still seen")])
def test_a_repair_lies_between_its_last_sighting_and_today(survey, say, calendar, days, fault):
    survey([VOID], -5)
    with pytest.raises(InputError, match=fault):
        say("repaired", repaired_on=calendar.day(days))


def test_nothing_found_at_a_repair_means_that_it_holds(road, survey, say, manager):
    survey([VOID], -5)
    checks.record_check(road.defects.get(), manager, "as_reported", depth_m=0.6)
    say("repaired")
    checks.record_check(road.defects.get(), manager, "nothing")
    assert road.defects.values_list("state", "depth_m").get() == ("repaired", 0.6)
    assert [(rate.hits, rate.checked) for rate in checks.hit_rates(FieldCheck.objects.all())] == [(1, 1)]

    say("confirmed")  # It was never repaired.
    checks.record_check(road.defects.get(), manager, "nothing")
    assert road.defects.get().state == "rejected"


def test_a_segment_and_a_work_length_show_the_earliest_date_and_every_overdue_defect_counts(
    road, survey, manager, calendar
):
    survey([VOID, body(230, 240)])
    reviews.review_many(list(road.defects.all()), manager, "confirmed")
    overdue = calendar.day(180)
    calendar.wait(200)
    survey([VOID, body(230, 240), body(270, 280)])

    (length,), segment = work_lengths(road), road.segments.first()
    assert (length.rating, length.due_on) == (segment.rating, segment.due_on) == ("verify", overdue)
    assert overview.assets(manager).get().overdue == 2


def test_a_rule_that_is_edited_counts_from_the_start_and_clears_nothing(road, survey, say, manager, calendar):
    def due_within(days):
        edited = rules.rule_set(road.project, "road").rules
        edited[4]["due_days"] = days
        rule_sets.set_rules(road.project, "road", manager, edited)
        return states(road)[1]

    survey([VOID])
    say("confirmed")
    calendar.wait(100)
    assert [due_within(days) for days in (200, 90, 365, 80)] == [calendar.day(days) for days in (100, -10, -10, -20)]
    assert "rule 5 changed: Void 0.8 m or more across, days from “365” to “80”" in AuditEntry.objects.first().detail


@pytest.mark.parametrize("verdict", ["rejected", "repaired", "unreviewed"])
def test_no_verdict_that_is_taken_back_puts_a_deadline_off(road, survey, say, calendar, verdict):
    survey([VOID])
    say("confirmed")
    due_on = calendar.day(180)
    calendar.wait(200)
    say(verdict)
    say("confirmed")
    assert states(road) == ("confirmed", due_on)


def test_what_becomes_more_pressing_has_its_time_from_that_day(road, survey, say, calendar):
    survey([VOID])
    say("confirmed")
    calendar.wait(100)
    survey([body(195, 215)])
    assert states(road) == ("confirmed", calendar.day(30))


def test_an_overdue_defect_that_is_absorbed_hands_on_its_date(road, survey, say, manager, calendar):
    survey([VOID], -1)
    later = survey([VOID], at=40)
    reviews.review(road.defects.last(), manager, "confirmed")
    due_on = calendar.day(180)
    calendar.wait(200)
    say("confirmed")
    corrections.set_positioning(later, starting_at(0))
    assert states(road) == ("confirmed", due_on)


def test_what_one_survey_missed_is_not_new_in_the_next(survey):
    _, september, december = survey([VOID], -270), survey([], -90), survey([VOID, body(500, 510)])
    assert [one.change for one in timelines.compare(september, december)] == ["persisting", "new"]
