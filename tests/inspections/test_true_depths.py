"""A depth from site outranks every estimate, and belongs to the thing that was dug. A trace is 0.1 m."""

import pytest
from django.db import connection

from tests.aerial.builders import drone_jpeg
from tests.inspections.test_locality import assert_as_if_whole
from tests.scenes import body, point, starting_at
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.models import FieldCheck, Finding
from underfoot.inspections.reviewing import checks, known_depths, marking, reviews
from underfoot.inspections.surveying import corrections, surveys
from underfoot.inspections.surveying.deletion_preview import preview_deletion

approx = pytest.approx
VOID, PIPE = body(200, 210, depth_m=0.63), point(700, depth_m=1.0)


@pytest.fixture
def survey(road, planted, calendar):
    return lambda found, days=0, at=0: planted(road, found, positioning=starting_at(at), surveyed_on=calendar.day(days))


def void_of(road):
    return road.defects.current().get(label="void")


def depths(**which):
    return list(Finding.objects.filter(**which).values_list("depth_m", flat=True))


def test_every_pass_that_saw_it_is_calibrated(road, survey, manager):
    survey({"a.dzt": [VOID, PIPE], "b.dzt": [VOID, PIPE]})
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.72)

    assert (void_of(road).depth_m, void_of(road).velocity_source) == (0.72, "calibrated")
    assert depths(label="hyperbola") == approx([0.72 / 0.63] * 2, rel=0.02)
    assert_as_if_whole(road)


@pytest.mark.parametrize("depth_m", [0.18, 0.12])
def test_a_later_survey_moves_neither_the_depth_nor_the_deadline(road, survey, manager, calendar, depth_m):
    survey([VOID])
    checks.record_check(void_of(road), manager, "as_reported", depth_m=depth_m)
    due_on = calendar.day(1)
    calendar.wait(30)
    survey([VOID])

    assert road.defects.values_list("depth_m", "rating", "due_on").get() == (depth_m, "act_now", due_on)
    assert_as_if_whole(road)


def test_a_dig_does_not_hide_a_void_that_has_risen_since(road, survey, manager, calendar):
    survey([VOID])
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.6)
    calendar.wait(200)
    survey([body(200, 210, depth_m=0.19)])
    assert road.defects.values_list("depth_m", "true_depth_m", "rating").get() == (approx(0.19), None, "act_now")


def test_a_dig_says_nothing_of_what_comes_back_after_a_repair(road, survey, manager, calendar):
    survey([VOID], -5)
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.9)
    reviews.review(void_of(road), manager, "repaired")
    calendar.wait(200)
    survey([VOID])
    assert depths() == approx([0.9, 0.63])


def test_it_stays_with_a_finding_whose_box_moves_past_another(road, survey, manager):
    line = survey([VOID]).lines.get()
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.55)
    pipe = marking.add_finding(line, manager, "hyperbola", [200, 16, 210, 24])
    marking.adjust_box(finding := void_of(road).best_finding, manager, [200, finding.box[1], 260, finding.box[3]])

    pipe.refresh_from_db()
    assert (void_of(road).depth_m, pipe.depth_m) == (0.55, approx(0.2 * 0.55 / 0.63, rel=0.03))
    assert_as_if_whole(road)


def test_it_follows_a_match_that_a_correction_makes_and_unmakes(road, survey, manager):
    survey([VOID], -9)
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.5)
    later = survey([VOID], at=40)
    for start_m, depth_m in (0, 0.5), (40, 0.63):
        corrections.set_positioning(later, starting_at(start_m))
        assert depths(survey=later) == [approx(depth_m)]
        assert_as_if_whole(road)


def test_the_last_check_decides_what_calibrates(road, survey, manager):
    survey([VOID, PIPE])
    for found, depth_m, of_pipe_m in ("as_reported", 0.7, 1.11), ("nothing", None, 1), ("something_else", 0.5, 0.79):
        checks.record_check(void_of(road), manager, found, depth_m=depth_m)
        assert depths(label="hyperbola") == [approx(of_pipe_m, rel=0.03)]


def test_an_impossible_depth_is_asked_for_again_and_then_calibrates_nothing(road, survey, client, manager):
    line = survey([VOID, PIPE]).lines.get()
    client.force_login(manager)
    address, said = f"/api/v1/defects/{void_of(road).pk}/checks/", {"found": "as_reported", "depth_m": 6.3}
    assert client.post(address, said).json()["code"] == "depth_doubted"
    assert (FieldCheck.objects.count(), void_of(road).state) == (0, "unreviewed")
    with pytest.raises(InputError, match="No ground has"):
        known_depths.set_for_line(line, [{"trace": 700, "depth_m": 0.1}])

    assert client.post(address, said | {"is_sure": True}).status_code == 201
    assert list(Finding.objects.values_list("depth_m", "velocity_source").order_by("-depth_m")) == [
        (6.3, "entered"),
        (approx(1), "entered"),
    ]


def test_a_check_that_is_sent_again_is_stored_once_and_the_next_visit_is_stored(road, survey, manager, calendar):
    line = survey([VOID]).lines.get()

    def sent(**more):
        return checks.record_check(void_of(road), manager, "as_reported", note="Cored", **more).pk

    assert (first := sent(key="a")) == sent()
    calendar.wait(1)
    assert sent(key="a") == first != sent(key="b")
    assert void_of(road).history().count() == 2
    assert len({marking.add_finding(line, manager, "loosening", [500, 30, 520, 40]).pk for _ in range(2)}) == 1


def test_a_depth_at_a_trace_waits_for_a_finding_there_and_keeps_it_through_a_rerun(road, survey, planted, work):
    first = survey([PIPE])
    known_depths.set_for_line(first.lines.get(), [{"trace": 205, "depth_m": 0.5}])
    assert depths() == [approx(1)]
    for scene in [VOID, PIPE], [PIPE]:
        planted.scene = {"line.dzt": scene}
        surveys.rerun(first)
        work()
        assert void_of(road).depth_m == 0.5


def test_records_outlive_their_survey_if_their_defect_does(road, survey, manager, tmp_path):
    first = survey([VOID], -90)
    checks.record_check(void_of(road), manager, "as_reported", depth_m=0.18, photo=drone_jpeg(tmp_path / "a.jpg"))
    said = reviews.review(void_of(road), manager, "confirmed", "Under the kerb")
    survey([VOID], -2)
    assert not preview_deletion(first).has_human_work
    surveys.delete_survey(first)
    connection.check_constraints()

    defect = void_of(road)
    assert (defect.state, defect.depth_m, defect.history().last().note) == ("confirmed", 0.18, "Under the kerb")
    assert str(defect.survey.key) in (name := defect.checks().get().photo_name) and storage.local(name).exists()
    with pytest.raises(InputError, match="has been deleted"):
        reviews.undo(said, manager)
    assert_as_if_whole(road)
