"""Photos in which a hazard could not have been seen clear no ground, and real ones do."""

from datetime import datetime

import numpy as np
import pytest
import shapely
from PIL import Image, ImageFilter
from scipy import ndimage

from tests.aerial import builders as build
from underfoot.aerial.jpeg_damage import is_damaged
from underfoot.pipeline.photos import scanning
from underfoot.simulation.photo_writer import write_photo

pytestmark = pytest.mark.usefixtures("marks")


@pytest.fixture(scope="module")
def ground():
    """With detail at every scale."""
    noise = np.random.default_rng(0).normal(size=(750, 1000))
    levels = sum(ndimage.gaussian_filter(noise, sigma) * sigma for sigma in (1, 2, 4, 8, 16))
    return Image.fromarray((70 + 15 * levels / levels.std()).clip(0, 255).astype(np.uint8)).convert("RGB")


def scanned(folder, image):
    write_photo(folder / "a.jpg", image, build.pose(), 24, datetime(2026, 1, 1))
    return scanning.scan_photo(folder / "a.jpg", build.only_photo(folder / "a.jpg"))[0]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: image.point(lambda level: level // 12), "too dark"),
        (lambda image: image.point(lambda level: level + 220), "burnt out"),
        (lambda image: image.point(lambda level: 128), "blank"),
        (lambda image: image.filter(ImageFilter.GaussianBlur(5)), "blurred"),
        (lambda image: image.filter(ImageFilter.GaussianBlur(25)), "blurred"),
        (lambda image: Image.fromarray(ndimage.uniform_filter1d(np.asarray(image), 80, axis=1)), "blurred"),
    ],
)
def test_a_spoilt_photo_clears_nothing(ground, tmp_path, spoil, reason):
    assert scanned(tmp_path, ground).not_assessed is None
    scan = scanned(tmp_path, spoil(ground))
    assert scan.assessed is None and reason in scan.not_assessed


def test_a_half_dark_photo_clears_its_other_half_and_a_blurred_one_still_reports(ground, tmp_path):
    image = ground.copy()
    image.paste("black", (0, 0, 500, 750))
    assert shapely.geometry.shape(scanned(tmp_path, image).assessed).bounds == (500, 0, 1000, 750)
    image.paste("white", (700, 300, 760, 360))
    scan = scanned(tmp_path, image.filter(ImageFilter.GaussianBlur(8)))
    assert (len(scan.sightings), scan.assessed) == (1, None)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_overwritten_bytes_are_told_from_flat_areas(ground, tmp_path, options):
    path = tmp_path / "a.jpg"
    for image in (Image.new("RGB", (2000, 1500)), ground):
        image.save(path, quality=90, **options)
        assert not is_damaged(path)
    data = path.read_bytes()
    for lost in (bytes(4096), b"\xff" * 4096, np.random.default_rng(0).bytes(4096)):
        path.write_bytes(data[: len(data) // 2] + lost + data[len(data) // 2 + len(lost) :])
        assert is_damaged(path)


@pytest.mark.parametrize("folder", ["drone", "levee/images", "aerial-clear/images"])
def test_no_real_photo_is_held_to_be_spoilt(real_data, folder, monkeypatch):
    monkeypatch.setattr(scanning, "find_hazards", lambda *_, **__: [])
    monkeypatch.setattr(scanning, "find_landmarks", lambda *_: None)
    paths = sorted((real_data / folder).rglob("*.[jJ][pP][gG]"))
    reasons = {path.name: scanning.scan_photo(path, build.only_photo(path))[0].not_assessed for path in paths}
    spoilt = ("dark", "burnt", "blank", "blurred")
    assert reasons and not {name: why for name, why in reasons.items() if any(word in (why or "") for word in spoilt)}
