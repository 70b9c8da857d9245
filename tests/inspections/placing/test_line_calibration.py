import pytest

from tests.scenes import starting_at
from tests.slabs import PIPES, line_over, pipes_scene, traces_of
from underfoot.detectors.catalogue import DETECTORS
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.placing.recompute import place_asset, place_surveys
from underfoot.inspections.reviewing.marking import adjust_box
from underfoot.inspections.shapes import locked
from underfoot.pipeline.lines.findings import describe_lines
from underfoot.pipeline.lines.searching import search_line
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup
from underfoot.simulation.writers import write_dzt


@pytest.fixture
def files(tmp_path):
    for number in range(3):
        line = line_over(pipes_scene(PIPES[number : number + 2]))
        write_dzt(tmp_path / f"{number}.dzt", [traces_of(line)], line.setup, None)
    return sorted(tmp_path.glob("*.dzt"))


@pytest.fixture
def survey(road, manager, work, files):
    survey = create_survey(road, manager, files, detectors=["hyperbola"], positioning=starting_at(0))
    work()
    return survey


def depths(survey):
    return list(survey.findings.order_by("line__name", "box__0").values_list("depth_m", flat=True))


def test_the_server_and_the_command_share_alike(survey, files):
    with open_lines(files) as opened:
        result = describe_lines([search_line(line, [DETECTORS["hyperbola"]], Setup()) for line in opened.lines])
    assert all(line.measured["shared_velocity"] for line in survey.lines.all())
    assert depths(survey) == pytest.approx([found["depth_m"] for found in result["findings"]], abs=1e-3)


def test_a_moved_box_gives_what_placing_afresh_gives(survey, road, manager):
    finding = survey.findings.first()
    adjust_box(finding, manager, [side + 30 for side in finding.box], version=finding.defect.version)
    after = depths(survey)
    with locked(road.pk) as asset:
        place_asset(asset)
    assert depths(survey) == pytest.approx(after, abs=1e-9)


def test_lines_whose_files_carry_a_date_are_placed(road, planted):
    survey = planted(road, {f"{name}.dzt": [] for name in "abc"})
    survey.lines.update(recorded_at="2026-05-04T09:30:00")
    place_surveys([survey], road)
    assert all(line.measured for line in survey.lines.all())
