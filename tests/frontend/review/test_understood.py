"""What the check before an analysis warns of."""

from datetime import date, datetime

import pytest
from django.urls import reverse
from PIL import Image

from tests.aerial import builders as build
from tests.scenes import starting_at, write_line
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models import Survey
from underfoot.simulation.photo_writer import write_photo


@pytest.fixture
def understood(signed_in, road, manager, work):
    def page(path, **options):
        survey = create_survey(road, manager, [path], **options)
        Survey.objects.filter(pk=survey.pk).update(is_held=True)
        work()
        return signed_in.get(reverse("draft", args=[survey.pk])).text

    return page


def test_it_says_what_a_missing_position_and_date_will_mean(understood, tmp_path):
    bare = understood(write_line(tmp_path / "a.dzt", 101))
    given = understood(write_line(tmp_path / "b.dzt", 102), positioning=starting_at(0), surveyed_on=date(2025, 5, 1))

    assert "rate no segment" in bare and "The files give no date" in bare
    assert "rate no segment" not in given and "Surveyed on 2025-05-01" in given


def test_it_says_what_photos_lack(understood, tmp_path):
    def told(name, pose):
        write_photo(tmp_path / name, Image.new("RGB", (400, 300), "green"), pose, 24, datetime(2026, 3, 14))
        return understood(tmp_path / name, detectors=["embankment"])

    assert "do not state their camera angles" in told("a.jpg", build.pose(pitch_deg=None))
    assert "do not state their" not in told("b.jpg", build.pose())
