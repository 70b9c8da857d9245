import json
from dataclasses import replace

import numpy as np
import pytest

from tests.aerial import builders as build
from tests.aerial.flights import linked
from underfoot.aerial.camera import camera_of
from underfoot.aerial.landmarks import Link
from underfoot.aerial.relief import crossings, with_relief
from underfoot.pipeline.photos.flights import checked_with_neighbours
from underfoot.pipeline.photos.projection import place_photos

PLACES_M = np.random.default_rng(0).uniform(-8, 12, (12, 2))


def pixels(photo, up_m):
    lower = replace(photo, pose=replace(photo.pose, height_m=photo.pose.height_m - up_m))
    return camera_of(lower).to_pixels(PLACES_M - build.metres(photo.pose))


def link(first, second, up_m):
    return Link(first.name, second.name, pixels(first, up_m).tolist(), pixels(second, up_m).tolist())


@pytest.mark.parametrize("up_m", [-20, 0, 7])
def test_two_rays_cross_at_the_true_height(up_m):
    first, second = build.photo("a", yaw_deg=30), build.photo("b", 12, 5, height_m=58, pitch_deg=-75)
    heights_m, misses_m, base_m = crossings(*map(camera_of, (first, second)), pixels(first, up_m), pixels(second, up_m))
    assert (heights_m, misses_m, base_m) == (
        pytest.approx(up_m, abs=0.02),
        pytest.approx(0, abs=0.02),
        pytest.approx(13, abs=0.02),
    )


def test_a_valley_widens_the_circles_even_of_a_photo_that_matched_nothing():
    photos = [build.photo(name, east_m) for name, east_m in zip("abc", (0, 15, 30), strict=True)]
    level, valley = (place_photos(photos, {}, [link(*photos[:2], up_m)]) for up_m in (0, -25))
    assert [one.photo.pose.relief_m for one in valley] == pytest.approx([25] * 3, abs=0.3)
    (was,), (now,) = (placed[2].locate(np.array([[999.0, 400]])) for placed in (level, valley))
    assert (was.uncertainty_m < 4, now.uncertainty_m > 12.5, now.lon) == (True, True, was.lon)
    assert (level[2].warnings, [one.code for one in valley[2].warnings]) == ([], ["uneven_ground"])


def test_photos_from_one_spot_show_no_relief():
    photos = [build.photo("a"), build.photo("b", 2)]
    assert with_relief(photos, [link(*photos, 20)]) == photos


def test_in_real_hills_nine_points_in_ten_lie_within_twice_their_uncertainty(real_data):
    folder, known = real_data / "drone/flight-tuniu", json.loads((real_data / "drone/expected.json").read_text())
    photos, links = linked(folder)
    flight = build.opened(folder)
    for placed in (place_photos(photos, {}, links), [checked_with_neighbours(flight, one) for one in photos]):
        errors = []
        for one in placed:
            points = [at for at in known[f"flight-tuniu/{one.photo.name}"]["points"] if at["kind"] == "terrain"]
            xy_m, uncertainty_m = one.camera.project(np.array([at["pixel"] for at in points]))
            true_m = one.camera.plane.metres(np.array([(at["lon"], at["lat"]) for at in points]))
            errors += list(np.hypot(*(xy_m - true_m).T) / uncertainty_m)
        assert np.mean(np.array(errors) <= 2) >= 0.9
        assert np.median(errors) > 0.5  # The circles are not just huge.


def test_a_level_park_keeps_its_circles(real_data):
    photos, links = linked(real_data / "drone/flight-brighton")
    assert not any(one.camera.warning for one in place_photos(photos, {}, links))


@pytest.mark.filterwarnings("error")
def test_identical_photos_show_no_relief_and_give_no_warning():
    photos = [build.photo("a"), build.photo("b", 0.01)]
    same = pixels(photos[0], 0).tolist()
    assert with_relief(photos, [Link("a", "b", same, same)]) == photos
