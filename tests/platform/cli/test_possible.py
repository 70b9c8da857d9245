"""`underfoot detect`, with scripted detections."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from tests.scenes import body, northwards, point, write_line
from underfoot.pipeline.lines import searching
from underfoot.pipeline.lines.detection import LineResult
from underfoot.platform.cli import main
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.simulation.writers import write_rd3

SETUP = ["--velocity-m-per-ns", 0.1, "--time-zero-ns", 0, "--antenna-separation-m", 0]
FAINT = body(100, 120, score=0.3)


@pytest.fixture
def detect(monkeypatch):
    def run(paths, scene, *words):
        def detect_line(line, detector, *_, **__):
            own = [one for one in scene if one.label in detector.labels]
            clear, weak = (tuple(one for one in own if (one.score < 0.5) == is_weak) for is_weak in (False, True))
            return LineResult(clear, (), Signal(10.0, faded_sample=80), weak)

        monkeypatch.setattr(searching, "detect_line", detect_line)
        words = ["detect", *paths, "--detector", "road_voids", "--detector", "hyperbola", *SETUP, *words]
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in words else result.stdout

    return run


def labels(path):
    return [row["label"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]


def test_possible_findings_are_kept_apart_and_swallow_no_finding(detect, tmp_path):
    line = [write_line(tmp_path / "a.dzt")]
    scene = [FAINT, point(110, depth_m=0.55), point(112, depth_m=0.6, score=0.3), point(700, depth_m=1.4, score=0.3)]
    result = detect(line, scene, "--json")
    assert [(one["label"], one["trace"]) for one in result["findings"]] == [("hyperbola", 110)]
    assert [(one["label"], one["depth_m"]) for one in result["possible"]] == [("void", 0.5), ("hyperbola", 1.4)]
    assert result["possible"][0].keys() == result["findings"][0].keys()
    assert [one["below_reach"] for one in (*result["findings"], *result["possible"])] == [False, False, True]
    printed = detect(line, scene)
    assert "1 came from below the depth that was assessed" in printed
    assert all(words in printed for words in ("possible void", "1 finding on 1 line", "2 possible findings"))

    assert "out.possible.csv" in detect(line, scene, "--output", tmp_path / "out.csv")
    assert labels(tmp_path / "out.csv") == ["hyperbola"]
    assert labels(tmp_path / "out.possible.csv") == ["possible void", "possible hyperbola"]
    detect(line, [], "--output", tmp_path / "out.csv")
    assert labels(tmp_path / "out.possible.csv") == []


@pytest.mark.parametrize(
    ("east_m", "seed", "found"), [(1, 1, 2), (1, 0, 0), (3, 1, 0), (None, 1, 0)], ids=["pass", "copy", "lane", "no GPS"]
)
def test_only_another_pass_over_the_same_place_makes_a_finding(detect, tmp_path, east_m, seed, found):
    first = write_line(tmp_path / "a.dzt", fixes=east_m and northwards(0))
    second = write_line(tmp_path / "b.dzt", fixes=east_m and northwards(0, east_m), seed=seed)
    result = detect([first, second], [FAINT], "--json")
    assert [one["corroborated"] for one in result["findings"]] == [True] * found
    assert len(result["possible"]) == 2 - found


def test_channels_of_one_file_need_no_position(detect, tmp_path):
    write_rd3(tmp_path / "line.rd3", [np.random.default_rng(0).normal(0, 0.05, (600, 128))], Setup(0.25, 0.1, 400))
    with (tmp_path / "line.rad").open("a") as header:
        header.write("NUMBER_OF_CH:2\nCH_X_OFFSETS:0 0.5\n")
    assert [one["channel"] for one in detect([tmp_path / "line.rd3"], [FAINT], "--json")["findings"]] == [0, 1]


def test_each_line_says_how_deep_it_saw(detect, tmp_path):
    line = [write_line(tmp_path / "a.dzt")]
    [reach] = (one["reach"] for one in detect(line, [point(9, depth_m=1.4, score=0.3)], "--json")["lines"])
    assert (reach["depth_m"], reach["sample"], reach["limited_by"]) == (1.0, 80, "noise")
    assert "1.00 m (entered velocity), where its signal sinks into noise" in detect(line, [])
    assert detect(line, [point(9, depth_m=1.4)], "--json")["lines"][0]["reach"]["depth_m"] == 1.4
