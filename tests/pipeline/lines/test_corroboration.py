"""Lines run along x, side by side:

a  ----?-----------     ? is weak
b  ----o-----------     1 m to its side
"""

import numpy as np
import pytest

from underfoot.pipeline.lines.corroboration import Pick, corroborate

WEAK = Pick("a", "grid", "hyperbola", 10, 0, 0, 0, 0.8, 100, is_weak=True)
BESIDE = WEAK._replace(recording="b", x_m=10.1, y_m=1, depth_m=0.85)


def lined_up(*picks):
    return [one.is_corroborated for one in corroborate(picks)]


def test_two_weak_picks_raise_each_other_and_a_clear_one_needs_no_help():
    assert lined_up(WEAK, None, BESIDE) == [True, False, True]
    assert lined_up(WEAK, BESIDE._replace(is_weak=False, heading=np.pi)) == [True, False]


@pytest.mark.parametrize(
    "other",
    [
        {"recording": "a"},
        {"frame": ("file", "another")},
        {"label": "grounding_line"},
        {"depth_m": 1.2},
        {"x_m": 10.4},
        {"y_m": 1.6},
        {"heading": np.pi / 2},  # A pipe that crosses one line would run along the other.
        {"is_rejected": True},
    ],
)
def test_it_takes_a_like_pick_at_the_same_place_on_another_recording(other):
    assert not lined_up(WEAK, BESIDE._replace(**other))[0]


def test_bodies_must_share_half_of_the_shorter():
    void = WEAK._replace(label="void", length_m=4)
    assert lined_up(void, void._replace(recording="b", x_m=11.9, length_m=1)) == [True, True]
    assert lined_up(void, void._replace(recording="b", x_m=12.3, length_m=1)) == [False, False]


def test_a_row_of_bars_that_all_line_up_is_not_taken_for_chance():
    bars = [one._replace(x_m=0.15 * n, depth_m=0.06, y_m=one.y_m / 5) for one in (WEAK, BESIDE) for n in range(40)]
    assert all(lined_up(*bars))


@pytest.mark.parametrize(("label", "length_m"), [("hyperbola", 0), ("void", 2)])
@pytest.mark.parametrize("per_km", [10, 100, 400, 1500])
@pytest.mark.parametrize("lines", [2, 4])
def test_weak_picks_at_random_seldom_line_up_however_dense(label, length_m, per_km, lines):
    dice, line_m = np.random.default_rng(0), 1000 * 300 / per_km
    stray = WEAK._replace(label=label, length_m=length_m, line_m=line_m)
    picks = [
        stray._replace(recording=line, x_m=x_m, y_m=0.5 * line, depth_m=dice.uniform(0.5, 1.5))
        for line in range(lines)
        for x_m in dice.uniform(0, line_m, 300)
    ]
    assert np.mean(lined_up(*picks)) < 0.06
