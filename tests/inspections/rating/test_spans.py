"""Verdicts on spans. The yard has a shallow span at x = 6, of three picks."""

import pytest
from django.urls import reverse

from tests.inspections.reports.scenery import yard
from tests.scenes import point
from underfoot.inspections import assets
from underfoot.inspections.browsing import worklist
from underfoot.inspections.models import Span
from underfoot.inspections.presentation import asset_totals, rows
from underfoot.inspections.reviewing import reviews, span_reviews
from underfoot.inspections.surveying import corrections


@pytest.fixture
def site(planted, project, calendar):
    return yard(planted, project)


@pytest.fixture
def resurvey(site, planted, calendar):
    def again():
        depth_m = {(6, y): 0.3 for y in (3, 4, 5)}
        lines = {
            f"line{y}.dzt": [point(10 * x, "grounding_line", depth_m.get((x, y), 0.6)) for x in (2, 6, 10)]
            for y in range(9)
        }
        survey = planted(site, lines, traces=121, surveyed_on=calendar.day())
        corrections.set_positioning(survey, {"kind": "grid_layout", "along": "x", "spacing_m": 1})

    return again


def span_of(site, kind="shallow"):
    return rows.spans(site).get(kind=kind)


def worst(site):
    return next(iter(rows.urgent_segments(site).values_list("rating", flat=True)), None)


def test_a_span_is_confirmed_and_repaired_with_its_picks(site, manager):
    first, *rest = span_reviews.picks_of(span_of(site))
    reviews.review_many([first, *rest], manager, "confirmed")
    reviews.review(first, manager, "repaired")
    assert (span_of(site).state, worst(site)) == ("confirmed", "plan")
    reviews.review_many(rest, manager, "repaired")
    assert (span_of(site).state, worst(site), asset_totals.summary(site).spans) == ("repaired", None, 0)


def test_a_span_takes_verdicts_on_its_page_which_outlast_a_placement(site, manager, client):
    client.force_login(manager)

    def say(verdict):
        address, version = reverse("span", args=[span_of(site).pk]), span_of(site).version
        said = {"action": "review", "verdict": verdict, "version": version, "note": "Cored", "on_site": "on"}
        assert "Cored" in client.post(address, said, follow=True).text
        assets.change_asset(site, design=site.design)
        return worst(site), {pick.state for pick in span_reviews.picks_of(span_of(site))}

    assert [say(verdict) for verdict in ("rejected", "confirmed", "repaired", "unreviewed")] == [
        (None, {"unreviewed"}),
        ("plan", {"confirmed"}),
        (None, {"repaired"}),
        ("verify", {"unreviewed"}),
    ]


def test_surveying_a_span_again_does_not_put_it_off(site, resurvey, calendar):
    due_on = span_of(site).due_on
    calendar.wait(100)
    resurvey()
    assert (Span.objects.count(), span_of(site).due_on) == (2, due_on)


def test_a_repaired_span_that_is_again_not_detected_comes_back(site, resurvey, manager, client, calendar):
    assets.change_asset(site, design={"drawing": [[[x, 0], [x, 8]] for x in (2, 6, 8, 10)]})
    client.force_login(manager)
    address = f"/api/v1/spans/{span_of(site, 'not_detected').pk}/reviews/"
    assert client.post(address, {"verdict": "confirmed", "on_site": True}).status_code == 201
    assert worst(site) == "plan"
    assert client.post(address, {"verdict": "repaired", "version": 0}).status_code == 409
    calendar.wait(5)
    client.post(address, {"verdict": "repaired"})
    assert (worst(site), len(client.get(address).json())) == (None, 2)
    calendar.wait(100)
    resurvey()
    assert (worst(site), span_of(site, "not_detected").due_on) == ("verify", calendar.day(90))


def test_a_span_keeps_its_assignee_through_a_placement_and_a_later_survey(site, resurvey, manager, client, calendar):
    client.force_login(manager)
    given = {"action": "assign", "assignee": manager.username, "order_number": "WO-3"}
    assert "WO-3" in client.post(reverse("span", args=[span_of(site).pk]), given, follow=True).text
    assets.change_asset(site, design=site.design)
    resurvey()

    assert (span_of(site).assignee, span_of(site).order_number) == (manager, "WO-3")
    assert [(one.what, one.order_number) for one in worklist.places_assigned_to(manager)] == [("Shallow span", "WO-3")]
    assert "WO-3" in client.get(reverse("work", args=[site.pk])).text
