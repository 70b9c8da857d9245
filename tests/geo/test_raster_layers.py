import numpy as np
import pytest
from affine import Affine

from underfoot.geo.raster_layers import BLANK, Band, RasterGrid, open_layer, utm_epsg, write_raster


def test_pieces_come_back_at_each_level_and_what_was_not_written_is_blank(tmp_path):
    grid = RasterGrid(600, 300, Affine(0.5, 0, 500_000, 0, -0.5, 5_000_000), utm_epsg(9, 45))
    window = grid.window(0, 2, 1)
    values = np.full((2, window.height, window.width), [[[7]], [[9]]], np.uint16)
    write_raster(tmp_path / "a.tif", grid, [Band("a"), Band("b")], [(window, values)], dtype="uint16", scale=0.5)
    with open_layer(tmp_path / "a.tif") as layer:
        assert (layer.grid, layer.scale, grid.top_level) == (grid, 0.5, 2)
        assert (layer.read(0, window) == values).all()
        assert (layer.read(0, grid.window(0, 0, 0)) == BLANK).all()
        whole = layer.read(2, bands=[1])
    assert whole.shape == (1, 75, 150) and whole[0, -1, -1] == 9 and set(np.unique(whole)) == {BLANK, 9}
    assert grid.corners()[0] == pytest.approx([9, 45.1535], abs=1e-4)
    assert [grid.window(*tile) for tile in ((0, 3, 0), (0, -1, 0), (3, 0, 0), (-1, 0, 0))] == [None] * 4
