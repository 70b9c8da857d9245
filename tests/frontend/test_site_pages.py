"""What a utility locator is offered and told."""

import pytest

from tests.scenes import point
from underfoot.inspections import assets
from underfoot.inspections.accounts import language

ALONG_X = {"kind": "grid_layout", "along": "x", "spacing_m": 1}


@pytest.fixture
def site(project):
    return assets.create_asset(project, "Depot", "site", grid={"size_m": [20, 4]})


def test_a_local_grid_offers_its_own_positioning_first(signed_in, site, road):
    for asset, kind in (site, "grid_layout"), (road, "gps"):
        assert signed_in.get(f"/assets/{asset.pk}/upload/").context["forms"]["upload"]["kind"].value() == kind


def test_the_plan_says_what_it_leaves_out_and_a_pipe_is_not_rejected_for_being_one(signed_in, site, planted):
    def plan():
        return signed_in.get(f"/assets/{site.pk}/utility-plan/").text

    lines = {f"line{row}.dzt": [point(50)] for row in range(4)} | {"line4.dzt": [point(150, depth_m=1)]}
    planted(site, lines, traces=201, positioning=ALONG_X)
    assert "1 pick is on no run" in plan() and "all ran one way" in plan()
    planted(site, {"cross1.dzt": [], "cross2.dzt": []}, traces=41, positioning=ALONG_X | {"along": "y"})
    assert "all ran one way" not in plan()

    page = signed_in.get(f"/findings/{site.defects.first().pk}/").text
    assert "Noise or interference" in page and "Pipe or cable" not in page


def test_a_survey_is_named_in_its_uploaders_language(site, planted, manager):
    language.choose(manager, "zh-hans")
    assert planted(site, {"a.dzt": [], "b.dzt": []}, traces=41).name == "a 及另外 1 个"
