"""Rules, history, field work and reports, through their pages."""

from datetime import date

import pytest
from django.urls import reverse

from tests.inspections.reports.scenery import csv_rows, worn_road, yard
from tests.scenes import body, starting_at
from underfoot.inspections.accounts import access
from underfoot.inspections.reviewing import checks, reviews


def sent(client, address, action, **typed):
    answer = client.post(address, typed | {"action": action}, headers={"Accept": "application/json"})
    return " ".join(fault["text"] for fault in answer.json().get("faults", ()))


def test_a_rule_is_edited_moved_removed_and_restored_as_versions(send, signed_in, planted, road, manager):
    worn_road(planted, road, manager)
    address = reverse("rules", args=[road.pk])

    def first_segment():
        segment = road.segments.first()
        return segment.rating, segment.rule

    original = first_segment()
    assert not send("rules", road, "rule", query={"rule": 1}, shallower_than_m=0.1, statement="Under 0.1 m")
    assert road.defects.get(state="confirmed").rule == "Void with under 0.3 m of cover, or of unknown depth"
    ours = {"labels": "void", "rating": "act_now", "statement": "Any <void>", "work": "Call us", "due_days": 3}
    assert not send("rules", road, "rule", query={"rule": "new"}, **ours)
    assert first_segment() == ("act_now", "Void (note: Any <void>)")
    assert "Any &lt;void&gt;" in signed_in.get(address).text
    assert not send("rules", road, "rule", query={"rule": 1}, position=99)
    assert first_segment()[0] == "verify"

    assert "changed meanwhile" in sent(signed_in, address, "remove", number=1, version=2)
    assert not sent(signed_in, address, "restore", number=2, version=3)
    assert first_segment() == ("act_now", "Void (note: Any <void>)")
    assert not sent(signed_in, address, "remove", number=1, version=4)
    assert not sent(signed_in, address, "restore", number=0, version=5)
    assert first_segment() == original
    assert [one.version for one in signed_in.get(address).context["versions"]] == [6, 5, 4, 3, 2, 1, 0]
    assert "Under 0.1 m</div></th>" in signed_in.get(address, {"version": 1}).text


@pytest.fixture
def two_years(planted, road):
    """Of four voids, one grows, one stays, one is not seen again and one is not resurveyed. A fifth is new."""
    first = [body(100, 110), body(300, 320), body(500, 520), body(1500, 1520)]
    second = [body(90, 140), body(300, 320), body(800, 820)]
    return (
        planted(road, {"a.dzt": first}, traces=2001, positioning=starting_at(0), surveyed_on=date(2024, 5, 1)),
        planted(road, {"b.dzt": second}, positioning=starting_at(0), surveyed_on=date(2025, 5, 1)),
    )


def test_two_surveys_are_compared_in_the_list_and_on_the_strip(signed_in, road, two_years):
    earlier, later = two_years
    address = reverse("compare", args=[road.pk])
    chart = signed_in.get(reverse("api:map-strip", args=[road.pk]), {"earlier": earlier.pk, "survey": later.pk})
    lanes = [(lane["title"], [(m["style"], round(m["to_m"])) for m in lane["marks"]]) for lane in chart.json()["lanes"]]

    changes = ["grown", "new", "persisting", "not_seen_again", "not_resurveyed"]
    assert [one.change for one in signed_in.get(address).context["page"]] == changes
    assert [one.change for one in signed_in.get(address, {"change": "new"}).context["page"]] == ["new"]
    assert signed_in.get(address, {"earlier": later.pk, "later": earlier.pk}).context["earlier"] == earlier
    assert "two different" in signed_in.get(address, {"earlier": later.pk}).text
    assert [title for title, _ in lanes] == ["2024-05-01", "Coverage", "2025-05-01", "Coverage"]
    assert ("change grown", 11) in lanes[0][1]
    assert lanes[2][1] == [("change persisting", 32), ("change new", 82), ("change grown", 14)]
    assert lanes[3][1] == [("cover assessed", 100)]


def test_a_match_is_split_merged_again_and_repaired(send, signed_in, road, two_years):
    defect = road.defects.get(change="grown")
    assert [step.change for step in signed_in.get(reverse("finding", args=[defect.pk])).context["steps"]] == [
        "new",
        "grown",
    ]

    assert not send("finding", defect, "split", findings=defect.findings.get(survey=two_years[1]).pk)
    parted = road.defects.current().order_by("number").last()
    assert (road.defects.current().count(), defect.change) == (6, "not_seen_again")
    assert "no finding with that reference" in send("finding", defect, "merge", other="K0+010")
    assert not send("finding", defect, "merge", other=parted.reference)
    assert (road.defects.current().count(), defect.change) == (5, "grown")
    assert not send("finding", defect, "review", verdict="repaired")
    assert (defect.state, defect.rating) == ("repaired", "")
    assert "Repaired by manager" in signed_in.get(reverse("finding", args=[defect.pk])).text


def test_a_stale_page_overwrites_nobody(signed_in, planted, road):
    planted(road, [body(100, 110)], positioning=starting_at(0))
    defect = road.defects.get()
    reviews.review(defect, access.create_user("other", "a long password"), "confirmed")

    refusal = sent(signed_in, reverse("finding", args=[defect.pk]), "review", verdict="rejected", version=0)
    assert "other has reviewed" in refusal
    assert road.defects.get().state == "confirmed"


def test_field_work_lists_lengths_checks_and_the_hit_rate(signed_in, planted, road, manager):
    planted(road, [body(100, 110), body(150, 160), body(700, 720), body(900, 910)], positioning=starting_at(0))
    *_, hit, miss = road.defects.order_by("chainage_m")
    checks.record_check(hit, manager, "as_reported", note="Cored")
    checks.record_check(miss, manager, "nothing")
    page = signed_in.get(reverse("work", args=[road.pk]))

    assert [(one.name, len(one.defects)) for one in page.context["page"]] == [
        ("K0+010 to K0+016", 2),
        ("K0+070 to K0+072", 1),
    ]
    assert all(text in page.text for text in ("1 of 2", "50%", "Cored"))


def test_a_shallow_span_is_work_though_its_picks_are_inventory(signed_in, planted, project):
    assert "Shallow span" in signed_in.get(reverse("work", args=[yard(planted, project).pk])).text


def test_a_report_is_asked_for_by_range_segment_and_coordinate_system(send, work, planted, road, manager):
    worn_road(planted, road, manager)

    def segments():
        work()
        return [row["segment"] for row in csv_rows(road.reports.first().path.read_bytes())]

    names = [segment.name for segment in road.segments.all()]
    assert not send("reports", road, "report", format="csv", scope="range", start="K0+120", end="K0+250", crs="x")
    assert segments() == names[1:3]
    assert not send("reports", road, "report", query={"segment": road.segments.last().pk}, format="csv")
    assert segments() == names[3:]
    assert "never occurs" in send("reports", road, "report", scope="range", start="K5+000")
    assert send("reports", road, "report", format="gpkg", crs="nowhere")
    assert not send("reports", road, "report", format="gpkg", crs="EPSG:28992")
    assert road.reports.first().crs == "EPSG:28992"
