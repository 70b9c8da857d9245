"""Depth slices on a real server: made unasked, shown on the map, put in a report, and made again."""

import json
import re
from io import BytesIO
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader
from rasterio.io import MemoryFile

from tests.frontend.browsing import accessible, click_map, download, follow, view_of
from tests.stack import until
from underfoot.geo.plane import Plane
from underfoot.simulation.pipe_grid import Pipe, PipeGround

SHALLOW, DEEP = Pipe(1.5, 0, 90, 0.5), Pipe(3.5, 0, 90, 1.0)
LAYOUT = {"kind": "grid_layout", "along": "x", "spacing_m": 0.25}


def survey_of_a_grid(works, folder, **grid):
    asset = {"project": works.project, "name": "Yard", "kind": "site", "grid": {"size_m": [5, 2], **grid}}
    works.asset = works.post("assets/", **asset)["id"]
    PipeGround([SHALLOW, DEEP]).write_grid(folder / "grid", 7, 0.25, 5)
    return works.upload(sorted((folder / "grid").iterdir()), positioning=json.dumps(LAYOUT))


def slices_of(works, survey):
    until(lambda: works.get(f"results/?survey={survey}")["results"][0]["status"] in ("done", "failed"), every_s=0.5)
    (result,) = works.get(f"results/?survey={survey}&analysis=slices")["results"]
    assert not result["error"]
    return result


def on_the_plan(page, x_m, y_m):
    """The pixel of the page at which a point of a local grid is drawn."""
    zoom, centre_y, centre_x = view_of(page)
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2 + (x_m - centre_x) * 2**zoom, box["y"] + box["height"] / 2 - (
        y_m - centre_y
    ) * 2**zoom


def brightness(page, *places):
    page.wait_for_selector("#slices[aria-busy=false]")
    pixels = [tuple(map(round, on_the_plan(page, *place))) for place in places]
    picture = Image.open(BytesIO(page.screenshot())).convert("L")
    return [picture.getpixel(pixel) for pixel in pixels]


def opened(page, works):
    """The line that the viewer has opened, and the trace that it marks."""
    page.wait_for_url(re.compile("radargram"))
    address = urlparse(page.url)
    return works.get(f"lines/{address.path.split('/')[2]}/")["name"], float(
        parse_qs(address.query)["at"][0].split("_")[0]
    )


def test_from_upload_to_the_slider_the_radargram_and_the_report(works, tmp_path):
    survey, page = survey_of_a_grid(works, tmp_path), works.member(role="viewer")
    page.goto(f"/surveys/{survey}/")
    follow(page, "See the depth slices")
    depth, shown = page.get_by_label("Depth", exact=True), page.locator("#slices [name=shown]")
    expect(depth).to_be_visible()
    # Runs are drawn at every depth, and would cover the pixels that are measured.
    page.goto(f"/assets/{works.asset}/?slices={survey}&depth=0.48&thickness=0.1&hide=run+unknown")
    between_lines = (SHALLOW.x_m, 0.62), (DEEP.x_m, 0.62)
    shallow, deep = brightness(page, *between_lines)
    assert shallow > 180 > 60 > deep
    found, with_possible = (
        len(works.get(f"findings/?survey={survey}&possible={which}")["features"]) for which in ("exclude", "include")
    )
    assert found == 14
    expect(page.locator("#slices [name=count]")).to_have_text(f"7 of {with_possible} at this depth")
    accessible(page)

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    before = int(depth.input_value())
    depth.press("ArrowRight")
    page.locator("#map").press("PageDown")
    depth.hover()
    page.mouse.wheel(0, 120)
    expect(depth).to_have_value(str(before + 3))
    depth.fill(str(2 * before - 1))
    shallow, deep = brightness(page, *between_lines)
    assert deep > 180 > 60 > shallow
    expect(page).to_have_url(re.compile(r"depth=0\.9"))
    assert not [url for url in asked if "/slices/" in url]

    page.get_by_label("Opacity").fill("60")
    expect(page).to_have_url(re.compile("opacity=60"))
    words = shown.inner_text()
    page.mouse.click(*on_the_plan(page, 2.5, 0.8))
    assert opened(page, works) == ("line4.dzt", pytest.approx(125, abs=2))
    expect(page.locator("#readout")).to_contain_text(re.compile(r"2\.\d+ m along.* 0\.9[\d.]* m deep"))
    page.go_back()
    expect(shown).to_have_text(words)
    expect(page.get_by_label("Opacity")).to_have_value("60")
    page.set_viewport_size({"width": 375, "height": 740})
    accessible(page)

    page.get_by_text("More", exact=True).click()
    follow(page, "Put this slice in a report")
    pages = PdfReader(BytesIO(download(page, "Issue", "report.pdf"))).pages
    (plan,) = [one for one in pages if "Strong echo" in one.extract_text()]
    assert re.search(r"0\.[89]\d m to [01]\.\d\d m deep", plan.extract_text())
    assert len(plan.images) == 1 + ("The amber box" in plan.extract_text())  # A radargram may share its page.


def test_slices_follow_corrections_and_go_with_their_survey(works, tmp_path):
    survey = survey_of_a_grid(works, tmp_path, origin={"lon": 5.0, "lat": 52.0, "bearing_deg": 30})
    first, page = slices_of(works, survey), works.member()
    assert first["rasters"][0]["metadata"]["velocity_source"] == "fitted"
    page.goto(f"/assets/{works.asset}/")
    page.wait_for_selector("#slices[aria-busy=false]")
    click_map(page, *Plane(5, 52, 30).degrees(np.array([[4.5, 1.2]]))[0])
    assert opened(page, works) == ("line6.dzt", pytest.approx(225, abs=2))

    works.post(f"surveys/{survey}/setup/", setup={"velocity_m_per_ns": 0.09})
    facts = slices_of(works, survey)["rasters"][0]["metadata"]
    assert (facts["velocity_m_per_ns"], facts["velocity_source"]) == (0.09, "entered")
    dug = min(works.get(f"findings/?survey={survey}")["features"], key=lambda one: one["properties"]["depth_m"])
    works.post(f"findings/{dug['id']}/known-depth/", depth_m=0.55)
    facts = slices_of(works, survey)["rasters"][0]["metadata"]
    assert (facts["velocity_m_per_ns"], facts["velocity_source"]) == (pytest.approx(0.099, rel=0.04), "calibrated")

    works.post(f"surveys/{survey}/positioning/", positioning=LAYOUT | {"spacing_m": 0.5})
    result = slices_of(works, survey)
    assert result["rasters"][0]["metadata"]["line_spacing_m"] == pytest.approx(0.5, abs=0.01)
    with MemoryFile(works.server.api("get", f"results/{result['id']}/file/").content).open() as raster:
        assert (raster.crs.to_epsg(), raster.count) == (32631, len(facts["depths_m"]))
    works.server.api("delete", f"surveys/{survey}/")
    assert works.get(f"maps/{works.asset}/slices/")["sets"] == []
