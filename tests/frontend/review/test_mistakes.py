"""Pages in a browser, with clumsy hands and awkward photos."""

import json
import re
from datetime import datetime

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.aerial import builders as build
from tests.frontend.browsing import press, view_of
from tests.frontend.review.test_viewers import PIXELS, drawn
from tests.scenes import write_line
from underfoot.simulation.photo_writer import write_photo


def test_a_partly_searched_photo_shows_its_boxes_and_back_restores_the_maps_view(works, tmp_path):
    works.add_asset("embankment", {"type": "LineString", "coordinates": [build.lonlat(0, 0), build.lonlat(2000, 0)]})
    image = Image.new("RGB", (1000, 750), "green")
    image.paste("black", (300, 0, 700, 750))
    write_photo(tmp_path / "a.jpg", image, build.pose(50, height_m=25, pitch_deg=-35), 24, datetime(2026, 3, 14))
    (photo,) = works.get(f"photos/?survey={works.upload([tmp_path / 'a.jpg'])}")["features"]
    page = works.member()
    page.goto(f"/photos/{photo['id']}/")
    drawn(page)
    expect(page.get_by_text("Only the part inside the dashed line was searched")).to_be_visible()
    before = page.locator("#photo").evaluate(PIXELS)
    works.post("findings/", photo=photo["id"], label="piping", box=[100, 600, 160, 660])
    page.reload()
    drawn(page)
    assert page.locator("#photo").evaluate(PIXELS) != before

    page.goto(f"/assets/{works.asset}/")
    view = view_of(page)
    page.get_by_role("searchbox").fill("K1+900")
    press(page, "Go")
    expect(page.locator("#announced")).to_have_text("At K1+900")
    assert view_of(page) != view
    page.go_back()
    expect(page.locator("#strip")).not_to_contain_text("K1+900")
    assert view_of(page) == pytest.approx(view, abs=1e-4)


def test_a_double_click_makes_one_project(visit, server):
    page = visit("hasty")
    page.get_by_label("Name of a new project").fill("Made in haste")
    sent = page.get_by_role("button", name="Create project").evaluate(
        """(button) => {
            const sent = [];
            addEventListener("submit", (event) => sent.push(!event.defaultPrevented));
            button.click();
            button.click();
            return sent;
        }"""
    )
    expect(page).to_have_url(re.compile(r"/projects/\d+/"))
    assert sent == [True, False]
    assert [one["name"] for one in server.session("hasty").get(f"{server.url}/api/v1/projects/").json()["results"]] == [
        "Made in haste"
    ]


def test_a_draft_that_was_cut_off_between_files_says_so(works, tmp_path):
    works.add_asset()
    page = works.member()
    page.goto(f"/assets/{works.asset}/upload/")
    page.evaluate(
        """(paths) => {
            const body = new FormData(document.getElementById("upload"));
            body.set("paths", paths);
            return fetch("", { method: "POST", body, headers: { Accept: "application/json" } })
                .then((answer) => answer.json()).then(({ next }) => history.replaceState(null, "", next));
        }""",
        json.dumps(["a.dzt", "b.dzt"]),
    )
    page.reload()
    expect(page.get_by_text("This upload was cut off.")).to_be_visible()
    (tmp_path / "a.dzt").write_text("No radar file")
    page.get_by_label("Choose files").set_input_files(tmp_path / "a.dzt")
    press(page, "Upload and check")
    expect(page.get_by_text("Nothing of b.dzt has arrived.")).to_be_visible()
    press(page, "Remove b.dzt")
    press(page, "Upload and check")
    expect(page.locator("#understood")).to_contain_text("No file could be read")


def test_a_script_error_in_any_tab_is_noticed(visit, console_errors):
    tab = visit("thrower").context.new_page()
    tab.evaluate("setTimeout(() => { throw new Error('Thrown on purpose'); })")
    tab.wait_for_timeout(500)
    assert "Thrown on purpose" in console_errors.pop()


def test_the_viewer_names_the_detector_that_could_not_assess_a_line(works, tmp_path):
    works.add_asset()
    survey = works.upload([write_line(tmp_path / "noise.dzt")], detectors="road_voids")
    page = works.member()
    page.goto(f"/lines/{works.get(f'lines/?survey={survey}')['results'][0]['id']}/radargram/")
    drawn(page)
    page.locator("#stack canvas").hover(position={"x": 300, "y": 150})
    expect(page.locator("#readout")).to_contain_text("not assessed for voids and loosening")
