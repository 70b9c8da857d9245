from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.geo.ground import eastward, lonlat
from tests.pipeline.buried_mesh import mesh, picks_of, survey_lines
from underfoot.detectors.detection import NotAssessed
from underfoot.geo.placing import place
from underfoot.geo.positioning import ByChainage, Sampling
from underfoot.pipeline.conductors.families import families_of, plan_of
from underfoot.pipeline.conductors.linking import link_picks
from underfoot.pipeline.conductors.plan import assessed_paths, on_map
from underfoot.pipeline.conductors.survey_grid import GridPick

PATHS = survey_lines()


@pytest.mark.parametrize("seed", range(3))
def test_a_mesh_with_misses_and_strays(seed):
    runs = link_picks(picks_of(mesh(), PATHS, seed, missed=0.05, strays=40), PATHS)
    along_y, along_x = sorted(families_of(runs), key=lambda family: abs(family.bearing_deg - 90), reverse=True)
    assert (len(along_y.runs), len(along_x.runs)) == (7, 5)
    for family in (along_x, along_y):
        assert (family.spacing.least_m, family.spacing.greatest_m) == pytest.approx((5, 5), abs=0.1)
        assert family.cover.median_m == pytest.approx(0.6, abs=0.01)
    assert sum(run.length_m for run in runs) > 0.95 * (7 * 19 + 5 * 29)


@pytest.mark.parametrize("seed", range(3))
def test_strays_alone_make_nothing(seed):
    assert link_picks(picks_of({}, PATHS, seed, strays=150), PATHS) == []


def test_too_few_picks():
    assert link_picks([], PATHS) == families_of([]) == []


@pytest.mark.parametrize("pipe", [((1, 2.2), (28, 17)), ((3.3, 19), (21, 1)), ((2.2, 1), (8, 19))])
def test_a_pipe_that_crosses_the_mesh_at_a_slant(pipe):
    runs = link_picks(picks_of(mesh() | {pipe: 1.2}, PATHS), PATHS)
    deep = [run for run in runs if np.median([depth_m for *_, depth_m in run.points]) > 1]
    assert (len(runs), len(deep)) == (13, 1)
    assert shapely.hausdorff_distance(shapely.LineString(plan_of(deep[0])), shapely.LineString(pipe)) < 1


def test_a_pipe_that_bends():
    paths = survey_lines(directions="y")
    pipe = tuple((x, 5 + x**2 / 150) for x in range(31))
    [run] = link_picks(picks_of({pipe: 1.0}, paths), paths)
    assert len(run.picks) == 30
    assert shapely.distance(shapely.points(plan_of(run)), shapely.LineString(pipe)).max() < 0.15


@pytest.mark.parametrize("skew_m", [0, 0.4])
def test_bars_closer_than_the_lines_are_not_linked_along_diagonals(skew_m):
    paths = survey_lines(6, 4, 0.5, directions="x")
    bars = {((0.15 * n, 0), (0.15 * n + skew_m, 4)): 0.05 for n in range(40)}
    [family] = families_of(link_picks(picks_of(bars, paths, missed=0.05, scatter_m=0.008), paths))
    assert len(family.runs) == 40
    assert (family.spacing.least_m, family.spacing.greatest_m) == pytest.approx((0.15, 0.15), abs=0.015)


def test_a_mat_of_bars_in_two_directions():
    paths = survey_lines(3, 3, 0.3)
    bars = {((0.2 * n + 0.02, 0), (0.2 * n + 0.02, 3)): 0.05 for n in range(15)}
    bars |= {((0, 0.25 * n + 0.03), (3, 0.25 * n + 0.03)): 0.07 for n in range(12)}
    families = families_of(link_picks(picks_of(bars, paths, missed=0.05, scatter_m=0.008), paths))
    found = [(len(family.runs), family.spacing.median_m, family.cover.median_m) for family in families]
    assert found == [pytest.approx((15, 0.2, 0.05), abs=0.005), pytest.approx((12, 0.25, 0.07), abs=0.005)]


def test_lines_that_wander_and_picks_with_no_depth():
    x_m = np.linspace(-2, 32, 35)
    paths = {str(n): [tuple(zip(x_m, n + 0.2 * np.sin(x_m / 3 + n), strict=True))] for n in range(12)}
    picks = picks_of({((4, -1), (9, 13)): 1.0, ((20, -1), (20, 13)): 1.0}, paths, scatter_m=0.15)
    runs = link_picks([replace(pick, depth_m=None) for pick in picks], paths)
    assert [len(run.picks) for run in runs] == [12, 12]
    assert families_of(runs)[0].cover is None
    assert link_picks(picks, {}) == []


def test_passes_along_a_deck_are_linked_across_it_and_drawn_on_the_map():
    deck = eastward()
    passes = {str(n): place(Sampling(1001, 0.01), ByChainage(100, offset_m=0.5 * n), deck) for n in range(4)}
    picks = [
        GridPick(x_m, y_m, 0.05, at.uncertainty_m or 0.0, name)
        for name, placed in passes.items()
        for positions in [placed.at([200, 220, 240])]
        for at, (x_m, y_m) in zip(positions, positions.on_plan().tolist(), strict=True)
    ]
    paths = {name: assessed_paths(placed, [NotAssessed(500, 600, "no signal")]) for name, placed in passes.items()}
    runs = link_picks(picks, paths)
    assert [len(run.picks) for run in runs] == [4, 4, 4]
    assert len(paths["0"]) == 2
    ends = np.array(on_map(deck, runs[0].points)["coordinates"])[[0, -1]]
    assert ends == pytest.approx(np.array(lonlat((102, -1.5), (102, 0))), abs=1e-7)
