"""Flights along a levee that runs 200 m east, with its water to the north. White marks stand for boils."""

from datetime import date, datetime, timedelta
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.aerial import builders as build
from underfoot.inspections import assets
from underfoot.inspections.alerts import gathering
from underfoot.inspections.browsing import evidence, timelines
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.maps import sheet
from underfoot.inspections.models import RunItem
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.presentation.scopes import WHOLE
from underfoot.inspections.reports import plans
from underfoot.inspections.reviewing import checks, marking, reviews
from underfoot.inspections.surveying import corrections, runs, surveys
from underfoot.simulation.flight import demo_flight
from underfoot.simulation.photo_writer import write_photo
from underfoot.workers.dispatch import perform

approx = pytest.approx
SIZE, PIXEL_M = (1000, 750), 50 / (24 / 43.267 * 1250)


@pytest.fixture
def levee(project):
    line = {"type": "LineString", "coordinates": [build.lonlat(0, 0), build.lonlat(200, 0)]}
    return assets.create_asset(project, "Levee", "embankment", line, water_side="left")


@pytest.fixture
def fly(levee, manager, work, marks, tmp_path):
    def flight(boils, stops_m=(20, 50, 80), extra=(), *, finish=True, hour=9, **options):
        files = [tmp_path / f"{at_m}.jpg" for at_m in stops_m]
        for path, at_m in zip(files, stops_m, strict=True):
            image = Image.new("RGB", SIZE, "green")
            for east_m, north_m, size_m in boils:
                middle = np.divide(SIZE, 2) + np.array([east_m - at_m, -north_m]) / PIXEL_M
                corners = np.array([middle - size_m / PIXEL_M / 2, middle + size_m / PIXEL_M / 2])
                image.paste("white", corners.round().astype(int).ravel().tolist())
            write_photo(path, image, build.pose(at_m), 24, datetime(2026, 3, 14, hour, 30))
        survey = create_survey(levee, manager, [*files, *extra], **options)
        if finish:
            work()
            survey.refresh_from_db()
        return survey

    return flight


def test_sightings_become_one_defect_with_its_size_chainage_and_side(levee, fly):
    survey = fly([(40, -12, 2), (70, 15, 1)])
    assert (survey.status, survey.detectors, survey.surveyed_on) == ("done", ["embankment"], date(2026, 3, 14))
    land, water = levee.defects.current().order_by("chainage_m")
    assert (land.chainage_m, land.offset_m, land.length_m) == approx((40, 12, 2), abs=0.3)
    assert (land.side, water.side, land.seen_in, land.findings.count()) == ("land", "water", 2, 2)
    assert land.score > 0.7 and land.uncertainty_m > 1
    assert (land.rating, land.due_days) == ("verify", 0)
    assert [segment.assessment for segment in levee.segments.all()] == ["assessed", "partly_assessed"]
    assert Image.open(BytesIO(evidence.crop(land.best_finding))).getpixel((320, 240))[0] > 200

    assets.change_asset(levee, water_side="right")
    assert levee.defects.get(pk=land.pk).side == "water"


def test_two_flights_of_one_day_go_by_their_hours_and_not_by_their_uploads(levee, fly):
    evening = fly([(40, -12, 4)], hour=17)
    morning = fly([(40, -12, 1)], (20, 50, 80, 110, 140, 170, 200), hour=6)
    boil = levee.defects.current().get()
    assert (boil.change, boil.length_m) == ("grown", approx(4, abs=0.3))
    assert [step.survey for step in timelines.timeline(boil)] == [morning, evening]
    assert [segment.last_seen for segment in levee.segments.all()] == ["2026-03-14 17:30", "2026-03-14 06:30"]


def test_a_photo_left_on_the_memory_card_neither_dates_the_flight_nor_frames_its_maps(levee, fly, tmp_path):
    stray = tmp_path / "old.jpg"
    write_photo(stray, Image.new("RGB", SIZE, "green"), build.pose(90_000), 24, datetime(2025, 7, 1, 8))
    survey = fly([(40, -12, 2)], extra=[stray])
    assert survey.when == "2026-03-14 09:30"
    assert any(warning.startswith("1 of 4 photos lie far from Levee") for warning in survey.warnings)
    assert sheet._globe_boxes(levee)["whole"][2] == approx(build.lonlat(200, 0)[0], abs=1e-4)
    plan = next(plans.plans(levee, WHOLE))
    assert {"K0+000", "K0+100", "K0+200"} <= {label.text for label in plan.labels}


def test_suspects_show_while_the_flight_is_running_and_keep_their_reviews(levee, fly, manager, work):
    survey = fly([(40, -12, 2)], finish=False)
    perform("survey", survey.pk)
    assert survey.photos.exclude(footprint=None).count() == 3
    perform("runitem", RunItem.objects.first().pk)
    assert [segment.assessment for segment in levee.segments.all()] == ["partly_assessed", "not_surveyed"]
    early = levee.defects.get()
    reviews.review(early, manager, "confirmed", label="leakage")
    work()
    surveys.rerun(survey)
    work()
    late = levee.defects.current().get()
    assert (late.pk, late.state, late.label, late.seen_in) == (early.pk, "confirmed", "leakage", 2)


