from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, stats

from tests.aerial import builders as build
from tests.aerial.thermal_files import dji_jpeg, fff, flir_jpeg, grey
from underfoot.aerial.thermal import sensor_values
from underfoot.errors import InputError

FRAME = (20_000 + 9000 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(512, 640)), 8)).round()
SMALL = FRAME[:48, :64]


def values_of(path):
    return sensor_values(path, build.only_photo(path))


def test_the_values_rank_pixels_as_the_makers_own_temperatures_do(real_data):
    (path,) = (real_data / "known-temperatures").glob("*.JPG")
    ours, theirs = values_of(path).ravel(), np.asarray(Image.open(path.with_suffix(".tif"))).ravel()
    assert stats.spearmanr(ours, theirs).statistic > 0.999
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99


def test_every_real_frame_has_values_that_lie_under_its_picture(real_data):
    """The H20N's picture is an enlarged and shifted part of its frame."""
    for path in (real_data / "drone/dji-thermal").iterdir():
        values = values_of(path)
        picture = np.asarray(Image.open(path).convert("F").resize((640, 512)))
        filled = np.nan_to_num(values, nan=np.nanmedian(values))
        edges = [ndimage.gaussian_gradient_magnitude(one, 2)[100:].ravel() for one in (filled, picture)]
        assert np.corrcoef(*edges)[0, 1] > 0.35, path.name


def test_a_frame_is_brought_under_a_picture_that_was_zoomed(tmp_path):
    picture = grey(FRAME).resize((640, 512), box=(160, 128, 480, 384)).point(lambda level: 255 - level)
    values = values_of(dji_jpeg(tmp_path / "DJI_0001_T.JPG", FRAME, picture))
    assert np.array_equal(values[::2, ::2], FRAME[128:384, 160:480])


@pytest.mark.parametrize(("order", "coding"), [(">", "raw"), ("<", "raw"), (">", "png"), (">", "swapped")])
def test_flirs_frame_is_read_in_each_coding(tmp_path, order, coding):
    path = flir_jpeg(tmp_path / "DJI_0001_R.JPG", fff(FRAME, order, coding), grey(FRAME))
    assert np.array_equal(values_of(path), FRAME)


def test_a_tiff_or_an_orthomosaic_of_measurements_gives_them_and_a_plain_picture_gives_none(tmp_path):
    holed = SMALL.astype(np.float32)
    holed[0, 0] = -9999
    Image.fromarray(holed).save(tmp_path / "a.tif")
    for path in (tmp_path / "a.tif", build.geotiff(tmp_path / "thermal.tif", holed[None], 0.1)):
        assert np.array_equal(values_of(path), np.where(holed > 0, holed, np.nan), equal_nan=True)
    assert values_of(build.drone_jpeg(tmp_path / "DJI_0001_T.JPG")) is None
    assert values_of(dji_jpeg(tmp_path / "DJI_0002_T.JPG", FRAME[:-1])) is None


@given(
    st.sampled_from(["raw", "png"]),
    st.integers(4, 130) | st.integers(512, 600),
    st.binary(min_size=1, max_size=4),
    st.integers(0, 7000),
)
def test_a_damaged_flir_frame_is_read_or_refused(tmp_path_factory, coding, at, junk, length):
    content = bytearray(fff(SMALL, coding=coding)[: length or None])
    content[at : at + len(junk)] = junk
    path = flir_jpeg(tmp_path_factory.getbasetemp() / "DJI_0001_R.JPG", bytes(content), grey(SMALL))
    with suppress(InputError):
        values = values_of(path)
        assert values is None or values.size == SMALL.size
