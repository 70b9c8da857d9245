"""Real files and imports through the pages, against a real server, worker and detector."""

import json
import re
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, analyse, click_map, download, follow, press, start_asset
from tests.inspections.reports.scenery import csv_rows, pdf_pages
from underfoot.geo.plane import EARTH

START = (5.0, 52.0)  # of a road that runs due east


def matched(found_m, true_m, within_m):
    return sum(any(abs(one - true) <= within_m for one in found_m) for true in true_m)


def test_real_bars_reach_the_map_the_csv_and_the_pdf_and_no_outsider(real_data, visit):
    known = json.loads((real_data / "raw/expected.json").read_text())["gssi-fhwa-lab-rebar"]
    spacing_m = known["lines"][0]["trace_spacing_m"]
    bars_m = [1250 + trace * spacing_m for trace, _ in known["apexes"]["trace_ns"]]
    within_m = known["apexes"]["within_traces"] * spacing_m + 0.005
    page = visit("locator")

    start_asset(page, "Slab road", "road")
    page.get_by_label("Chainage at the first point").fill("K1+200")
    east_lon, east_lat, _ = EARTH.fwd(*START, 90, 200)
    page.get_by_label("Points").fill(f"{START[1]}, {START[0]}\n{east_lat}, {east_lon}")
    press(page, "Create asset")
    follow(page, "Upload a survey")
    page.get_by_label("Choose a folder").set_input_files(real_data / "raw/gssi-fhwa-lab-rebar")
    page.get_by_label("A start chainage").check()
    page.get_by_label("Start chainage", exact=True).fill("K1+250")
    analyse(page)
    private = [page.url]
    follow(page, "See the map")

    clicked = {}
    for bar_m in bars_m:
        page.keyboard.press("Escape")
        expect(page.locator("#panel")).to_contain_text("Coverage")
        click_map(page, *EARTH.fwd(*START, 90, bar_m - 1200)[:2])
        expect(page.locator("#panel").get_by_role("link", name="Close")).to_be_visible()
        if shown := re.search(r"Chainage\s+(K1\+([\d.]+))", page.locator("#panel").inner_text()):
            clicked[shown[1]] = 1000 + float(shown[2])
            crop = page.locator("#panel img").get_attribute("src")
    assert matched(clicked.values(), bars_m, within_m) >= 13
    private += [page.url, crop, page.locator("#map").get_attribute("data-api") + "sheet/"]

    follow(page, "Reports")
    page.get_by_label("Format").select_option("csv")
    surveyed, rest = csv_rows(download(page, "Issue", "segments.csv"))
    listed_m = [float(text) for text in surveyed["finding_chainages_m"].split(";")]
    assert matched(listed_m, bars_m, within_m) >= 13
    assert len(listed_m) <= 14 + 2 + known["apexes"]["other_targets"]
    assert (surveyed["start"], rest["findings"], rest["assessment"]) == ("K1+200", "", "not_surveyed")
    text = " ".join(pdf_pages(download(page, "Issue", "report.pdf")))
    assert all(f"{label} ±" in text for label in clicked)
    private += [page.url, page.get_by_role("link", name="report.pdf").get_attribute("href")]

    outsider = visit("outsider")
    expect(outsider.get_by_text("You are in no project yet")).to_be_visible()
    for address in private:
        assert page.request.get(urlparse(address).path).status == 200
        assert outsider.request.get(urlparse(address).path).status == 404


def test_an_import_asks_for_the_coordinate_system_and_keeps_the_file(visit, tmp_path):
    (tmp_path / "dike.csv").write_text("x;y\n155000,0;463000,0\n155250,0;463000,0\n")
    page = visit("surveyor")
    start_asset(page, "Dike", "embankment")
    page.get_by_label("Import a file").check()
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "dike.csv")
    press(page, "Create asset")

    expect(page.get_by_role("alert")).to_contain_text("does not name its coordinate system")
    expect(page.get_by_label("Coordinate system")).to_be_focused()
    page.keyboard.type("EPSG:28992\n")
    page.get_by_role("dialog").get_by_role("button", name="Create asset").click()
    expect(page.locator(".heading")).to_contain_text("250 m")

    follow(page, "Settings")
    follow(page, "Replace the geometry")
    for x in (100, 300, 400):
        page.locator("#drawing-map").click(position={"x": x, "y": 200})
    press(page, "Undo the last point")
    drawn_m = float(re.search(r"2 placed, about ([\d.]+) m", page.locator("#drawn").inner_text())[1])
    press(page, "Replace the geometry")
    expect(page.get_by_text("The geometry was replaced")).to_be_visible()
    assert float(re.search(r", ([\d.]+) m", page.locator(".heading").inner_text())[1]) == pytest.approx(
        drawn_m, rel=0.02
    )


def test_an_import_is_drawn_first_and_can_be_cancelled(visit, tmp_path):
    (axis := tmp_path / "axis.csv").write_text(
        "km,lon,lat\n2.0,5,52\n2.25,5.003,52.0013\n2.5,5.004,52.00346\nTotal,,\n"
    )
    page = visit("designer")
    dialog = page.get_by_role("dialog")
    start_asset(page, "Bypass", "road")
    page.get_by_label("Import a file").check()
    page.get_by_label("File", exact=True).set_input_files(axis)
    for answer in ("Cancel", "Create asset"):
        press(page, "Create asset")
        expect(dialog).to_contain_text("row 5 was left out")
        expect(dialog.locator(".leaflet-tooltip")).to_have_text(["K2+000", "K2+500"])
        accessible(page)
        dialog.get_by_role("button", name=answer).click()
        expect(dialog).to_have_count(0)
    expect(page.locator(".heading")).to_contain_text("Bypass")

    follow(page, "Settings")
    form = page.locator("#structures")
    for name in ("<b>Weir</b>", "Mill"):
        form.get_by_label("Or type them").fill(f"name,from,to\n{name},K2+100,K2+180\nMH 1,K2+400,")
        press(page, "Import structures")
        expect(dialog).to_contain_text(f"{name}K2+100 to K2+180")
        if name != "Mill":
            page.keyboard.press("Escape")
    expect(form).not_to_contain_text("imported")
    dialog.get_by_role("button", name="Import structures").click()
    expect(page.get_by_text("The asset now has 2 structures")).to_be_visible()
