"""What makes a weak candidate a finding, and what takes that back. The scripted threshold is 0.5."""

from dataclasses import replace
from datetime import date

from pytest import approx

from tests.inspections.test_locality import assert_as_if_whole
from tests.scenes import body, point, starting_at
from underfoot.inspections import assets
from underfoot.inspections.browsing import timelines, worklist
from underfoot.inspections.formatting import wording
from underfoot.inspections.learning import dataset, suggestions
from underfoot.inspections.models import FieldCheck, Review
from underfoot.inspections.rating.work_lengths import work_lengths
from underfoot.inspections.reviewing import checks, marking, reviews
from underfoot.inspections.surveying import corrections, surveys

CLEAR, FAINT, FAINT_PIPE = body(100, 120), body(100, 120, score=0.3), point(500, score=0.3)
START = {"positioning": starting_at(0)}


def categories(asset):
    return [wording.category(one) for one in asset.defects.current().order_by("along_from_m", "number")]


def in_year(planted, road, year, scene):
    return planted(road, scene, surveyed_on=date(year, 5, 1), **START)


def test_it_sets_no_rating_until_it_is_confirmed_and_undoing_takes_that_back(planted, road, manager):
    planted(road, [body(990, 1020, score=0.3)], traces=2001, **START)

    def segments():
        return [(one.rating, one.possible_count, one.affected_m) for one in road.segments.all()[:2]]

    defect = road.defects.get()
    assert (defect.is_possible, defect.rating, defect.due_on, work_lengths(road)) == (True, "", None, [])
    assert segments() == [("no_finding", 1, 0)] * 2
    assert "nobody has looked at 1 possible finding" in road.segments.first().rule

    reviews.review(defect, manager, "confirmed")
    assert (defect.is_possible, bool(defect.due_on), len(work_lengths(road))) == (False, True, 1)
    assert segments() == [(defect.rating, 0, 1), (defect.rating, 0, 2)]
    reviews.undo(Review.objects.last(), manager)
    assert segments() == [("no_finding", 1, 0)] * 2
    reviews.review(defect, manager, "rejected")
    assert (segments(), road.defects.reported().count()) == ([("no_finding", 0, 0)] * 2, 0)
    assert_as_if_whole(road)


def test_they_wait_after_the_rest_and_teach_nothing_unseen(planted, road, project, manager):
    planted(road, [FAINT, FAINT_PIPE, point(700), body(800, 820, score=0.6)], **START)
    assert [one.score for one in worklist.queue(road.defects)] == [0.6, 0.9, 0.3, 0.3]
    assert sorted(one.score for one in suggestions.most_informative(road.defects.all(), 9)) == [0.6, 0.9]
    checks.record_check(road.defects.get(score=0.6), manager, "as_reported")
    [example] = dataset.examples_of(project, "road_voids")
    assert len(example.marks) == 1
    checks.record_check(road.defects.get(score=0.3, label="void"), manager, "as_reported")
    assert [(one.label, one.checked) for one in checks.hit_rates(FieldCheck.objects.all())] == [("void", 1)]


def test_passes_that_agree_make_a_finding_until_a_correction_parts_them(planted, road):
    survey = planted(road, {"a.dzt": [FAINT, FAINT_PIPE], "b.dzt": [FAINT, FAINT_PIPE]}, **START)
    assert categories(road) == ["verify", "inventory", "inventory"]
    corrections.set_positioning(survey, starting_at(20), [survey.lines.last()])
    assert categories(road) == ["possible"] * 4
    assert (road.segments.first().rating, road.segments.first().possible_count) == ("no_finding", 4)
    corrections.set_positioning(survey, starting_at(0, offset_m=1), [survey.lines.last()])
    assert categories(road) == ["verify", "inventory", "inventory"]


def test_a_copy_or_a_file_with_no_position_is_no_second_pass(planted, road):
    planted(road, {"a.dzt": [FAINT], "copy.dzt": [FAINT]}, copies=True, **START)
    planted(road, {"a.dzt": [FAINT]}, **START)
    planted(road, {"c.dzt": [FAINT], "d.dzt": [FAINT]})
    assert categories(road) == ["possible"] * 3


def test_support_goes_with_a_rejection_or_a_moved_box_and_comes_with_a_mark(planted, road, manager):
    survey = planted(road, {"a.dzt": [FAINT_PIPE], "b.dzt": [point(500)]}, **START)
    faint, clear = survey.findings.order_by("score")

    def is_possible():
        assert_as_if_whole(road)
        return road.defects.get(findings=faint).is_possible

    assert not is_possible()
    reviews.review(clear.defect, manager, "rejected")
    assert is_possible()
    reviews.undo(Review.objects.last(), manager)
    assert not is_possible()
    marking.adjust_box(clear, manager, [595, 40, 605, 52])
    assert is_possible()
    marking.add_finding(clear.line, manager, "hyperbola", [495, 40, 505, 52])
    assert not is_possible()


def test_a_weak_body_that_only_touches_a_finding_does_not_lengthen_it(planted, road):
    planted(road, {"a.dzt": [CLEAR], "b.dzt": [body(118, 160, score=0.3)]}, **START)
    assert categories(road) == ["verify", "possible"]
    assert road.segments.first().affected_m == approx(2)


