import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from underfoot.geo.plane import lengths_along
from underfoot.pipeline.conductors import courses


@given(st.permutations(range(4)), st.lists(st.booleans(), min_size=4, max_size=4))
def test_pieces_of_one_line_join_whatever_their_order_and_direction(order, turned):
    pieces = [np.array([[3.0 * at, 1], [3.0 * at + 2, 1]])[:: -1 if turned[at] else 1] for at in order]
    assert lengths_along(courses.joined(pieces))[-1] == pytest.approx(11)


def test_a_drawn_course_keeps_its_corners_and_takes_the_depths_of_its_picks():
    course, picks = np.array([[0.0, 0], [2, 0], [2, 2]]), np.array([[2.1, 1, 0.8], [1, 0.1, 0.4]])
    expected = [[0, 0, 0.4], [1, 0, 0.4], [2, 0, 0.6], [2, 1, 0.8], [2, 2, 0.8]]
    assert courses.with_depths(course, picks) == pytest.approx(np.array(expected))


def test_a_shallow_pick_must_be_nearer_to_a_course_than_a_deep_one():
    picks = np.array([[1, 0.15, 0.06], [1, 0.15, 1.0], [1, 0.6, 3.0], [1, 0.04, np.nan]])
    assert courses.lie_on(picks, np.array([[0.0, 0], [2, 0]])).tolist() == [False, True, False, True]
