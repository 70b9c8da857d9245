"""A note that was typed is never lost, and what was done in the viewer can be taken back there."""

import pytest
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, press
from tests.frontend.review.test_viewers import drag, drawn


@pytest.fixture
def suspect(works, tmp_path):
    works.add_asset()
    works.add_suspects(works.add_lines(tmp_path)[0], 1)
    return works.defects()[0]


def clash(works, suspect):
    version = works.defects()[0]["version"]
    works.post(f"defects/{suspect['id']}/reviews/", verdict="rejected", version=version)


def last_note(works, suspect):
    return works.get(f"defects/{suspect['id']}/reviews/")[-1]["note"]


def test_a_note_in_the_maps_panel_outlasts_escape_and_a_clash(works, suspect):
    page = works.member()
    page.goto(f"/assets/{works.asset}/?finding={suspect['id']}")
    page.wait_for_selector("#map[data-ready]")
    page.get_by_label("Note").fill("By the drain")
    for _ in range(2):  # The first leaves the field, and the second closes the panel.
        expect(page.get_by_label("Note")).to_have_value("By the drain")
        page.keyboard.press("Escape")
    expect(page.get_by_label("Note")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("Note")).to_have_value("By the drain")

    clash(works, suspect)
    press(page, "Confirm")
    expect(page.locator("#panel .faults").first).to_contain_text("has reviewed")
    press(page, "Confirm")
    expect(page.get_by_role("button", name="Mark as repaired")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("")
    assert last_note(works, suspect) == "By the drain"
    accessible(page)


def test_a_note_in_the_queue_outlasts_a_clash_and_goes_with_an_adjusted_box(works, suspect):
    page = works.member()
    page.goto(f"/assets/{works.asset}/review/")
    page.locator("#cards article").wait_for()
    clash(works, suspect)
    page.keyboard.type("nRuns on\nc")
    press(page, "Look again")
    expect(page.locator("#note")).to_have_value("Runs on")

    page.locator("#cards article").wait_for()
    page.keyboard.press("b")
    expect(page.get_by_label("Note")).to_have_value("Runs on")
    for key in "Shift+ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#chosen")).to_contain_text("Adjusted the box")
    assert last_note(works, suspect) == "Runs on"


def test_the_viewer_reads_no_depth_in_the_air_and_undoes_an_added_finding(works, tmp_path):
    works.add_asset()
    page = works.member()
    page.goto(f"/lines/{works.add_lines(tmp_path)[0]}/radargram/")
    drawn(page)
    (canvas := page.locator("#stack canvas")).hover(position={"x": 300, "y": 28})
    expect(page.locator("#readout")).to_contain_text("in the air")

    page.keyboard.press("a")
    drag(page, canvas, (0.4, 0.5), (0.6, 0.7))
    press(page, "Save")
    expect(page.locator("#news")).to_contain_text("was added")
    page.keyboard.press("u")
    expect(page.locator("#news")).to_contain_text("was taken back")
    assert works.defects()[0]["state"] == "rejected"
