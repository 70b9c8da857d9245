"""A survey's pages before and during its run."""

from io import BytesIO

from django.urls import reverse

from tests.aerial.builders import drone_jpeg, tagged
from tests.scenes import body, write_line
from underfoot.inspections.intake import drafts, transfers
from underfoot.inspections.intake.uploads import create_survey


def test_a_run_is_cancelled_and_tried_again(signed_in, planted, road, manager, work, tmp_path):
    planted(road, [body(100, 120)])
    survey = create_survey(road, manager, [write_line(tmp_path / "line.dzt", traces=500)])
    address = reverse("survey", args=[survey.pk])
    assert "Waiting for a worker" in signed_in.get(address).text

    assert "It was cancelled" in signed_in.post(address, {"action": "cancel"}, follow=True).text
    work()
    assert not survey.findings.exists()

    signed_in.post(address, {"action": "retry"})
    work()
    assert "1 finding on 1 line" in signed_in.get(address).text


def test_a_flight_is_summed_up_before_its_run_and_the_wrong_asset_is_noticed(signed_in, road, manager, work, tmp_path):
    draft = drafts.create_draft(road, manager, detectors=["embankment"])
    tagged(tmp_path / "phone.jpg", gps=False)
    for path in (drone_jpeg(tmp_path / "drone.jpg"), tmp_path / "phone.jpg"):
        size = path.stat().st_size
        transfers.receive(transfers.begin(draft, path.name, size), 0, BytesIO(path.read_bytes()), size)
    drafts.read(draft)
    address = reverse("survey", args=[draft.pk])
    assert "Waiting for a worker" in signed_in.get(address, follow=True).text

    work()
    page = signed_in.get(address, follow=True).text
    assert "2 photos</strong>, of which 1 with no position" in page
    assert "Is this the right asset?" in page
