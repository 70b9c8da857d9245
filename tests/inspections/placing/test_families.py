"""Which classes may be taken for one thing, from survey to survey."""

from datetime import date

import pytest

from tests.scenes import body, starting_at
from underfoot.detectors.catalogue import DETECTORS
from underfoot.inspections.reviewing.reviews import review


@pytest.mark.parametrize(
    ("later", "labels"), [("loosening", ["loosening"]), ("deterioration", ["deterioration", "void"])]
)
def test_deterioration_over_a_void_does_not_take_its_place(planted, road, manager, monkeypatch, later, labels):
    monkeypatch.setitem(vars(DETECTORS["road_voids"]), "labels", ("void", "loosening", "deterioration"))
    planted(road, [body(190, 210, "void", 0.15)], positioning=starting_at(0), surveyed_on=date(2026, 3, 1))
    review(road.defects.get(), manager, "confirmed")

    planted(road, [body(190, 210, later, 0.06)], positioning=starting_at(0), surveyed_on=date(2026, 9, 1))

    assert sorted(road.defects.current().values_list("label", flat=True)) == labels
    assert road.segments.first().rating == ("act_now" if "void" in labels else "verify")
