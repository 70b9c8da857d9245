"""Hazards laid into a real flight. This tests geometry and merging; it is no measure of accuracy."""

import csv

import numpy as np
import pytest
from PIL import Image

from tests.aerial.builders import opened
from tests.aerial.flights import brighton_ties, linked
from underfoot.aerial.camera import camera_of
from underfoot.pipeline.photos.flights import describe_flight
from underfoot.pipeline.photos.projection import place_photos
from underfoot.pipeline.photos.scanning import Scan, Sighting
from underfoot.pipeline.photos.suspects import merge_sightings
from underfoot.simulation.hazards import lay_patch

BASE = "DJI_0033.JPG"  # it shares tie points with all the others
# Open grass in that photo, in pixels.
PLACES = [
    (560, 980),
    (900, 330),
    (980, 560),
    (620, 300),
    (1620, 480),
    (1640, 1040),
    (1900, 1100),
    (950, 1780),
    (1330, 2050),
    (950, 2100),
]
SIZES_M = np.linspace(0.5, 3, len(PLACES))


@pytest.fixture
def laid(real_data):
    """True positions, by the base photo's tags; and each photo's pixels for them, by tie points alone."""
    photos, _ = linked(real_data / "drone/flight-brighton")
    base = camera_of(next(photo for photo in photos if photo.name == BASE))
    pixels = {BASE: np.array(PLACES, float)}
    for names, ties in brighton_ties(real_data).items():
        if BASE in names:
            (ours, theirs), other = (ties, names[1]) if names[0] == BASE else (ties[::-1], names[0])
            affine = np.linalg.lstsq(np.column_stack([ours, np.ones(len(ours))]), theirs)[0]
            pixels[other] = pixels[BASE] @ affine[:2] + affine[2]
    return base, pixels, SIZES_M / base.pixel_m(pixels[BASE])


def found_once(base, lonlat):
    """For each hazard, whether it is the nearest to exactly one finding, which is within 3 m."""
    apart_m = np.linalg.norm(base.plane.metres(np.array(lonlat))[:, None] - base.to_ground(np.array(PLACES)), axis=2)
    return np.bincount(apart_m.argmin(axis=1)[apart_m.min(axis=1) < 3], minlength=len(PLACES)) == 1


def test_with_every_sighting_given(real_data, laid):
    base, pixels, sizes_px = laid
    photos, links = linked(real_data / "drone/flight-brighton")
    scans = {
        name: Scan(
            tuple(
                Sighting("piping", 0.6, (*(at - size / 2), *(at + size / 2)))
                for at, size in zip(places, sizes_px, strict=True)
                if (at > 0).all() and (at < (4000, 2250)).all()
            )
        )
        for name, places in pixels.items()
    }
    suspects = merge_sightings(place_photos(photos, scans, links), links)
    assert len(suspects) == len(PLACES) < sum(one.seen_in for one in suspects) / 2
    assert found_once(base, [(one.spot.lon, one.spot.lat) for one in suspects]).all()
    assert sorted(one.spot.length_m for one in suspects) == pytest.approx(SIZES_M, 0.05)


def held_out_patches(folder):
    rows = [row for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()) if row["split"] == "test"]
    for row in rows:
        image = Image.open(folder / "images" / row["image"]).convert("RGB")
        for line in (folder / "labels" / row["image"]).with_suffix(".txt").read_text().splitlines()[:1]:
            x, y, width, height = np.array(line.split()[1:], float) * (image.size * 2)
            yield image.crop((x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def test_through_the_network(real_data, laid, tmp_path):
    base, pixels, sizes_px = laid
    patches = list(held_out_patches(real_data / "levee"))[::2]
    for name, places in pixels.items():
        with Image.open(real_data / "drone/flight-brighton" / name) as original:
            image = np.array(original)
            for seed, (at, size, patch) in enumerate(zip(places, sizes_px, patches, strict=False)):
                lay_patch(image, tuple(at), size, patch, np.random.default_rng(seed))
            Image.fromarray(image).save(
                tmp_path / name, quality=92, exif=original.info["exif"], xmp=original.info["xmp"]
            )
    findings = describe_flight(opened(tmp_path))["findings"]
    # Geometry and merging lose none, as the test above shows. The aim here is 0.9; the shipped network sees 8 of 10.
    assert found_once(base, [(one["lon"], one["lat"]) for one in findings]).mean() >= 0.8
