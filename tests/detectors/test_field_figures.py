"""The shipped models on real ground, at their default settings."""

import re
from pathlib import Path
from statistics import median, stdev

import pytest

from underfoot.detectors.catalogue import DETECTORS
from underfoot.pipeline.lines.findings import describe_lines
from underfoot.pipeline.lines.searching import search_line
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup
from underfoot.training.folders import YoloFolder
from underfoot.training.trials import Trial

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
# Each test set, and the README's words for it.
SETS = [
    ("hyperbola", "bscans/concretenet-rebar", "rebar"),
    ("hyperbola", "bscans/p-gpr", "walls"),
    ("hyperbola", "bscans/morocco", "outdoor utilities"),
    ("hyperbola", "roads", "road pipes"),
    ("road_voids", "bscans/morocco", "cavities"),
    ("road_voids", "roads", "road pictures"),
]


@pytest.mark.parametrize(("key", "name", "words"), SETS)
def test_the_readme_and_the_card_give_what_evaluation_gives(real_data, key, name, words):
    detector, folder = DETECTORS[key], YoloFolder(real_data / name, top_row_only=words in ("rebar", "walls"))
    ((title, tally),) = Trial((folder,), "test", 0.2, 0, 1).on_lines(detector, None, 0)[0].items()
    figures, stated = tally.at(detector.card.threshold), detector.card.figures[title]
    for count in ("found", "false"):  # Processors round differently, which can move a score across the threshold.
        assert figures[count] == pytest.approx(stated[count], abs=1)
    row = next(line for line in README.splitlines() if line.startswith(f"| `{key}`"))
    assert re.search(rf"([\d.]+) on {words}\b", row)[1] == f"{stated['f1']:.2f}"


def hyperbolas(path, threshold=None):
    with open_lines([path]) as opened:
        searched = [search_line(line, [DETECTORS["hyperbola"]], Setup(), (), threshold) for line in opened.lines]
    return describe_lines(searched)


def test_pipes_with_short_tails_are_found_just_above_the_noise(real_data):
    result = hyperbolas(real_data / "raw/mala-profile8")
    for position_m in (8.3, 8.9, 14.3):
        assert any(abs(found["position_m"] - position_m) < 0.3 for found in result["findings"])
    assert result["lines"][0]["reach"]["depth_m"] < 2  # of about 4.5 m that were recorded


@pytest.mark.parametrize("threshold", [None, 0.1, 0.9])
def test_a_broad_pipe_takes_the_velocity_of_its_clean_neighbour_at_any_threshold(real_data, threshold):
    pipe = max(hyperbolas(real_data / "raw/mala-utility", threshold)["findings"], key=lambda found: found["score"])
    assert 0.65 <= pipe["depth_m"] <= 0.92
    assert pipe["depth_low_m"] <= 0.75


def test_the_lines_of_one_deck_agree_on_its_cover(real_data):
    result = hyperbolas(real_data / "raw/gssi-fhwa-arlington")
    covers_m = [
        median(found["depth_m"] for found in result["findings"] if found["source"] == line["source"])
        for line in result["lines"]
    ]
    assert len(covers_m) == 13
    assert stdev(covers_m) <= 0.004
