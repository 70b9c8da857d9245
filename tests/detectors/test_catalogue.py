"""Whoever adds a detector is told which of the entries in docs/extending.md is missing."""

import pytest

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import CATALOGUE, DETECTORS
from underfoot.simulation.scenes import SCENES
from underfoot.training.cases import HEALTHY_LINE_M


@pytest.mark.parametrize("key", DETECTORS)
def test_a_radar_detector_can_be_simulated(key):
    assert key in SCENES
    assert key in HEALTHY_LINE_M


@pytest.mark.parametrize("key", CATALOGUE)
def test_a_network_has_an_analysis_with_its_labels(key):
    assert SEARCHES[key].detector is CATALOGUE[key] and SEARCHES[key].label_keys == CATALOGUE[key].labels
    assert {label.is_point for label in SEARCHES[key].labels} == {key in DETECTORS and DETECTORS[key].finds_points}
