from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample

from tests.slabs import PIPES, RIG, line_over, pipes_scene, traces_of, with_traces
from underfoot.detectors.catalogue import DETECTORS
from underfoot.pipeline.lines import windows
from underfoot.pipeline.lines.detection import detect_line, views_of
from underfoot.radar.setup import Setup
from underfoot.simulation.scene import Material, Rig
from underfoot.simulation.scenes import railway, road, substation
from underfoot.simulation.scenes.builder import Builder

TRACES = [x_m / RIG.spacing_m for x_m, _ in PIPES]


@pytest.fixture(scope="module")
def line():
    return line_over(pipes_scene())


def apexes(line, **options):
    return [found.trace for found in detect_line(line, "hyperbola", **options).detections]


def test_each_pipe_is_found_once_with_its_keypoints_in_order(line):
    result = detect_line(line, "hyperbola")
    assert [found.trace for found in result.detections] == pytest.approx(TRACES, abs=1)
    assert result.not_assessed == ()
    for found in result.detections:
        apex, left, right, left_tail, right_tail = found.keypoints
        assert left_tail[0] < left[0] < apex[0] < right[0] < right_tail[0]
        assert apex[1] < min(left[1], right[1]) < min(left_tail[1], right_tail[1])
        assert len(found.curve) > 10


def test_direction_start_amplitude_polarity_and_density_change_nothing(line):
    values, last = traces_of(line), line.traces - 1
    assert [last - trace for trace in apexes(with_traces(line, values[::-1]))][::-1] == pytest.approx(TRACES, abs=1)
    assert [trace + 13 for trace in apexes(with_traces(line, values[13:]))] == pytest.approx(TRACES, abs=1)
    assert apexes(with_traces(line, values * -3e7)) == pytest.approx(TRACES, abs=1)
    dense = resample(np.repeat(values, 2, axis=0), 2 * line.samples, axis=1)
    dense_line = with_traces(line, dense, trace_spacing_m=0.01, sample_interval_ns=line.setup.sample_interval_ns / 2)
    assert [trace / 2 for trace in apexes(dense_line)] == pytest.approx(TRACES, abs=1)


def test_sparse_traces_get_wider_columns_and_the_same_findings(line):
    sparse = with_traces(line, traces_of(line)[::3], trace_spacing_m=3 * RIG.spacing_m)
    dense = with_traces(line, np.repeat(traces_of(line), 2, axis=0), trace_spacing_m=RIG.spacing_m / 2)
    usual, wide = (len(views_of(one, DETECTORS["hyperbola"])[0].column_traces) for one in (dense, sparse))
    assert usual / wide == pytest.approx(1.2, abs=0.05)
    assert [3 * trace for trace in apexes(sparse)] == pytest.approx(TRACES, abs=1.5)


def test_hyperbolas_cut_off_by_the_ends_or_overlapping_are_found():
    pipes = [(0.06, 0.6), (2.0, 0.6), (2.55, 0.7), (4.95, 0.5)]
    assert apexes(line_over(pipes_scene(pipes, 5))) == pytest.approx([x_m / 0.02 for x_m, _ in pipes], abs=2.5)


def test_findings_do_not_depend_on_where_windows_fall(monkeypatch):
    pipes = [(x_m, 0.6) for x_m in np.arange(1.0, 40, 1.9)]
    long_line, shares = line_over(pipes_scene(pipes, 40)), []
    whole = apexes(long_line)
    monkeypatch.setattr(windows, "WINDOW_COLUMNS", 146)
    assert apexes(long_line, progress=shares.append) == pytest.approx(whole, abs=0.5)
    assert len(whole) == len(pipes)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("spacing_m", [RIG.spacing_m, None])
def test_the_parts_of_a_line_give_what_the_whole_gives(monkeypatch, spacing_m):
    long_line = line_over(pipes_scene([(x_m, 0.6) for x_m in np.arange(2.0, 40, 2)], 40))  # one is on each cut
    values = traces_of(long_line)
    values[1030:1060] = 0
    long_line = with_traces(long_line, values, trace_spacing_m=spacing_m)
    monkeypatch.setattr(windows, "WINDOW_COLUMNS", 256)
    whole = detect_line(long_line, "hyperbola")
    parts = [detect_line(long_line, "hyperbola", part=(index, 4)) for index in range(4)]
    assert all(part.detections for part in parts)
    assert sum((part.detections for part in parts), ()) == whole.detections
    assert sum((part.not_assessed for part in parts), ()) == whole.not_assessed


def test_a_time_triggered_line_with_a_standstill(line):
    at = np.r_[0:200, np.full(900, 200), 200 : line.traces]  # the halt is right over a pipe
    values = traces_of(line)[at] + np.random.default_rng(0).normal(0, 5e-4, (len(at), line.samples))
    halted = with_traces(line, values, trace_spacing_m=None)
    for distance_m in (None, at * RIG.spacing_m):
        found = apexes(halted, distance_m=distance_m)
        assert np.interp(found, np.arange(len(at)), at) == pytest.approx(TRACES, abs=4)


