from dataclasses import replace

from pytest import approx

from tests.scenes import ENTERED, INTERVAL_NS, METRES_PER_SAMPLE
from underfoot.detectors.catalogue import DETECTORS
from underfoot.pipeline.lines.reach import depth_scale, reach_of
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

SIGNAL, PIPES, VOIDS = Signal(10.0, faded_sample=80), DETECTORS["hyperbola"], DETECTORS["road_voids"]


def reach(signal=SIGNAL, samples=128, detectors=(PIPES,), speeds=(), **deepest):
    scale = depth_scale(Setup(INTERVAL_NS), Setup(**ENTERED), signal, samples, "hyperbola", speeds)
    found = reach_of(signal, samples, detectors, scale, **deepest)
    return found and (found.limited_by, approx(found.depth_m, abs=0.002))


def test_it_is_the_shallowest_of_the_noise_the_recording_and_each_detector():
    assert reach() == ("noise", 1.0)
    assert reach(speeds=[(0.05, "fitted"), (0.06, "fitted"), (0.2, "fitted")]) == ("noise", 0.6)
    assert reach(replace(SIGNAL, faded_sample=127)) == ("time_window", 126.25 * METRES_PER_SAMPLE)
    searched = (VOIDS.scale.deepest_periods - 1 / VOIDS.scale.rows_per_period) * 10
    long = reach(replace(SIGNAL, faded_sample=3999), 4000, [PIPES, VOIDS])
    assert long == ("detector", searched * METRES_PER_SAMPLE)


def test_it_is_never_above_a_finding():
    assert reach(latest_sample=40, deepest_m=0.5) == ("noise", 1.0)
    assert reach(latest_sample=96, deepest_m=1.1) == ("finding", 1.2)
    assert reach(latest_sample=70, deepest_m=1.3) == ("finding", 1.3)


def test_what_was_not_measured_or_not_searched_has_none_and_a_picture_has_only_a_sample():
    assert reach(Signal(10.0)) is None
    assert reach(detectors=[]) is None
    assert depth_scale(Setup(), Setup(), SIGNAL, 128, "hyperbola", []) is None
    found = reach_of(SIGNAL, 128, [PIPES], None)
    assert (found.sample, found.depth_m) == (80, None)
