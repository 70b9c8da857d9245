"""Findings, from traces to chainages and defects. The road runs 350 m due north; a line is 100 m at 0.1 m a trace."""

import pytest

from tests.scenes import body, northwards, point, starting_at
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.models import Asset, Defect, Finding, Review
from underfoot.inspections.reviewing import known_depths, reviews
from underfoot.inspections.surveying import corrections, surveys

approx = pytest.approx


def stretches(asset):
    return [(round(one.along_from_m, 2), round(one.along_to_m, 2)) for one in asset.defects.current()]


def line_of(survey, name):
    return [survey.lines.get(name=name)]


def test_a_start_chainage_places_a_finding_with_its_doubts(road, planted):
    survey = planted(road, [point(200, depth_m=0.5)], positioning=starting_at("K0+120", offset_m=2))
    finding = survey.findings.get()
    assert (survey.status, survey.detectors) == ("done", ["hyperbola", "road_voids"])
    assert (finding.chainage_m, finding.position_m, finding.offset_m) == approx((140, 20, 2))
    assert finding.chainage.startswith("K0+140")
    assert finding.geometry.coords == approx((5 + 2 / 68_678, 52 + 140 / 111_267), abs=1e-6)
    assert finding.depth_low_m < finding.depth_m == approx(0.5) and finding.depth_high_m > 0.5
    assert (finding.velocity_m_per_ns, finding.velocity_source) == (approx(0.1), "entered")
    assert finding.uncertainty_m > 0
    assert finding.defect.segment.start_m == 100


def test_a_line_with_its_own_fixes_needs_nothing_entered(road, planted):
    survey = planted(road, [point(500)], fixes=northwards(30))
    assert survey.findings.get().chainage_m == approx(80, abs=0.3)
    corrections.set_positioning(survey, {"kind": "gps", "antenna_forward_m": 2})
    assert survey.findings.get().chainage_m == approx(82, abs=0.3)


def test_a_track_far_from_the_asset_is_reported_and_not_snapped(road, planted):
    survey = planted(road, [body(100, 120)], fixes=northwards(30, east_m=900))
    defect = road.defects.get()
    assert defect.geometry and defect.chainage_m is None and defect.segment is None
    assert any("line.dzt" in warning and "from the asset" in warning for warning in survey.warnings)
    assert {segment.assessment for segment in road.segments.all()} == {"not_surveyed"}


def test_a_line_with_no_position_can_still_be_reviewed(road, planted, manager):
    survey = planted(road, [body(100, 120, depth_m=0.1)])
    defect = road.defects.get()
    assert (defect.geometry, defect.chainage_m, defect.length_m, defect.rating) == (None, None, approx(2), "verify")
    assert any("no position" in warning for warning in survey.warnings)
    reviews.review(defect, manager, "confirmed")
    assert defect.rating == "act_now"


def test_corrections_move_findings_with_no_inference_and_no_lost_review(road, planted, manager):
    survey = planted(road, [body(100, 120)], positioning=starting_at(0))
    defect, inferences = road.defects.get(), planted.inferences
    reviews.review(defect, manager, "confirmed", "Seen in a core")

    corrections.set_positioning(survey, starting_at(300, decreasing=True))
    assert stretches(road) == [(288, 290)]
    corrections.set_setup(survey, {"trace_spacing_m": 0.2, "velocity_m_per_ns": 0.03})
    assert stretches(road) == [(276, 280)]
    points = [{"trace": 0, "chainage": "K0+010"}, {"trace": 1000, "chainage": "K0+210"}]
    corrections.set_positioning(survey, {"kind": "tie_points", "points": points})
    assert stretches(road) == [(30, 34)]

    after = road.defects.get()
    assert (after.pk, after.reference, after.state) == (defect.pk, defect.reference, "confirmed")
    assert (after.depth_m, after.rating) == (approx(0.15), "act_now")
    assert [segment.rating for segment in road.segments.all()][:2] == ["act_now", "no_finding"]
    assert [review.note for review in after.history()] == ["Seen in a core"]
    assert planted.inferences == inferences


