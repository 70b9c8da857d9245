"""With a stand-in for the network, which finds white marks."""

from datetime import datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from tests.aerial import builders as build
from underfoot.detectors.photos import Hazard
from underfoot.geo.records import from_json, to_json
from underfoot.pipeline.photos import scanning as photo_scanning
from underfoot.pipeline.photos.crops import crop_jpeg, preview_jpeg
from underfoot.pipeline.photos.flights import describe_flight
from underfoot.pipeline.photos.scanning import Scan, scan_photo
from underfoot.simulation.photo_writer import write_photo


@pytest.fixture(autouse=True)
def scales(monkeypatch):
    asked = []

    def find_marks(image, metres_per_pixel, **_):
        asked.append(metres_per_pixel)
        marks = ndimage.find_objects(ndimage.label(np.asarray(image)[..., 0] > 128)[0])
        return [Hazard("piping", 0.7, (x.start, y.start, x.stop, y.stop)) for y, x in marks]

    monkeypatch.setattr(photo_scanning, "find_hazards", find_marks)
    return asked


def marked(path, rows, **pose):
    image = Image.new("RGB", (2000, 1500), "green")
    for row in rows:
        image.paste("white", (600, row, 640, row + 40))
    write_photo(path, image, build.pose(**pose), 24, datetime(2026, 1, 1))
    return path, build.only_photo(path)


def test_a_photo_is_searched_at_the_networks_scale_and_answered_in_its_own_pixels(tmp_path, scales):
    path, photo = marked(tmp_path / "a.jpg", [300], height_m=30)
    scan, _ = scan_photo(path, photo)
    assert scales == [pytest.approx(0.0433, 0.01)]  # as it is decoded; the detector reduces it the rest of the way
    assert scan.sightings[0].box == pytest.approx((600, 300, 640, 340), abs=2)
    assert from_json(Scan, to_json(scan)) == scan
    crop = Image.open(BytesIO(crop_jpeg(path, photo, scan.sightings[0])))
    assert (crop.size, min(crop.getpixel((320, 240))) > 240) == ((640, 480), True)
    preview = Image.open(BytesIO(preview_jpeg(path, photo, 400)))
    assert (preview.size, dict(preview.getexif())) == ((400, 300), {})


def test_an_oblique_photo_is_searched_in_bands_and_each_mark_is_found_once(tmp_path, scales):
    rows = range(700, 1450, 50)
    scan, _ = scan_photo(*marked(tmp_path / "a.jpg", [20, *rows], height_m=25, pitch_deg=-25))
    assert sorted(one.box[1] for one in scan.sightings) == pytest.approx(list(rows), abs=2)
    assert len(scales) > 2 and "too far away" in scan.not_assessed


def test_what_is_kept_from_the_detector(tmp_path, scales):
    thermal = build.tagged(tmp_path / "t.jpg", xmp=build.elements(ImageSource="InfraredCamera"))
    assert "thermal" in scan_photo(thermal, build.only_photo(thermal))[0].not_assessed
    scan, _ = scan_photo(*marked(tmp_path / "high.jpg", [300], height_m=400))
    assert (scan.assessed, "a pixel covers 0.29 m" in scan.not_assessed, scales) == (None, True, [])


def test_a_photo_with_no_pose_is_searched_and_one_that_is_cut_off_fails_alone(tmp_path, scales):
    Image.new("RGB", (300, 200), "white").save(tmp_path / "bare.png")
    cut, _ = marked(tmp_path / "cut.jpg", [300])
    cut.write_bytes(cut.read_bytes()[:5000])
    flight = build.opened(tmp_path)
    (finding,) = describe_flight(flight)["findings"]
    assert (finding["source"], finding["lon"], scales) == ("bare.png", None, [None])
    assert [failure.name for failure in flight.failures] == ["cut.jpg"]


def test_a_mark_where_two_windows_overlap_is_one_finding_of_one_view(tmp_path):
    values = np.full((3, 500, 1100), 40, np.uint8)
    values[:, 140:160, 540:560] = 255
    (finding,) = describe_flight(build.opened(build.geotiff(tmp_path / "a.tif", values, 0.1)))["findings"]
    assert (finding["box"], finding["score"], len(finding["sightings"])) == ([540, 140, 560, 160], 0.7, 2)
    assert (finding["lon"], finding["lat"]) == pytest.approx(build.lonlat(0, 10), abs=5e-7)
    assert finding["length_m"] == 2
