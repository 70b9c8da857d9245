"""What goes with a survey, and the clearing of drafts that were left."""

from datetime import date, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.inspections.api.tus import announce, send
from tests.operations.commands import files_in
from tests.scenes import body, starting_at
from underfoot.inspections.intake import abandoned_drafts, drafts
from underfoot.inspections.models import Defect, FieldCheck, Finding, Review, SourceFile, Status, Survey
from underfoot.inspections.reviewing import checks, reviews

COUNTED = {"files": SourceFile, "findings": Finding, "defects": Defect, "reviews": Review, "field_checks": FieldCheck}


@pytest.fixture
def earlier(road, planted, manager):
    """Of its three defects a later survey saw the first. All are confirmed, and the last was checked on site."""
    way = {"positioning": starting_at(0)}
    survey = planted(road, [body(200, 220), body(400, 420), body(600, 620)], surveyed_on=date(2025, 5, 1), **way)
    planted(road, [body(200, 220), body(800, 820)], surveyed_on=date(2026, 5, 1), **way)
    reviews.review_many(list(road.defects.order_by("number")[:3]), manager, "confirmed")
    checks.record_check(road.defects.get(number=3), manager, "as_reported")
    return survey


def test_the_api_says_exactly_what_will_go_and_asks_before_reviews_do(api, earlier):
    address = f"/api/v1/surveys/{earlier.pk}/"
    earlier.checked_stretches.create(line=earlier.lines.get(), detector="road_voids", user=earlier.uploaded_by)
    before = {name: model.objects.count() for name, model in COUNTED.items()}
    told = api.get(f"{address}deletion/").json()
    assert [told[name] for name in (*COUNTED, "confirmed_defects", "defects_kept")] == [1, 3, 2, 3, 1, 2, 1]
    assert told["checked_stretches"] == 1 and "1 of its stretches" in told["summary"]
    refused = api.delete(address)
    assert (refused.status_code, refused.json()["deletion"]) == (409, told)
    assert api.delete(f"{address}?confirm=true").status_code == 204
    assert all(before[name] - model.objects.count() == told[name] for name, model in COUNTED.items())


def test_the_page_says_what_will_go_and_says_it_again_if_that_has_changed(client, manager, road, earlier):
    client.force_login(manager)
    page = client.get(address := reverse("survey", args=[earlier.pk]))
    assert "3 findings, 2 defects (2 confirmed), 3 reviews and 1 field check" in page.text
    reviews.review(road.defects.get(number=2), manager, "repaired")
    page = client.post(address, {"action": "delete", "seen": page.context["forms"]["delete"]["seen"].value()})
    assert "it was not deleted" in page.text and "4 reviews" in page.text and road.surveys.count() == 2
    client.post(address, {"action": "delete", "seen": page.context["forms"]["delete"]["seen"].value()})
    assert road.surveys.count() == 1


def test_only_drafts_that_were_left_are_cleared(store, api, road, manager):
    made, places = {}, {}
    for name in ("left", "sending", "changed", "being read", "queued", "failed"):
        made[name] = drafts.create_draft(road, manager, name=name)
        send(api, announce(api, made[name].pk, "a.dzt", 1)["Location"], 0, b"a")
        if name in ("left", "sending"):
            send(api, places.setdefault(name, announce(api, made[name].pk, "b.dzt", 3)["Location"]), 0, b"b")
    drafts.read(made["being read"]), drafts.start(made["queued"]), drafts.start(made["failed"])
    Survey.objects.filter(name="failed").update(status=Status.FAILED)
    Survey.objects.update(touched_at=timezone.now() - timedelta(days=15))
    send(api, places["sending"], 1, b"b")
    drafts.change_draft(made["changed"], name="changed")
    before = files_in(store)

    abandoned_drafts.clear()
    assert {survey.name for survey in road.surveys.all()} == made.keys() - {"left"}
    assert len(gone := before.keys() - files_in(store).keys()) == 2 and all(
        str(made["left"].key) in one for one in gone
    )
