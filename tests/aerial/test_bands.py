"""What a GeoTIFF's bands are taken for."""

import numpy as np
import pytest
import rasterio
import rasterio.warp
from rasterio.enums import ColorInterp
from rasterio.transform import Affine

from tests.aerial import builders as build
from underfoot.aerial.camera import camera_of
from underfoot.aerial.reading import read_pixels
from underfoot.aerial.terrain import Terrain, open_terrain
from underfoot.errors import InputError
from underfoot.geo.datums import DatumShift

COLOURS = np.random.default_rng(0).integers(30, 200, (3, 64, 64))


@pytest.mark.parametrize(
    ("dtype", "white", "hole", "marked_by"),
    [
        ("uint16", 65_535, 0, "nodata"),
        ("uint16", 4095, 65_535, "nodata"),
        ("uint16", 65_535, 0, "band"),
        ("float32", 1, -10_000, "nodata"),
        ("float32", 1, np.nan, None),
        ("float32", 255, -3.4e38, None),
    ],
)
def test_deep_colour_looks_as_it_does_at_8_bits_whatever_its_holes_hold(tmp_path, dtype, white, hole, marked_by):
    values = np.concatenate([COLOURS * white / 255, np.full((int(marked_by == "band"), 64, 64), white)]).astype(dtype)
    values[:, :, 24:] = hole
    path = build.geotiff(tmp_path / "a.tif", values, 0.05, nodata=hole if marked_by == "nodata" else None)
    photo = build.only_photo(path)
    pixels = np.moveaxis(np.asarray(read_pixels(path, photo)), -1, 0)
    assert (photo.kind, pixels[3, :, 24:].max()) == ("visible", 0)
    assert np.abs(pixels[:3, :, :24] - COLOURS[:, :, :24]).max() <= 1


def one_band(path, pixel_m=0.1, unit=None, **profile):
    build.geotiff(path, np.full((1, 64, 64), 25, np.float32), pixel_m, **profile)
    if unit:
        with rasterio.open(path, "r+") as raster:
            raster.units = [unit]
    return path


@pytest.mark.parametrize(("name", "unit"), [("levee_thermal.tif", None), ("LWIR1.tif", None), ("a.tif", "°C")])
def test_a_thermal_mosaic_is_a_picture(tmp_path, name, unit):
    path = one_band(tmp_path / name, unit=unit)
    assert build.only_photo(path).kind == "thermal"
    with pytest.raises(InputError, match="thermal picture"):
        open_terrain(path)


def test_one_band_that_does_not_say_is_never_silently_terrain(tmp_path):
    assert "elevations or temperatures" in build.refusal(one_band(tmp_path / "a.tif"))
    assert "taken for a terrain model" in build.opened(one_band(tmp_path / "b.tif", 2)).warnings[0]
    for path in (one_band(tmp_path / "site_DSM.tif"), one_band(tmp_path / "c.tif", unit="m")):
        flight = build.opened(path)
        assert (flight.terrains, flight.warnings) == ([path.name], [])


@pytest.mark.parametrize(
    ("crs", "unit", "unit_m", "is_assumed"),
    [
        ("EPSG:2226", None, 0.3048, True),
        ("EPSG:2226", "metre", 1, False),
        ("EPSG:2226+5703", None, 1, False),
        ("EPSG:26942+6360", None, 0.3048, False),
        ("EPSG:26942", "US survey foot", 0.3048, False),
    ],
)
def test_heights_in_feet(tmp_path, crs, unit, unit_m, is_assumed):
    (x,), (y,) = rasterio.warp.transform("EPSG:4326", crs.partition("+")[0], [-121.6], [38.6])
    transform = Affine(10, 0, x - 320, 0, -10, y + 320)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 64, 64, 1, crs, transform, "float32") as raster:
        raster.write(np.full((1, 64, 64), 100, np.float32))
        raster.units = [unit or ""]
    patch = open_terrain(tmp_path / "a.tif").around(-121.6, 38.6, 50)
    assert (patch.at(np.zeros((1, 2)))[0], bool(patch.warning)) == (pytest.approx(100 * unit_m, abs=1e-3), is_assumed)


def test_an_alpha_band_marks_a_terrain_models_holes(tmp_path):
    values = np.stack([np.full((64, 64), 25), np.full((64, 64), 255)]).astype(np.float32)
    values[:, :, 40:] = 0
    with rasterio.open(path := build.geotiff(tmp_path / "dem.tif", values, 2), "r+") as raster:
        raster.colorinterp = [ColorInterp.gray, ColorInterp.alpha]
    patch = open_terrain(path).around(build.LON, build.LAT, 60)
    assert patch.at(np.array([[0.0, 0], [40, 0]])) == pytest.approx([25, np.nan], nan_ok=True)


def test_a_raster_needs_its_datums_shift_and_carries_its_accuracy(tmp_path):
    xian, shift = "EPSG:2383", DatumShift("EPSG:4610", (10, 20, 30), 6)
    mosaic = build.geotiff(tmp_path / "a.tif", COLOURS.astype(np.uint8), 0.1, xian)
    terrain = one_band(tmp_path / "dem.tif", 5, crs=xian)
    assert all("no datum shift" in build.refusal(path) for path in (mosaic, terrain))
    (photo,) = build.opened(mosaic, shift=shift).photos
    assert camera_of(photo).project(np.zeros((1, 2)))[1] == pytest.approx(np.hypot(2, 6))
    near = photo.window.lon, photo.window.lat, 50
    assert (Terrain(terrain).around(*near), Terrain(terrain, shift=shift).around(*near).elevations_m.max()) == (
        None,
        25,
    )
