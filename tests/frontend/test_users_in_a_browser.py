"""Each of the five users' work, from an upload to a reviewed defect, against a real server, worker and detector."""

import re

import pytest
from playwright.sync_api import expect

from tests.frontend import simulated
from tests.frontend.browsing import accessible, analyse, click_map, download, follow, press, start_asset
from tests.inspections.reports.scenery import csv_rows
from underfoot.geo.plane import EARTH
from underfoot.simulation.flight import demo_flight

DESKTOP, PHONE = 1280, 360
START = (5.0, 52.0)


def looked_at(page):
    """The page is sound at desktop and at phone width."""
    own = page.viewport_size
    for width in sorted((DESKTOP, PHONE), key=lambda width: width == own["width"]):
        page.set_viewport_size(own | {"width": width})
        accessible(page)


def draw(page, name, kind, points):
    start_asset(page, name, kind)
    page.get_by_label("Points").fill("\n".join(f"{lat}, {lon}" for lon, lat in points))
    press(page, "Create asset")


def grid(page, name, kind, x_m, y_m):
    start_asset(page, name, kind)
    page.get_by_label("A local grid").check()
    page.get_by_label("Grid along x").fill(str(x_m))
    page.get_by_label("Grid along y").fill(str(y_m))
    press(page, "Create asset")


def choose(page, files):
    follow(page, "Upload")
    page.get_by_label("Choose files").set_input_files(files)


def from_chainage(page, start):
    page.get_by_label("A start chainage").check()
    page.get_by_label("Start chainage", exact=True).fill(start)


def confirm_the_first(page, look=False):
    """In the review queue, by its key. Gives its reference."""
    follow(page, "Review")
    card = page.locator(".suspect:visible")
    reference = card.get_attribute("data-reference")
    if look:
        looked_at(page)
    with page.expect_response(lambda answer: answer.request.method == "POST" and answer.ok):
        page.keyboard.press("c")
    return reference


def on_the_map(page, reference):
    follow(page, "Map")
    page.wait_for_selector("#map[data-ready]")
    page.get_by_role("searchbox").fill(reference)
    press(page, "Go")
    expect(page.locator("#panel")).to_contain_text(re.compile(f"{reference}.*Confirmed by", re.DOTALL))
    page.wait_for_function("() => document.querySelector('#panel img').naturalWidth > 0")
    looked_at(page)
    return page.locator("#panel")


def test_a_track_bed_engineer_gets_work_lengths_by_chainage(visit, tmp_path):
    files, muddy_m = simulated.track(tmp_path)
    page = visit("trackbed")
    draw(page, "Down line", "railway", [START, EARTH.fwd(*START, 90, 300)[:2]])
    choose(page, files)
    from_chainage(page, "K0+100")
    looked_at(page)
    analyse(page)
    looked_at(page)
    reference = confirm_the_first(page, look=True)

    found = re.search(r"K0\+([\d.]+) to K0\+([\d.]+)", on_the_map(page, reference).inner_text())
    assert any(start_m < float(found[2]) - 100 and end_m > float(found[1]) - 100 for start_m, end_m in muddy_m)
    follow(page, "Field work")
    expect(page.get_by_role("row").filter(has_text=reference)).to_be_visible()
    looked_at(page)


def test_a_road_contractor_confirms_a_void_and_takes_a_dig_list(visit, tmp_path):
    page = visit("contractor")
    draw(page, "High street", "road", [START, EARTH.fwd(*START, 90, 200)[:2]])
    choose(page, simulated.lane(tmp_path))
    from_chainage(page, "K0+050")
    analyse(page)
    reference = confirm_the_first(page)

    expect(on_the_map(page, reference)).to_contain_text("Void")
    follow(page, "Field work")
    assert reference in download(page, "Dig list as GPX", ".gpx").decode()
    looked_at(page)
    follow(page, "Underfoot")
    expect(page.get_by_role("row").filter(has_text="High street")).to_contain_text("Verify")
    looked_at(page)


