"""Reviews as examples. A line has a trace every 0.1 m, so a block of 24 m is 240 traces.

trace    0       240     480     720     960
part     | train | judge | train | tune  | train
"""

import zipfile
from datetime import date, datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.aerial import builders as build
from tests.scenes import body, point, starting_at
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.learning import candidates, dataset, stretches, suggestions
from underfoot.inspections.reviewing import marking, reviews
from underfoot.simulation.photo_writer import write_photo
from underfoot.simulation.scenes.wet_street import wet_street
from underfoot.simulation.surveys import write_line
from underfoot.training.adapting.training_examples import Subset, of_subset, sizes, spans_taught, untaught


def marks_of(project, part, split="stretch", key="road_voids"):
    examples = of_subset(dataset.examples_of(project, key, split), part)
    return sorted((round(mark.box[0]), mark.is_there) for example in examples for mark in example.judged)


def judge(survey, manager, *verdicts):
    for finding, verdict in zip(survey.findings.order_by("box__0"), verdicts, strict=False):
        if verdict:
            verdict, _, reason = verdict.partition(" ")
            reviews.review(finding.defect, manager, verdict, reason=reason)


def test_each_kind_of_review_becomes_what_it_says(planted, road, project, manager):
    survey = planted(road, [body(at, at + 10) for at in (20, 60, 100, 140, 180)], positioning=starting_at(0))
    judge(survey, manager, "confirmed", "rejected noise", "rejected duplicate", None, "confirmed")
    marking.adjust_box(survey.findings.get(box__0=180), manager, [175, 38, 200, 60])
    line = survey.lines.get()
    marking.add_finding(line, manager, "loosening", [500, 40, 520, 70])
    slip = marking.add_finding(line, manager, "void", [600, 40, 620, 70])
    reviews.undo(slip.reviews.get(), manager)
    assert marks_of(project, Subset.TRAIN) == [(20, True), (60, False), (175, True), (500, True)]
    (example,) = dataset.examples_of(project, "road_voids")
    assert sorted(mark.box[0] for mark in example.marks if mark.is_there is None) == [100, 140]
    assert not example.checked
    assert not dataset.examples_of(project, "hyperbola")


def test_a_place_has_one_part_in_every_survey(planted, road, project, manager):
    """The second survey starts 24 m further on, and sees the same two voids."""
    first = planted(road, [body(300, 320), body(500, 520)], positioning=starting_at(0))
    second = planted(road, [body(60, 80), body(260, 280)], positioning=starting_at(24))
    judge(second, manager, "confirmed", "confirmed")
    assert marks_of(project, Subset.JUDGE) == [(60, True), (300, True)]
    assert marks_of(project, Subset.TRAIN) == [(260, True), (500, True)]
    for survey, last in ((first, 480), (second, 240), (second, 120)):
        stretches.mark_checked(survey.lines.get(), manager, 0, last, ["road_voids"])
    examples = dataset.examples_of(project, "road_voids")
    assert [sizes(of_subset(examples, part))["checked_m"] for part in Subset] == pytest.approx([24, 0, 48], abs=0.3)


def test_a_defect_on_a_border_goes_whole_to_the_held_out_side(planted, road, project, manager):
    survey = planted(road, {"a.dzt": [body(225, 250)], "b.dzt": [body(232, 256)]}, positioning=starting_at(0))
    judge(survey, manager, "confirmed")
    assert (marks_of(project, Subset.JUDGE), marks_of(project, Subset.TRAIN)) == ([(225, True), (232, True)], [])


def test_the_latest_survey_can_be_held_out(planted, road, project, manager):
    for start, day in ((0, 1), (192, 2)):
        survey = planted(
            road, [body(20, 40), body(300, 320)], positioning=starting_at(start), surveyed_on=date(2026, 5, day)
        )
        judge(survey, manager, *["confirmed" if start else "rejected"] * 2)
    assert marks_of(project, Subset.JUDGE, "survey") == [(20, True), (300, True)]
    assert marks_of(project, Subset.TRAIN, "survey") == [(20, False), (300, False)]


def test_what_was_taught_never_judges_after_the_split_has_moved(planted, road, project, manager):
    survey = planted(road, [body(20, 40), body(300, 320)], positioning=starting_at(0))
    judge(survey, manager, "confirmed", "confirmed")
    stretches.mark_checked(survey.lines.get(), manager, 0, 480)
    taught = spans_taught(dataset.examples_of(project, "road_voids"))
    (whole,) = of_subset(dataset.examples_of(project, "road_voids", "survey"), Subset.JUDGE)
    assert len(whole.judged) == 2
    left = untaught(whole, taught)
    assert [mark.box[0] for mark in left.judged] == [300]
    assert sizes([left])["checked_m"] == pytest.approx(24, abs=0.3)


def test_a_void_is_not_ground_without_hyperbolas(planted, road, project, manager):
    survey = planted(road, [point(20), body(100, 120)], positioning=starting_at(0))
    judge(survey, manager, "confirmed", "confirmed")
    (example,) = dataset.examples_of(project, "hyperbola")
    assert {mark.label: mark.is_there for mark in example.marks} == {"hyperbola": True, "void": None}


