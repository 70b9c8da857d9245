from dataclasses import replace

import numpy as np
import pytest

from tests.slabs import PIPES, RIG, line_over, pipes_scene
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.depths import is_impossible, measure_depths, resolve_setup
from underfoot.pipeline.lines.detection import detect_line
from underfoot.pipeline.lines.echoes import is_echo_of_body
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.simulation.scene import METAL, Cylinder, Material

WET = Material(18, 0.004, 0.02, 0.08)  # far from the velocity that would be assumed


@pytest.fixture(scope="module")
def found():
    line = line_over(pipes_scene(rig=replace(RIG, window_ns=44), soil=WET))
    return line.setup, detect_line(line, "hyperbola")


def depths(found, entered=None, more=(), **options):
    setup, result = found
    return measure_depths([*result.detections, *more], setup, entered or Setup(), result.measured, **options)


def body(label, first, last, sample):
    return Detection(label, 0.9, (first, sample - 5, last, sample + 20), sample)


def test_curves_give_the_velocity_and_a_range_that_holds_the_depth(found):
    for depth, (_, true_m) in zip(depths(found), PIPES, strict=True):
        assert depth.velocity_source == "fitted"
        assert depth.permittivity == pytest.approx(18, rel=0.12)
        assert depth.depth_m == pytest.approx(true_m, rel=0.06)
        assert depth.low_m < true_m < depth.high_m < 1.25 * true_m


def test_a_body_borrows_the_velocity_of_curves_near_it_but_not_of_those_far_off(found):
    *_, near, far = depths(found, more=[body("void", 240, 270, 120), body("void", 9000, 9100, 120)])
    assert (near.velocity_source, far.velocity_source) == ("pooled", "assumed")
    assert near.velocity_m_per_ns == pytest.approx(WET.velocity_m_per_ns, rel=0.12)
    assert near.high_m / near.low_m < far.high_m / far.low_m


def test_a_known_depth_calibrates_the_line_and_outranks_an_entered_velocity(found):
    entered = Setup(velocity_m_per_ns=0.12)
    assert {(depth.velocity_source, depth.velocity_m_per_ns) for depth in depths(found, entered)} == {("entered", 0.12)}
    calibrated = depths(found, entered, known={1: 0.8})
    assert calibrated[1].depth_m == pytest.approx(0.8)
    assert calibrated[3].depth_m == pytest.approx(1.0, rel=0.02)
    assert calibrated[3].velocity_source == "calibrated"


def test_a_known_depth_that_defies_the_curves_moves_only_its_own_finding(found):
    mistyped = depths(found, known={1: 1.8})
    assert mistyped[1].depth_m == pytest.approx(1.8)
    assert mistyped[2:] == depths(found)[2:]


@pytest.mark.parametrize("depth_m", [8.0, 0.08])
def test_a_depth_that_is_ten_times_off_is_impossible_and_calibrates_nothing(found, depth_m):
    setup, result = found
    assert is_impossible(depth_m, result.detections[1], setup, Setup(), result.measured)
    assert not is_impossible(0.8, result.detections[1], setup, Setup(), result.measured)
    insisted = depths(found, known={1: depth_m})
    assert (insisted[1].depth_m, insisted[1].velocity_source) == (depth_m, "fitted")
    assert insisted[2:] == depths(found)[2:]


def test_a_corrected_spacing_changes_the_fit_with_no_new_detection(found):
    assert depths(found, Setup(trace_spacing_m=0.024))[3].depth_m == pytest.approx(
        1.2 * depths(found)[3].depth_m, rel=0.04
    )


def test_what_cannot_be_known_is_not_given(found):
    setup, result = found
    assert measure_depths(result.detections, Setup(), Setup(), result.measured) == [None] * 4
    unspaced = measure_depths(result.detections, replace(setup, trace_spacing_m=None), Setup(), result.measured)
    assert {depth.velocity_source for depth in unspaced} == {"assumed"}


def test_the_air_under_a_raised_antenna_is_not_ballast():
    setup = Setup(0.1, 0.1, 1000, antenna_separation_m=0, antenna_height_m=0.3)
    signal, mud = Signal(10, direct_sample=20, surface_sample=40), [body("mud_pumping", 0, 30, 80)]
    for read in (setup, replace(setup, antenna_height_m=None)):  # stated, or seen in the signal
        assert measure_depths(mud, read, Setup(), signal)[0].depth_m == pytest.approx(0.3, rel=0.02)


def test_each_value_says_where_it_came_from():
    _, sources = resolve_setup(Setup(0.1, antenna_mhz=400), Setup(antenna_height_m=0), Signal(25, direct_sample=50))
    assert sources == {
        "sample_interval_ns": "read",
        "trace_spacing_m": "unknown",
        "antenna_mhz": "read",
        "antenna_separation_m": "assumed",
        "antenna_height_m": "entered",
        "time_zero_ns": "measured",
        "velocity_m_per_ns": "assumed",
    }


def test_a_hyperbola_in_a_void_is_its_echo_but_one_above_beside_or_under_it_is_not():
    points = [
        Detection("hyperbola", 0.9, (0, 0, 1, 1), y, (x, y)) for x, y in ((150, 102), (150, 40), (260, 102), (150, 160))
    ]
    assert is_echo_of_body([body("void", 100, 200, 100), *points]) == [False, True, False, False, False]


def depths_on(line, **options):
    result = detect_line(line, "hyperbola", **options)
    found = [*result.detections, *result.possible]
    return dict(
        zip((one.trace for one in found), measure_depths(found, line.setup, Setup(), result.measured), strict=True)
    )


def test_no_threshold_moves_a_depth():
    line = line_over(pipes_scene(soil=replace(WET, roughness=0.15)))
    usual = depths_on(line)
    assert len(usual) >= 3
    for threshold in (0.05, 0.999):
        other = depths_on(line, threshold=threshold)
        for trace, depth in usual.items():
            same = other[min(other, key=lambda at: abs(at - trace))]
            assert same.depth_m == pytest.approx(depth.depth_m, rel=0.01)


def test_the_range_of_a_lone_curve_reaches_to_the_shallow_answer():
    scene = pipes_scene([])
    scene.cylinders.append(Cylinder(5, 0.5, 0.5, METAL))
    depth = min(depths_on(line_over(scene)).values(), key=lambda one: one.depth_m)
    assert depth.velocity_source == "fitted"
    assert depth.low_m < 0.5 < depth.high_m


def test_a_pipe_crossed_askew_takes_the_velocity_of_its_neighbour(found):
    setup, result = found
    square, askew = result.detections[:2]
    broad = tuple((askew.trace + 1.45 * (trace - askew.trace), sample) for trace, sample in askew.curve)
    depths = measure_depths([square, replace(askew, curve=broad)], setup, Setup(), result.measured)
    assert [depth.depth_m for depth in depths] == pytest.approx([0.5, 0.8], rel=0.1)


def test_close_mesh_gives_no_fitted_velocity():
    mesh = pipes_scene([(x_m, 0.12) for x_m in np.arange(2, 4.1, 0.15)], 6, soil=Material(7, 0.01, 0.01, 0.02))
    result = detect_line(line := line_over(mesh), "hyperbola")
    found = [*result.detections, *result.possible]
    measured = zip(found, measure_depths(found, line.setup, Setup(), result.measured), strict=True)
    depths = [depth for one, depth in measured if one.apex[1] * line.setup.sample_interval_ns < 10]  # the bars
    assert len(depths) > 5
    assert all(depth.velocity_m_per_ns < 0.125 and depth.low_m < 0.12 < depth.high_m for depth in depths)
