"""The viewer's processing, and the hyperbola that is dragged over an echo."""

import re

import pytest
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, press
from underfoot.simulation.pipe_grid import Pipe, PipeGround

PIXELS = "canvas => canvas.toDataURL()"


def picture(page):
    for _ in range(2):
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        page.wait_for_selector("#stack[aria-busy=false]")
    return page.locator("#stack canvas").evaluate(PIXELS)


@pytest.fixture
def line(works, tmp_path):
    """Over one pipe, which no detector looks for."""
    works.add_asset()
    PipeGround([Pipe(3, 0, 90, 0.8)]).write_line(tmp_path / "a.dzt", (0, 0), (1, 0), 6)
    survey = works.upload([tmp_path / "a.dzt"], start_chainage="K0+050", detectors="mud_pumping")
    works.post(f"surveys/{survey}/setup/", setup={"antenna_separation_m": 0.16, "time_zero_ns": 5})
    return works.get(f"lines/?survey={survey}")["results"][0]["id"]


def test_each_step_changes_the_picture_and_the_choice_is_remembered(works, line):
    page = works.member(role="viewer")
    page.goto(f"/lines/{line}/radargram/")
    pictures = [picture(page)]
    for preset in ("layers", "migrated", "envelope"):
        page.get_by_role("combobox", name="Show").select_option(preset)
        pictures.append(picture(page))
    page.get_by_text("Processing", exact=True).click()
    page.get_by_label("Even out the depths").uncheck()
    pictures.append(picture(page))
    page.get_by_label("Bottom").fill("30")
    pictures.append(picture(page))
    page.locator("[name=high]").fill("300")
    page.locator("[name=high]").press("Tab")
    pictures.append(picture(page))
    assert len(set(pictures)) == len(pictures)
    expect(page.get_by_role("combobox", name="Show")).to_have_value("custom")
    page.get_by_label("Name of a preset").fill("<b>Clay")
    press(page, "Keep")
    accessible(page)

    page.reload()
    assert picture(page) == pictures[-1]
    expect(page.get_by_role("combobox", name="Show")).to_have_value("own:<b>Clay")
    page.get_by_role("combobox", name="Show").select_option("migrated")
    page.goto(f"/lines/{line}/radargram/")
    assert picture(page) == pictures[2]


def test_a_pick_by_hand_is_fitted_and_a_dragged_hyperbola_gives_it_a_velocity(works, line):
    def on_screen(x_m, twt_ns):
        box, sample = page.locator("#stack canvas").bounding_box(), (twt_ns + 5) / (2.5 / 12)
        across, down = (x_m / 0.02 + 0.5) / 301, (sample + 0.5) / 202
        return box["x"] + 60 + across * (box["width"] - 104), box["y"] + 24 + down * (box["height"] - 28)

    def now():
        return works.get(f"findings/{added['id']}/")["properties"]

    added = works.post("findings/", line=line, label="hyperbola", box=[125, 100, 185, 135])
    assert (now()["position_m"], now()["velocity_source"]) == (pytest.approx(3, abs=0.03), "fitted")
    page = works.member()
    page.goto(f"/lines/{line}/radargram/?traces=-0.5_300.5&finding={added['id']}")
    expect(page.locator("#chosen")).to_contain_text("fitted")
    picture(page)
    page.keyboard.press("h")
    page.mouse.move(*on_screen(3.4, 25))
    page.mouse.down()
    page.mouse.move(*on_screen(3.8, (abs(0.72 + 0.8j) + abs(0.88 + 0.8j)) / 0.09), steps=4)
    page.mouse.up()
    assert float(page.get_by_label("Velocity (m/ns)").input_value()) == pytest.approx(0.09, rel=0.03)
    accessible(page)
    press(page, "the finding")
    expect(page.locator("#news")).to_contain_text("The finding now has")
    assert (now()["depth_m"], now()["velocity_source"]) == (pytest.approx(0.8, rel=0.03), "entered")
    page.keyboard.press("u")
    expect(page.locator("#news")).to_contain_text("earlier velocity")
    assert now()["velocity_source"] == "fitted"

    for scope, velocity in (("line", 0.12), ("survey", 0.06)):
        page.keyboard.press("h")
        page.get_by_label("Velocity (m/ns)").fill(str(velocity))
        press(page, f"the {scope}")
        expect(page.locator("figcaption")).to_contain_text(re.compile(rf"{velocity} m/ns \(entered\)"))
        expect(page.locator("#news")).to_contain_text(f"The {scope} now has")
        assert now()["velocity_m_per_ns"] == pytest.approx(velocity)
