import numpy as np
import pytest

from underfoot.radar.migration import migrate

COLUMN_M, ROW_M, WAVELENGTH_M = 0.02, 0.01, 0.12


def section(depth_m):
    """An echo at this depth under each column."""
    square = np.square(np.pi * (np.arange(200) * ROW_M - depth_m[:, None]) / WAVELENGTH_M)
    return ((1 - 2 * square) * np.exp(-square)).astype(np.float32)


@pytest.mark.parametrize(("column", "row"), [(150, 30), (100, 100), (20, 150)])
def test_a_hyperbola_is_drawn_back_to_its_apex(column, row):
    envelope = np.abs(migrate(section(np.hypot((np.arange(300) - column) * COLUMN_M, row * ROW_M)), COLUMN_M, ROW_M))
    assert np.unravel_index(envelope.argmax(), envelope.shape) == pytest.approx((column, row), abs=1)
    assert envelope[np.abs(np.arange(300) - column) > 12].max() < 0.15 * envelope.max()


@pytest.mark.parametrize("depth_m", [0.2, 1.0, 1.8])
def test_a_flat_layer_is_left_as_it_is(depth_m):
    flat = section(np.full(400, depth_m))
    assert migrate(flat, COLUMN_M, ROW_M).real[200] == pytest.approx(flat[200], abs=0.08)
