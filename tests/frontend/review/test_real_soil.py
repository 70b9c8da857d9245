"""Pipes on a real line in soil reach the map and the PDF, at the default settings."""

import re

from playwright.sync_api import expect

from tests.frontend.browsing import analyse, download, follow, view_of
from tests.inspections.reports.scenery import pdf_pages


def test_the_pipes_of_an_uploaded_line_are_on_the_map_and_in_the_pdf(works, real_data):
    asset = works.post("assets/", project=works.project, name="Verge", kind="site", grid={"size_m": [18, 4]})["id"]
    page = works.member(role="manager")
    page.goto(f"/assets/{asset}/")
    follow(page, "Upload")
    page.locator("input[type=file]").first.set_input_files(sorted((real_data / "raw/mala-profile8").glob("Profile8.*")))
    page.get_by_label("Parallel lines of a grid").check()
    page.get_by_label("Between lines").fill("1")
    analyse(page)
    page.goto(f"/assets/{asset}/")
    view_of(page)
    expect(page.locator("#panel")).to_contain_text(re.compile(r"[34] picks of pipes"))
    page.goto(f"/assets/{asset}/reports/")
    text = " ".join(pdf_pages(download(page, "Issue", "report.pdf")))
    inventory = text[text.index("that no rule rates") : text.index("Too doubtful to report")]
    found_m = [float(x) for x in re.findall(r"x ([\d.]+), y", inventory)]
    assert all(any(abs(x_m - pipe_m) < 0.3 for x_m in found_m) for pipe_m in (8.3, 8.9, 14.3))
    assert "No defect was found" not in text
