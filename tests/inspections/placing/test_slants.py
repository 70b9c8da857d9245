"""One simulated pipe, crossed at 45° by four lines. No other curve tells how fast the ground is."""

from datetime import date

import pytest

from tests.inspections.reports.scenery import issued, pdf_pages
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models import Review
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import corrections
from underfoot.simulation.pipe_grid import Pipe, PipeGround

PIPE, LINES = Pipe(2, 0, 45, 0.8), 4
LAYOUT = {"kind": "grid_layout", "along": "x", "spacing_m": 0.25}
TRUE = pytest.approx([PIPE.depth_m] * LINES, rel=0.08)


def test_a_run_gives_the_angle_at_which_its_picks_are_fitted(project, manager, work, tmp_path):
    site = assets.create_asset(project, "Depot", "site", grid={"size_m": [5, 2]})
    PipeGround([PIPE]).write_grid(tmp_path, LINES, LAYOUT["spacing_m"], 5)

    def surveyed(year):
        files = sorted(tmp_path.glob("*.dzt"))
        survey = create_survey(site, manager, files, positioning=LAYOUT, surveyed_on=date(year, 1, 1))
        work()
        return survey

    def depths_m():
        return list(site.defects.reported().values_list("depth_m", flat=True))

    survey = surveyed(2020)
    assert depths_m() == TRUE
    assert site.utility_runs.get().depth_m == pytest.approx(PIPE.depth_m, rel=0.08)

    reviews.review(site.defects.reported().first(), manager, "rejected")  # Three picks are too few to give an angle.
    assert min(depths_m()) > 1.15 * PIPE.depth_m
    reviews.undo(Review.objects.last(), manager)
    assert depths_m() == TRUE

    corrections.set_positioning(survey, {"kind": "none"})
    assert min(depths_m()) > 1.15 * PIPE.depth_m
    corrections.set_positioning(survey, LAYOUT)
    assert depths_m() == TRUE

    PipeGround([PIPE], velocity_m_per_ns=0.085).write_grid(tmp_path, LINES, LAYOUT["spacing_m"], 5)
    surveyed(2021)
    assert depths_m() == TRUE
    assert {defect.observations.count() for defect in site.defects.reported()} == {2}

    # Few tests have true slices, so this one also reads their caution in Chinese.
    printed = " ".join(pdf_pages(issued(site, manager, work, "pdf", language="zh-hans").path.read_bytes()))
    assert "插值" in printed and "dark patch" not in printed
