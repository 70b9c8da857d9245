"""A deck on a real server: its figures, its maps and its threshold."""

import json
from io import BytesIO

from PIL import Image, ImageColor
from playwright.sync_api import expect

from tests.decks import BARS_M, LAYOUT, LENGTH_M, write_deck
from tests.frontend.browsing import accessible, follow
from tests.frontend.review.test_slices import on_the_plan

SOUND, BAD = ImageColor.getrgb("#cfe3ee"), 130  # no colour past the threshold has as much blue


def colours(page, *places):
    page.wait_for_selector("#map[data-ready]")
    page.wait_for_selector("#deck-maps[aria-busy=false]")
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    return [picture.getpixel(tuple(map(round, on_the_plan(page, *place)))) for place in places]


def test_from_upload_to_the_maps_and_a_new_threshold(works, tmp_path):
    asset = {"project": works.project, "name": "Span 1", "kind": "site", "grid": {"size_m": [LENGTH_M, 1.5]}}
    works.asset = works.post("assets/", **asset)["id"]
    files = write_deck(tmp_path, {"salty_m": [(1, 2.5)]}, {}, {"bars_m": BARS_M[BARS_M < 2]})
    survey = works.upload(files, detectors="deck_condition", positioning=json.dumps(LAYOUT))
    page = works.member(role="manager")
    page.goto(f"/surveys/{survey}/")
    expect(page.locator("#deck")).to_contain_text("which is not known to be sound")
    accessible(page)
    follow(page, "Map of attenuation")
    expect(page.locator("#deck-maps")).to_contain_text("6 to 9 dB")
    salty, sound, unpicked = colours(page, (2.2, 0.17), (3, 0.65), (3, 1.35))
    assert salty[2] < BAD and max(abs(a - b) for a, b in zip(sound, SOUND, strict=True)) < 25 and unpicked != sound
    accessible(page)
    page.locator("#deck-maps select").select_option(f"{survey}.cover_m")
    expect(page.locator("#deck-maps")).to_contain_text("Under 0.030 m")

    page.goto(f"/surveys/{survey}/")
    follow(page, "Change the threshold")
    page.get_by_label("Threshold (dB)").fill("25")
    page.get_by_label("Threshold (dB)").press("Enter")
    expect(page.get_by_text("The threshold was saved.")).to_be_visible()
    assert not works.defects() and works.get(f"decks/{survey}/")["share"] == 0
