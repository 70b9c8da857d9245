"""`underfoot slices`, on simulated pipes at known places and on real grids."""

import json

import numpy as np
import pytest
import rasterio
import rasterio.warp
from click.testing import CliRunner
from scipy.signal import find_peaks

from underfoot.geo.fixes import Fixes
from underfoot.geo.plane import Plane
from underfoot.platform.cli import main
from underfoot.simulation.pipe_grid import SAMPLES_PER_PERIOD, Pipe, PipeGround
from underfoot.simulation.writers import write_dt1, write_rd3

BETWEEN_M, LENGTH_M, LINES = 0.25, 8, 13
GRID = ("--grid", "x", "--between-lines-m", BETWEEN_M)
KNOWN = ("--velocity-m-per-ns", 0.09)
SQUARE, DEEP, OBLIQUE = Pipe(1.5, 0, 90, 0.5), Pipe(3.2, 0, 90, 1.1), Pipe(4.8, 0, 55, 0.8)


class Written:
    def __init__(self, path, summary):
        self.summary = summary
        with rasterio.open(path) as raster:
            self.values = raster.read(masked=True).astype(float).filled(np.nan) * raster.scales[0]
            self.transform, self.crs, self.tags = raster.transform, raster.crs, raster.tags(ns="IMAGE_STRUCTURE")
            self.depths_m = np.array([float(text.removesuffix(" m")) for text in raster.descriptions])

    def at(self, x_m, y_m):
        """(slices, points)"""
        columns, rows = np.floor(~self.transform @ np.broadcast_arrays(x_m, y_m)).astype(int)
        return self.values[:, rows, columns]

    def brightest(self, pipe, y_m):
        """The x and the depth of the strongest echo within 0.7 m of a pipe, and the x at which it truly is."""
        true_m = pipe.x_m + (y_m - pipe.y_m) / np.tan(np.radians(pipe.angle_deg))
        x_m = true_m + np.arange(-0.7, 0.7, 0.01)
        values = self.at(x_m, y_m)
        band, place = np.unravel_index(np.nanargmax(values), values.shape)
        return x_m[values[band] == values[band, place]].mean(), self.depths_m[band], true_m


