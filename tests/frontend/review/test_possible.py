"""Possible findings and the radar's reach, in the browser."""

import re
import subprocess

from playwright.sync_api import expect

from tests.frontend.browsing import accessible, view_of
from tests.frontend.review.test_viewers import PIXELS, drawn
from tests.stack import UNDERFOOT, apart

WEAKEN = """
from underfoot.inspections.models import RadarLine
from underfoot.inspections.surveying.corrections import set_setup
line = RadarLine.objects.get(pk={line})
line.findings.filter(box__0__lt=100).update(is_weak=True, score=0.3)
RadarLine.objects.filter(pk=line.pk).update(measured=line.measured | dict(faded_sample=90))
set_setup(line.survey, dict(velocity_m_per_ns=0.1))
"""


def test_they_have_a_switch_on_the_map_and_in_the_viewer_and_come_last_in_the_queue(works, tmp_path):
    works.add_asset()
    [line] = works.add_lines(tmp_path)
    works.add_suspects(line, 3)  # of which the first two are then made weak
    command = [UNDERFOOT, "manage", "--data-dir", works.server.data, "shell", "-c", WEAKEN.format(line=line)]
    subprocess.run(command, env=apart(), check=True, capture_output=True)
    page = works.member()

    page.goto(f"/assets/{works.asset}/?table=open")
    view_of(page)
    listed = page.locator("#in-view tbody tr")
    expect(listed).to_have_count(3)
    expect(page.locator("#legend")).to_contain_text("Possible finding")
    accessible(page)
    page.get_by_label("Possible findings", exact=True).uncheck()
    expect(listed).to_have_count(1)
    page.reload()
    expect(listed).to_have_count(1)
    expect(page.get_by_label("Possible findings", exact=True)).not_to_be_checked()

    page.goto(f"/lines/{line}/radargram/?traces=0_200")
    drawn(page)
    expect(page.locator("figcaption")).to_contain_text(re.compile(r"Not assessed below [01]\.\d+ m"))
    canvas = page.locator("#stack canvas")
    shown = canvas.evaluate(PIXELS)
    with page.expect_response(re.compile("window/.*possible=exclude")) as answer:
        page.get_by_label("Possible", exact=True).uncheck()
    assert len(answer.value.json()["findings"]) == 1
    drawn(page)
    assert canvas.evaluate(PIXELS) != shown
    expect(page).to_have_url(re.compile("possible=off"))

    page.goto(f"/assets/{works.asset}/review/")
    in_order = [r"Void\s*K0\+060 to \S+$", r"Void\s*possible K0\+052 ", r"Void\s*possible K0\+056 "]
    expect(page.locator(".rail li")).to_have_text(list(map(re.compile, in_order)))
    page.goto(f"/assets/{works.asset}/review/?rating=possible")
    expect(page.locator("#cards")).to_contain_text("under the model's threshold")
    accessible(page)
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        page.locator("#confirm").click()
    assert len(works.defects()) == 2
