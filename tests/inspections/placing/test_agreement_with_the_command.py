"""The same files and detections give the same measurements from `underfoot detect` as on the server."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.scenes import body, northwards, point
from underfoot.analyses import definition
from underfoot.pipeline.lines import searching
from underfoot.platform.cli import main

SHARED = (
    *("label", "score", "position_m", "start_m", "end_m", "length_m", "uncertainty_m"),
    *("depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "velocity_source", "permittivity"),
)
SCENE = [body(100, 120), point(300.4, depth_m=0.8), replace(body(500, 545, "loosening"), score=0.3), point(900)]


@pytest.mark.parametrize("spacing_m", [0.1, None], ids=["by a wheel", "by time"])
def test_every_measurement_agrees(planted, road, tmp_path, monkeypatch, spacing_m):
    survey = planted(road, SCENE, spacing_m=spacing_m, fixes=northwards(20, east_m=2), setup={})
    planted_search = definition.detect_line
    monkeypatch.setattr(searching, "detect_line", lambda *given, **_: planted_search(*given, part=(0, 1)))
    words = ["detect", str(tmp_path / "line.dzt"), "--detector", "hyperbola", "--detector", "road_voids", "--json"]
    printed = json.loads(CliRunner().invoke(main, words, catch_exceptions=False).stdout)

    rows = sorted([*printed["findings"], *printed["possible"]], key=lambda row: row["position_m"])
    assert len(rows) == len(SCENE)
    for row, finding in zip(rows, survey.findings.order_by("position_m"), strict=True):
        stored = {name: getattr(finding, name) for name in SHARED}
        assert {name: row[name] for name in SHARED} == pytest.approx(stored, abs=1e-4)
        assert (row["lon"], row["lat"]) == pytest.approx(finding.geometry.coords, abs=1e-8)
    void, pipe, *_ = rows
    assert (pipe["start_m"], pipe["end_m"], pipe["length_m"]) == pytest.approx((29.54, 30.54, None), abs=0.02)
    assert void["uncertainty_m"] > pipe["uncertainty_m"]  # The detector is less sure of a body's ends.
