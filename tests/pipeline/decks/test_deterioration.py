from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.decks import BARS_M, LENGTH_M, OPAQUE, PITCH_M, RIG, deck_scene, from_40_to_110_mm
from tests.slabs import line_over, traces_of, with_traces
from underfoot.pipeline.decks import mat
from underfoot.pipeline.decks.bars import Bars, pick_bars
from underfoot.pipeline.decks.deterioration import assess_deck
from underfoot.pipeline.decks.figures import DeckLine, measure_cover
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup
from underfoot.simulation.decks import SOUND
from underfoot.simulation.scene import METAL, Cylinder


def assess(*lines, **options):
    return assess_deck([pick_bars(line, Setup()) for line in lines], [line.traces for line in lines], **options)


def found_m(detections):
    return [end * RIG.spacing_m for one in detections for end in one.extent]


def gaps_m(result):
    return [end * RIG.spacing_m for gap in result.not_assessed for end in (gap.first_trace, gap.last_trace)]


@pytest.mark.parametrize("conductivity", [0.004, 0.05])
@pytest.mark.parametrize("gain_db", [0, 30])
def test_sound_deck_with_40_to_110_mm_of_cover_has_no_deterioration(conductivity, gain_db):
    line = line_over(deck_scene(cover_m=from_40_to_110_mm, sound=replace(SOUND, conductivity_s_per_m=conductivity)))
    line = with_traces(line, traces_of(line) * np.logspace(0, gain_db / 20, line.samples, dtype=np.float32))
    ((bars, result),) = assess(line)
    assert not result.detections + result.possible + result.not_assessed
    assert np.abs(bars.attenuation_db).max() < 3
    assert gain_db or np.ptp(bars.amplitude_db) > 6  # Uncorrected, depth alone would pass the threshold.


def test_each_bar_has_its_place_and_its_cover():
    line = line_over(deck_scene(cover_m=from_40_to_110_mm))
    ((bars, result),) = assess(line)
    (values,) = measure_cover([DeckLine(Bars.from_json(bars.as_json()), line.setup, Setup(), result.measured)])
    assert bars.trace * RIG.spacing_m == pytest.approx(BARS_M, abs=0.02)
    assert values.cover_m == pytest.approx(from_40_to_110_mm(BARS_M), abs=0.008)
    assert values.velocity_source == "fitted"


def test_a_salty_length_is_found_under_any_cover_until_the_threshold_is_raised():
    line = line_over(deck_scene([(1.2, 2.4)], from_40_to_110_mm))
    assert found_m(assess(line)[0][1].detections) == pytest.approx([1.2, 2.4], abs=PITCH_M)
    assert not assess(line, threshold_db=30)[0][1].detections


def test_one_weak_bar_is_only_a_possible_finding():
    ((_, result),) = assess(line_over(deck_scene([(1.82, 1.98)])))
    assert not result.detections
    assert found_m(result.possible) == pytest.approx([1.825, 1.975], abs=0.03)


def test_a_line_that_lies_wholly_in_bad_concrete_is_judged_by_its_neighbour_whatever_its_gain():
    sound, salty = line_over(deck_scene()), line_over(deck_scene([(-1, LENGTH_M + 1)], seed=1))
    (_, first), (_, second) = assess(sound, with_traces(salty, 4 * traces_of(salty)))
    assert not first.detections
    assert found_m(second.detections) == pytest.approx([0, LENGTH_M], abs=PITCH_M)


def test_bars_whose_echoes_have_vanished_are_a_finding_and_never_count_as_assessed():
    ((_, result),) = assess(line_over(deck_scene([(1.2, 2.4)], salty=OPAQUE)))
    assert found_m(result.detections) == pytest.approx([1.2, 2.4], abs=1.5 * PITCH_M)
    assert gaps_m(result) == pytest.approx([1.2, 2.4], abs=PITCH_M)


def test_ground_beyond_the_last_bar_is_not_assessed():
    ((_, result),) = assess(line_over(deck_scene(bars_m=BARS_M[BARS_M < 2])))
    assert not result.detections
    assert gaps_m(result) == pytest.approx([1.975, LENGTH_M], abs=0.03)


def test_dead_traces_are_no_deterioration():
    line = line_over(deck_scene())
    values = traces_of(line)
    values[152:242] = 0
    ((_, result),) = assess(with_traces(line, values))
    assert not result.detections
    assert (gaps_m(result)[0], gaps_m(result)[-1]) == pytest.approx((1.5, 2.45), abs=PITCH_M)


def test_a_lower_mat_is_left_out():
    scene = deck_scene(bars_m=BARS_M[::2])
    scene.cylinders += [Cylinder(at_m, 0.16, 0.008, METAL) for at_m in BARS_M[1::2]]
    ((bars, result),) = assess(line_over(scene))
    assert bars.trace * RIG.spacing_m == pytest.approx(BARS_M[::2], abs=0.02)
    assert not result.detections + result.possible


@pytest.mark.parametrize(
    ("bars_m", "changes", "code"),
    [
        ([], {}, "no_bars"),
        (BARS_M[5:9], {}, "too_few_bars"),
        (BARS_M, {"is_picture": True}, "no_amplitudes"),
        (BARS_M, {"setup": Setup(0.0625)}, "no_scale"),
    ],
)
def test_a_line_that_cannot_be_judged_says_why_from_end_to_end(bars_m, changes, code):
    line = replace(line_over(deck_scene(bars_m=bars_m)), **changes)
    ((_, result),) = assess(line)
    assert [(gap.first_trace, gap.last_trace, gap.reason.code) for gap in result.not_assessed] == [(0, 400, code)]


@given(st.lists(st.tuples(st.floats(0.001, 1), st.floats(1, 5), st.booleans()), max_size=30))
def test_no_two_bars_speak_for_the_same_stretch(picks):
    steps_m, periods, is_sure = np.array(picks).reshape(-1, 3).T
    along_m = np.cumsum(steps_m)
    if len(along_m := along_m[mat.top_mat(along_m, periods, is_sure > 0)]):
        spans_m = mat.spans_m(along_m, steps_m.sum())
        assert (np.ptp(spans_m, axis=1) <= 2 * mat.GAP_PITCHES * mat.WIDEST_PITCH_M).all()
        spans_m = np.vstack([spans_m, mat.missing_bars(along_m, spans_m, [])[0]])
        ends_m = np.r_[0, spans_m[spans_m.mean(axis=1).argsort()].ravel(), steps_m.sum()]
        assert (np.diff(ends_m) > -1e-9).all()


def test_on_a_real_deck_the_spall_is_never_called_sound(real_data):
    with open_lines([real_data / "raw/gssi-fhwa-arlington"]) as opened:
        results = [result for _, result in assess(*opened.lines)]
    spalled = results.pop(6)
    stretches = [one.extent for one in spalled.detections + spalled.possible]
    stretches += [(gap.first_trace, gap.last_trace) for gap in spalled.not_assessed]
    assert any(first <= 185 <= last for first, last in stretches)
    assert not [one for result in results for one in result.detections]
