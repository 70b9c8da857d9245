"""A long line or a flight is shared out, and what is found does not depend on how, or on who finishes first."""

import errno
import json

import pytest
from click.testing import CliRunner

from tests.machines.surveying import write_pipes
from tests.scenes import body, starting_at
from tests.stack import ROAD
from underfoot.analyses import definition
from underfoot.inspections.assets import create_asset
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models import RunItem
from underfoot.inspections.surveying import surveys
from underfoot.pipeline.lines import detection
from underfoot.platform.cli import main
from underfoot.simulation.flight import demo_flight
from underfoot.workers.dispatch import perform

FOUND = ("label", "score", "box", "keypoints", "chainage_m", "offset_m", "depth_m", "velocity_m_per_ns")


@pytest.fixture
def outcome(work):
    def of(survey, order):
        perform("survey", survey.pk)
        items = list(RunItem.objects.filter(run__survey=survey).order_by(order).values_list("pk", flat=True))
        for item in items:
            perform("runitem", item)
        work()
        segments = list(survey.asset.segments.values_list("rating", "coverage"))
        defects = sorted(survey.asset.defects.current().values_list("chainage_m", "label", "seen_in"))
        return len(items), (sorted(survey.findings.values_list(*FOUND), key=repr), defects, segments)

    return of


def test_a_line_in_parts_gives_what_it_gives_whole(project, manager, outcome, monkeypatch, tmp_path):
    def surveyed(name):
        options = {"detectors": ["hyperbola"], "positioning": starting_at(0)}
        return create_survey(create_asset(project, name, "road", ROAD), manager, [line], **options)

    line = write_pipes(tmp_path / "long.dzt", 12)
    count, whole = outcome(one := surveyed("Whole"), "pk")
    monkeypatch.setattr(detection, "PART_SAMPLES", one.lines.get().traces * one.lines.get().samples / 7)
    assert count == 1 and len(whole[0]) > 20
    other = surveyed("In parts")
    assert outcome(other, "-pk") == (7, whole)
    numbered = [list(survey.asset.defects.values_list("number", "chainage_m")) for survey in (one, other)]
    assert numbered[0] == numbered[1] and other.devices == ["CPU"]


def test_a_flight_gives_in_any_order_what_the_command_finds_in_one_piece(project, manager, outcome, tmp_path):
    demo = demo_flight(tmp_path)
    first, second = (
        outcome(
            create_survey(create_asset(project, order, "embankment", demo.geometry), manager, demo.files[:5]), order
        )
        for order in ("pk", "-pk")
    )
    assert first == second and first[1][0]
    printed = CliRunner().invoke(main, ["detect", *map(str, demo.files[:5]), "--detector", "embankment", "--json"])
    whole = sorted((one["lon"], one["lat"], one["score"]) for one in json.loads(printed.stdout)["findings"])
    shared = sorted((*one.geometry.coords, one.score) for one in project.assets.first().defects.current())
    assert shared == [pytest.approx(one, abs=1e-6) for one in whole]


def test_a_survey_that_an_outage_cut_short_is_failed_until_it_is_retried(road, planted, work, monkeypatch):
    def failing(line, *rest, part):
        if line.name == "b.dzt":
            raise OSError(errno.ENOSPC, "No space left on device")
        return working(line, *rest, part=part)

    working, scene = definition.detect_line, {"a.dzt": [body(100, 120)], "b.dzt": [body(500, 520)]}
    monkeypatch.setattr(definition, "detect_line", failing)
    survey = planted(road, scene, positioning=starting_at(0), detectors=["road_voids"])
    assert (survey.status, road.defects.count()) == ("failed", 1)
    assert survey.error.startswith("1 of its 2 jobs could not be finished. The server's disk was full.")
    monkeypatch.setattr(definition, "detect_line", working)
    surveys.retry(survey)
    work()
    survey.refresh_from_db()
    assert (survey.status, survey.error, road.defects.count(), planted.inferences) == ("done", "", 2, 2)


def test_a_part_that_fails_costs_only_its_stretch_even_in_a_rerun(road, planted, work, monkeypatch):
    def failing(line, *rest, part):
        return 1 / 0 if part[0] in (1, 2) else working(line, *rest, part=part)

    def state():
        gaps = [(gap["first_trace"], gap["last_trace"]) for gap in survey.lines.get().not_assessed]
        return gaps, list(road.defects.values_list("number", flat=True))

    monkeypatch.setattr(detection, "PART_SAMPLES", 1000 * 128 / 4)
    working, scene = definition.detect_line, [body(100, 120), body(400, 420), body(900, 920)]
    survey = planted(road, scene, traces=1000, positioning=starting_at(0), detectors=["road_voids"])
    assert state() == ([], [1, 2, 3])
    monkeypatch.setattr(definition, "detect_line", failing)
    surveys.rerun(survey)
    work()
    assert state() == ([(250, 749)], [1, 2, 3])
    monkeypatch.setattr(definition, "detect_line", working)
    surveys.retry(survey)
    work()
    assert (state(), planted.inferences, survey.findings.count()) == (([], [1, 2, 3]), 8, 3)
