import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.aerial import builders as build
from tests.aerial.flights import brighton_ties, linked
from underfoot.aerial.camera import camera_of
from underfoot.aerial.landmarks import as_complex
from underfoot.aerial.terrain import open_terrain
from underfoot.analyses.inputs import PlacedFlight
from underfoot.analyses.mosaic import make_mosaic
from underfoot.geo.raster_layers import RasterGrid, projected
from underfoot.pipeline.mosaics import draping, orthomosaics
from underfoot.pipeline.mosaics.draping import Drape
from underfoot.pipeline.mosaics.sheets import read_sheet
from underfoot.pipeline.photos.projection import place_photos


def laid(folder, terrain=None):
    photos, links = linked(folder)
    drape = Drape([one.camera for one in place_photos(photos, {}, links, terrain)], links)
    by_name = {one.camera.photo.name.rpartition("/")[2]: one for one in drape.photos}
    return drape, lambda name, pixels: by_name[name].to_map(by_name[name].camera.to_ground(np.array(pixels)))


def colour_at(drape, read, east_m, north_m):
    for grid in drape.grids:
        column, row = grid.cells(projected(np.array([build.lonlat(east_m, north_m)]), grid.epsg))[0]
        if 0 <= column < grid.width and 0 <= row < grid.height:
            return drape.sheet(grid, read).picture.getpixel((int(column), int(row)))
    return None


def test_real_photos_meet_at_spots_that_another_program_matched(real_data):
    _, on_map = laid(real_data / "drone/flight-brighton")
    ties = brighton_ties(real_data).items()
    apart_m = np.concatenate([abs(on_map(a, ours) - on_map(b, theirs)) for (a, b), (ours, theirs) in ties])
    assert np.median(apart_m) < 0.2 and np.percentile(apart_m, 95) < 0.7


def test_in_hills_the_mosaic_lies_where_bundle_adjustment_puts_the_ground(real_data):
    drape, on_map = laid(real_data / "drone/flight-tuniu", open_terrain(real_data / "drone/rasters/tuniu_dsm.tif"))
    errors_m = [
        abs(on_map(name.rpartition("/")[2], [point["pixel"]]) - as_complex(projected(lonlat, drape.epsg)))[0]
        for name, known in json.loads((real_data / "drone/expected.json").read_text()).items()
        for point in known["points"]
        if point["kind"] == "terrain" and (lonlat := np.array([[point["lon"], point["lat"]]])).size
    ]
    assert np.median(errors_m) < 2.5 and np.percentile(errors_m, 95) < 7


@pytest.mark.parametrize("yaw_deg", [0, 130])
def test_a_spot_is_drawn_at_its_place_whichever_sheet_it_falls_on(monkeypatch, yaw_deg):
    monkeypatch.setattr(draping, "SHEET", 512)
    camera = camera_of(build.photo(yaw_deg=yaw_deg))
    image = Image.new("RGB", (1000, 800), "blue")
    x, y = camera.to_pixels(np.array([[12.0, -9.0]]))[0].round().astype(int).tolist()
    image.paste("red", (x - 4, y - 4, x + 5, y + 5))
    drape = Drape([camera], [])
    assert len(drape.grids) > 3
    colours = [colour_at(drape, lambda *_: image, east_m, -9) for east_m in (11.5, 12, 12.5)]
    assert colours == [(0, 0, 255, 255), (255, 0, 0, 255), (0, 0, 255, 255)]


def test_the_photo_from_overhead_is_used_unless_it_is_poor():
    cameras = [camera_of(build.photo(name, east_m)) for name, east_m in (("red", 0), ("blue", 15))]

    def read(photo, _):
        return Image.new("RGB", (100, 80), photo.name)

    assert [colour_at(Drape(cameras, []), read, at_m, 0)[0] for at_m in (3, 12)] == [255, 0]
    assert [colour_at(Drape(cameras, [], {"red"}), read, at_m, 0)[0] for at_m in (-20, 3)] == [255, 0]


def test_a_long_levee_costs_only_its_own_band_and_a_photo_from_elsewhere_is_left_out():
    photos = [build.photo(f"{at}", 20 * at, 20 * at) for at in range(100)]
    stray = replace(photos[0], file="stray", pose=replace(photos[0].pose, lon=-120))
    drape = Drape([camera_of(photo) for photo in (*photos, stray)], [])
    assert len(drape.photos) == 100
    assert sum(grid.width * grid.height * grid.cell_m**2 for grid in drape.grids) < 0.15 * 2000**2


def test_an_orthomosaic_keeps_its_pixels_and_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(orthomosaics, "SHEET", 256)
    pixels = np.random.default_rng(0).integers(1, 256, (3, 200, 300), np.uint8)
    path = build.geotiff(tmp_path / "ortho.tif", pixels, 0.02)
    made = make_mosaic(PlacedFlight(build.opened(path).photos, lambda _: path, []), tmp_path, lambda _: None)
    shown = np.hstack([np.asarray(read_sheet(raster.path, 0)) for raster in made.rasters])
    assert np.array_equal(np.moveaxis(shown[..., :3], -1, 0), pixels)
    corner = RasterGrid.from_json(made.rasters[1].metadata["grid"]).metres(np.zeros((1, 2)))[0]
    assert corner == pytest.approx([build.EASTING + 106 * 0.02, build.NORTHING + 2], abs=0.001)


def test_a_thermal_orthomosaic_has_one_range_over_all_its_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(orthomosaics, "SHEET", 256)
    path = build.geotiff(tmp_path / "thermal.tif", np.tile(np.linspace(5, 25, 512, dtype="f4"), (1, 64, 1)), 0.1)
    made = make_mosaic(PlacedFlight(build.opened(path).photos, lambda _: path, []), tmp_path, lambda _: None)
    levels = np.hstack([np.asarray(read_sheet(raster.path, 0))[0, :, 0] for raster in made.rasters])
    assert levels == pytest.approx(np.linspace(0, 255, 512), abs=3)
    assert {raster.metadata["kind"] for raster in made.rasters} == {"thermal"}
