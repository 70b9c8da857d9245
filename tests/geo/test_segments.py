import numpy as np
import pytest

from tests.geo.ground import HERE, eastward, line, lonlat, rectangle
from underfoot.errors import InputError
from underfoot.geo.assets import asset_shape, geometry_from_tracks
from underfoot.geo.chainage import Equation
from underfoot.geo.placing import place
from underfoot.geo.plane import Plane
from underfoot.geo.positioning import ByChainage, GridLayout, OnGrid, Sampling
from underfoot.geo.positions import Position, Positions
from underfoot.geo.records import from_json, to_json
from underfoot.geo.segments import (
    Cover,
    SegmentShape,
    coverage,
    crossed_both_ways,
    cut_segments,
    lengths_within,
    segment_indexes,
)
from underfoot.geo.site import Site, SiteGrid
from underfoot.geo.structures import KnownStructure, structures_at


def test_segments_start_on_round_chainages_and_stop_at_equations():
    segments = cut_segments(eastward(400, start_m=1230, equations=(Equation(1450, 1420),)))
    labels_m = [(segment.start_chainage_m, segment.end_chainage_m) for segment in segments]
    assert labels_m == [(1230, 1300), (1300, 1400), (1400, 1450), (1420, 1500), (1500, 1600)]
    assert segments[0].name == "K1+230 to K1+300"
    assert sum(segment.end_m - segment.start_m for segment in segments) == pytest.approx(400)
    assert from_json(list[SegmentShape], to_json(segments)) == segments


def test_too_many_segments_are_refused():
    with pytest.raises(InputError, match="larger size"):
        cut_segments(eastward(), 0.001)


def test_which_segment_holds_a_position():
    shape = eastward(300)
    positions = Positions.of([Position(distance_m=at_m) for at_m in (0, 100, 299.9, 300, 320, -3, None)])
    assert segment_indexes(shape, cut_segments(shape), positions).tolist() == [0, 1, 2, 2, -1, -1, -1]


def test_overlaps_count_once():
    shape = eastward(300)
    segments = cut_segments(shape)
    assert lengths_within(segments, [(10, 30), (20, 40), (90, 110)]) == pytest.approx([40, 10, 0])
    there, back = (place(Sampling(1001, 0.1), by, shape) for by in (ByChainage(50), ByChainage(175, decreasing=True)))
    assert coverage(shape, segments, [there.cover(), back.cover()]) == pytest.approx([0.5, 0.75, 0])


def test_cells_fill_an_outline_and_follow_the_grid():
    assert [cell.name for cell in cut_segments(asset_shape(rectangle(25, 20)))] == ["A1", "B1", "C1", "A2", "B2", "C2"]
    turned = Site(rectangle(30, 10), SiteGrid(Plane(5, 52, bearing_deg=90)))
    assert [cell.bounds_m for cell in cut_segments(turned)] == [(-10, y, 0, y + 10) for y in (0, 10, 20)]


def test_a_site_that_is_only_a_local_grid():
    site = asset_shape(None, grid=SiteGrid(size_m=(20, 10)))
    cells, sampling = cut_segments(site), Sampling(101, 0.1)
    lines = [place(sampling, GridLayout("y", 2, x_m=1).line(index, sampling), site) for index in range(6)]
    assert [cell.geometry for cell in cells] == [None, None]
    assert coverage(site, cells, [placed.cover() for placed in lines]) == pytest.approx([1, 0.2])
    assert segment_indexes(site, cells, lines[5].at(50)).tolist() == [1]


@pytest.mark.parametrize("turn", np.exp(1j * np.radians([0, 30, 45, 90])))
def test_lines_that_zigzag_and_wobble_still_run_one_way(turn):
    def cover(paths):
        return Cover(paths_m=[[(at.real, at.imag) for at in path * turn + 5 + 5j] for path in paths])

    cells, rng = cut_segments(asset_shape(None, grid=SiteGrid(size_m=(10, 10)))), np.random.default_rng(0)
    rows = [np.linspace(-8, 8, 80)[:: (-1) ** abs(y)] + 1j * (y + rng.normal(0, 0.1, 80)) for y in range(-8, 9)]
    assert crossed_both_ways(cells, []) == crossed_both_ways(cells, [cover(rows)]) == [False]
    assert crossed_both_ways(cells, [cover(rows), cover([1j * rows[8]])]) == [True]


def test_a_grid_that_is_not_tied_to_a_mapped_site_falls_in_no_cell():
    site = asset_shape(rectangle(20, 20))
    placed = place(Sampling(101, 0.1), OnGrid(1, 1, "+x"), site)
    assert segment_indexes(site, cut_segments(site), placed.at(50)).tolist() == [-1]
    assert not placed.cover().paths_m
    assert "not tied to the map" in placed.warnings[0]


def test_an_asset_from_a_survey():
    tracks = [line((0, 0), (20, 0.2), (40, 0)), None, line((0, 10), (30, 10))]
    assert asset_shape(geometry_from_tracks(tracks)).length_m == pytest.approx(40, abs=1e-3)
    assert 350 < asset_shape(geometry_from_tracks(tracks, area=True)).outline.area < 480


def test_findings_on_structures_along_a_line():
    shape = eastward(start_m=2000)
    structures = [
        KnownStructure("Bridge", start_m=2100, end_m=2140),
        KnownStructure("Manhole", geometry={"type": "Point", "coordinates": lonlat((300, -3))[0]}),
        KnownStructure("Gone", start_m=9000),
    ]
    extents = [(90, 105, 0), (150, 160, 0), (300, 300, 3.5), (300, 300, -3), (None, None, None)]
    starts, ends = (
        Positions.of([Position(distance_m=at[end], offset_m=at[2], uncertainty_m=0.5) for at in extents])
        for end in (0, 1)
    )
    assert structures_at(shape, structures, starts, ends) == [[0], [], [1], [], []]
    assert structures_at(shape, [], starts, ends) == [[]] * 5


def test_findings_on_structures_of_a_site():
    site = Site(rectangle(30, 30), SiteGrid(HERE))
    structures = [KnownStructure("Plinth", geometry=rectangle(5, 5)), KnownStructure("Pit", xy_m=(20, 2))]
    positions = place(Sampling(301, 0.1), OnGrid(0, 2, "+x"), site).at([30, 100, 205])
    assert structures_at(site, structures, positions, positions) == [[0], [], [1]]
