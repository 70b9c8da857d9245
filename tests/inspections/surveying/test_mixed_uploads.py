"""Each file of an upload is taken for one thing."""

import shutil

import numpy as np
from openpyxl import Workbook

from tests.aerial import builders as build
from tests.scenes import point
from underfoot.inspections import assets
from underfoot.inspections.intake import uploads


def test_a_terrain_model_is_no_line_and_a_copy_no_second_photo(project, manager, work, marks, tmp_path):
    levee = assets.create_asset(project, "Levee", "embankment")
    photo = build.drone_jpeg(tmp_path / "DJI_1.JPG")
    elevations_m = np.random.default_rng(0).normal(20, 1, (1, 200, 200)).astype(np.float32)
    files = [
        photo,
        shutil.copy(photo, tmp_path / "DJI_1 (1).JPG"),
        build.geotiff(tmp_path / "dsm.tif", elevations_m, 2),
    ]
    survey = uploads.create_survey(levee, manager, files)
    work()
    survey.refresh_from_db()

    assert (survey.lines.count(), survey.photos.get().name, survey.terrain_name) == (0, "DJI_1.JPG", "dsm.tif")
    assert survey.read_warnings == ["DJI_1 (1).JPG: it is a copy of DJI_1.JPG, and is left out."]


def test_a_workbook_among_the_files_is_the_track_and_notes_are_not(planted, road, tmp_path):
    book = Workbook()
    for row in (("Trace No.", "Longitude", "Latitude"), (0, 5, 52.0008987), (1000, 5, 52.0017974)):
        book.active.append(row)
    book.save(tmp_path / "rover.xlsx")
    (tmp_path / "notes.txt").write_text("Dry, 14 degrees")
    planted(road, [point(100)], files=[tmp_path / "rover.xlsx", tmp_path / "notes.txt"])

    assert round(road.defects.get().chainage_m) == 110
