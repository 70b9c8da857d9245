import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.aerial import builders as build
from tests.aerial.builders import elements, only_photo, tagged
from underfoot.aerial import limits
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import read_pixels
from underfoot.errors import InputError
from underfoot.geo.records import from_json, to_json
from underfoot.pipeline.photos.projection import PlacedPhoto

DEWARP = "2018-09-07;3000,2990,-4,20,-0.26,0.11,0.001,0,-0.03"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.jpg"


def test_a_simulated_photo_goes_to_json_and_back(path):
    photo = only_photo(build.drone_jpeg(path, yaw_deg=-30))
    assert (photo.pose.lon, photo.pose.lat, photo.pose.yaw_deg) == pytest.approx((build.LON, build.LAT, -30))
    assert (photo.simulated, photo.taken_at) == (True, "2026-03-14T09:30:00")
    assert from_json(AerialImage, to_json(photo)) == photo


def test_a_phone_has_only_a_position(path):
    pose = only_photo(tagged(path)).pose
    assert (pose.lon, pose.lat, pose.altitude_m, pose.pitch_deg) == (-70.25, -33.5, -12, None)


@pytest.mark.parametrize(
    ("namespace", "xmp", "in_belly"),
    [
        ("http://www.autelrobotics.com/drone/1.0/", elements(GimbalYawDegree=5, GimbalPitchDegree=-8), False),
        ("http://www.parrot.com/drone-parrot/1.0/", elements(CameraYawDegree=5, CameraPitchDegree=-8), False),
        ("https://www.skydio.com/drone-skydio/1.0/", elements(CameraOrientationNED=elements(Yaw=5, Pitch=-8)), False),
        ("http://pix4d.com/camera/1.0/", elements(Yaw="10/2", Pitch=-8), True),
    ],
)
def test_other_makers(path, namespace, xmp, in_belly):
    photo = only_photo(tagged(path, xmp=xmp, namespace=namespace))
    assert (photo.pose.yaw_deg, photo.pose.pitch_deg, photo.pose.in_belly) == (5, -8, in_belly)
    assert "not been checked" in photo.warnings[0]


def test_angles_that_are_all_zero_were_not_recorded(path):
    pose = only_photo(tagged(path, xmp=elements(GimbalYawDegree=0, GimbalPitchDegree=0, FlightYawDegree=70))).pose
    assert (pose.yaw_deg, pose.pitch_deg) == (70, None)


def test_calibration_follows_a_resized_photo(path):
    lens = only_photo(tagged(path, xmp=elements(DewarpData=DEWARP), ExifImageWidth=4000, ExifImageHeight=3000)).lens
    assert (*lens.focal_px, *lens.centre_px, lens.distortion[0]) == pytest.approx((300, 299, -0.4, 2, -0.26))


def test_calibration_that_has_lost_its_size_gives_way(path):
    photo = only_photo(tagged(path, xmp=elements(DewarpData=DEWARP), FocalLengthIn35mmFilm=26))
    assert photo.lens.focal_px[0] == pytest.approx(300, 0.01)


def test_digital_zoom(path):
    photo = only_photo(tagged(path, FocalLengthIn35mmFilm=26, DigitalZoomRatio=2.0))
    assert photo.lens.focal_px[0] == pytest.approx(600, 0.01)


@pytest.mark.parametrize(
    "tags", [{"FocalLengthIn35mmFilm": 0}, {"FocalLengthIn35mmFilm": 24, "ExifImageWidth": 400, "ExifImageHeight": 400}]
)
def test_no_lens_from_a_zero_or_for_a_cropped_photo(path, tags):
    assert only_photo(tagged(path, **tags)).lens is None


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_photo_is_read_upright(tmp_path, name):
    image = Image.new("RGB", (400, 300))
    image.paste("white", (0, 0, 400, 50))
    path = tagged(tmp_path / name, image=image, Orientation=6, gps=False)
    photo = only_photo(path)
    pixels = np.asarray(read_pixels(path, photo, 0.5))
    assert (photo.width, photo.height, pixels.shape[:2]) == (300, 400, (200, 150))
    assert pixels[:, -10:].min() > 200


def test_thermal_frames_among_real_photos(real_data):
    photos = build.opened(real_data / "drone").photos
    assert {photo.kind for photo in photos if "thermal" in photo.file} == {"thermal"}
    assert {photo.kind for photo in photos if "thermal" not in photo.file} == {"visible"}


def test_folders_and_archives_with_bad_files_and_the_same_names(tmp_path):
    first = build.drone_jpeg(tmp_path / "one/DJI_0001.JPG")
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.write(build.drone_jpeg(tmp_path / "other.jpg", east_m=20), first.name)
        for name, content in {"empty.jpg": "", "text.jpg": "words", "phone.HEIC": "x", "notes.pdf": "x"}.items():
            archive.writestr(name, content)
    flight = build.opened(tmp_path / "one", tmp_path / "two.zip", tmp_path / "gone")
    assert [photo.name for photo in flight.photos] == ["one/DJI_0001.JPG", "two.zip/DJI_0001.JPG"]
    assert [one.name for one in flight.failures] == [
        "gone",
        *(f"two.zip/{n}" for n in ("empty.jpg", "phone.HEIC", "text.jpg")),
    ]
    assert flight.ignored == ["two.zip/notes.pdf"]


def test_an_empty_folder_and_a_photo_past_the_limit(tmp_path, path, monkeypatch):
    assert "holds no photos" in build.refusal(tmp_path)
    monkeypatch.setattr(limits, "MAX_PHOTO_PIXELS", 1000)
    assert "larger than the limit" in build.refusal(tagged(path))


@given(st.lists(st.tuples(st.integers(2, 1100), st.integers(0, 255)), min_size=1, max_size=12))
def test_damaged_tags_give_a_photo_or_a_failure(tmp_path_factory, changes):
    path = build.drone_jpeg(tmp_path_factory.mktemp("damaged") / "a.jpg", (64, 48))
    content = bytearray(path.read_bytes())
    for at, value in changes:
        content[at] = value
    path.write_bytes(content)
    flight = build.opened(path)
    assert len(flight.photos) + len(flight.failures) == 1
    for photo in flight.photos:
        assert from_json(AerialImage, to_json(photo)) == photo
        PlacedPhoto(photo).footprint()
        with suppress(InputError):
            read_pixels(path, photo, 0.01)


@pytest.mark.parametrize("prefix", [b"xml:XMP=", b"http://ns.adobe.com/xap/1.0/\0", b"\xef\xbb\xbf\n"])
@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_xmp_after_a_prefix(tmp_path, prefix, name):
    with Image.open(build.drone_jpeg(tmp_path / "source.jpg", yaw_deg=33)) as source:
        packet, exif = prefix + source.info["xmp"] + b"\0\0", source.getexif()
        if name.endswith(".tif"):
            exif[700] = packet
        source.save(tmp_path / name, exif=exif.tobytes(), xmp=packet)
    assert build.only_photo(tmp_path / name).pose.yaw_deg == 33
