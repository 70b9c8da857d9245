import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from tests.slabs import RIG, line_over, pipes_scene, traces_of, with_traces
from underfoot.radar.processing import time_filter
from underfoot.radar.radargram import Radargram, TracesInMemory
from underfoot.radar.setup import Setup
from underfoot.radar.signal import measure_signal


@pytest.fixture(scope="module")
def line():
    return line_over(pipes_scene())


def test_the_frequency_is_measured_without_the_header_and_through_wow_and_noise(line):
    values = traces_of(line)
    values += 5 + 0.5 * np.linspace(1, 0, line.samples) + np.random.default_rng(0).normal(0, 0.02, values.shape)
    setup = Setup(sample_interval_ns=line.setup.sample_interval_ns)
    assert measure_signal(with_traces(line, values), setup).frequency_mhz(setup) == pytest.approx(500, rel=0.25)


def test_the_direct_wave_is_found_soon_after_time_zero_and_turns_with_polarity(line):
    signal = measure_signal(line, line.setup)
    assert 0.4 < signal.direct_sample * line.setup.sample_interval_ns - RIG.time_zero_ns < 1.5
    flipped = measure_signal(with_traces(line, -traces_of(line)), line.setup)
    assert np.cos(flipped.direct_phase - signal.direct_phase) == pytest.approx(-1)


def test_a_line_saved_without_its_background_has_no_direct_wave(line):
    values = traces_of(line)
    assert measure_signal(with_traces(line, values - values.mean(axis=0)), line.setup).direct_sample is None


@pytest.mark.parametrize("curve", [lambda down: down, lambda down: np.minimum(2.5 * down, 1), np.sqrt])
def test_a_gain_down_the_trace_changes_neither_the_frequency_nor_the_direct_wave(line, curve):
    plain = measure_signal(line, line.setup)
    gain = 10 ** (1.5 * curve(np.linspace(0, 1, line.samples, dtype=np.float32)))
    gained = measure_signal(with_traces(line, traces_of(line) * gain), line.setup)
    assert gained.period_samples == pytest.approx(plain.period_samples, rel=0.05)
    assert gained.direct_sample == pytest.approx(plain.direct_sample, abs=0.1 * plain.period_samples)


@pytest.mark.parametrize("every", [1, 8], ids=["dense", "sparse"])
@pytest.mark.parametrize("gain_db", [0, 40])
def test_the_signal_fades_where_its_echoes_sink_into_noise(every, gain_db):
    rng, down = np.random.default_rng(0), np.arange(400)
    echoes = gaussian_filter1d(rng.standard_normal((2000, 400)), 4, axis=0) @ time_filter(400, down, 10)
    noise = rng.standard_normal(echoes.shape)
    in_band = (noise @ time_filter(400, down, 10)).std()
    values = echoes / echoes.std() * 10 ** ((200 - down) / 100) + noise / in_band  # as strong as each other at 200
    values = (values * 10 ** (gain_db / 20 * down / 400)).astype(np.float32)[::every]
    setup = Setup(sample_interval_ns=0.2, trace_spacing_m=0.02 * every)
    faded = measure_signal(Radargram("made", "made", TracesInMemory(values), setup), setup).faded_sample
    assert faded == pytest.approx(200, abs=30)