def test_a_substation_engineer_gets_conductors_on_a_local_grid(visit, tmp_path):
    page = visit("earthing")
    grid(page, "Yard", "substation", 8, 3)
    choose(page, simulated.yard(tmp_path))
    page.get_by_label("Parallel lines of a grid").check()
    page.get_by_label("Between lines").fill("1")
    analyse(page)
    reference = confirm_the_first(page)

    assert re.search(r"x (1\.9|2\.0|5\.9|6\.0)", on_the_map(page, reference).inner_text())
    follow(page, "Linked lines")
    expect(page.get_by_role("region", name="Linked lines").locator("tbody tr")).to_have_count(2)
    looked_at(page)
    follow(page, "Reports")
    page.get_by_label("Format").select_option("dxf")
    assert b"POLYLINE" in download(page, "Issue", ".dxf")


def test_a_locator_positions_a_slab_late_and_gets_spacing_and_cover(visit, tmp_path):
    (tmp_path / "broken.dzt").touch()
    page = visit("slabs")
    grid(page, "<img src=x onerror=alert(1)> deck", "site", 2, 1)
    choose(page, simulated.slab(tmp_path))
    page.get_by_label("No position").check()
    analyse(page)
    expect(page.locator(".note.error")).to_have_text("broken.dzt: is empty")
    page.get_by_label("Parallel lines of a grid").check()
    page.get_by_label("Between lines").fill("0.25")
    press(page, "Set the position")
    expect(page.get_by_text("The position of 5 lines was set.")).to_be_visible()
    follow(page, "Linked lines")
    spacing = page.get_by_role("region", name="Spacing and cover").inner_text()
    assert re.search(r"Along y\s+4\s.*\s0\.(39|40|41) m", spacing, re.DOTALL)

    panel = on_the_map(page, confirm_the_first(page))
    expect(panel).to_contain_text("Simulated")
    panel.get_by_label("Note").fill("A <b>stone</b>")
    press(page, "Reject")
    expect(page.get_by_label("Rejected", exact=True)).to_be_visible()  # in the legend, so the map was drawn again
    page.reload()
    expect(panel).to_contain_text(re.compile(r"Rejected by slabs.*A <b>stone</b>"))
    follow(page, "Findings")
    looked_at(page)
    follow(page, "Reports")
    page.get_by_label("Format").select_option("defects_csv")
    rows = csv_rows(download(page, "Issue", "defects.csv"))
    assert [row["state"] for row in rows].count("rejected") == 1
    assert all(any(abs(float(row["x_m"]) - x_m) < 0.03 for row in rows) for x_m in simulated.BARS_M)


def test_a_levee_patrol_finds_a_suspect_on_a_phone_and_checks_it(visit, tmp_path):
    flight = demo_flight(tmp_path)
    page = visit("patrol", width=PHONE)
    draw(page, "Left bank", "embankment", flight.geometry["coordinates"])
    follow(page, "Settings")
    page.get_by_label("The water is").select_option(flight.water_side)
    page.locator("#water button").click()
    looked_at(page)
    choose(page, flight.files[1:5])
    analyse(page)
    looked_at(page)
    reference = confirm_the_first(page)

    panel = on_the_map(page, reference)
    expect(panel).to_contain_text(re.compile(r"land side.*Size.*photos of this place", re.DOTALL))
    lat, lon = map(float, re.search(r"Coordinates\s+(\S+), (\S+)", panel.inner_text()).groups())
    assert min(EARTH.inv(lon, lat, one.lon, one.lat)[2] for one in flight.hazards) == pytest.approx(0, abs=3)
    page.keyboard.press("Escape")
    expect(panel).to_contain_text("Coverage")
    page.locator("#map").scroll_into_view_if_needed()
    click_map(page, lon, lat)
    follow(page, "Record a field check")
    page.get_by_label("What was reported").check()
    page.get_by_label("It carries soil").check()
    press(page, "Save the check")
    expect(page.get_by_text(f"The check of {reference} was saved.")).to_be_visible()
    follow(page, "Left bank")
    follow(page, "Field work")
    expect(page.get_by_role("row").filter(has_text=reference).first).to_contain_text("Act now")
    expect(page.get_by_role("region", name="Hit rate")).to_contain_text("1 of 1")