def test_an_override_is_shown_as_entered_and_can_be_taken_back(road, planted):
    survey = planted(road, [], setup={})
    line = survey.lines.get()
    assert (line.sources["trace_spacing_m"], line.sources["velocity_m_per_ns"]) == ("read", "assumed")
    corrections.set_setup(survey, {"length_m": 50, "time_window_ns": 64})
    line.refresh_from_db()
    assert (line.used["trace_spacing_m"], line.used["sample_interval_ns"]) == approx((0.05, 0.5))
    assert (line.sources["trace_spacing_m"], line.read["trace_spacing_m"]) == ("entered", approx(0.1))
    corrections.set_setup(survey, {"trace_spacing_m": None})
    assert survey.lines.get().length_m == approx(100)
    with pytest.raises(InputError, match=r"velocity_m_per_ns must be from 0\.01 to 0\.3, not 10"):
        corrections.set_setup(survey, {"velocity_m_per_ns": 10})


def test_a_known_depth_calibrates_the_whole_line(road, planted):
    dug, other = planted(road, [point(100, depth_m=0.5), point(700, depth_m=1.0)]).findings.all()
    known_depths.set_for_finding(dug, 0.6)
    other.refresh_from_db()
    assert (other.depth_m, other.velocity_source) == (approx(1.2, rel=0.02), "calibrated")


def test_a_refused_positioning_changes_nothing(road, planted):
    survey = planted(road, [body(100, 120)], positioning=starting_at(0))
    with pytest.raises(InputError, match="never occurs"):
        corrections.set_positioning(survey, starting_at("K9+000"))
    with pytest.raises(InputError, match="no GPS fixes"):
        corrections.set_positioning(survey, {"kind": "gps"})
    assert stretches(road) == [(10, 12)]


def test_new_markers_relabel_what_gps_placed(road, planted):
    planted(road, [point(500)], fixes=northwards(50))
    markers = [{"chainage": "K7+000", "along_m": 0}, {"chainage": "K7+220", "along_m": 200}]
    assets.change_asset(road, chainage={"markers": markers})
    defect = road.defects.get()
    assert (defect.chainage_m, defect.segment.start_m) == (approx(7110, abs=0.3), 7100)


def test_a_track_can_come_with_the_upload_or_later(road, planted, tmp_path):
    track = tmp_path / "route.csv"
    track.write_text("Trace;Lon;Lat\n0;5,0;52,0009\n500;5,0;52,00135\n1000;5,0;52,0018\n")
    with_it = planted(road, [point(500)], files=[track])
    later = planted(road, [point(500)])
    corrections.import_track(later, track)
    assert [finding.chainage_m for finding in Finding.objects.all()] == approx([150.2, 150.2], abs=0.3)
    assert not any(source.error for source in with_it.files.all())


def test_one_untimed_track_is_not_given_to_several_lines_unasked(road, planted, tmp_path):
    track = tmp_path / "route.csv"
    track.write_text("lon,lat\n5.0,52.0009\n5.0,52.0018\n")
    survey = planted(road, {"a.dzt": [], "b.dzt": []}, files=[track])
    assert not survey.lines.filter(is_placed=True).exists()
    assert "which line" in survey.files.get(name="route.csv").error


def test_a_zigzag_grid_takes_the_files_in_natural_order(project, planted):
    site = assets.create_asset(project, "Yard", "site", grid={"size_m": [10, 10]})
    layout = {"kind": "grid_layout", "along": "x", "spacing_m": 2, "length_m": 10, "zigzag": True}
    scene = {name: [point(30)] for name in ("l1.dzt", "l10.dzt", "l2.dzt")}
    survey = planted(site, scene, traces=101, positioning=layout)
    where = {one.line.name: (round(one.x_m, 3), round(one.y_m, 3)) for one in survey.findings.all()}
    assert where == {"l1.dzt": (3, 0), "l2.dzt": (7, 2), "l10.dzt": (3, 4)}


