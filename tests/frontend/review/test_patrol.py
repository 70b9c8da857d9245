"""From a flight's upload to a suspect on the draped photos, with its earlier view; and a thermal frame."""

import re
from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.aerial.thermal_files import dji_jpeg
from tests.frontend.browsing import accessible, analyse, click_map, follow, press
from tests.inspections.surveying.two_flights import BOIL_M, LEVEE, pose_at, two_flights
from underfoot.simulation.flight import PLANE

BOIL = PLANE.degrees(np.array([BOIL_M]))[0].tolist()


def ground_beside_the_middle(page):
    """The mean colour of the map a little above its middle, clear of the suspect's dot and of the swipe's handle."""
    expect(page.locator("#mosaics")).to_have_attribute("aria-busy", "false")
    shot = np.asarray(Image.open(BytesIO(page.locator("#map").screenshot())).convert("RGB"))
    row, column = shot.shape[0] // 2, shot.shape[1] // 2
    return shot[row - 36 : row - 24, column - 10 : column + 10].mean(axis=(0, 1))


def test_a_new_suspect_is_seen_on_the_draped_photos_beside_the_previous_flight(works, tmp_path):
    before, after = two_flights(tmp_path)
    works.add_asset("embankment", LEVEE)
    works.upload(before, name="Friday")
    page = works.member()
    page.goto(f"/assets/{works.asset}/upload/")
    page.get_by_label("Choose files").set_input_files(after)
    analyse(page)
    page.goto(f"/assets/{works.asset}/?table=shut#22/{BOIL[1]}/{BOIL[0]}")
    expect(page.locator("[name=photos] option")).to_have_count(3)
    expect(page.get_by_text("Quick mosaic, not survey-grade")).to_be_visible()
    click_map(page, *BOIL)
    earlier = page.locator("#panel .other-view.earlier")
    expect(earlier).to_contain_text(re.compile(r"Previous flight, 2026-03-13.*it was not detected"))
    page.wait_for_function("() => document.querySelector('.other-view img').naturalWidth === 640")
    sand = ground_beside_the_middle(page)

    page.get_by_label("Swipe against").select_option(label="2026-03-13 09:00 Friday")
    page.get_by_label("The line between the two flights").fill("90")
    grass = ground_beside_the_middle(page)
    assert grass[1] > grass[0] + 10 and np.abs(sand - grass).max() > 20
    page.reload()
    page.wait_for_selector("#map[data-ready]")
    assert np.abs(ground_beside_the_middle(page) - grass).max() < 5
    accessible(page)
    page.get_by_label("The line between the two flights").fill("10")
    assert np.abs(ground_beside_the_middle(page) - sand).max() < 5

    page.goto(f"/assets/{works.asset}/review/")
    expect(page.locator(".suspect:visible .other-view")).to_contain_text("Previous flight")


def test_a_thermal_frame_is_read_and_a_class_of_the_projects_own_is_marked_on_it(works, tmp_path):
    values = 19_000 + np.random.default_rng(0).integers(-10, 11, (512, 640))
    values[244:268, 308:332] = 18_700
    works.add_asset("embankment", LEVEE)
    survey = works.upload([dji_jpeg(tmp_path / "DJI_0001_T.JPG", values, pose=pose_at(BOIL_M, 0))])
    page = works.member(role="manager")
    page.goto(f"/assets/{works.asset}/rules/")
    page.get_by_label("Classes", exact=True).fill("Cold seep")
    press(page, "Save the classes")
    expect(page.get_by_text("The project's classes were saved.")).to_be_visible()

    page.goto(f"/photos/{works.get(f'photos/?survey={survey}')['features'][0]['id']}/")
    expect(page.locator("#stack")).to_have_attribute("aria-busy", "false")
    photo, thermal = page.locator("#photo"), page.locator("#thermal")
    page.get_by_label("Spot size").fill("21")
    photo.hover()
    expect(thermal).to_contain_text(re.compile(r"not degrees.*Reading: 18,700\s*Spot: -(29\d|30\d) against", re.DOTALL))
    page.get_by_label("From", exact=True).fill("0")
    page.get_by_label("To", exact=True).fill("500")
    expect(page).to_have_url(re.compile("range=18700_18855"))
    accessible(page)

    press(page, "Add finding A")
    box = photo.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x - 10, y - 10)
    page.mouse.down()
    page.mouse.move(x + 10, y + 10)
    page.mouse.up()
    expect(thermal).to_contain_text(re.compile(r"Box: -(29\d|30\d) against"))
    page.get_by_label("Class").select_option(label="Cold seep")
    press(page, "Save")
    expect(page.locator("#chosen")).to_contain_text(re.compile("Cold seep.*Verify", re.DOTALL))
    follow(page, "Open the finding")
    expect(page.get_by_role("heading", name=re.compile("Cold seep"))).to_be_visible()
