from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.aerial.builders import opened
from tests.pipeline.photos.surveys import MARKS_M, write_survey
from underfoot.detectors.photos import Hazard
from underfoot.pipeline.photos import flights, scanning
from underfoot.pipeline.photos.shares import first_shares
from underfoot.simulation.flight import PLANE


@pytest.fixture
def search(tmp_path, marks, monkeypatch):
    """A survey's findings, and its photos as they were placed in the end."""

    def described(**faults):
        write_survey(tmp_path, **faults)
        placed, merge = [], flights.merge_sightings
        monkeypatch.setattr(
            flights, "merge_sightings", lambda photos, links: placed.extend(photos) or merge(photos, links)
        )
        return flights.describe_flight(opened(tmp_path))["findings"], placed

    return described


def searched_share(placed):
    pixels = sum(shapely.geometry.shape(one.scan.assessed).area for one in placed if one.scan.assessed)
    return pixels / sum(one.photo.width * one.photo.height for one in placed)


@pytest.mark.parametrize("faults", [{}, {"turned": (2, 6)}, {"blurred": (1, 2, 3)}], ids=str)
def test_part_of_each_photo_covers_all_the_ground_and_finds_each_mark_once(search, faults):
    findings, placed = search(**faults)
    sound = [one for one in placed if one.scan.assessed]
    shown = shapely.union_all([shapely.geometry.shape(one.footprint()) for one in sound])
    assert shapely.union_all([one.assessed for one in sound]).area > 0.995 * shown.area
    assert searched_share(placed) < 0.85
    found_m = PLANE.metres(np.array([(one["lon"], one["lat"]) for one in findings]))
    near = np.linalg.norm(found_m[:, None] - MARKS_M, axis=2) < 2
    assert near.sum(axis=0).tolist() == [1] * len(MARKS_M)
    assert faults or min(one["seen_in"] for one in findings) >= 2


def test_ground_that_is_nearer_than_the_tags_say_is_given_more_of_each_photo(search):
    _, placed = search(height_m=24)
    assert searched_share(placed) > 0.95


def test_a_hint_in_one_photo_is_sought_in_the_others(search, monkeypatch):
    find_marks = scanning.find_hazards

    def clear_only_aslant(image, *given, threshold, **_):
        """The marks 20 m to one side of a photo's middle are clear, and those nearer to it are faint."""
        found = [(one, abs(one.box[0] - image.width / 2) > 200) for one in find_marks(image, *given)]
        scored = [Hazard(one.label, 0.9 if is_aslant else 0.2, one.box) for one, is_aslant in found]
        return [one for one in scored if one.score >= threshold]

    monkeypatch.setattr(scanning, "find_hazards", clear_only_aslant)
    found_m = PLANE.metres(np.array([(one["lon"], one["lat"]) for one in search()[0]]))
    assert np.linalg.norm(found_m - (45, -10), axis=1).min() < 2


def test_oblique_and_unplaced_photos_are_searched_whole_and_stand_in_for_no_other(tmp_path):
    write_survey(tmp_path)
    middle, *others = sorted(opened(tmp_path).photos, key=lambda photo: photo.name != "2.jpg")
    assert middle.name in first_shares([middle, *others])
    assert not first_shares([middle, *(replace(one, pose=replace(one.pose, pitch_deg=-60)) for one in others)])
    assert not first_shares([middle, *(replace(one, pose=None) for one in others)])