@pytest.mark.parametrize(("value", "reason"), [(0, "no signal"), (1, "the signal is saturated")])
def test_a_faulty_stretch_could_not_be_assessed_and_the_rest_is(line, value, reason):
    values = traces_of(line)
    values[170:230] = value
    result = detect_line(with_traces(line, values), "hyperbola")
    (stretch,) = result.not_assessed
    assert (stretch.first_trace, stretch.last_trace) == pytest.approx((170, 229), abs=2)
    assert stretch.reason == reason
    assert [found.trace for found in result.detections] == pytest.approx([TRACES[0], *TRACES[2:]], abs=1)


def direct_wave_and_noise(line):
    traces = traces_of(line)
    noise = np.random.default_rng(0).normal(0, 0.01 * np.abs(traces).max(), traces.shape)
    return with_traces(line, np.median(traces, axis=0) + noise)


@pytest.mark.parametrize(
    ("change", "detector", "reason"),
    [
        (direct_wave_and_noise, "hyperbola", "no echo stands above the noise"),
        (lambda line: replace(line, setup=line.setup.overridden_by(Setup(antenna_mhz=100))), "road_voids", "outside"),
        (lambda line: with_traces(line, traces_of(line)[::10], trace_spacing_m=0.2), "hyperbola", "0.2 m apart"),
        (lambda line: with_traces(line, np.zeros((300, 200))), "hyperbola", "no signal"),
        (lambda line: with_traces(line, np.random.default_rng(0).normal(size=(300, 200))), "mud_pumping", "no signal"),
        (lambda line: with_traces(line, traces_of(line)[:5]), "hyperbola", "too short"),
        (lambda line: with_traces(line, traces_of(line)[[7] * 400], trace_spacing_m=None), "hyperbola", "did not move"),
    ],
)
def test_a_line_outside_a_models_range_is_never_nothing_found(line, change, detector, reason):
    changed = change(line)
    result = detect_line(changed, detector)
    (stretch,) = result.not_assessed
    assert (result.detections, stretch.first_trace, stretch.last_trace) == ((), 0, changed.traces - 1)
    assert reason in stretch.reason


def extents_m(scene, detector):
    found = detect_line(line_over(scene), detector).detections
    return [each.label for each in found], np.array([each.extent for each in found]) * scene.rig.spacing_m


def test_a_void_and_loosening_are_told_apart_and_from_a_pipe():
    scene = pipes_scene([(8.0, 0.7)], 16, Rig(400, 0.05, 46, 0.16), Material(9, 0.005, 0.03, 0.1))
    build = Builder(np.random.default_rng(2), scene.rig, 16)
    build.scene = scene
    road.void(build, 2, 4, 0.7, scene.regions[0].material)
    road.loosening(build, 11, 13.5, 0.6, scene.regions[0].material)
    labels, extents = extents_m(scene, "road_voids")
    assert labels == ["void", "loosening"]
    np.testing.assert_allclose(extents, [[2, 4], [11, 13.5]], atol=0.3)


def test_mud_pumping_has_its_ends_and_a_healthy_bed_has_none():
    rig = Rig(1000, 0.08, 20, 0.12, 0.35)
    scene = railway.railway(np.random.default_rng(2), 60, rig)
    muds = np.array([(target.start_m, target.end_m) for target in scene.targets if target.end_m > 0])
    found = extents_m(scene, "mud_pumping")[1]
    assert len(found) >= 0.8 * len(muds) > 2
    assert (np.abs(found[:, None] - muds).max(axis=2).min(axis=1) < 0.4).all()
    assert extents_m(railway.railway(np.random.default_rng(2), 500, rig, healthy=True), "mud_pumping")[0] == []


def test_conductors_are_picked_among_stones():
    build = substation.yard(np.random.default_rng(4), Rig(600, 0.03, 30, 0.1), 12)
    for x_m in (2, 6, 10):
        substation.conductor(build, x_m, 0.6)
    assert len(build.scene.cylinders) > 6
    assert extents_m(build.scene, "grounding_lines")[1][:, 0] == pytest.approx([2, 6, 10], abs=0.05)


@pytest.mark.parametrize("gain_db", [-30, 30])
def test_a_gain_down_the_trace_changes_no_finding(line, gain_db):
    gain = 10 ** np.linspace(0, gain_db / 20, line.samples, dtype=np.float32)
    plain, gained = (
        detect_line(each, "hyperbola").detections for each in (line, with_traces(line, traces_of(line) * gain))
    )
    assert [found.trace for found in gained] == pytest.approx([found.trace for found in plain], abs=0.5)
    assert [found.score for found in gained] == pytest.approx([found.score for found in plain], abs=0.05)


def test_what_falls_under_the_threshold_is_kept_as_possible(line):
    result = detect_line(line, "hyperbola", threshold=1)
    assert not result.detections
    assert set(detect_line(line, "hyperbola").detections) <= set(result.possible)
