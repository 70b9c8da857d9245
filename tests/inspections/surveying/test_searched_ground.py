"""Ground is clear only by a search that was made, could have seen, and is shown."""

# ruff: noqa: F811
from datetime import date, datetime

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from PIL import Image

from tests.aerial import builders as build
from tests.inspections.maps.reading import tiled
from tests.inspections.surveying.test_flights import fly, levee  # noqa: F401
from tests.scenes import ENTERED, body, starting_at
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import corrections, surveys
from underfoot.simulation.photo_writer import write_photo
from underfoot.workers.dispatch import perform

STOPS_M = (20, 50, 80, 110, 140, 170, 200)
BOILS = [(40, -12, 2), (150, -12, 2)]


def ratings(asset):
    return [segment.rating for segment in asset.segments.all()]


def search(survey, photos):
    """Read it, and do the jobs of its first few photos."""
    perform("survey", survey.pk)
    for item in survey.runs.latest().items.all()[:photos]:
        perform("runitem", item.pk)


def test_a_second_run_that_is_cancelled_late_shows_what_it_found(levee, fly, work):
    survey = fly(BOILS, STOPS_M, finish=False)
    search(survey, 0)
    search(surveys.rerun(surveys.cancel(survey)), 6)
    assets.change_asset(levee, water_side="left")  # Any placement meanwhile.
    assert "no_finding" not in ratings(levee)
    surveys.cancel(survey)
    assert (ratings(levee), levee.defects.current().count()) == (["verify", "verify"], 2)
    references = {one.reference for one in levee.defects.current()}
    surveys.retry(survey)
    work()
    assert {one.reference for one in levee.defects.current()} == references
    assert survey.findings.count() == 4


def test_photos_that_a_cancel_left_out_do_not_look_clear(levee, fly, client, manager):
    survey = fly([], finish=False)
    search(survey, 1)
    surveys.cancel(survey)
    client.force_login(manager)
    assert client.get(f"/surveys/{survey.pk}/").text.count('<span class="muted">Not searched</span>') == 2
    drawn = tiled(client, levee, 14, build.lonlat(50, 0))["footprints"]
    assert sorted(one["style"] for one in drawn) == ["footprint unsearched"] * 2 + ["footprint visible"]


def test_a_thermal_flight_is_not_said_to_have_been_searched(fly, client, manager, tmp_path):
    survey = fly([], (), [build.tagged(tmp_path / "t.jpg", xmp=build.elements(ImageSource="InfraredCamera"))])
    client.force_login(manager)
    page = client.get(f"/surveys/{survey.pk}/").text
    assert "Searched on" not in page and "1 photo was not searched" in page


def test_damaged_and_black_photos_do_not_miss_a_confirmed_boil(levee, fly, manager, tmp_path):
    fly([(40, -12, 2)], (20, 50))
    reviews.review(levee.defects.get(), manager, "confirmed")
    damaged = build.drone_jpeg(tmp_path / "damaged.jpg", (1000, 750), east_m=40)
    data = damaged.read_bytes()
    damaged.write_bytes(data[: len(data) // 4] + bytes(len(data) // 2) + data[len(data) // 4 + len(data) // 2 :])
    write_photo(tmp_path / "black.jpg", Image.new("RGB", (1000, 750)), build.pose(50), 24, datetime(2026, 3, 15))
    later = fly([], (170,), [damaged, tmp_path / "black.jpg"], surveyed_on=date(2026, 3, 15))
    assert levee.defects.get().change == "not_resurveyed"
    reasons = dict(later.photos.values_list("name", "not_assessed"))
    assert "damaged" in reasons["damaged.jpg"] and reasons["black.jpg"] == "100% of it is too dark"


@pytest.mark.parametrize(("height_m", "is_fine_enough"), [(200, False), (50, True)])
def test_a_pitch_that_is_entered_later_clears_nothing_until_a_search_at_that_scale(
    levee, manager, work, marks, tmp_path, height_m, is_fine_enough
):
    video = [build.video(tmp_path / "v.mp4", 8), build.subtitles(tmp_path / "v.SRT", range(0, 200, 5), more="")]
    subtitles = video[1].read_text().replace("rel_alt: 40.000", f"rel_alt: {height_m}")
    video[1].write_text(subtitles.replace("focal_len: 24.00", "focal_len: 85.00"))
    survey = create_survey(levee, manager, video)
    work()
    corrections.set_flight(survey, {"pitch_deg": -90})
    assert not levee.segments.filter(coverage__gt=0).exists() and not survey.photos.exclude(assessed=None).exists()
    assert all(("run again" in one.not_assessed) == is_fine_enough for one in survey.photos.all())
    surveys.rerun(survey)
    work()
    assert survey.photos.exclude(assessed=None).exists() == is_fine_enough


def test_a_small_correction_keeps_a_search_and_a_wrong_one_can_be_taken_back(levee, fly, tmp_path):
    bare = tmp_path / "bare.jpg"
    write_photo(bare, Image.new("RGB", (1000, 750), "green"), build.pose(50, height_m=None), 24, datetime(2026, 3, 14))
    survey = fly([], (), [bare], flight={"height_m": 50})
    for height_m, counts in ((53, True), (90, False), (50, True)):
        corrections.set_flight(survey, {"height_m": height_m})
        assert (levee.segments.first().coverage > 0) == counts


def test_what_a_rerun_leaves_out_clears_no_ground(levee, fly, planted, work, tmp_path):
    fly([(40, -12, 2)], finish=False).delete()
    photos = [tmp_path / f"{at_m}.jpg" for at_m in (20, 50, 80)]
    survey = planted(levee, [body(500, 510)], files=photos, positioning=starting_at(100), setup=ENTERED)
    assert ratings(levee) == ["verify", "verify"]
    for detector, expected in (("road_voids", ["not_assessed", "verify"]), ("embankment", ["verify", "not_assessed"])):
        surveys.rerun(survey, [detector])
        work()
        assert ratings(levee) == expected


def test_a_rerun_with_nothing_to_search_is_refused(road, planted, fly):
    for survey, detector in ((planted(road, []), "embankment"), (fly([]), "road_voids")):
        with pytest.raises(InputError, match="so choose"):
            surveys.rerun(survey, [detector])
        survey.refresh_from_db()
        assert survey.status == "done"


def test_flights_that_the_first_release_stored_keep_their_searches(levee, fly, work):
    finished = fly([], (20, 50, 80))
    cancelled = fly(BOILS, STOPS_M[3:], finish=False)
    search(cancelled, 3)
    cancelled.photos.filter(name__in=["140.jpg", "170.jpg"]).update(
        searched=finished.photos.first().searched, not_assessed=""
    )
    connection.check_constraints()  # A table with deferred checks cannot be altered.
    MigrationExecutor(connection).migrate([("inspections", "0001_initial")])
    connection.check_constraints()
    call_command("migrate", verbosity=0)

    assets.change_asset(levee, water_side="left")
    assert ratings(levee) == ["no_finding", "not_assessed"]
    work()
    assert ratings(levee) == ["no_finding", "verify"]
