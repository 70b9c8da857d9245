from dataclasses import replace

import geopandas
import numpy as np
import pytest
import shapely

from tests.geo.ground import HERE, rectangle
from tests.pipeline.buried_mesh import mesh, picks_of, survey_lines
from underfoot.errors import InputError
from underfoot.geo.files.drawings import read_drawing
from underfoot.geo.plane import axes_of
from underfoot.geo.records import from_json, to_json
from underfoot.geo.site import Site, SiteGrid
from underfoot.pipeline.conductors.design_check import Design, DesignSpan, check_design
from underfoot.pipeline.conductors.linking import link_picks

PATHS = survey_lines()
DRAWN, SPACED = Design(0.6, drawing=tuple(mesh())), Design(0.6, spacing_m=5)
both_designs = pytest.mark.parametrize("design", [DRAWN, SPACED], ids=["drawing", "spacing"])


def checked(design, picks, paths=PATHS):
    return check_design(design, link_picks(picks, paths), picks, paths)


def summary(spans):
    return sorted((span.status, *sorted(np.round([span.points[0], span.points[-1]]).tolist())) for span in spans)


def faulty(removed=((10, 10), (15, 10))):
    #   +--+--+--+--+--+--+
    #   +--+--+  +--+--+--+    one span removed
    #   +--+--+--+--!--+--+    and one laid shallow
    return {span: depth_m for span, depth_m in mesh().items() if span != removed} | {((20, 5), (20, 10)): 0.3}


@both_designs
@pytest.mark.parametrize("seed", range(4))
def test_one_span_removed_and_one_shallow_and_nothing_else(design, seed):
    spans = checked(design, picks_of(faulty(), PATHS, seed, missed=0.05, strays=30))
    assert summary(spans) == [("not detected", [10, 10], [15, 10]), ("shallow", [20, 5], [20, 10])]
    missing, shallow = sorted(spans, key=lambda span: span.status)
    assert (missing.crossings, missing.least_depth_m) == (5, None)
    assert shallow.least_depth_m == pytest.approx(0.3, abs=0.03)
    assert from_json(list[DesignSpan], to_json(spans)) == spans


@both_designs
@pytest.mark.parametrize("removed", [((0, 0), (5, 0)), ((25, 10), (30, 10)), ((30, 5), (30, 10))])
def test_a_span_removed_at_the_edge(design, removed):
    assert summary(checked(design, picks_of(faulty(removed), PATHS)))[:-1] == [("not detected", *map(list, removed))]


@both_designs
def test_a_sound_mesh_shows_nothing(design):
    assert checked(design, picks_of(mesh(), PATHS, missed=0.05, strays=30)) == []


@both_designs
def test_a_whole_conductor_left_out(design):
    buried = {span: depth_m for span, depth_m in mesh().items() if not span[0][0] == span[1][0] == 15}
    spans = checked(design, picks_of(buried, PATHS))
    assert {(status, start[0], end[0]) for status, start, end in summary(spans)} == {("not detected", 15, 15)}
    assert sum(span.length_m for span in spans) == pytest.approx(20, abs=0.2)


@both_designs
def test_what_no_line_crossed_is_not_surveyed(design):
    paths = {name: path for name, path in PATHS.items() if not (name[0] == "y" and 10 < path[0][0][0] < 15)}
    spans = checked(design, picks_of(mesh(), paths), paths)
    assert summary(spans) == [("not surveyed", [10, y], [15, y]) for y in range(0, 21, 5)]


def test_with_no_picks_or_no_lines():
    assert {span.status for span in checked(DRAWN, [])} == {"not detected"}
    assert {span.status for span in checked(DRAWN, [], {})} == {"not surveyed"}
    assert checked(SPACED, []) == []


def test_a_depth_alone_says_nothing_of_absence():
    assert [span.status for span in checked(Design(0.6), picks_of(faulty(), PATHS))] == ["shallow"]
    assert checked(Design(0.6, depth_tolerance_m=0.4), picks_of(faulty(), PATHS)) == []


def test_the_notch_of_an_l_shaped_mesh_is_not_expected():
    buried = {span: depth_m for span, depth_m in mesh().items() if span[1][0] <= 15 or span[1][1] <= 10}
    assert checked(SPACED, picks_of(buried, PATHS)) == []


def test_a_mesh_at_an_angle_to_the_site_s_axes():
    turn = axes_of(25)
    paths = {name: [tuple(map(tuple, np.array(path[0]) @ turn))] for name, path in PATHS.items()}
    picks = [
        replace(pick, x_m=x_m, y_m=y_m)
        for pick in picks_of(faulty(), PATHS)
        for x_m, y_m in [[pick.x_m, pick.y_m] @ turn]
    ]
    spans = [replace(span, points=np.array(span.points) @ turn.T) for span in checked(SPACED, picks, paths)]
    assert summary(spans) == [("not detected", [10, 10], [15, 10]), ("shallow", [20, 5], [20, 10])]


def test_a_conductor_that_is_not_drawn():
    spans = checked(DRAWN, picks_of(mesh() | {((2.3, 0), (2.3, 10)): 0.6}, PATHS))
    assert [(span.status, round(span.length_m)) for span in spans] == [("not on the drawing", 9)]


def test_a_drawing_in_dxf(tmp_path):
    site, path = Site(rectangle(30, 20), SiteGrid(HERE)), tmp_path / "earthing.dxf"
    lines_mm = [shapely.LineString(np.array(span) * 1000) for span in [*mesh(), ((-1, -1), (31, -1))]]
    geopandas.GeoDataFrame({"Layer": ["Earth"] * len(mesh()) + ["Fence"]}, geometry=lines_mm, crs=3857).to_file(path)
    with pytest.raises(InputError, match="choose its unit"):
        read_drawing(path, site)
    with pytest.raises(InputError, match=r"choose the layer.*Earth, Fence"):
        read_drawing(path, site, unit="mm")
    assert read_drawing(path, site, unit="mm", layer="earth") == DRAWN.drawing


def test_a_drawing_on_the_map(tmp_path):
    geopandas.GeoSeries([shapely.geometry.shape(rectangle(30, 20))], crs=4326).to_file(tmp_path / "ring.gpkg")
    [ring] = read_drawing(tmp_path / "ring.gpkg", Site(rectangle(30, 20), SiteGrid(HERE)))
    assert np.round(ring, 3).tolist() == [[0, 0], [30, 0], [30, 20], [0, 20], [0, 0]]