def test_thermal_and_damaged_photos_are_shown_but_clear_no_ground(levee, fly, tmp_path):
    thermal = build.tagged(tmp_path / "t.jpg", xmp=build.elements(ImageSource="InfraredCamera"))
    cut = build.drone_jpeg(tmp_path / "cut.jpg", SIZE, east_m=150)
    cut.write_bytes(cut.read_bytes()[:4000])
    (tmp_path / "note.doc").write_text("Wet")
    survey = fly([], (20,), [thermal, cut, tmp_path / "note.doc"])
    photo = survey.photos.get(kind="thermal")
    assert photo.position and "thermal" in photo.not_assessed and evidence.picture(photo)
    assert survey.status == "done" and survey.photos.get(name="cut.jpg").not_assessed
    assert [segment.assessment for segment in levee.segments.all()] == ["partly_assessed", "could_not_be_assessed"]
    assert sum("note.doc" in warning for warning in survey.warnings) == 1


def test_video_and_orthomosaics_are_photos_too(levee, fly, tmp_path):
    pixels = np.full((3, 600, 600), 40, np.uint8)
    pixels[:, 290:310, 290:310] = 255
    video = [build.video(tmp_path / "v.mp4", 4), tmp_path / "v.SRT"]
    build.subtitles(video[1], np.arange(20) * 4 + 100, more="")
    survey = fly([], (), [*video, build.geotiff(tmp_path / "m.tif", pixels, 0.05)])
    assert {photo.file for photo in survey.photos.all()} == {"v.mp4", "m.tif"}
    assert [file.error for file in survey.files.all()] == [""] * 3
    assert (levee.defects.get().placed_by, levee.defects.get().length_m) == ("orthomosaic", approx(1, abs=0.1))
    corrections.set_flight(survey, {"pitch_deg": -90})
    assert all(
        photo.pose is None or photo.pose.pitch_deg == -90 for photo in (one.record for one in survey.photos.all())
    )


def test_a_boil_has_a_history_and_soil_in_its_water_means_act_now(levee, fly, manager):
    fly([(40, -12, 1), (25, -18, 1), (100, -12, 1)])
    fly([(40.8, -12.5, 2)], (20, 50), surveyed_on=date(2026, 3, 15))
    gone, boil, beyond = levee.defects.current().order_by("chainage_m")
    assert [one.change for one in (gone, boil, beyond)] == ["not_seen_again", "grown", "not_resurveyed"]
    for defect, carries_soil, rating in ((gone, False, "monitor"), (boil, True, "act_now")):
        checks.record_check(defect, manager, "as_reported", carries_soil=carries_soil)
        assert levee.defects.get(pk=defect.pk).rating == rating


def test_a_missed_boil_can_be_marked(levee, fly, manager):
    photo = fly([], (50,)).photos.get()
    defect = marking.add_finding(photo, manager, "leakage", [480, 500, 520, 540]).defect
    assert (defect.state, defect.side, defect.chainage_m) == ("confirmed", "land", approx(50, abs=0.2))


def test_the_simulated_flight_has_its_wrong_headings_put_right(project, manager, work, marks, monkeypatch, tmp_path):
    monkeypatch.setattr("underfoot.pipeline.photos.scanning.find_hazards", lambda *_, **__: [])
    demo = demo_flight(tmp_path)
    levee = assets.create_asset(project, demo.asset_name, "embankment", demo.geometry, water_side=demo.water_side)
    survey = create_survey(levee, manager, demo.files[7:13])
    work()
    turns = [abs(photo.used["pose"]["yaw_deg"] - photo.read["pose"]["yaw_deg"]) for photo in survey.photos.all()]
    assert turns == approx([0] * 3 + [180] * 3, abs=8)


def test_fifty_suspects_that_show_one_photo_after_another_make_two_messages(levee, fly, manager, work, monkeypatch):
    monkeypatch.setattr(runs, "SHOW_EVERY", timedelta())
    monkeypatch.setattr(runs, "SHOWING_SHARE", 1e9)
    manager.email = "manager@example.org"
    manager.save()
    gathering.subscribe(manager, "at_once", Event.Kind.values)
    places = [(east_m, north_m) for east_m in range(10, 200, 20) for north_m in (-22, -11, 0, 11, 22)]
    boils = [(*place, 1) for place in places + np.random.default_rng(0).uniform(-1, 1, (50, 2))]
    survey = fly(boils, stops_m=(20, 60, 100, 140, 180), finish=False)
    perform("survey", survey.pk)
    for item in RunItem.objects.all():
        perform("runitem", item.pk)
        gathering.gather()
    assert manager.deliveries.get().kinds[0] == "urgent_suspect"
    work()
    gathering.gather()

    told = Event.objects.filter(kind="urgent_suspect", deliveries__user=manager)
    assert sorted(one["id"] for event in told for one in event.values["defects"]) == [
        x.pk for x in levee.defects.open()
    ]
    assert (levee.defects.open().count(), told.count(), manager.deliveries.count()) == (50, 4, 2)
