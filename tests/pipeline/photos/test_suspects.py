from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.aerial import builders as build
from underfoot.aerial.camera import camera_of
from underfoot.aerial.landmarks import Link
from underfoot.aerial.photo import AerialImage, Pose
from underfoot.geo.assets import asset_shape
from underfoot.geo.plane import to_geojson
from underfoot.geo.records import from_json, to_json
from underfoot.geo.segments import coverage, cut_segments
from underfoot.pipeline.photos.projection import PlacedPhoto, flight_cover, positions_of, side_of
from underfoot.pipeline.photos.scanning import Scan, Sighting
from underfoot.pipeline.photos.suspects import Suspect, merge_sightings

WHOLE = to_geojson(shapely.box(0, 0, 1000, 800))
LEVEE = asset_shape({"type": "LineString", "coordinates": [build.lonlat(0, 0), build.lonlat(200, 0)]})


def pixels(photo, places_m):
    return camera_of(photo).to_pixels(np.reshape(places_m, (-1, 2)) - build.metres(photo.pose))


def seeing(photo, *places_m, label="piping", size_m=1):
    """Its middle is 0.5 from a box's coordinates."""
    boxes = [(*(at + 0.5 - size_m * 10), *(at + 0.5 + size_m * 10)) for at in pixels(photo, places_m)]
    return PlacedPhoto(photo, Scan(tuple(Sighting(label, 0.6, box) for box in boxes), WHOLE))


A, B, C = (build.photo(name, east_m) for name, east_m in zip("abc", (0, 10, 20), strict=True))


def test_agreement_raises_the_score_and_a_miss_lowers_it():
    agreed, lone, edge = (10, 5), (12, -12), (-22, 0)
    suspects = merge_sightings([seeing(A, agreed, lone, edge), seeing(B, (11, 5)), seeing(C, (10, 6))])
    assert [(one.seen_in, one.missed_in, one.score) for one in suspects] == [
        (3, 0, 0.8182),
        (1, 0, 0.6),
        (1, 2, 0.4286),
    ]
    assert build.metres(suspects[0].spot) == pytest.approx((10.35, 5.3), abs=0.1)
    assert (suspects[0].spot.length_m, suspects[0].spot.uncertainty_m >= 2) == (1, True)
    assert from_json(list[Suspect], to_json(suspects)) == suspects


def test_a_row_of_boils_nearer_together_than_the_photos_agree():
    """o o o o, 2 m apart, and the second photo's position is 1.8 m out along the row."""
    row = [(4, 0), (6, 0), (8, 0), (10, 0)]
    ties = np.random.default_rng(0).uniform(-9, 9, (12, 2))
    link = Link("a", "b", pixels(A, ties).tolist(), pixels(B, ties).tolist())
    adrift = PlacedPhoto(build.photo("b", 11.8), seeing(B, *row).scan)
    suspects = merge_sightings([seeing(A, *row), adrift], [link])
    assert sorted(sorted(one.sightings) for one in suspects) == [[("a", at), ("b", at)] for at in range(4)]


def test_one_thing_under_two_labels_but_not_a_boil_in_a_wet_patch():
    assert len(merge_sightings([seeing(A, (5, 0)), seeing(B, (5, 0), label="leakage")])) == 1
    assert len(merge_sightings([seeing(A, (5, 0)), seeing(B, (5, 0), label="leakage", size_m=6)])) == 2


def test_a_phone_photo_is_placed_widely_and_one_with_no_position_not_at_all():
    scan = seeing(A, (0, 0)).scan
    phone = AerialImage("phone", 1000, 800, pose=Pose(build.LON, build.LAT, 8))
    placed = [seeing(A, (0, 0)), PlacedPhoto(phone, scan), PlacedPhoto(replace(phone, file="bare", pose=None), scan)]
    spots = {one.sightings[0][0]: one.spot for one in merge_sightings(placed)}
    assert (spots["phone"].lat, spots["phone"].uncertainty_m, spots["phone"].length_m) == (50, 17, None)
    assert (spots["bare"].lon, len(spots)) == (None, 3)
    assert flight_cover(placed[1:], LEVEE).intervals_m == ()


def test_chainage_offset_and_side():
    far = build.photo("far", 60, -120)
    positions = positions_of([*seeing(C, (30, -12), (25, 9), (20, 1)).spots, *seeing(far, (60, -120)).spots], LEVEE)
    assert np.round([(one.chainage_m, one.offset_m) for one in positions]).tolist() == [
        [30, 12],
        [25, -9],
        [20, -1],
        [60, 120],
    ]
    assert [side_of(one, "left") for one in positions] == ["land", "water", "uncertain", "land"]
    assert (side_of(positions[0], "right"), side_of(positions[0], None)) == ("water", None)


@pytest.mark.parametrize(("water_side", "shares"), [("left", [0.8, 0]), ("right", [0, 0]), (None, [0, 0])])
def test_coverage_needs_the_land_side(water_side, shares):
    thermal = PlacedPhoto(build.photo("thermal", 150, -15), Scan(not_assessed="thermal"))
    placed = [seeing(build.photo("a", 25, -15)), seeing(build.photo("b", 55, -15)), thermal]
    assert coverage(LEVEE, cut_segments(LEVEE), [flight_cover(placed, LEVEE, water_side)])[:2] == pytest.approx(
        shares, abs=0.02
    )


def test_coverage_of_a_site():
    site = asset_shape(to_geojson(shapely.box(*build.lonlat(20, 0), *build.lonlat(30, 10))))
    assert coverage(site, cut_segments(site), [flight_cover([seeing(A)], site)]) == pytest.approx([0.5], abs=0.01)
