"""What is told to whom, by a real SMTP server."""

import re
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from tests.scenes import body, starting_at
from underfoot.inspections.accounts import access, language
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models.alerts import Delivery, Event
from underfoot.inspections.placing.recompute import place_asset
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.reviewing import assignments, reviews
from underfoot.languages import checks
from underfoot.languages.speaking import speaking
from underfoot.workers import courier

MINUTE = 1 / 1440


@pytest.fixture
def survey(planted, road):
    """Call it for a void just under the surface, and a deep one."""
    found = [body(100, 120, depth_m=0.1), body(800, 805, depth_m=1.2)]
    return lambda: planted(road, found, positioning=starting_at(0), name="Monday")


def kinds():
    return list(Event.objects.values_list("kind", flat=True))


def test_with_nothing_configured_nothing_is_sent(survey, deliver, mailoutbox):
    survey()
    courier.prepare_alerts()
    deliver()
    assert sorted(kinds()) == ["rating_worse", "survey_done", "urgent_suspect"]
    assert not Delivery.objects.exists() and not mailoutbox


def test_a_survey_is_one_message_to_each_member_who_wants_it(survey, road, inbox, reader, deliver):
    for name, options in {"ana": {}, "bo": {"pace": "nothing"}, "cy": {"role": None}}.items():
        reader(name, **options)
    reader("di", kinds=["survey_done"])
    survey()
    deliver()

    shallow, deep = road.defects.order_by("depth_m")
    (text,), (only_the_survey,) = inbox.to("ana"), inbox.to("di")
    assert text.startswith("North arm (simulated data): 1 urgent suspect to check\n") and len(inbox) == 2
    assert f"{shallow.reference} · Void" in text and f"http://testserver/findings/{shallow.pk}/" in text
    assert deep.reference not in text and "Verify (was: Not assessed)" in text and "Open defects: 2." in text
    assert (
        only_the_survey.startswith("North arm (simulated data): The survey “Monday” finished")
        and "Void" not in only_the_survey
    )


def test_only_what_is_new_or_worse_is_an_event_and_only_if_it_commits(survey, road, manager):
    survey()
    Event.objects.all().delete()
    place_asset(road)
    shallow, deep = road.defects.order_by("depth_m")
    reviews.review(deep, manager, "confirmed")
    with transaction.atomic():
        reviews.review(shallow, manager, "confirmed")
        transaction.set_rollback(True)
    survey()
    assert kinds() == ["survey_done"]

    reviews.review(road.defects.get(pk=shallow.pk), manager, "confirmed")
    (worse,) = Event.objects.get(kind="rating_worse").values["defects"]
    assert (worse["id"], worse["rating_before"], worse["rating"]) == (shallow.pk, "verify", "act_now")


def test_a_failed_survey_says_why_and_a_report_goes_to_whoever_asked(road, work, inbox, reader, deliver, tmp_path):
    ana, _ = reader("ana"), reader("bo")
    (tmp_path / "a.dzt").write_bytes(b"not radar" * 200)
    failed = create_survey(road, ana, [tmp_path / "a.dzt"], name="Two\nlines")
    request_report(road, ana, "csv")
    work()
    deliver()

    failed.refresh_from_db()
    assert (
        inbox.to("bo")[0].startswith("North arm: The survey “Two lines” failed\n") and failed.error in inbox.to("bo")[0]
    )
    assert ["A report is ready" in inbox.to(name)[0] for name in ("ana", "bo")] == [True, False]


def test_a_mail_server_that_refuses_loses_nothing_and_a_member_who_left_meanwhile_is_told_nothing(
    survey, project, inbox, reader, deliver, calendar
):
    reader("ana"), reader("bo")
    survey()
    inbox.reply = "451 Try later"
    deliver()
    deliver()
    assert {one.error for one in Delivery.objects.all()} == {"The mail server answered with the code 451."}

    access.remove_member(project.memberships.get(user__username="bo"))
    inbox.reply = "250 OK"
    calendar.wait(MINUTE)
    deliver()
    assert [one["To"] for one in inbox] == ["ana@example.org"]


def test_overdue_work_is_told_once_for_each_deadline(survey, road, calendar):
    survey()
    first, second = road.defects.order_by("due_on")
    for day in (first.due_on, first.due_on + timedelta(1), first.due_on + timedelta(2), second.due_on + timedelta(1)):
        calendar.wait((day - calendar.day()).days)
        courier.prepare_alerts()
    told = [[one["id"] for one in event.values["defects"]] for event in Event.objects.filter(kind="work_overdue")]
    assert told == [[first.pk], [second.pk]]


def test_the_digest_comes_once_a_day_with_ones_own_work(survey, road, inbox, reader, deliver, calendar):
    calendar.wait((8 - timezone.localtime().hour) % 24 / 24)
    reader("ana", "digest"), reader("bo", "digest"), reader("cy", kinds=["work_assigned"])
    survey()
    shallow, deep = road.defects.order_by("depth_m")
    assignments.assign(road, [deep.pk], assignee="ana", order_number="WO-7")
    assignments.assign(road, [shallow.pk], assignee="cy")
    deliver()
    assert len(inbox) == 1 and shallow.reference in inbox.to("cy")[0] and deep.reference not in inbox.to("cy")[0]

    for _ in range(2):
        courier.prepare_alerts()
        calendar.wait(1)
        deliver()
        deliver()
    (first, second), (of_bo,) = inbox.to("ana"), inbox.to("bo")
    assert "1 urgent suspect" in first and "1 urgent suspect" in of_bo and "Your work" not in of_bo
    assert "urgent" not in second and "Your work: 1 open defect." in second and "order WO-7" in second


def test_a_segment_that_is_overdue_for_what_was_measured_along_it_is_told_too(road, inbox, reader, deliver, calendar):
    reader("ana")
    language.choose(reader("bo"), "zh-hans")
    road.segments.filter(along_from_m=0).update(rating="plan", due_on=calendar.day(-1))
    courier.prepare_alerts()
    deliver()
    assert "1 place is newly overdue\n- K0+000 to K0+100 · Plan\n" in inbox.to("ana")[0]
    assert "K0+000 至 K0+100 · 计划处置" in inbox.to("bo")[0]


def test_mail_is_in_its_readers_language_whoever_caused_it(survey, inbox, reader, deliver):
    reader("ana")
    language.choose(reader("bo"), "zh-hans")
    with speaking("zh-hans"):
        survey()
        deliver()

    (english,), (chinese,) = inbox.to("ana"), inbox.to("bo")
    assert "1 urgent suspect to check" in english and not re.search(r"[\u3000-\u9fff]", english)
    assert "1 处紧急疑似点待核查" in chinese and "空洞" in chinese and "待核实" in chinese
    assert checks.english_words(re.sub(r"http\S+", "", chinese)) <= {"North", "arm", "Monday", "Ring", "road"}
