import re
import shutil
from urllib.parse import parse_qs, urlparse

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, follow, press

PIXELS = "canvas => canvas.toDataURL()"


def drawn(page):
    page.wait_for_selector("#stack[aria-busy=false]")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_selector("#stack[aria-busy=false]")


def drag(page, canvas, start, end):
    """Between shares of the way across and down a canvas."""
    box = canvas.bounding_box()
    for (across, down), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
        then()


def findings(works, **query):
    [(name, value)] = query.items()
    return [one["properties"] for one in works.get(f"findings/?{name}={value}")["features"]]


def test_stacked_channels_move_together_and_the_address_holds_the_view(works, tmp_path):
    works.add_asset()
    lines = works.add_lines(tmp_path, channels=3)
    works.add_suspects(lines[2], 2)
    page = works.member(role="viewer")
    page.goto(f"/lines/{lines[0]}/radargram/?traces=400_600")
    drawn(page)
    canvases = page.locator("#stack canvas")
    expect(canvases).to_have_count(3)
    expect(page.get_by_role("button", name="Add finding")).to_have_count(0)

    canvases.last.press("+")  # which also reads out the middle
    expect(page.locator("#readout")).to_contain_text(re.compile(r"K0\+(100|099\.9).* along · trace 500 · .* m deep"))
    before = page.locator("#locator canvas").evaluate(PIXELS), canvases.first.evaluate(PIXELS)
    canvases.last.press("PageDown")
    expect(page).to_have_url(re.compile(r"traces=553\.3_686\.7"))
    page.get_by_role("combobox", name="Show").select_option("raw")
    page.get_by_label("Palette").select_option("polarity")
    page.get_by_label("Gain").fill("12")
    drawn(page)
    assert page.locator("#locator canvas").evaluate(PIXELS) != before[0]
    assert canvases.first.evaluate(PIXELS) != before[1]

    page.reload()
    drawn(page)
    assert [page.get_by_label(name).input_value() for name in ("Show", "Palette", "Gain")] == ["raw", "polarity", "12"]
    canvases.first.press("-")
    expect(page.locator("#readout")).to_contain_text("trace 620")
    page.keyboard.press("p")
    expect(page.locator("#chosen")).to_contain_text("K0+056 to K0+057.5")
    accessible(page)
    page.set_viewport_size({"width": 375, "height": 740})
    accessible(page)


def test_a_missed_finding_is_drawn_and_its_box_adjusted_in_feet(works, tmp_path):
    works.add_asset()
    works.server.api("patch", f"projects/{works.project}/", json={"units": "ft"})
    lines = works.add_lines(tmp_path, channels=2)
    page = works.member()
    page.goto(f"/lines/{lines[0]}/radargram/?traces=400_600")
    drawn(page)
    page.keyboard.press("a")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Draw a box around the target first.")).to_be_visible()
    drag(page, page.locator("#stack canvas").last, (0.4, 0.5), (0.6, 0.7))
    page.get_by_label("Class").select_option("loosening")
    accessible(page)
    press(page, "Save")

    expect(page.locator("#chosen")).to_contain_text(re.compile(r"Loosening.*Depth to top[\d.]+ ft", re.DOTALL))
    expect(page.locator("#readout")).to_contain_text("ft deep")
    [added] = findings(works, line=lines[1])
    assert added["box"][::2] == pytest.approx([476, 521], abs=3)

    page.keyboard.press("r")
    page.locator("#cards article").wait_for()
    page.keyboard.press("b")
    expect(page.get_by_role("heading", name="Adjust the box")).to_be_visible()
    for key in ["Shift+ArrowRight"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#chosen")).to_contain_text("Adjusted the box")
    [adjusted] = findings(works, line=lines[1])
    assert adjusted["box"][0] == pytest.approx(added["box"][0], abs=0.01)
    assert adjusted["length_m"] > added["length_m"] + 0.5


def test_a_boil_is_marked_on_a_photo_and_checked_on_site_from_a_phone(works, tmp_path):
    from underfoot.simulation.flight import demo_flight

    flight = demo_flight(tmp_path)
    works.add_asset("embankment", flight.geometry)
    thermal = tmp_path / "DJI_0001_T.JPG"
    with Image.open(flight.files[0]) as frame:
        frame.resize((640, 480)).save(thermal, exif=frame.getexif(), xmp=frame.info["xmp"])
    survey = works.upload([*flight.files[:2], thermal])
    photos = {one["properties"]["name"]: one["id"] for one in works.get(f"photos/?survey={survey}")["features"]}
    page = works.member()
    page.goto(f"/photos/{photos[flight.files[0].name]}/")
    drawn(page)
    for _ in range(3):
        before = page.url
        press(page, "Zoom in")
        expect(page).not_to_have_url(before)
    left, top, right, bottom = map(int, parse_qs(urlparse(page.url).query)["pixels"][0].split("_"))
    page.keyboard.press("a")
    drag(page, page.locator("#photo"), (0.25, 0.25), (0.5, 0.5))
    page.get_by_label("Class").select_option("piping")
    press(page, "Save")
    expect(page.locator("#chosen")).to_contain_text("Piping")
    added = findings(works, photo=photos[flight.files[0].name])[-1]
    corners = [(3 * left + right) / 4, (3 * top + bottom) / 4, (left + right) / 2, (top + bottom) / 2]
    assert added["box"] == pytest.approx(corners, abs=2)
    accessible(page)

    page.set_viewport_size({"width": 375, "height": 740})
    follow(page, thermal.name)
    drawn(page)
    expect(page.locator(".looking")).to_contain_text(re.compile("Thermal.*Not searched", re.DOTALL))
    expect(page.locator("#trouble")).to_be_hidden()
    accessible(page)

    [boil] = [one for one in works.defects() if one["id"] == added["defect"]]
    lon, lat = boil["geometry"]["coordinates"]
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"longitude": lon, "latitude": lat - 0.0009, "accuracy": 8})
    page.goto("/nearby/")
    card = page.get_by_role("listitem").filter(has_text=boil["reference"])
    expect(card).to_contain_text("100 m north")
    assert f"{lat:.7f},{lon:.7f}" in card.get_by_role("link", name="Navigate").get_attribute("href")
    accessible(page)
    card.get_by_role("link", name="Field check").click()
    page.get_by_label("What was reported").check()
    page.get_by_label("It carries soil").check()
    (tmp_path / "notes.jpg").write_text("not a picture")
    page.get_by_label("Photo").set_input_files(tmp_path / "notes.jpg")
    press(page, "Save the check")
    expect(page.get_by_role("alert")).to_contain_text("notes.jpg")
    page.get_by_label("Photo").set_input_files(shutil.copy(flight.files[3], tmp_path / "boil.jpg"))
    press(page, "Save the check")
    expect(page.get_by_text("The water carries soil.")).to_be_visible()
    page.get_by_alt_text("The photo taken on site").scroll_into_view_if_needed()
    page.wait_for_function("() => document.querySelector('[alt=\"The photo taken on site\"]').naturalWidth > 0")
    accessible(page)
    assert works.get(f"defects/{boil['id']}/")["properties"]["rating"] == "act_now"
