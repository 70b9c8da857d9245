import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.slabs import PIPES, line_over, pipes_scene, traces_of
from underfoot.geo.fixes import Fixes
from underfoot.platform.cli import main
from underfoot.simulation.surveys import write_line


def detect(*words):
    return CliRunner().invoke(main, ["detect", *map(str, words), "--detector", "hyperbola"])


@pytest.fixture
def survey(tmp_path):
    """Ten metres due north."""
    traces = np.arange(0.0, 501, 50)
    fixes = Fixes(traces, np.full(11, 5.0), 52 + traces * 0.02 / 111_267, np.full(11, 0.02))
    write_line(tmp_path / "=pipes.dt1", pipes_scene(), fixes)
    return tmp_path / "=pipes.dt1"


def test_findings_have_their_distance_depth_and_place(survey):
    findings = json.loads(detect(survey, "--json").stdout)["findings"]
    for found, (x_m, top_m) in zip(findings, PIPES, strict=True):
        assert (found["source"], found["label"], found["simulated"]) == ("=pipes.dt1", "hyperbola", True)
        assert found["start_m"] < found["position_m"] == pytest.approx(x_m, abs=0.02)
        assert found["depth_low_m"] < top_m < found["depth_high_m"]
        assert (found["lon"], (found["lat"] - 52) * 111_267) == pytest.approx((5, x_m), abs=0.05)


def test_a_bad_file_fails_alone_and_the_csv_holds_no_formula(survey, tmp_path):
    (tmp_path / "empty.dzt").touch()
    result = detect(survey, tmp_path / "empty.dzt", "--output", tmp_path / "out.csv")
    assert result.exit_code == 1
    assert "empty.dzt" in result.stderr
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["source"] for row in rows] == ["./=pipes.dt1"] * 4


def test_a_known_depth_calibrates_and_one_far_from_any_finding_is_refused(survey):
    found = json.loads(detect(survey, "--known-depth", 4.1, 0.9, "--json").stdout)["findings"][1]
    assert (found["depth_m"], found["velocity_source"]) == (0.9, "calibrated")
    assert "no finding within" in detect(survey, "--known-depth", 2.7, 0.9).stderr


def test_a_picture_is_answered_in_its_own_pixels_and_in_metres_only_when_given_a_scale(tmp_path):
    values = traces_of(line_over(pipes_scene()))
    grey = (127 + 700 * (values - values.mean(axis=0)).T).clip(0, 255).astype(np.uint8)
    Image.fromarray(np.pad(grey, ((10, 0), (30, 0)), constant_values=255)).save(tmp_path / "scan.png")
    findings = json.loads(detect(tmp_path / "scan.png", "--json").stdout)["findings"]
    assert [found["apex"][0] for found in findings] == pytest.approx([30 + x_m / 0.02 for x_m, _ in PIPES], abs=2)
    assert {(found["position_m"], found["depth_m"], found["lat"]) for found in findings} == {(None, None, None)}
    scaled = json.loads(detect(tmp_path / "scan.png", "--length-m", 10, "--time-window-ns", 36, "--json").stdout)
    assert [found["position_m"] for found in scaled["findings"]] == pytest.approx([x_m for x_m, _ in PIPES], abs=0.05)


def test_detection_loads_neither_torch_nor_django(survey):
    script = (
        "import sys; from underfoot.platform.cli import main; main(sys.argv[1:], standalone_mode=False); "
        "assert not {'torch', 'django'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "detect", survey, "--detector", "hyperbola"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "4 findings on 1 line" in done.stdout


def test_simulated_lines_come_with_their_answers(tmp_path):
    CliRunner().invoke(main, ["simulate", "--detector", "grounding_lines", "--output", str(tmp_path), "--seed", "6"])
    answers = json.loads(next(tmp_path.glob("*.json")).read_text())
    result = CliRunner().invoke(
        main, ["detect", str(next(tmp_path.glob("*.dzt"))), "--detector", "grounding_lines", "--json"]
    )
    true_m = [target["start_m"] for target in answers["targets"] if target["start_m"] > 0]
    found_m = np.array([found["position_m"] for found in json.loads(result.stdout)["findings"]])
    assert len(true_m) == 2
    assert all(np.abs(found_m - x_m).min() < 0.05 for x_m in true_m)


def test_short_lines_searched_side_by_side_give_what_they_give_in_turn(real_data, monkeypatch):
    def searched(threads):
        monkeypatch.setenv("UNDERFOOT_THREADS", threads)
        return json.loads(detect(real_data / "raw/ids-botticino-grid", "--detector", "road_voids", "--json").stdout)

    in_turn = searched("1")
    assert len(in_turn["lines"]) == 8 and in_turn["findings"]
    assert searched("4") == in_turn
