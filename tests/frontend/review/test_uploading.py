import hashlib
import re

import numpy as np
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, follow, press
from tests.scenes import write_line
from tests.stack import until


def open_upload(works, **options):
    works.add_asset()
    page = works.member(**options)
    page.goto(f"/assets/{works.asset}/upload/")
    return page


def test_what_was_understood_is_put_right_before_the_run_and_a_repeat_is_recognised(works, tmp_path, tmp_path_factory):
    write_line(tmp_path / "line.dzt")
    (tmp_path / "broken.dzt").touch()
    page = open_upload(works, width=375)
    press(page, "Upload and check")
    expect(page.get_by_text("Choose the files or the folder to upload.")).to_be_visible()
    page.get_by_label("Choose a folder").set_input_files(tmp_path)
    accessible(page)
    press(page, "Upload and check")

    understood = page.locator("#understood")
    expect(understood).to_contain_text(re.compile("1 radar line.*1,001.*100 m.*No position", re.DOTALL))
    expect(understood.locator(".error")).to_have_text(f"{tmp_path.name}/broken.dzt: is empty")
    accessible(page)
    track = tmp_path_factory.mktemp("track") / "track.csv"
    track.write_text("trace,lat,lon\n0,52,5\n1000,52.0009,5\n")
    page.get_by_label("A track file").check()
    page.get_by_label("Track file", exact=True).set_input_files(track)
    press(page, "Check again")
    expect(understood).to_contain_text("By a supplied track")
    press(page, "Remove track.csv")
    page.get_by_label("A start chainage").check()
    expect(page.get_by_role("button", name="Start the analysis")).to_be_disabled()
    page.get_by_label("Start chainage", exact=True).fill("K0+120")
    press(page, "Check again")
    expect(understood).to_contain_text("K0+120 to K0+220")
    press(page, "Start the analysis")
    expect(page.get_by_role("link", name="See the map")).to_be_visible()
    survey = page.url

    follow(page, "Upload")
    page.get_by_label("Choose a folder").set_input_files(tmp_path)
    press(page, "Upload and check")
    expect(understood).to_contain_text("These very files are here already")
    assert survey.endswith(page.get_by_role("link", name="Open the earlier survey").get_attribute("href"))
    page.once("dialog", lambda question: question.accept())
    press(page, "Discard this upload")
    expect(page.get_by_text("The upload was discarded.")).to_be_visible()
    assert works.get(f"surveys/?asset={works.asset}")["count"] == 1


def test_an_upload_that_is_cut_off_goes_on_after_a_reload_from_where_it_stopped(works, tmp_path):
    content = np.random.default_rng(0).bytes(24_000_000)
    (path := tmp_path / "survey.bin").write_bytes(content)
    (side := tmp_path / "notes é.txt").write_text("Arrives before the break.")
    page = open_upload(works)
    network, slow = page.context.new_cdp_session(page), {"offline": False, "latency": 0, "downloadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": 1_500_000})
    page.get_by_label("Choose files").set_input_files([path, side])
    press(page, "Upload and check")
    expect(page).to_have_url(re.compile(r"/surveys/\d+/upload/"))
    draft = f"surveys/{page.url.split('/')[-3]}/"
    until(lambda: sum(one["offset"] > 0 for one in works.get(draft)["transfers"]) == 2)
    press(page, "Pause")
    expect(page.locator("#pace")).to_contain_text("paused at")
    press(page, "Go on")
    expect(page.locator("#pace")).to_contain_text(" sent")
    page.once("dialog", lambda question: question.accept())
    page.reload()

    expect(page.get_by_text("This upload was cut off.")).to_be_visible()
    press(page, "Upload and check")
    expect(page.get_by_text("Only part of survey.bin has arrived.")).to_be_visible()
    offsets = []
    page.on("request", lambda sent: sent.method == "PATCH" and offsets.append(int(sent.headers["upload-offset"])))
    network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})
    page.get_by_label("Choose files").set_input_files([path, side])
    press(page, "Upload and check")

    expect(page.locator("#understood")).to_contain_text("No file could be read")
    assert len(offsets) == 1 and 0 < offsets[0] < len(content)
    assert works.get(draft)["files"][1]["sha256"] == hashlib.sha256(content).hexdigest()
    expect(page.get_by_role("button", name="Start the analysis")).to_have_count(0)
