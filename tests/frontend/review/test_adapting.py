"""The whole round on a real server: review, train, compare, promote, run again, export and roll back."""

import json
import zipfile

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from benchmarks import adapting
from tests.frontend.browsing import accessible, follow, press
from tests.stack import until
from underfoot.platform.cli import main


def test_a_project_adapts_a_detector_and_goes_back(server, visit, tmp_path):
    pytest.importorskip("torch")
    page = visit("teacher")
    project = server.api("post", "projects/", json={"name": "Wet street"}).json()["id"]
    server.api("post", "memberships/", json={"project": project, "username": "teacher", "role": "manager"})
    survey = adapting.upload(server, project, tmp_path / "lines", "street", [[5, line] for line in range(3)])
    token = server.session().headers["Authorization"].split()[1]

    def underfoot(*words, fails=False):
        where = ["--project", "wet street", "--url", server.url, "--token", token]
        result = CliRunner().invoke(main, [*map(str, words), *where])
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails else result.stdout

    page.goto(f"/assets/{survey.asset}/review/")
    follow(page, "Most informative")
    follow(page, "Spot check")
    page.wait_for_selector("#stack[aria-busy=false]")
    page.get_by_role("button", name="Mark as checked").click()
    expect(page.get_by_role("link", name="Next spot check")).to_be_visible()
    accessible(page)
    (stretch,) = server.api("get", f"checked-stretches/?survey={survey.id}").json()["results"]
    assert stretch["is_random"]
    assert f"lot={stretch['first_trace']}_{stretch['last_trace']}" in page.url
    press(page, "Withdraw")
    expect(page.get_by_text("checked by teacher")).to_be_hidden()

    adapting.review(server, survey, reviews=40)
    reviewed = {one["id"]: one["state"] for one in adapting.findings(server, survey)}
    until(lambda: server.api("get", f"learning/{project}/").json()["can_train"])
    page.goto(f"/projects/{project}/models/")
    page.get_by_label("Name").fill("Street")
    page.get_by_label("Steps").fill("4")
    press(page, "Train a candidate")
    expect(page.get_by_role("row", name="False alarms per km")).to_be_visible()
    accessible(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#promote").click()
    expect(page.get_by_text("New surveys now use Street")).to_be_visible()
    accessible(page)
    press(page, "Run 1 earlier survey again")
    expect(page.get_by_text("1 survey will be run again")).to_be_visible()
    assert server.wait(f"surveys/{survey.id}/")["status"] == "done"
    assert reviewed.items() <= {one["id"]: one["state"] for one in adapting.findings(server, survey)}.items()
    fresh = adapting.upload(server, project, tmp_path / "more", "fresh", [[5, 0]], line_m=96)
    assert {one["model_name"] for one in adapting.findings(server, fresh)} == {"Street"}
    assert "has been in use" in underfoot("model", "discard", "Street", fails=True)

    underfoot("model", "export", "street", "-o", tmp_path / "street.zip")
    detected = CliRunner().invoke(
        main, ["detect", str(tmp_path / "more"), "--model", str(tmp_path / "street.zip"), "--json"]
    )
    assert len(json.loads(detected.stdout)["findings"]) == len(adapting.findings(server, fresh))
    assert "already has this model" in underfoot("model", "import", tmp_path / "street.zip", fails=True)

    card = json.loads(zipfile.ZipFile(tmp_path / "street.zip").read("card.json"))
    assert "held-out ground is simulated" in card["limits"][0]

    assert "now use shipped" in underfoot("model", "roll-back", "--detector", "road_voids")
    assert "road_voids uses shipped" in underfoot("model", "list")
    assert server.api("get", f"learning/{project}/").json()["detectors"][2]["outdated_surveys"] == 2
