"""The possible tier of a flight. White marks stand for suspects, which all look alike."""

from dataclasses import replace

import numpy as np
import pytest

from tests.inspections.reports.scenery import issued, pdf_pages
from tests.inspections.surveying.test_flights import fly, levee  # noqa: F401
from underfoot.detectors.appearance import PATCH_FEATURES
from underfoot.detectors.photo_judge import appearance_of
from underfoot.inspections import assets
from underfoot.inspections.placing.recompute import place_asset
from underfoot.inspections.presentation.defect_facts import defect_facts
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.surveying import surveys
from underfoot.pipeline.photos import scanning


@pytest.fixture
def judged(marks, monkeypatch):
    def find(*given, **options):
        return [replace(one, score=find.score, appearance=looks) for one in find_marks(*given, **options)]

    find_marks, looks, find.score = scanning.find_hazards, appearance_of(np.ones(2 * PATCH_FEATURES)), 0.7
    monkeypatch.setattr(scanning, "find_hazards", find)
    return find


def why(defect):
    defect.refresh_from_db()
    return dict(defect_facts(defect)).get("Only possible because")


def test_the_water_side_is_possible_until_the_side_is_corrected_or_a_reviewer_confirms(levee, fly, judged, manager):  # noqa: F811
    fly([(40, -12, 2), (40, 15, 1)], (40,))
    water, land = levee.defects.order_by("offset_m")
    assert (land.rating, why(land), water.rating, why(water)) == ("verify", None, "", "It lies on the water side.")
    assets.change_asset(levee, water_side="right")
    assert (why(land), why(water), water.rating) == ("It lies on the water side.", None, "verify")
    reviews.review(land, manager, "confirmed")
    assert (why(land), land.rating) == (None, "verify")


def test_the_report_says_why_a_clear_suspect_is_only_possible(levee, fly, judged, manager, work):  # noqa: F811
    fly([(40, 15, 1)], (40,))
    text = " ".join(pdf_pages(issued(levee, manager, work, "pdf").path.read_bytes()))
    assert "It lies on the water side." in text and "Too weak" not in text and "or is doubted" in text


def test_a_weak_suspect_clears_no_ground_and_a_rerun_can_raise_it(levee, fly, judged, work):  # noqa: F811
    judged.score = 0.45
    survey = fly([(40, -12, 2)], (40,))
    defect = levee.defects.get()
    assert (why(defect), levee.segments.first().possible_count) == ("It looks too little like a hazard.", 1)
    judged.score = 0.8
    surveys.rerun(survey)
    work()
    assert (why(defect), defect.rating, levee.defects.count()) == (None, "verify", 1)


@pytest.mark.parametrize(("reason", "is_lowered"), [("structure", True), ("water", False)])
def test_a_rejection_lowers_look_alikes_in_the_next_flight_only(levee, fly, judged, manager, reason, is_lowered):  # noqa: F811
    fly([(20, -12, 2), (100, -12, 2)], (20, 100))
    ring, other = levee.defects.order_by("chainage_m")
    reviews.review(ring, manager, "rejected", reason=reason)
    fly([(170, -12, 2)], (170,), hour=15)
    place_asset(levee)
    later = levee.defects.order_by("chainage_m").last()
    assert (why(other), later.is_possible) == (None, is_lowered)
    assert later.best_finding.doubts == ["like_rejected"] * is_lowered


@pytest.mark.parametrize("withdrawal", ["undo", "confirmation", "deletion"])
def test_a_rejection_that_is_taken_back_lowers_nothing(
    levee,  # noqa: F811
    fly,  # noqa: F811
    judged,
    manager,
    withdrawal,
    django_capture_on_commit_callbacks,
):
    first = fly([(20, -12, 2)], (20,))
    ring = levee.defects.get()
    rejection = reviews.review(ring, manager, "rejected", reason="structure")
    fly([(170, -12, 2)], (170,), hour=15)
    later = levee.defects.get(is_possible=True)
    with django_capture_on_commit_callbacks(execute=True):
        {
            "undo": lambda: reviews.undo(rejection, manager),
            "confirmation": lambda: reviews.review(ring, manager, "confirmed"),
            "deletion": lambda: surveys.delete_survey(first),
        }[withdrawal]()
    assert (why(later), later.rating, later.score) == (None, "verify", 0.7)
