"""The road runs 350 m, in segments of 100 m; a line is 100 m at 0.1 m a trace unless it says otherwise."""

import pytest

from tests.scenes import body, point, starting_at
from tests.stack import ROAD
from underfoot.analyses import definition
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections import assets
from underfoot.inspections.models import Review
from underfoot.inspections.reviewing import reviews

approx = pytest.approx


def column(asset, name):
    return [getattr(segment, name) for segment in asset.segments.all()]


def confirm_all(asset, user):
    for defect in asset.defects.current():
        reviews.review(defect, user, "confirmed")


def test_four_answers_stay_apart(road, planted):
    planted(road, [NotAssessed(1000, 2000, "no signal")], traces=2031, positioning=starting_at(0))
    assert column(road, "assessment") == ["assessed", "could_not_be_assessed", "partly_assessed", "not_surveyed"]
    assert column(road, "rating") == ["no_finding", "not_assessed", "not_assessed", "not_assessed"]
    assert column(road, "coverage") == approx([1, 0, 0.03, 0], abs=1e-3)
    assert column(road, "surveyed") == approx([1, 1, 0.03, 0], abs=1e-3)
    assert "Only 3%" in road.segments.all()[2].rule


def test_surveys_add_up_to_a_covered_segment(road, planted):
    planted(road, [], traces=601, positioning=starting_at(0))
    assert road.segments.first().rating == "not_assessed"
    planted(road, [], traces=601, positioning=starting_at(100, decreasing=True))
    assert (road.segments.first().rating, road.segments.first().coverage) == ("no_finding", approx(1))


def test_finding_pipes_does_not_clear_ground_where_the_search_for_voids_failed(road, planted, monkeypatch):
    working = definition.detect_line

    def failing(line, detector, *rest, **part):
        if detector.key == "road_voids":
            raise MemoryError
        return working(line, detector, *rest, **part)

    monkeypatch.setattr(definition, "detect_line", failing)
    survey = planted(road, [point(100)], positioning=starting_at(0))
    segment = road.segments.first()
    assert (survey.status, segment.assessment, segment.inventory_count) == ("done", "could_not_be_assessed", 1)
    assert any("road_voids" in warning and "MemoryError" in warning for warning in survey.warnings)


def test_a_defect_across_a_boundary_counts_on_both_sides_and_overlaps_once(road, planted):
    planted(road, [body(470, 520), body(490, 540, "loosening")], positioning=starting_at(50))
    assert column(road, "affected_m") == approx([3, 4, 0, 0])
    assert column(road, "defect_count") == [2, 2, 0, 0]
    assert column(road, "rating")[:2] == ["verify", "verify"]


def test_a_review_changes_the_rating_and_is_never_overwritten(road, planted, manager):
    planted(road, [body(100, 105, depth_m=0.1)], positioning=starting_at(0))
    defect, seen = road.defects.get(), []
    for verdict in ("confirmed", "rejected", "unreviewed"):
        reviews.review(defect, manager, verdict)
        seen.append((defect.rating, road.segments.first().rating))
    assert seen == [("act_now", "act_now"), ("", "no_finding"), ("verify", "verify")]
    assert "If confirmed, act now" in defect.rule and defect.due_days == 1
    assert [review.verdict for review in defect.history()] == ["confirmed", "rejected", "unreviewed"]
    with pytest.raises(TypeError):
        Review.objects.first().save()


def test_voids_are_rated_by_cover_and_size(road, planted, manager):
    voids = [body(0, 5, depth_m=0.15), body(100, 105, depth_m=0.25), body(200, 220), body(300, 305)]
    planted(road, voids, positioning=starting_at(0))
    confirm_all(road, manager)
    assert [defect.rating for defect in road.defects.all()] == ["act_now", "plan", "plan", "monitor"]
    assert "under 0.2 m of cover" in road.segments.first().rule


def test_mud_is_rated_by_its_share_of_the_segment(project, planted, manager):
    railway = assets.create_asset(project, "Up line", "railway", ROAD)
    stretches = [(0, 200), (300, 500), (1100, 1200), (2100, 2120)]
    planted(railway, [body(*one, "mud_pumping") for one in stretches], traces=3001, positioning=starting_at(0))
    confirm_all(railway, manager)
    assert column(railway, "rating") == ["act_now", "plan", "monitor", "not_assessed"]
    assert column(railway, "affected_m") == approx([40, 10, 2, 0])


def test_pipes_are_inventory_until_they_lack_cover(road, planted):
    planted(road, [point(100, depth_m=0.3), point(200, depth_m=0.9)], positioning=starting_at(0))
    segment = road.segments.first()
    assert (segment.rating, segment.inventory_count, segment.defect_count) == ("no_finding", 2, 0)
    assets.change_asset(road, minimum_cover_m=0.6)
    segment = road.segments.first()
    assert (segment.rating, segment.inventory_count, segment.defect_count) == ("verify", 1, 1)
    assets.change_asset(road, minimum_cover_m=None)
    assert road.segments.first().rating == "no_finding"
