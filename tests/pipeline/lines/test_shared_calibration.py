from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from tests.slabs import PIPES, SOIL, line_over, pipes_scene
from underfoot.pipeline.lines.depths import measure_depths, resolve_setup
from underfoot.pipeline.lines.detection import detect_line
from underfoot.pipeline.lines.shared_calibration import Recorded, share
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

DAY, NEXT_DAY = datetime(2025, 5, 1, 9), datetime(2025, 5, 2, 9)


def searched(pipes, soil=SOIL):
    line = line_over(pipes_scene(pipes, soil=soil))
    result = detect_line(line, "hyperbola")
    return Recorded(result.detections, line.setup, Setup(), result.measured, line.samples, recorded_at=DAY)


def depths(line, signal):
    return measure_depths(line.detections, line.read, line.entered, signal)


@pytest.fixture(scope="module")
def piped():
    return searched(PIPES)


def test_time_zero_follows_each_lines_own_onset_and_not_the_echo_that_drags_its_direct_wave():
    setup = Setup(0.1, antenna_mhz=1000, antenna_separation_m=0)
    signals = [Signal(10, direct, onset_sample=onset) for onset, direct in ((20, 25), (20, 28), (20, 25), (30, 35))]
    shared = share([Recorded([], setup, Setup(), signal, 100) for signal in signals])
    assert [resolve_setup(setup, Setup(), one)[0].time_zero_ns for one in shared] == pytest.approx([2.5, 2.5, 2.5, 3.5])


def test_a_line_with_no_curve_takes_the_velocity_of_those_recorded_with_it_that_day(piped):
    bare = replace(piped, detections=[replace(piped.detections[1], curve=())])
    *_, same_day, next_day = share([piped, piped, piped, bare, replace(bare, recorded_at=NEXT_DAY)])
    (pooled,), (assumed,) = depths(bare, same_day), depths(bare, next_day)
    assert (pooled.velocity_source, assumed.velocity_source) == ("pooled", "assumed")
    assert pooled.depth_m == pytest.approx(0.8, rel=0.05)


def test_a_line_over_other_ground_keeps_its_own_velocity(piped):
    wet = searched(PIPES[:3], replace(SOIL, permittivity=20))
    found = depths(wet, share([piped, piped, piped, wet])[-1])
    assert [depth.depth_m for depth in found] == pytest.approx(np.array(PIPES)[:3, 1], rel=0.08)


def test_what_was_shared_is_withdrawn_when_the_other_lines_go(piped):
    shared = share([piped] * 3)[0]
    assert shared.shared_velocity
    assert share([replace(piped, measured=shared)]) == [piped.measured]
