import shutil

import numpy as np
from PIL import Image

from tests.aerial import builders as build


def ground(path, seed):
    coarse = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)
    image = Image.fromarray(coarse).resize((800, 600), Image.Resampling.BICUBIC)
    with Image.open(build.drone_jpeg(path)) as tagged:
        tags = {"exif": tagged.info["exif"], "xmp": tagged.info["xmp"]}
    image.save(path, quality=92, **tags)
    return image, tags


def test_a_copy_or_a_smaller_export_counts_once_but_another_picture_does(tmp_path):
    image, tags = ground(tmp_path / "DJI_1.JPG", 1)
    shutil.copy(tmp_path / "DJI_1.JPG", tmp_path / "DJI_1 (1).JPG")
    image.resize((400, 300)).save(tmp_path / "a.jpg", quality=80, **tags)
    ground(tmp_path / "DJI_2.JPG", 2)
    flight = build.opened(tmp_path)
    assert [photo.file for photo in flight.photos] == ["DJI_1.JPG", "DJI_2.JPG"]
    assert flight.copies == {"DJI_1 (1).JPG": "DJI_1.JPG", "a.jpg": "DJI_1.JPG"}
    assert "copy of DJI_1.JPG" in flight.warnings[0]


def test_the_copy_that_a_table_lists_is_the_one_kept(tmp_path):
    shutil.copy(build.tagged(tmp_path / "a.jpg", gps=False), tmp_path / "listed.jpg")
    (tmp_path / "poses.csv").write_text("photo,lon,lat\nlisted.jpg,9,50")
    assert build.only_photo(tmp_path).pose.lon == 9
