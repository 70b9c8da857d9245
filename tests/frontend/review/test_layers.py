"""Layers on a real server: corrected in the viewer, calibrated on a core, and still so after another run."""

from io import BytesIO

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests import layered
from tests.frontend.browsing import accessible, download, follow, press, view_of
from tests.stack import until


def tracked(works, survey):
    def results():
        return [one for one in works.get(f"results/?survey={survey}")["results"] if one["analysis"] == "track_bed"]

    until(lambda: results() and all(one["status"] in ("done", "failed") for one in results()), every_s=0.3)
    assert not any(one["error"] for one in results())
    return results()[0]


def clean_ballast(works):
    return next(one for one in works.get(f"layers/{works.asset}/figures/") if one["measure"] == "clean_ballast_m")


def test_a_correction_and_a_core_outlive_a_rerun_in_the_figures_and_the_pdf(works, tmp_path):
    recording, truth = layered.line("bed")
    works.add_asset("railway")
    path = layered.write(tmp_path / "up.dzt", recording)
    survey = works.upload([path], start_chainage="K0+000")
    first_run, before, page = tracked(works, survey), clean_ballast(works), works.member()

    page.goto(f"/assets/{works.asset}/layers/")
    follow(page, "up.dzt")
    page.wait_for_selector("#interfaces[data-ready]")
    press(page, "Correct")
    box = page.locator("#stack canvas").bounding_box()
    page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.33 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 0.33 * box["height"], steps=8)
    page.mouse.up()
    accessible(page)
    press(page, "Save as drawn")
    expect(page.get_by_text("The interface was corrected.")).to_be_visible()

    follow(page, "Layers")
    form = page.locator("#core")
    form.get_by_label("Name").fill("Pit 7")
    form.get_by_label("Chainage").fill("K0+065")
    form.get_by_label("Clean ballast").fill(f"{1.1 * truth[0, 650]:.3f}")
    press(page, "Add the core")
    expect(page.locator("#residuals")).to_contain_text("Calibrates")
    entered = clean_ballast(works)

    works.post(f"surveys/{survey}/rerun/")
    works.server.wait(f"surveys/{survey}/")
    assert tracked(works, survey)["id"] != first_run["id"]
    after = clean_ballast(works)
    assert after == entered and (before["corrected"], before["velocity_source"]) == (0, "assumed")
    assert after["velocity_source"] == "calibrated" and after["corrected"] == pytest.approx(0.43, abs=0.06)
    assert after["share_beyond"] > 0.3 > before["share_beyond"]

    page.reload()
    expect(page.locator(".strip-profile")).to_have_count(5)
    page.set_viewport_size({"width": 390, "height": 800})
    accessible(page)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"/assets/{works.asset}/?segment={after['segment']}")
    view_of(page)
    expect(page.locator(".strip-profile")).to_have_count(2)
    for words in ("calibrated on cores or pits", "% corrected", "under 0.20 m"):
        expect(page.locator("#panel")).to_contain_text(words)

    follow(page, "Reports")
    content = download(page, "Issue", ".pdf")
    text = " ".join(" ".join(one.extract_text() for one in PdfReader(BytesIO(content)).pages).split())
    for words in ("Pit 7", "Redrawn", "% corrected", "calibrated on cores or pits", f"{after['median']:.2f} m"):
        assert words in text

    tracked(works, works.upload([path], start_chainage="K0+002"))
    follow(page, "Map")
    follow(page, "Compare")
    expect(page.locator(".strip-titles")).to_contain_text("Change")