def test_the_yolo_folder_shows_only_known_ground(planted, road, project, manager, monkeypatch):
    def street(path, *_):
        write_line(path, wet_street(np.random.default_rng(0), 40))  # with a trace every 0.04 m
        return path

    monkeypatch.setattr("tests.scenes.write_line", street)
    survey = planted(road, [body(100, 140), body(700, 740)], positioning=starting_at(0))
    judge(survey, manager, "confirmed", "rejected")
    archive = zipfile.ZipFile(BytesIO(b"".join(candidates.yolo_data_set(project, "road_voids"))))
    assert archive.read("classes.txt") == b"void\nloosening\n"
    train, test = (f"{part}/line-{survey.lines.get().pk}-{part}-1" for part in ("train", "test"))
    assert archive.read(f"labels/{test}.txt") == b""
    kind, x, _, width, _ = map(float, archive.read(f"labels/{train}.txt").split())
    pixels = np.asarray(Image.open(archive.open(f"images/{train}.png")))
    shown = np.flatnonzero((pixels != 128).any(axis=0)) / pixels.shape[1]
    assert (kind, shown.min(), shown.max()) == pytest.approx((0, x - width / 2, x + width / 2), abs=0.01)


def test_the_queue_offers_the_least_sure_and_some_of_the_surest(planted, road):
    planted(road, [body(100 * i, 100 * i + 10, score=0.5 + i / 20) for i in range(1, 7)], positioning=starting_at(0))
    scores = [defect.score for defect in suggestions.most_informative(road.defects.all(), 5)]
    assert scores == pytest.approx([0.55, 0.6, 0.65, 0.8, 0.7])


def test_lots_fall_on_unflagged_ground_and_measure_misses(planted, road, project, manager):
    survey = planted(road, [body(700, 720)], traces=1801, positioning=starting_at(0), detectors=["road_voids"])
    lots = stretches.spot_checks(road)
    assert sorted((lot.first_trace, lot.last_trace) for lot in lots) == [(0, 600), (1200, 1800)]
    marking.add_finding(survey.lines.get(), manager, "void", [100, 40, 120, 70])
    for lot in lots:
        stretches.mark_checked(lot.source, manager, lot.first_trace, lot.last_trace, is_random=True)
    assert not stretches.spot_checks(road)
    assert stretches.random_checks(project, "road_voids") == {"checked": 2, "with_a_miss": 1}


def test_what_cannot_be_done_says_why(planted, road, project, manager, monkeypatch):
    line = planted(road, [body(100, 120)], traces=6000).lines.get()
    for asked, fault in (((0, 5999), "Zoom in"), ((50, 50), "later one"), ((0, 9, ["mud_pumping"]), "which ran")):
        with pytest.raises(InputError, match=fault):
            stretches.mark_checked(line, manager, *asked)
    line.measured = None  # as when its job has failed
    with pytest.raises(InputError, match="was not searched"):
        stretches.mark_checked(line, manager, 0, 100)
    with pytest.raises(InputError, match="train extra"):
        candidates.request_training(project, manager, "road_voids")
    monkeypatch.setattr(candidates, "can_train", lambda: True)
    with pytest.raises(InputError, match="needs 5 reviewed findings"):
        candidates.request_training(project, manager, "road_voids")


def test_overlapping_photos_do_not_teach_held_out_ground(project, manager, work, marks, tmp_path):
    """Each photo is 72 m wide, and they are 40 m apart along 800 m. A boil shows in two of them."""
    line = {"type": "LineString", "coordinates": [build.lonlat(0, 0), build.lonlat(800, 0)]}
    levee = assets.create_asset(project, "Levee", "embankment", line)
    for at_m in range(0, 800, 40):
        image = Image.new("RGB", (1000, 750), "green")
        if at_m in (0, 40):
            left = 490 + round((20 - at_m) / 0.0721)
            image.paste("white", (left, 365, left + 20, 385))
        write_photo(tmp_path / f"{at_m}.jpg", image, build.pose(at_m), 24, datetime(2026, 3, 14, 9, 30))
    survey = create_survey(levee, manager, sorted(tmp_path.glob("*.jpg")))
    work()
    reviews.review(levee.defects.current().get(), manager, "confirmed")
    assert all(not lot.source.findings.exists() for lot in stretches.spot_checks(levee, 20))
    for photo in survey.photos.select_related("survey"):
        photo.survey.refresh_from_db()
        stretches.mark_checked(photo, manager)
    examples = dataset.examples_of(project, "embankment")
    assert len({mark.part for example in examples for mark in example.judged}) == 1
    footprints = {f"photo-{photo.pk}": photo.footprint for photo in survey.photos.all()}
    train, _, judge = (
        [footprints[example.source.name] for example in of_subset(examples, part) if example.checked] for part in Subset
    )
    assert train
    assert judge
    assert not any(one.intersects(other) for one in train for other in judge)