def test_a_possible_void_holds_back_only_a_possible_echo(planted, road, manager):
    planted(road, [FAINT, point(105, depth_m=0.55), point(115, depth_m=0.55, score=0.3)], **START)
    assert categories(road) == ["possible", "inventory"]
    reviews.review(road.defects.get(label="void"), manager, "rejected")
    assert categories(road) == ["rejected", "inventory", "possible"]


def test_a_possible_pick_is_linked_only_once_it_is_confirmed(planted, project, manager):
    yard = assets.create_asset(project, "Yard", "substation", grid={"size_m": [12, 8]})
    lines = {f"line{y}.dzt": [point(20, "grounding_line")] for y in range(4)}
    lines |= {"line4.dzt": [point(20, "grounding_line", depth_m=0.68, score=0.3)]}
    survey = planted(yard, lines, traces=121, positioning={"kind": "grid_layout", "along": "x", "spacing_m": 2})
    assert len(survey.linked_lines.get().finding_ids) == 4
    reviews.review(yard.defects.get(is_possible=True), manager, "confirmed")
    assert len(survey.linked_lines.get().finding_ids) == 5


def test_a_rerun_moves_findings_between_tiers_and_keeps_reviews(planted, road, manager, work):
    def run(*scores):
        return [body(100 * n, 100 * n + 20, score=score) for n, score in enumerate(scores, start=1)]

    survey = planted(road, run(0.3, 0.9, 0.3, 0.9, 0.3, 0.3), **START)
    before = list(road.defects.order_by("along_from_m"))
    for defect, verdict in zip(before[2:], ["confirmed", "confirmed", "rejected", "unreviewed"], strict=True):
        reviews.review(defect, manager, verdict)
    planted.scene = {"line.dzt": run(0.9, 0.3, 0.3, 0.3, 0.9, 0.9)}
    surveys.rerun(survey)
    work()
    after = list(road.defects.order_by("along_from_m"))
    assert after == before
    assert [one.is_possible for one in after] == [False, True, False, False, False, False]
    assert [one.state for one in after[2:]] == ["confirmed", "confirmed", "rejected", "unreviewed"]
    assert (after[0].rating, after[1].rating, road.segments.first().possible_count) == ("verify", "", 1)


def test_a_weak_sighting_keeps_a_known_defect_as_it_was_measured(planted, road, manager):
    first = in_year(planted, road, 2020, [body(100, 130, depth_m=0.15)])
    reviews.review(defect := road.defects.get(), manager, "confirmed")
    second = in_year(planted, road, 2021, [body(90, 160, "loosening", score=0.3), body(700, 720, score=0.3)])
    defect.refresh_from_db()
    assert (defect.change, defect.last_seen_on.year, defect.missed_by) == ("persisting", 2021, [])
    assert (defect.label, defect.state, defect.rating, defect.length_m) == ("void", "confirmed", "act_now", approx(3))
    assert [(one.defect, one.change) for one in timelines.compare(first, second)] == [(defect, "persisting")]
    assert_as_if_whole(road)

    surveys.delete_survey(second)
    assert categories(road) == ["act_now"]


def test_a_weak_sighting_does_not_take_a_defect_from_a_clear_one(planted, road):
    first = in_year(planted, road, 2020, [CLEAR])
    in_year(planted, road, 2021, [FAINT, body(125, 145)])
    assert categories(road) == ["possible", "verify"]
    assert road.defects.reported().get().first_finding.survey == first


def test_rejecting_a_possible_one_does_not_hide_it_once_it_is_seen_clearly(planted, road, manager):
    in_year(planted, road, 2020, [FAINT])
    reviews.review(road.defects.get(), manager, "rejected")
    in_year(planted, road, 2021, [FAINT])
    assert categories(road) == ["rejected"]
    clear = in_year(planted, road, 2022, [CLEAR])
    assert categories(road) == ["verify"]
    surveys.delete_survey(clear)
    assert (categories(road), road.defects.reported().count()) == (["rejected"], 0)


def test_the_reach_follows_the_velocity_and_the_findings_that_stand(planted, road, manager):
    planted.signal = replace(planted.signal, faded_sample=80)
    survey = planted(road, [point(300, depth_m=1.2), point(600, depth_m=1.4, score=0.3)], **START)

    def reach():
        found = survey.lines.get().reach
        return found["limited_by"], round(found["depth_m"], 2)

    assert reach() == ("finding", 1.2)
    reviews.review(road.defects.reported().get(), manager, "rejected")
    assert reach() == ("noise", 1.0)
    reviews.review(road.defects.get(is_possible=True), manager, "confirmed")
    assert reach() == ("finding", 1.4)
    reviews.undo(Review.objects.last(), manager)
    marking.add_finding(survey.lines.get(), manager, "void", [800, 88, 820, 100])
    assert reach() == ("finding", 1.1)
    corrections.set_setup(survey, {"velocity_m_per_ns": 0.05})
    assert reach() == ("finding", 0.55)
