import csv
import json

import pytest
from click.testing import CliRunner

from tests.decks import BARS_M, PITCH_M, deck_scene
from underfoot.platform.cli import main
from underfoot.simulation.surveys import write_line


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    write_line(path := tmp_path_factory.mktemp("deck") / "deck.dzt", deck_scene([(1.2, 2.4)]))
    return path


def detect(*words):
    return CliRunner().invoke(main, ["detect", *map(str, words), "--antenna-separation-m", "0.05"])


def test_deterioration_its_share_and_the_bars(line, tmp_path):
    done = detect(line, "--detector", "deck_condition", "--json", "--output", tmp_path / "deck.csv")
    result = json.loads(done.stdout)
    (found,) = result["findings"]
    assert found["label"] == "deterioration"
    assert (found["start_m"], found["end_m"]) == pytest.approx((1.2, 2.4), abs=PITCH_M)
    assert result["deck"]["share"] == pytest.approx(0.3, abs=0.04)
    assert result["models"][0]["evidence"] == "tested on simulation only"
    bars = list(csv.DictReader((tmp_path / "deck.bars.csv").read_text("utf-8-sig").splitlines()))
    assert [float(bar["position_m"]) for bar in bars] == pytest.approx(BARS_M, abs=0.02)
    assert float(bars[2]["cover_m"]) == pytest.approx(0.06, abs=0.006)


def test_bars_in_bad_concrete_are_still_hyperbolas_and_a_core_calibrates_their_cover(line):
    both = "--detector", "deck_condition", "--detector", "hyperbola"
    result = json.loads(detect(line, *both, "--known-depth", 0.4, 0.066, "--json").stdout)
    assert [one for one in result["findings"] if one["label"] == "hyperbola" and 1.5 < one["position_m"] < 2.1]
    assert result["bars"][2]["cover_m"] == pytest.approx(0.066, abs=0.003)
    assert result["bars"][2]["velocity_source"] == "calibrated"


def test_the_threshold_can_be_changed_and_only_for_a_deck(line):
    assert "0 findings" in detect(line, "--detector", "deck_condition", "--deterioration-db", 25).stdout
    assert "is for --detector deck_condition" in detect(line, "--detector", "hyperbola", "--deterioration-db", 8).stderr
    assert "Give --deterioration-db" in detect(line, "--detector", "deck_condition", "--threshold", 0.5).stderr
