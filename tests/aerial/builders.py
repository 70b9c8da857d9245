"""Small photos, videos and rasters with known answers."""

from datetime import datetime

import av
import numpy as np
import rasterio
from PIL import ExifTags, Image
from rasterio.transform import Affine

from underfoot.aerial.photo import AerialImage, Lens, Pose
from underfoot.aerial.reading import open_flight
from underfoot.geo.plane import Plane
from underfoot.simulation.photo_writer import write_photo

LON, LAT = 9.0, 50.0  # on the central meridian of UTM zone 32
EASTING, NORTHING = 500_000.0, 5_538_630.703
PLANE = Plane(LON, LAT)


def lonlat(east_m, north_m):
    return PLANE.degrees(np.array([[east_m, north_m]], float))[0].tolist()


def metres(place):
    return PLANE.metres(np.array([[place.lon, place.lat]]))[0]


def pose(east_m=0, north_m=0, **changes):
    return Pose(*lonlat(east_m, north_m), **{"height_m": 50, "yaw_deg": 0, "pitch_deg": -90, **changes})


def photo(name="a.jpg", east_m=0, north_m=0, **changes):
    """Looking down, north up, it shows 50 by 40 m at 5 cm a pixel."""
    return AerialImage(name, 1000, 800, pose=pose(east_m, north_m, **changes), lens=Lens((1000, 1000), "test", 0.01))


def drone_jpeg(path, size=(400, 300), **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_photo(path, Image.new("RGB", size, "green"), pose(**changes), 24, datetime(2026, 3, 14, 9, 30))
    return path


def tagged(path, size=(400, 300), xmp="", namespace="http://www.dji.com/drone-dji/1.0/", gps=True, image=None, **tags):
    """`xmp` is the inside of a description, whose prefix is m."""
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    if gps:
        exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 0.0), 5: 1, 6: 12.0}
    packet = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:m="{namespace}">{xmp}</rdf:Description></rdf:RDF></x:xmpmeta>'
    )
    (image or Image.new("RGB", size, "green")).save(path, exif=exif, xmp=packet.encode())
    return path


def elements(**values):
    return "".join(f"<m:{name}>{value}</m:{name}>" for name, value in values.items())


def geotiff(path, values, pixel_m, crs="EPSG:32632", **profile):
    """Centred on LON, LAT. `values` is (bands, rows, columns)."""
    count, height, width = values.shape
    transform = Affine(pixel_m, 0, EASTING - width * pixel_m / 2, 0, -pixel_m, NORTHING + height * pixel_m / 2)
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, values.dtype, **profile) as out:
        out.write(values)
    return path


def video(path, seconds=10):
    """Five frames a second, each with a grey level of four times its number."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=5, width=160, height=96)
        for number in range(5 * seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((96, 160, 3), 4 * number, np.uint8))))
        container.mux(stream.encode())
    return path


def subtitles(path, east_m, more="[gb_yaw: 90.0 gb_pitch: -90.0 gb_roll: 0.0]"):
    """Five cues a second, with a blank line inside each."""
    cues = [
        f"{number + 1}\n00:00:{number // 5:02},{number % 5 * 200:03} --> 00:00:59,000\n2026-03-14 09:30:00.000\n\n"
        "[focal_len: 24.00] [latitude: {1:.7f}] [longitude: {0:.7f}] ".format(*lonlat(at_m, 0))
        + f"[rel_alt: 40.000 abs_alt: 90.0] {more}\n"
        for number, at_m in enumerate(east_m)
    ]
    path.write_text("\n".join(cues))
    return path


def opened(*paths, **options):
    with open_flight(paths, **options) as flight:
        return flight


def only_photo(*paths):
    flight = opened(*paths)
    assert flight.failures == []
    (found,) = flight.photos
    return found


def refusal(*paths):
    (failure,) = opened(*paths).failures
    return str(failure)