def run(*arguments):
    return CliRunner().invoke(main, ["slices", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def slices(tmp_path):
    def made(source, *options):
        result = run(source, *options, "--output", tmp_path / "out.tif", "--json")
        assert result.exit_code == 0, result.output
        return Written(tmp_path / "out.tif", json.loads(result.stdout)["slices"][0])

    return made


def test_each_pipe_is_brightest_at_its_depth_and_place_with_no_velocity_given(tmp_path, slices):
    PipeGround([SQUARE, DEEP, OBLIQUE]).write_grid(tmp_path / "grid", LINES, BETWEEN_M, LENGTH_M)
    written = slices(tmp_path / "grid", *GRID)
    assert written.summary["velocity_source"] == "fitted"
    assert written.summary["zigzag_lag_m"] == [0, 0]
    assert written.tags["LAYOUT"] == "COG" and written.crs is None and (np.diff(written.depths_m) > 0).all()
    for pipe in (SQUARE, DEEP, OBLIQUE):
        for y_m in np.arange(0, 3.01, 0.125):  # on the lines, and between them
            x_m, depth_m, true_m = written.brightest(pipe, y_m)
            assert depth_m == pytest.approx(pipe.depth_m, rel=0.1)
            assert x_m == pytest.approx(true_m, abs=BETWEEN_M / 2)


def test_a_pipe_that_is_crossed_at_an_angle_does_not_make_the_ground_seem_fast(tmp_path, slices):
    pipe = Pipe(3, 0, 45, 0.8)
    PipeGround([pipe]).write_grid(tmp_path / "grid", 8, BETWEEN_M, LENGTH_M)
    _, depth_m, _ = slices(tmp_path / "grid", *GRID).brightest(pipe, 1.0)
    assert depth_m == pytest.approx(pipe.depth_m, rel=0.1)


@pytest.mark.parametrize("pipes", [[SQUARE, OBLIQUE], [OBLIQUE]])
@pytest.mark.parametrize("lag_m", [0.16, -0.07, 0])
def test_zigzag_lines_leave_no_herringbone(tmp_path, slices, pipes, lag_m):
    PipeGround(pipes).write_grid(tmp_path / "grid", 9, BETWEEN_M, LENGTH_M, zigzag=True, lag_m=lag_m)
    written = slices(tmp_path / "grid", *GRID, *KNOWN, "--zigzag", "--line-length-m", LENGTH_M)
    assert written.summary["zigzag_lag_m"][0] == pytest.approx(lag_m, abs=0.02)
    for pipe in pipes:
        x_m, _, true_m = np.transpose([written.brightest(pipe, line * BETWEEN_M) for line in range(9)])
        assert x_m == pytest.approx(true_m, abs=0.06)


def test_lines_recorded_at_different_gains_leave_no_stripes(tmp_path, slices):
    PipeGround([SQUARE]).write_grid(tmp_path / "grid", LINES, BETWEEN_M, LENGTH_M)
    written = slices(tmp_path / "grid", *GRID, *KNOWN)
    levels = [np.median(written.at(np.arange(3, 7.5, 0.02), line * BETWEEN_M)[10:40]) for line in range(LINES)]
    assert max(levels) / min(levels) < 1.2


def test_a_pipe_that_runs_along_the_lines_is_not_taken_for_background(tmp_path, slices):
    PipeGround([Pipe(0, 1.5, 0, 0.6)]).write_grid(tmp_path / "grid", 17, BETWEEN_M, 4)
    written = slices(tmp_path / "grid", *GRID, *KNOWN)
    across = written.at(2.0, np.arange(17) * BETWEEN_M)
    band, line = np.unravel_index(across.argmax(), across.shape)
    assert (written.depths_m[band], line * BETWEEN_M) == (pytest.approx(0.6, rel=0.1), pytest.approx(1.5, abs=0.26))
    assert across.max() > 8 * np.median(across)


def test_two_directions_show_the_pipes_of_both_unbroken(tmp_path, slices):
    ground = PipeGround([Pipe(1.25, 0, 90, 0.5), Pipe(0, 2.75, 0, 0.9)])
    ground.write_grid(tmp_path / "grid", 9, 0.5, 4)
    for index in range(9):
        ground.write_line(tmp_path / f"grid/line{10 + index}.dzt", (index / 2, 0), (0, 1), 4)
    written = slices(tmp_path / "grid", "--grid", "x", "--between-lines-m", 0.5, "--turn-after", 9, *KNOWN)
    along = np.arange(0.1, 3.9, 0.05)
    for depth_m, values in ((0.5, written.at(1.25, along)), (0.9, written.at(along, 2.75))):
        on_it = values[np.abs(written.depths_m - depth_m).argmin()]
        assert on_it.min() > 0.5 * on_it.max() > 5


def test_a_line_that_cannot_be_read_keeps_its_place_and_leaves_a_blank(tmp_path):
    PipeGround([SQUARE]).write_grid(tmp_path / "grid", 9, 0.5, 4)
    (tmp_path / "grid/line5.dzt").write_bytes(b"")
    result = run(tmp_path / "grid", "--grid", "x", "--between-lines-m", 0.5, *KNOWN, "--output", tmp_path / "a.tif")
    assert result.exit_code == 1 and "line5.dzt" in result.stderr
    shallowest = Written(tmp_path / "a.tif", None).at(2.0, np.array([-0.3, 0, 1.25, 2.0, 2.75, 4.0, 4.3]))[0]
    assert np.isfinite(shallowest).tolist() == [False, True, True, False, True, True, False]


def test_the_channels_of_one_pass_lie_side_by_side(tmp_path, slices):
    ground, x_m = PipeGround([Pipe(2, 0, 60, 0.6)]), np.arange(201) * 0.02
    channels = [ground.record(np.column_stack([x_m, 0 * x_m - 0.1 * one]), np.array([1, 0]), one) for one in range(6)]
    setup = ground.rig.setup(ground.rig.period_ns / SAMPLES_PER_PERIOD)
    write_rd3(tmp_path / "array.rd3", [np.stack(channels, axis=1).reshape(6 * len(x_m), -1)], setup)
    with (tmp_path / "array.rad").open("a") as header:
        header.write("NUMBER_OF_CH:6\nCH_X_OFFSETS:0 0.1 0.2 0.3 0.4 0.5\n")
    written = slices(tmp_path / "array.rd3", *KNOWN)
    for y_m in (-0.05, -0.45):
        x_m, depth_m, true_m = written.brightest(ground.pipes[0], y_m)
        assert (x_m, depth_m) == (pytest.approx(true_m, abs=0.05), pytest.approx(0.6, rel=0.1))


def test_one_gps_line_that_snakes_over_an_area_is_sliced_on_the_map(tmp_path, slices):
    plane, ground = Plane(9.0, 46.0), PipeGround([Pipe(3, 0, 90, 0.6)])  # on the central meridian of its zone
    corners = np.array([(6 * (leg % 2 ^ end), leg / 2) for leg in range(8) for end in (0, 1)])
    corner_m = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    xy_m = np.column_stack([np.interp(np.arange(0, corner_m[-1], 0.02), corner_m, axis) for axis in corners.T])
    traces = np.arange(0, len(xy_m), 5)
    fixes = Fixes(traces.astype(float), *plane.degrees(xy_m[traces]).T, np.full(len(traces), 0.02))
    setup = ground.rig.setup(ground.rig.period_ns / SAMPLES_PER_PERIOD)
    write_dt1(tmp_path / "snake.dt1", [ground.record(xy_m, np.array([1, 0]), 0)], setup, fixes)
    written = slices(tmp_path / "snake.dt1", *KNOWN)
    assert written.crs.to_epsg() == 32632
    assert written.summary["line_spacing_m"] == pytest.approx(0.5, abs=0.05)
    (east,), (north,) = rasterio.warp.transform(4326, written.crs, [9.0], [46.0])
    for y_m in (0.25, 1.5, 3.25):
        x_m, depth_m, true_m = written.brightest(Pipe(east + 3, 0, 90, 0.6), north + y_m)
        assert (x_m, depth_m) == (pytest.approx(true_m, abs=0.1), pytest.approx(0.6, rel=0.1))


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (3, (), "No line is positioned"),
        (1, GRID, "do not cover an area"),
        (3, ("--grid", "x", "--between-lines-m", 30), "do not cover an area"),
        (3, ("--grid", "x"), "needs both"),
        (3, (*GRID, "--thickness-m", 50), "choose a thickness"),
        (3, ("--grid", "x", "--between-lines-m", 3, "--cell-m", 0.001), "Choose larger cells"),
        (3, (*GRID, "--time-zero-ns", 500), "Check the time zero"),
    ],
)
def test_what_cannot_be_sliced_is_refused_with_the_cause(tmp_path, lines, options, message):
    PipeGround([]).write_grid(tmp_path / "grid", lines, BETWEEN_M, 4)
    result = run(tmp_path / "grid", *options, *KNOWN, "--output", tmp_path / "out.tif")
    assert result.exit_code == 1 and message in result.stderr
    assert not (tmp_path / "out.tif").exists()


def test_the_arlington_slab_shows_its_six_bars(real_data, slices):
    truth = json.loads((real_data / "raw/expected.json").read_text())["gssi-fhwa-arlington"]["apexes"]
    written = slices(real_data / "raw/gssi-fhwa-arlington", "--grid", "x", "--between-lines-m", 0.1016)
    x_m = np.arange(0, 1.8, 0.01)
    across = np.nanmedian([written.at(x_m, line * 0.1016) for line in range(13)], axis=0)
    brightest = across[np.nanmean(across, axis=1).argmax()]
    peaks, _ = find_peaks(brightest, prominence=0.3 * np.nanmax(brightest))
    assert x_m[peaks] == pytest.approx([trace * 0.008467 for trace, _ in truth["trace_ns"]], abs=0.04)
