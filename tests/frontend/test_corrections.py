"""A correction changes only what was corrected."""

import json
from datetime import date
from io import BytesIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

from tests.inspections.reports.scenery import yard
from tests.scenes import body, northwards, point, starting_at, write_line
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.intake import drafts, transfers
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import corrections
from underfoot.radar import grid_order

ZIGZAG = {"kind": "grid_layout", "along": "x", "spacing_m": 1, "length_m": 10, "zigzag": True}


@pytest.fixture
def slab(project):
    return assets.create_asset(project, "Slab", "site", grid={"size_m": [10, 10]})


def found(site):
    return {defect.best_finding.line.name[:-4]: (defect.x_m, defect.y_m) for defect in site.defects.all()}


def arrive(draft, name, data):
    transfers.receive(transfers.begin(draft, name, len(data)), 0, BytesIO(data), len(data))


def test_a_file_that_cannot_be_read_keeps_its_place_in_a_grid(send, planted, slab, tmp_path):
    others = [tmp_path / name for name in ("L1.dzt", "L3.dzt", "L3 notes.doc")]
    for path in others:
        path.write_bytes(b"Cut off")
    lines = {f"L{n}.dzt": [point(20)] for n in (2, 4, 10)}
    survey = planted(slab, lines, traces=101, files=others, positioning=ZIGZAG)
    assert found(slab) == {"L2": (8, 1), "L4": (8, 3), "L10": (2, 4)}
    assert not send("survey", survey, "position", spacing_m=2)
    assert found(slab) == {"L2": (8, 2), "L4": (8, 6), "L10": (2, 8)}


def test_a_run_or_a_choice_of_lines_counts_only_the_unread_files_within_it():
    read, unread = ["2", "4", "5", "7"], ["1", "3", "6"]
    assert grid_order.places(["5", "7"], read, unread) == {"5": 0, "7": 2}
    assert grid_order.places(["7", "5", "4"], read, unread) == {"7": 0, "5": 2, "4": 3}
    assert grid_order.places(["4", "7"], read, unread) == {"4": 0, "7": 1}


def test_the_form_remembers_a_layout_through_one_correction_after_another(send, planted, slab):
    survey = planted(slab, {f"L{n}.dzt": [point(10)] for n in range(5)}, traces=101)
    assert not send("survey", survey, "position", first=0, **ZIGZAG | {"turn_after": 3})
    assert not send("survey", survey, "position", spacing_m=2)
    assert not send("survey", survey, "position", x_m=0.5)
    assert found(slab) == {"L0": (1.5, 0), "L1": (9.5, 2), "L2": (1.5, 4), "L3": (0.5, 1), "L4": (2.5, 3)}
    assert "cannot be 0" in send("survey", survey, "position", spacing_m=0)


def test_a_grid_that_the_first_release_stored_can_be_put_right(send, planted, slab, tmp_path):
    (tmp_path / "L1.dzt").touch()
    lines = {f"L{n}.dzt": [point(20)] for n in (0, 2)}
    survey = planted(slab, lines, traces=101, files=[tmp_path / "L1.dzt"], positioning=ZIGZAG)
    connection.check_constraints()  # A table with deferred checks cannot be altered.
    MigrationExecutor(connection).migrate([("inspections", "0001_initial")])
    connection.check_constraints()
    call_command("migrate", verbosity=0)
    assert not send("survey", survey, "position", spacing_m=2)
    assert found(slab) == {"L0": (2, 0), "L2": (2, 4)}


def test_a_resized_grid_stays_on_the_map(send, planted, project):
    site = yard(planted, project, origin={"lon": 5, "lat": 52, "bearing_deg": 30})
    places = [defect.geometry.coords for defect in site.defects.all()]
    assert not send("geometry", site, "shape", source="grid", size_x_m=20, size_y_m=10)
    assets.change_asset(site, grid={"size_m": [20, 12]})
    assert [defect.geometry.coords for defect in site.defects.all()] == places


