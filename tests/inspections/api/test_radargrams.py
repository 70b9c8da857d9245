import numpy as np
import pytest

from tests.scenes import METRES_PER_SAMPLE, SAMPLES, body, point, starting_at
from underfoot.inspections.assets import change_asset
from underfoot.inspections.browsing import radargrams
from underfoot.inspections.surveying import corrections


@pytest.fixture
def line(planted, road):
    """100 m from K0+050, ten traces to the metre."""
    return planted(road, [body(700, 720), point(300), body(100, 120)], positioning=starting_at(50)).lines.get()


def get(client, line, path="", **query):
    return client.get(f"/api/v1/radargrams/{line.pk}/{path}", query)


def ticks(client, line):
    return {tick["chainage"]: round(tick["trace"], 1) for tick in get(client, line, "window/", ticks=5).json()["ticks"]}


def test_the_depth_scale_agrees_with_the_findings(api, line):
    depth = get(api, line).json()["depth"]

    assert depth["velocity_source"] == "entered"
    np.testing.assert_allclose(depth["depths_m"], np.linspace(0, SAMPLES - 1, 257) * METRES_PER_SAMPLE, atol=1e-4)


def test_ticks_are_round_chainages_and_follow_a_correction(api, line, road):
    assert ticks(api, line) == {"K0+060": 100, "K0+080": 300, "K0+100": 500, "K0+120": 700, "K0+140": 900}

    corrections.set_positioning(line.survey, starting_at(215, decreasing=True))
    assert ticks(api, line) == {"K0+200": 150, "K0+180": 350, "K0+160": 550, "K0+140": 750, "K0+120": 950}

    change_asset(road, chainage={"notation": "station"})
    assert ticks(api, line)["7+00"] == pytest.approx((215 - 700 * 0.3048) * 10, abs=0.1)


def test_no_tick_names_a_chainage_that_an_equation_skips(api, line, road):
    change_asset(road, chainage={"equations": [{"back": "K0+105", "ahead": "K5+005"}]})

    assert ticks(api, line) == {"K0+060": 100, "K0+080": 300, "K0+100": 500, "K5+020": 700, "K5+040": 900}


def test_a_line_with_no_position_still_has_distances(api, planted, road):
    window = get(api, planted(road, []).lines.get(), "window/", first=100, last=200).json()

    assert window["ticks"] == []
    assert set(window["stations"]["chainage"]) == set(window["stations"]["lat"]) == {None}
    assert window["stations"]["position_m"][::450] == pytest.approx([10, 15, 20])


def test_a_window_holds_its_own_findings_and_counts_those_left_out(api, line, monkeypatch):
    within = get(api, line, "window/", first=110, last=296).json()["findings"]
    assert sorted(finding["box"][0] for finding in within) == [100, 295]

    monkeypatch.setattr(radargrams, "MOST_FINDINGS", 1)
    assert get(api, line, "window/").json()["left_out"] == 2


def test_findings_are_stepped_through_in_order_along_the_line(api, line):
    starts, at = [], {}
    while (answer := get(api, line, "neighbour/", **at)).status_code == 200:
        at = {"trace": answer.json()["box"][0], "finding": answer.json()["id"]}
        starts.append(at["trace"])

    assert starts == [100, 295, 700]
    assert get(api, line, "neighbour/", back=True, **at).json()["box"][0] == 295


def test_files_of_the_same_length_are_stacked_only_if_they_are_different_channels(planted, road):
    first, second = planted(road, {"a.dzt": [], "b.dzt": []}).lines.all()
    assert radargrams.channels_of(first) == [first]

    second.channel, second.recorded_at = 1, first.recorded_at
    second.save()
    assert radargrams.channels_of(second) == [first, second]


@pytest.mark.parametrize("query", [{"index": 2}, {"level": 9}, {"level": "x"}, {"index": -1}])
def test_a_tile_that_does_not_exist_is_refused(api, line, query):
    assert get(api, line, "tile/", index=1)["Content-Type"] == "image/png"
    assert get(api, line, "tile/", **query).status_code == 400