def test_passes_that_overlap_make_one_defect_and_part_again(road, planted, manager):
    scene = {"a.dzt": [body(100, 130, depth_m=0.6), body(500, 510)], "b.dzt": [body(120, 150, depth_m=0.4)]}
    survey = planted(road, scene, positioning=starting_at(0))
    joined = road.defects.current().first()
    assert stretches(road) == [(10, 15), (50, 51)]
    assert (joined.length_m, joined.depth_m, joined.width_m) == (approx(5), approx(0.4), None)

    corrections.set_positioning(survey, starting_at(0, offset_m=1), line_of(survey, "b.dzt"))
    assert road.defects.current().first().width_m == approx(1)
    reviews.review(joined, manager, "confirmed")

    corrections.set_positioning(survey, starting_at(0, offset_m=3.5), line_of(survey, "b.dzt"))
    assert stretches(road) == [(10, 13), (50, 51), (12, 15)]
    first, _, parted = road.defects.current()
    assert (first.reference, parted.state, parted.history().count()) == (joined.reference, "confirmed", 1)

    for offset_m, count in ((1, 2), (3.5, 3)):
        corrections.set_positioning(survey, starting_at(0, offset_m=offset_m), line_of(survey, "b.dzt"))
        assert road.defects.current().count() == count
    assert road.defects.current().last().reference == parted.reference


def test_a_rejection_does_not_swallow_what_another_pass_saw(road, planted, manager):
    survey = planted(road, {"a.dzt": [body(100, 130)], "b.dzt": [body(600, 630)]}, positioning=starting_at(100))
    reviews.review(road.defects.first(), manager, "rejected")
    corrections.set_positioning(survey, starting_at(50), line_of(survey, "b.dzt"))
    assert [defect.state for defect in road.defects.current()] == ["rejected", "unreviewed"]


def test_findings_on_a_structure_are_tagged_and_still_count(road, planted, tmp_path):
    planted(road, [body(100, 120), body(800, 820)], positioning=starting_at(0))
    (table := tmp_path / "structures.csv").write_text("name,kind,from,to\nMill bridge,bridge,K0+005,K0+020\n")
    assets.import_structures(road, table)
    assert [(one.structure and one.structure.name, one.rating) for one in road.defects.all()] == [
        ("Mill bridge", "verify"),
        (None, "verify"),
    ]
    assets.set_structures(road, [])
    assert not road.defects.exclude(structure=None).exists()


def test_an_asset_can_take_its_line_from_a_survey(project, planted):
    asset = assets.create_asset(project, "Unmapped lane", "road")
    survey = planted(asset, [point(250)], fixes=northwards(0))
    assets.change_asset(asset, geometry=assets.geometry_of_survey(survey))
    assert (asset.length_m, survey.findings.get().chainage_m) == approx((100, 25), abs=0.3)
    assert asset.segments.get().rating == "no_finding"


def test_segments_from_a_table_follow_their_chainages(road, tmp_path):
    (table := tmp_path / "segments.csv").write_text("name,from,to\nCutting,K0+100,K0+180\n")
    assets.import_segments(road, table)
    assets.change_asset(road, chainage={"start": "K0+050"})
    segment = road.segments.get()
    assert (segment.name, segment.start_m, segment.along_from_m) == ("Cutting", approx(100), approx(50))


def test_a_rerun_keeps_references_and_reviews(road, planted, manager, work):
    survey = planted(road, [body(100, 120), body(300, 320), body(500, 520), body(700, 720)], positioning=starting_at(0))
    reviewed, again, _, _ = before = list(road.defects.all())
    reviews.review(reviewed, manager, "rejected")
    planted.scene = {"line.dzt": [body(302, 322), body(900, 920)]}
    surveys.rerun(survey)
    work()
    assert stretches(road) == [(10, 12), (30.2, 32.2), (90, 92)]
    assert [one.number for one in road.defects.all()] == [reviewed.number, again.number, len(before) + 1]
    assert road.defects.first().state == "rejected"


def test_deleting_a_survey_takes_its_defects_and_coverage(road, planted, manager):
    survey = planted(road, [body(100, 120)], positioning=starting_at(0))
    reviews.review(road.defects.get(), manager, "confirmed")
    with pytest.raises(InputError, match="has surveys"):
        assets.delete_asset(road)
    surveys.delete_survey(survey)
    assert not Defect.objects.exists() and not Review.objects.exists()
    assert {segment.assessment for segment in road.segments.all()} == {"not_surveyed"}
    assets.delete_asset(road)
    assert not Asset.objects.exists()