def test_a_setting_can_be_taken_back_from_a_run_of_lines(send, planted, road):
    survey = planted(road, {f"L{n}.dzt": [] for n in range(3)})
    assert not send("survey", survey, "setup", first=0, last=1, antenna_mhz=900)
    assert "Nothing was changed. To take back" in send("survey", survey, "setup", first=0, last=1, antenna_mhz="")
    assert not send("survey", survey, "setup", first=1, last=2, taken_back=["antenna_mhz"], velocity_m_per_ns="")
    entered = [(line.entered.get("antenna_mhz"), line.entered.get("velocity_m_per_ns")) for line in survey.lines.all()]
    assert entered == [(900, 0.1), (None, None), (None, None)]


@pytest.mark.parametrize("state", ["unreviewed", "confirmed"])
def test_a_rejection_leaves_with_the_survey_that_was_misplaced(planted, road, manager, state):
    planted(road, [body(200, 210)], positioning=starting_at(0), surveyed_on=date(2026, 1, 1))
    void = road.defects.get()
    if state == "confirmed":
        reviews.review(void, manager, state)
    misplaced = planted(road, [body(200, 210)], positioning=starting_at(0), surveyed_on=date(2026, 6, 1))
    reviews.review(road.defects.get(), manager, "rejected", "A manhole")
    corrections.set_setup(misplaced, {"antenna_mhz": 400})
    assert {finding.state for finding in void.findings.all()} == {"rejected"}
    corrections.set_positioning(misplaced, starting_at(200))
    first, second = road.defects.current().order_by("chainage_m")
    assert (first.pk, first.state, second.state) == (void.pk, state, "rejected")
    assert [segment.defect_count for segment in road.segments.all()] == [1, 0, 0, 0]


def test_a_draft_knows_the_files_that_were_never_sent(send, signed_in, road):
    assert not send("upload", road, "upload", paths=json.dumps(["day/a.dzt", "day/b.dzt", "day/c.dzt"]))
    arrive(draft := road.surveys.get(), "day/a.dzt", b"All of it")
    assert signed_in.get(reverse("draft", args=[draft.pk])).context["given"]["unsent"] == ["day/b.dzt", "day/c.dzt"]
    assert ">Unnamed upload</a>" in signed_in.get(reverse("surveys", args=[road.pk])).text
    with pytest.raises(InputError, match=r"never sent: day/b\.dzt and 1 more"):
        drafts.start(draft)
    assert not send("draft", draft, "upload", kind="gps", paths='["day/a.dzt"]')
    assert drafts.read(draft).status == "queued"


def test_a_side_file_that_is_added_later_finds_its_line_in_a_folder(planted, road, manager, work, tmp_path):
    line = write_line(tmp_path / "line.dzt", fixes=northwards(0))
    (side,) = tmp_path.glob("line.[dD][zZ][gG]")
    arrive(draft := drafts.create_draft(road, manager), "day/line.dzt", line.read_bytes())
    arrive(draft, side.name, side.read_bytes())
    planted.scene = {"day/line.dzt": [body(200, 210)]}
    drafts.start(draft)
    work()
    assert road.defects.get().chainage_m == pytest.approx(20.5, abs=0.5)
    assert not draft.files.exclude(error="").exists()


def test_a_new_start_says_what_it_does(send, signed_in, planted, road):
    def said():
        return signed_in.get(reverse("settings", args=[road.pk])).text

    planted(road, [point(100)], positioning=starting_at(0))
    assert not send("settings", road, "chainage", start="K12+000")
    assert "This left 1 radar line with no position" in said()
    posts = "chainage,lat,lon\nK0+000,52,5\nK0+100,53,5\nK0+200,54,5"
    assert not send("settings", road, "markers", typed=posts)
    assert "follows 1 marker. It leaves out 2" in said()
    assert "Its markers decide" in send("settings", road, "chainage", start="K5+000")
    assert not send("settings", road, "chainage", notation="milepost")


def test_lines_cannot_lie_no_distance_apart(send, planted, slab):
    survey = planted(slab, {f"L{n}.dzt": [point(20)] for n in (1, 2)}, traces=101, positioning=ZIGZAG)
    assert send("survey", survey, "position", spacing_m=0)
    assert found(slab) == {"L1": (2, 0), "L2": (8, 1)}
