"""On the server, photos are separate jobs. They share their ground as they do for the command."""

import pytest

from tests.aerial.builders import opened
from tests.pipeline.photos.surveys import lonlat, write_survey
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models import RunItem
from underfoot.inspections.surveying import surveys
from underfoot.pipeline.photos.flights import describe_flight
from underfoot.workers.dispatch import perform


@pytest.fixture
def levee(project):
    line = {"type": "LineString", "coordinates": [lonlat(20, 5), lonlat(80, 5)]}
    return assets.create_asset(project, "Levee", "embankment", line, water_side="left")


def test_a_blurred_photo_is_made_good_after_a_cancel_and_again_in_a_second_run(levee, manager, work, marks, tmp_path):
    (folder := tmp_path / "flight").mkdir()
    survey = create_survey(levee, manager, write_survey(folder, blurred=(1, 2, 3)))
    perform("survey", survey.pk)
    for item in RunItem.objects.all():
        perform("runitem", item.pk)
    perform("survey", survey.pk)
    assert RunItem.objects.filter(share__is_further=True, status="queued").exists()
    surveys.cancel(survey)
    before = {photo.name: photo.assessed.area for photo in survey.photos.exclude(assessed=None)}
    surveys.retry(survey)
    work()
    assert survey.photos.get(name="7.jpg").assessed.area > before["7.jpg"]
    assert [segment.assessment for segment in levee.segments.all()] == ["assessed"]

    by_command = describe_flight(opened(folder))["findings"]
    defects = dict(levee.defects.current().values_list("number", "seen_in"))
    assert sorted(defects.values()) == sorted(one["seen_in"] for one in by_command)
    surveys.rerun(survey)
    work()
    survey.refresh_from_db()
    assert survey.status == "done"
    assert set(levee.defects.current().values_list("number", flat=True)) == set(defects)
