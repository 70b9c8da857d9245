"""A refusal keeps what was typed, and users' words are shown as they were typed."""

from django.urls import reverse

from tests.inspections.reports.scenery import issued, pdf_pages
from tests.scenes import body, point, starting_at
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections.accounts import access
from underfoot.inspections.rating import rule_sets, rules
from underfoot.inspections.reviewing import checks, reviews
from underfoot.inspections.surveying import surveys


def twice(client, address, **typed):
    """As the page's script sends it. Gives the first refusal, once the second try has succeeded."""
    refusal = client.post(address, typed, headers={"Accept": "application/json"}).json()
    assert "next" in client.post(address, typed | refusal["revised"], headers={"Accept": "application/json"}).json()
    return refusal["faults"][0]["text"]


def test_a_verdict_that_clashed_stands_when_it_is_sent_again(signed_in, planted, road):
    planted(road, [body(100, 110)], positioning=starting_at(0))
    reviews.review(defect := road.defects.get(), access.create_user("other", "a long password"), "confirmed")
    typed = {"action": "review", "verdict": "rejected", "version": 0, "note": "A drain"}

    assert "other has reviewed" in twice(signed_in, reverse("finding", args=[defect.pk]), **typed)
    assert defect.history().values_list("verdict", "note").last() == ("rejected", "A drain")


def test_a_doubted_depth_stands_when_it_is_sent_again(signed_in, planted, road):
    planted(road, [body(100, 110, depth_m=0.988)], positioning=starting_at(0))
    address = reverse("field-check", args=[road.defects.get().pk])

    assert "about 0.99 m" in twice(signed_in, address, action="check", found="as_reported", depth_m=9.88)
    assert road.defects.get().depth_m == 9.88


def test_a_rule_that_clashed_is_changed_where_it_now_stands(signed_in, road, manager):
    first, second, *rest = rules.rule_set(road.project, "road").rules
    rule_sets.set_rules(road.project, "road", manager, [second, *rest])
    typed = {"action": "rule", "version": 0, "opened_at": 0, "position": 2, "labels": "void", "rating": "plan"}
    typed |= {"about": "defects", "shallower_than_m": 0.4, "work": second["action"], "due_days": 30}

    assert "rule 1 removed: Void with under 0.2 m" in twice(signed_in, f"/assets/{road.pk}/rules/?rule=2", **typed)
    assert rules.rule_set(road.project, "road").rules == [second | {"shallower_than_m": 0.4}, *rest]
    assert first not in rules.rule_set(road.project, "road").rules


def test_a_rule_is_described_from_its_conditions_with_its_note_as_typed(send, signed_in, planted, road, manager, work):
    planted(road, [body(100, 140, "loosening")], positioning=starting_at(0))
    access.change_project(road.project, units="ft")
    note = "Loosening of 2 lin. m or more, or 2 m"
    assert not send("rules", road, "rule", query={"rule": 8}, from_length_m=6.5, statement=note)

    for page, record in ("rules", road), ("segments", road), ("finding", road.defects.get()):
        text = signed_in.get(reverse(page, args=[record.pk])).text
        assert note in text and "oosening 6.5 ft or more across" in text, page
    assert note in " ".join(pdf_pages(issued(road, manager, work, "pdf").path.read_bytes()))


def test_the_note_of_an_adjusted_box_is_kept(signed_in, planted, road):
    finding = planted(road, [body(100, 110)], positioning=starting_at(0)).findings.get()
    sent = {"box": [90, 38, 120, 52], "note": "Runs on"}
    signed_in.post(f"/api/v1/findings/{finding.pk}/box/", sent, content_type="application/json")
    assert finding.reviews.get().note == "Runs on"


def test_near_me_lists_pipes_when_asked_with_their_depths_in_the_projects_unit(signed_in, planted, road, manager):
    planted(road, [body(100, 110), point(200, depth_m=0.9144), point(300)], positioning=starting_at(0))
    checks.record_check(road.defects.get(label="void"), manager, "as_reported", depth_m=0.5)
    reviews.review(road.defects.order_by("along_from_m").last(), manager, "rejected")
    reviews.review(road.defects.order_by("along_from_m")[1], manager, "repaired")
    access.change_project(road.project, units="ft")
    here = {"lat": 52, "lon": 5, "accuracy": 3}

    assert len(signed_in.get("/nearby/", here).context["suspects"]) == 1
    page = signed_in.get("/nearby/", here | {"inventory": "on"})
    void, pipe = (one["depth"] for one in page.context["suspects"])
    assert void == "1.64 ft to its top (measured on site)" and pipe.endswith("calibrated velocity)")
    assert "within 3.1 mi" in page.text and "about 10 ft" in page.text


def test_a_finding_is_not_added_by_default_in_a_class_that_was_refused(signed_in, planted, road, work):
    survey = planted(road, [NotAssessed(0, 1000, "its antenna is out of range")], positioning=starting_at(0))
    address = reverse("radargram", args=[(line := survey.lines.get()).pk])
    assert "Choose a class" in signed_in.get(address).text
    line.not_assessed = [gap for gap in line.not_assessed if gap["detector"] == "road_voids"]
    line.save()
    assert signed_in.get(address).context["labels"][0][0] == "hyperbola"
    planted.scene = {}
    surveys.rerun(survey)
    work()
    assert signed_in.get(address).context["labels"][0][0] == "void"
