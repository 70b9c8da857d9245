"""Both solvers against gprMax's own example: a metal cylinder, 0.08 m deep, in ground of permittivity 6."""

import numpy as np
import pytest

from tests.slabs import pipes_scene
from underfoot.radar.processing import analytic
from underfoot.radar.reading import open_lines
from underfoot.radar.travel import echo_ns
from underfoot.simulation.rays import simulate
from underfoot.simulation.recording import Recording
from underfoot.simulation.scene import METAL, Cylinder, Material, Rig, Scene
from underfoot.simulation.scenes import SCENES

AFTER_ZERO_NS = np.linspace(-0.8, 2, 281)
ECHO = AFTER_ZERO_NS > 0.95


def cylinder_scene():
    scene = Scene(Rig(1500 / 0.9, spacing_m=0.03, window_ns=3.6, separation_m=0.04), length_m=0.06)
    scene.add_box(-9, 9, 0, 9, Material(6))
    scene.cylinders.append(Cylinder(0.06, 0.08, 0.01, METAL))
    return scene


def on_common_times(values, interval_ns, zero_ns):
    fine = np.fft.irfft(np.fft.rfft(values), 8 * values.shape[1])
    times = np.arange(fine.shape[1]) * interval_ns / 8 - zero_ns
    return np.array([np.interp(AFTER_ZERO_NS, times, trace) for trace in fine])


def ours(recording):
    return on_common_times(recording.values, recording.sample_interval_ns, recording.rig.time_zero_ns)


@pytest.fixture(scope="module")
def gprmax(real_data):
    with open_lines([real_data / "raw/gprmax-cylinder"]) as opened:
        (line,) = opened.lines
        return on_common_times(-line.signal(0, 31)[::15], line.setup.sample_interval_ns, 2**0.5 / 1.5)


def likeness(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


def test_the_fast_solver_has_gprmaxs_echo_times_shape_and_polarity(gprmax):
    traces = ours(simulate(cylinder_scene()))
    ours_ns, theirs_ns = (
        AFTER_ZERO_NS[ECHO][np.abs(analytic(each))[:, ECHO].argmax(axis=1)] for each in (traces, gprmax)
    )
    np.testing.assert_allclose(ours_ns, theirs_ns, atol=0.07)
    assert likeness(traces[:, ECHO], gprmax[:, ECHO]) > 0.7
    assert likeness(traces, gprmax) > 0.85


def test_the_full_wave_solver_has_gprmaxs_traces(gprmax):
    pytest.importorskip("torch", reason="the full-wave solver needs the train extra")
    from underfoot.training.full_wave import lay_out, solve

    assert likeness(ours(solve(lay_out(cylinder_scene(), 30))), gprmax) > 0.99


def test_an_echo_arrives_when_its_answer_says():
    recording = simulate(pipes_scene([(2.0, 0.8)], length_m=4, soil=Material(9)))
    (answer,) = recording.answers
    assert answer.velocity_m_per_ns == pytest.approx(0.1, rel=0.01)
    for trace, offset_m in ((100, 0), (125, 0.5)):
        sample = 60 + np.abs(analytic(recording.values[trace]))[60:].argmax()
        arrived_ns = sample * recording.sample_interval_ns - recording.rig.time_zero_ns
        assert arrived_ns == pytest.approx(echo_ns(offset_m, 0.8, 0.1, 0.12, 0.02), abs=0.25)


def test_an_echo_that_bounces_between_two_pipes_arrives_below_both():
    def midway(*places_m):
        recording = simulate(pipes_scene([(x_m, 0.5) for x_m in places_m], length_m=4, soil=Material(9)))
        return recording, recording.values[100]

    recording, both = midway(1.7, 2.3)
    bounced = np.abs(analytic(both - midway(1.7)[1] - midway(2.3)[1] + midway()[1]))
    arrived_ns = bounced.argmax() * recording.sample_interval_ns - recording.rig.time_zero_ns
    assert arrived_ns == pytest.approx(echo_ns(0.3, 0.5, 0.1, 0.12, 0.02) + 0.6 / 0.1, abs=0.3)
    assert 0.05 < bounced.max() / np.abs(both[60:]).max() < 0.5


@pytest.mark.parametrize("key", SCENES)
def test_a_seed_gives_one_line_and_a_healthy_line_has_no_target(key):
    first, again, other = (simulate(SCENES[key](np.random.default_rng(seed))) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first.values, again.values)
    assert first.rig != other.rig
    assert np.isfinite(first.values).all()
    assert all(target.doubtful for target in SCENES[key](np.random.default_rng(3), 20, healthy=True).targets)


def test_a_recording_is_stored_with_its_weak_echoes(tmp_path):
    recording = simulate(pipes_scene())
    recording.save(tmp_path / "line.npz")
    loaded = Recording.load(tmp_path / "line.npz")
    assert (loaded.rig, loaded.answers) == (recording.rig, recording.answers)
    assert likeness(loaded.values[:, 140:], recording.values[:, 140:]) > 0.999
