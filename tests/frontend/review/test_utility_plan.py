"""From an upload to a signed-off plan in PDF and DXF, in a browser."""

import io
import re

import ezdxf
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, analyse, download, follow, press
from tests.frontend.review.test_slices import DEEP, SHALLOW, on_the_plan
from tests.inspections.reports.scenery import pdf_pages
from underfoot.simulation.pipe_grid import PipeGround


def test_from_upload_to_a_signed_off_plan(works, tmp_path):
    asset = works.post("assets/", project=works.project, name="Yard", kind="site", grid={"size_m": [5, 2]})["id"]
    PipeGround([SHALLOW, DEEP]).write_grid(tmp_path / "grid", 7, 0.25, 5)
    Image.new("RGB", (120, 40), "navy").save(tmp_path / "logo.png")
    page = works.member(role="manager")
    panel = page.locator("#panel")

    def click(*places):
        for place in places:
            page.mouse.click(*on_the_plan(page, *place))

    def draw(type, *places):
        press(page, "Draw a run")
        click(*places)
        page.locator("#run-editor").get_by_label("Type").select_option(type)
        page.locator("#run-editor").get_by_label("Depth").fill("0.7")
        press(page, "Save the run")

    page.goto(f"/projects/{works.project}/members/")
    page.get_by_label("Client").fill("Acme Water")
    page.get_by_label("Logo").set_input_files(tmp_path / "logo.png")
    press(page, "Save for reports")
    expect(page.get_by_text("will carry these")).to_be_visible()

    page.goto(f"/assets/{asset}/")
    follow(page, "Upload")
    page.locator("input[type=file]").first.set_input_files(sorted((tmp_path / "grid").iterdir()))
    page.get_by_label("Parallel lines of a grid").check()
    page.get_by_label("Between lines").fill("0.25")
    analyse(page)
    survey_page = page.url
    follow(page, "See the depth slices")
    page.wait_for_selector("#slices[aria-busy=false]")

    click((SHALLOW.x_m, 0.62))
    expect(panel.locator("h2")).to_have_text("U1 Unknown")
    panel.get_by_label("Type").select_option("gas")
    panel.get_by_label("Quality level").fill("QL-B")
    panel.get_by_label("Note").fill("<b>Yellow</b> PE")
    press(page, "Save the details")
    expect(panel.locator("h2")).to_have_text("U1 Gas")
    expect(panel.get_by_label("Note")).to_have_value("<b>Yellow</b> PE")
    accessible(page)
    press(page, "Reshape")
    page.mouse.move(*on_the_plan(page, SHALLOW.x_m, 1.5))
    page.mouse.down()
    page.mouse.move(*on_the_plan(page, SHALLOW.x_m, 1.75), steps=4)
    page.mouse.up()
    press(page, "Save the run")
    expect(panel).to_contain_text("Drawn, over 7 picks")

    click((DEEP.x_m, 0.62))
    expect(panel.locator("h2")).to_have_text("U2 Unknown")
    press(page, "Delete")
    expect(panel.get_by_role("button", name="Restore")).to_be_visible()
    draw("power", (0.2, 0.4), (1, 0.4))
    expect(panel.locator("h2")).to_have_text("U3 Power")
    draw("unknown", (2, 0.4), (3, 0.4))
    expect(panel.locator("h2")).to_have_text("U4 Unknown")
    press(page, "Choose on the map")
    click((0.6, 0.4))
    expect(panel.locator("h2")).to_have_text("U4 Power")

    follow(page, "Utility plan")
    press(page, "Sign off")
    expect(page.get_by_text("Not yet reviewed: 1")).to_be_visible()
    press(page, "Confirm all unreviewed runs")
    expect(page.get_by_text("Confirmed 1 run.")).to_be_visible()
    page.get_by_label("Your name").fill("A. Locator")
    press(page, "Sign off")
    expect(page.locator("#signed")).to_contain_text("Signed off by A. Locator")
    accessible(page)

    survey = survey_page.split("/")[-2]
    works.post(f"surveys/{survey}/rerun/")
    assert not works.server.wait(f"surveys/{survey}/")["error"]
    follow(page, "Issue a PDF or DXF")
    pdf = download(page, "Issue", "report.pdf")
    sheet = pdf_pages(pdf)[0]
    assert re.search(r"U1 gas, 0\.\d+ m deep, QL-B", sheet) and "U4 power, 0.70 m deep" in sheet and "U2" not in sheet
    assert "Acme Water" in sheet and "Signed off by A. Locator" in sheet
    page.get_by_label("Format").select_option("dxf")
    space = ezdxf.read(io.StringIO(download(page, "Issue", ".dxf").decode())).modelspace()
    runs = {line.dxf.layer: list(line.points()) for line in space.query("POLYLINE") if "RUN" in line.dxf.layer}
    assert set(runs) == {"RUN_GAS", "RUN_POWER"}
    assert tuple(runs["RUN_GAS"][-1]) == pytest.approx((SHALLOW.x_m, 1.75, -SHALLOW.depth_m), abs=0.06)
    assert sorted(at.x for at in runs["RUN_POWER"]) == pytest.approx([0.2, 1, 2, 3], abs=0.03)
