"""What changed: a suspect's place in other flights and by the other camera, and the mosaics that show its ground."""

from datetime import date
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.aerial import builders as build
from tests.aerial.thermal_files import dji_jpeg
from tests.inspections.reports.scenery import issued, pdf_pages
from tests.inspections.surveying.test_flights import fly, levee  # noqa: F401
from tests.inspections.surveying.two_flights import LEVEE, two_flights
from underfoot.errors import InputError
from underfoot.inspections import assets, storage
from underfoot.inspections.browsing import evidence, worklist
from underfoot.inspections.browsing.other_views import other_views, view_jpeg
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.maps import mosaics
from underfoot.inspections.reviewing import marking, reviews
from underfoot.inspections.surveying import corrections

# ruff: noqa: F811
NEXT_DAY, THIRD_DAY = date(2026, 3, 15), date(2026, 3, 16)


def told(defect):
    defect.refresh_from_db()
    return [(view.relation, view.photo.survey, view.outcome) for view in other_views(defect.best_finding)]


def grey(jpeg):
    return np.asarray(Image.open(BytesIO(jpeg)).convert("L"), float)


def thermal_frame(path, east_m):
    """Its middle is warm."""
    values = np.full((512, 640), 19_000)
    values[246:266, 310:330] = 19_400
    return dji_jpeg(path, values, pose=build.pose(east_m, -12))


def test_the_previous_flight_is_matched_to_the_crop_though_its_fixes_were_out(
    project, manager, work, monkeypatch, tmp_path
):
    monkeypatch.setattr("underfoot.pipeline.photos.scanning.find_hazards", lambda *_, **__: [])
    asset = assets.create_asset(project, "Levee", "embankment", LEVEE)
    _, later = (create_survey(asset, manager, files) for files in two_flights(tmp_path))
    work()
    finding = marking.add_finding(later.photos.first(), manager, "leakage", [800, 600, 860, 660])
    (view,) = other_views(finding)
    now, then = (grey(jpeg)[40:150, 40:600] for jpeg in (evidence.crop(finding), view_jpeg(finding, view.photo)))
    assert np.corrcoef(now.ravel(), then.ravel())[0, 1] > 0.6


def test_each_suspect_is_shown_where_the_last_flight_over_it_saw_it_or_not(levee, fly, manager, work):
    first = fly([(25, -12, 1), (60, -18, 1)], (20, 50))
    fly([], (170,), surveyed_on=NEXT_DAY)
    last = fly([(25, -12, 1), (45, -12, 1), (110, -12, 1)], (20, 50, 110), surveyed_on=THIRD_DAY)
    old, new, gone, beyond = levee.defects.current().order_by("chainage_m")
    assert told(old) == [("earlier", first, "found")]
    assert told(new) == [("earlier", first, "not_detected")]
    assert told(gone) == [("later", last, "not_detected")]
    assert told(beyond) == []
    assert grey(view_jpeg(old.best_finding, other_views(old.best_finding)[0].photo))[240, 320] > 200
    assert "Previous flight, 2026-03-14 09:30. Searched, and it was not detected." in " ".join(
        pdf_pages(issued(levee, manager, work, "pdf").path.read_bytes())
    )
    with pytest.raises(InputError, match="same asset"):
        first.asset = assets.create_asset(levee.project, "Other", "embankment", LEVEE)
        view_jpeg(old.best_finding, first.photos.first())


def test_a_suspect_that_was_given_another_class_is_not_said_to_have_gone_undetected(levee, fly, manager):
    first = fly([(25, -12, 1)], (20,))
    reviews.review(levee.defects.get(), manager, "confirmed", label="erosion")
    fly([(25, -12, 1)], (20,), surveyed_on=NEXT_DAY)
    assert told(levee.defects.exclude(label="erosion").get()) == [("earlier", first, "reclassified")]


def test_compare_shows_the_spot_in_the_flight_that_has_no_finding_there(levee, fly, manager, client):
    first = fly([(15, -12, 1)], (20,))
    later = fly([(35, -12, 1)], (20,), surveyed_on=NEXT_DAY)
    client.force_login(manager)
    page = client.get(f"/assets/{levee.pk}/compare/").text
    for defect, survey in zip(levee.defects.order_by("chainage_m"), (later, first), strict=True):
        address = f"/api/v1/findings/{defect.best_finding_id}/view/?photo={survey.photos.get().pk}"
        assert f'src="{address}"' in page and client.get(address)["Content-Type"] == "image/jpeg"


def test_what_is_new_or_has_grown_comes_first_in_the_queue(levee, fly):
    fly([(25, -12, 1), (40, -18, 1)], (20, 50))
    fly([(25, -12, 1), (40, -18, 2), (70, -12, 1)], (20, 50), surveyed_on=NEXT_DAY)
    levee.defects.filter(last_change="new").update(due_days=1, score=0.1)
    assert [one.last_change for one in worklist.queue(levee.defects)] == ["grown", "new", "persisting"]


def test_a_suspect_has_its_thermal_view_and_a_thermal_mark_its_visible_one(levee, fly, manager, tmp_path):
    visible = fly([(40, -12, 1)], (50,))
    thermal = fly([], (), [thermal_frame(tmp_path / "DJI_0001_T.JPG", 40)])
    boil = levee.defects.get()
    assert [one[1:] for one in told(boil)] == [(thermal, "sensor_values")]
    shown = grey(view_jpeg(boil.best_finding, thermal.photos.get()))
    assert shown[240, 320] > 240 and shown[240, 420] < 15

    mark = marking.add_finding(thermal.photos.get(), manager, "leakage", [500, 246, 520, 266]).defect
    assert (mark.rating, mark.side) == ("verify", "land") and told(mark)[0][1:] == (visible, "not_detected")
    assert not thermal.covers["assessed_cover"]["intervals_m"]
    fly([], (50,), surveyed_on=NEXT_DAY)
    assert [one.change for one in levee.defects.order_by("number")] == ["not_seen_again", "not_resurveyed"]


def test_a_mosaic_is_made_again_when_its_photos_move_and_not_after_a_review(
    levee, fly, manager, work, django_capture_on_commit_callbacks
):
    survey = fly([(40, -12, 1)], (20, 50))
    made = survey.results.get()
    assert [(one["result"], one["kind"]) for one in mosaics.listing(levee)["mosaics"]] == [(made.pk, "draped")]
    reviews.review(levee.defects.get(), manager, "confirmed", label="burrow")
    assert survey.results.get() == made
    with django_capture_on_commit_callbacks(execute=True):
        corrections.set_flight(survey, {"take_off_m": 3})
    assert mosaics.listing(levee) == {"mosaics": [], "waiting": [survey.pk], "failed": []}
    work()
    assert [one.name for one in storage.walk(f"rasters/{survey.key}")] == list(survey.results.get().stored_files())


def test_a_damaged_photo_leaves_a_gap_in_the_mosaic_and_does_not_fail_it(fly, tmp_path):
    cut = build.drone_jpeg(tmp_path / "cut.jpg", (1000, 750), east_m=150)
    cut.write_bytes(cut.read_bytes()[:4000])
    (sheet,) = mosaics.sheets(fly([], (20,), [cut]).results.get())
    assert max(lon for lon, _ in sheet["grid"]["corners"]) < build.lonlat(60, 0)[0]
