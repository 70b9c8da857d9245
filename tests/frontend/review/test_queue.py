import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, press


@pytest.fixture
def suspects(works, tmp_path):
    works.add_asset()
    return lambda count: works.add_suspects(works.add_lines(tmp_path)[0], count)


def open_queue(works, name="", **options):
    page = works.member(name, **options)
    page.goto(f"/assets/{works.asset}/review/")
    return page


def on_show(page):
    return page.locator("#cards article").get_attribute("data-reference")


def saved(page):
    expect(page.locator(".workspace")).not_to_have_attribute("aria-busy", "true")


def states(works):
    return {one["reference"]: (one["state"], one["label"]) for one in works.defects()}


def test_twenty_findings_take_twenty_key_presses_and_no_page_load(works, suspects):
    suspects(20)
    page, loads, wanted = open_queue(works), [], {}
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request.url))
    expect(page.locator("#cards article")).to_contain_text("Uncertainty")
    accessible(page)
    # The next cards' pictures come before any key is pressed.
    page.wait_for_function(
        "() => performance.getEntriesByType('resource').filter(one => /crop/.test(one.name)).length >= 4"
    )
    outcomes = {"c": ("confirmed", "void"), "1": ("rejected", "void"), "3": ("rejected", "void")}

    for key in "c1q3" * 5:
        wanted[on_show(page)] = outcomes.get(key, ("confirmed", "loosening"))
        page.keyboard.press(key)

    expect(page.locator("#finished")).to_contain_text("You confirmed 10 and rejected 10.")
    saved(page)
    assert not loads
    assert states(works) == wanted
    reasons = Counter(works.get(f"defects/{one['id']}/reviews/")[-1]["reason"] for one in works.defects())
    assert reasons == {"": 10, "structure": 5, "noise": 5}
    page.reload()
    expect(page.get_by_text("Every finding on this asset has been reviewed.")).to_be_visible()


def test_skipping_undoing_a_note_and_many_at_once_on_a_phone(works, suspects):
    suspects(4)
    page = open_queue(works, width=375)
    first, before = on_show(page), states(works)
    accessible(page)
    page.keyboard.press("q")
    second = on_show(page)
    page.keyboard.press("s")
    for reference in (second, first):
        on_show(page)
        page.keyboard.press("u")
        expect(page.locator("#cards article")).to_have_attribute("data-reference", reference)
    assert states(works) == before

    page.keyboard.type("nclear <b>1</b>\nc")  # The keys of verdicts are only letters while a note is typed.
    page.keyboard.press("m")
    expect(page.locator("#cards article")).to_have_count(3)
    press(page, "Other")
    expect(page.locator("#news")).to_have_text("Tick the findings that it is for.")
    page.keyboard.press("a")
    page.get_by_label(second).get_by_role("checkbox").uncheck()
    accessible(page)
    press(page, "Ordinary ground")
    saved(page)

    assert (states(works)[first][0], states(works)[second][0]) == ("confirmed", "unreviewed")
    assert Counter(state for state, _ in states(works).values())["rejected"] == 2
    noted = next(one["id"] for one in works.defects() if one["reference"] == first)
    assert works.get(f"defects/{noted}/reviews/")[-1]["note"] == "clear <b>1</b>"
    page.keyboard.press("u")
    expect(page.locator("#cards article")).to_have_count(3)
    assert Counter(state for state, _ in states(works).values())["unreviewed"] == 3


def test_a_clash_and_a_verdict_that_is_lost_are_shown_and_overwrite_nothing(works, suspects):
    suspects(2)
    ada, ben = open_queue(works, "-ada"), open_queue(works, "-ben")
    first = on_show(ada)
    assert on_show(ben) == first
    ada.keyboard.press("1")
    saved(ada)
    ben.keyboard.press("c")

    expect(ben.locator("#troubles")).to_contain_text(re.compile(f"-ada has reviewed {first}.*rejected"))
    assert states(works)[first][0] == "rejected"
    accessible(ben)

    second = on_show(ben)
    ben.evaluate("window.online = fetch; window.fetch = () => Promise.reject(new TypeError()); 0")
    ben.keyboard.press("c")
    expect(ben.locator("#troubles")).to_contain_text(f"The verdict on {second} was not saved.")
    expect(ben.locator("#finished")).to_contain_text("You confirmed 0 and rejected 0. 2 not recorded")
    ben.evaluate("window.fetch = online; 0")
    press(ben, "Send it again")
    saved(ben)
    assert states(works)[second][0] == "confirmed"

    press(ben, "Look again")
    expect(ben.locator("#cards")).to_contain_text(re.compile(r"Rejected by .*-ada.*manhole"))
    ben.keyboard.press("c")
    saved(ben)
    assert states(works)[first][0] == "confirmed"
