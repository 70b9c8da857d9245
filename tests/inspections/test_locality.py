"""Placing only what has changed gives what placing the whole asset gives, and reads no more on a larger asset."""

import random
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from django.db import transaction
from django.db.models import Count, Sum

from tests.inspections.reports.scenery import yard
from tests.scenes import ENTERED, INTERVAL_NS, body, point, starting_at
from tests.stack import ROAD
from underfoot.analyses.labels import family_of
from underfoot.inspections import assets
from underfoot.inspections.models import Defect, Finding, Observation, Review
from underfoot.inspections.placing import measuring, neighbourhoods
from underfoot.inspections.placing.recompute import place_asset
from underfoot.inspections.rating import tallies
from underfoot.inspections.reviewing import known_depths, marking, regrouping, reviews
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import corrections, surveys


def everything(asset):
    """All that is derived, but for the ids of observations."""

    def rows(records, *left_out):
        return [
            {
                name: round(value, 4) if isinstance(value, float) else value
                for name, value in row.items()
                if name not in ("geometry", "extent", *left_out)
            }
            for row in records.values()
        ]

    alike = ("label", "state", "rating", "change", "due_on")
    counted = asset.tallies.values_list(*alike).annotate(Sum("count"))
    assert set(counted) == set(asset.defects.current().order_by().values_list(*alike).annotate(Count("id")))
    return {
        "defects": rows(asset.defects.current()),
        "absorbed": list(asset.defects.exclude(merged_into=None).values_list("pk", "merged_into", "rating")),
        "segments": rows(asset.segments.all()),
        "findings": rows(Finding.objects.filter(survey__asset=asset), "observation_id"),
        "observations": rows(Observation.objects.filter(survey__asset=asset).order_by("best_finding"), "id"),
    }


def assert_as_if_whole(asset):
    local = everything(asset)
    with transaction.atomic(), locked(asset.pk) as current:
        place_asset(current)
        whole = everything(asset)
        transaction.set_rollback(True)
    for name, rows in whole.items():
        for ours, theirs in zip(local[name], rows, strict=True):
            assert ours == theirs, name


def scene(dice, traces):
    label = dice.choice(["void", "loosening"])
    bodies = [body(at, at + dice.randrange(5, 150), label) for at in dice.sample(range(traces - 160), traces // 200)]
    return [*bodies, *(point(at, depth_m=1.2) for at in dice.sample(range(10, traces - 10), traces // 150))]


@pytest.mark.parametrize("seed", [1])
def test_any_run_of_surveys_and_reviews_leaves_what_a_whole_placement_would(planted, road, manager, seed, monkeypatch):
    monkeypatch.setattr(tallies, "BLOCK", 8)
    dice, made = random.Random(seed), []
    for start_m, traces, year in (0, 3001, 2021), (60, 1001, 2023), (120, 1501, 2020), (90, 601, 2024):
        lines = {f"{name}{year}.dzt": scene(dice, traces) for name in "ab"[: 1 + year % 2]}
        options = {"positioning": starting_at(start_m), "surveyed_on": date(year, 5, 1)}
        made.append(planted(road, lines, traces=traces, **options))
        assert_as_if_whole(road)
    corrections.set_positioning(made[1], starting_at(175))
    assert_as_if_whole(road)

    def adjust(defect):
        first, top, last, bottom = (finding := dice.choice(defect.findings.all())).box
        shift = dice.uniform(-min(first, 60), 0)
        marking.adjust_box(finding, manager, [first + shift, top, last + dice.uniform(shift, 60), bottom])
        return Review.objects.last()

    def add(defect):
        first = defect.best_finding.box[0]
        marking.add_finding(defect.best_finding.line, manager, "void", [first, 38, first + 90, 52])

    def split(defect):
        defect = road.defects.annotate(views=Count("findings")).filter(views__gt=1, pk__gte=defect.pk - 20).first()
        regrouping.split(defect, manager, [defect.findings.last()])

    def merge(defect):
        others = road.defects.current().filter(label__in=family_of(defect.label)).exclude(pk=defect.pk)
        regrouping.merge(defect, dice.choice(others), manager)

    def confirm(defect):
        reviews.review(defect, manager, "confirmed")

    for act in [confirm, adjust, add, split, adjust, merge, confirm, lambda one: reviews.undo(adjust(one), manager)]:
        act(dice.choice(road.defects.current().exclude(label="hyperbola" if act is not adjust else "")))
        assert_as_if_whole(road)


def test_weak_findings_on_several_passes_are_left_as_a_whole_placement_would(planted, road, manager):
    dice = random.Random(2)
    found = scene(dice, 3001)
    lines = {
        f"{name}.dzt": [replace(one, score=dice.choice([0.3, 0.3, 0.9])) for one in found if dice.random() < 0.7]
        for name in "abc"
    }
    planted(road, {"old.dzt": found[::3]}, traces=3001, positioning=starting_at(0), surveyed_on=date(2020, 5, 1))
    survey = planted(road, lines, traces=3001, positioning=starting_at(0), surveyed_on=date(2021, 5, 1))
    weak = survey.findings.filter(is_weak=True).exclude(defect=None)
    assert set(weak.values_list("is_unsupported", flat=True)) == {True, False}
    assert_as_if_whole(road)
    for step, verdict in enumerate(["rejected", "confirmed", "rejected", "unreviewed"] * 2):
        finding = dice.choice(weak.filter(is_unsupported=step % 3 == 1, apex__isnull=step > 3))
        if step > 3:
            first, top, last, bottom = finding.box
            marking.adjust_box(finding, manager, [last + 10, top, 2 * last - first + 10, bottom])
        else:
            reviews.review(finding.defect, manager, verdict)
        assert_as_if_whole(road)


def test_a_rejection_that_is_taken_back_lets_two_passes_be_one_body_again(planted, road, manager, work):
    survey = planted(road, {"a.dzt": [body(100, 120)], "b.dzt": []}, positioning=starting_at(0))
    reviews.review(rejected := road.defects.get(), manager, "rejected")
    planted.scene = {name: [body(100, 120)] for name in planted.scene}
    surveys.rerun(survey)
    work()
    assert road.defects.current().count() == 2
    reviews.review(rejected, manager, "confirmed")
    assert road.defects.current().values_list("pk", "seen_in").get() == (rejected.pk, 2)
    assert_as_if_whole(road)


def test_a_confirmed_length_of_mud_changes_its_neighbours_across_boundaries(planted, project, manager):
    track = assets.create_asset(project, "Track", "railway", ROAD)
    ends = [(100, 390), (950, 1050), (1900, 2100), (3200, 3210)]
    planted(track, [body(*one, "mud_pumping") for one in ends], traces=3401, positioning=starting_at(0))
    for defect in track.defects.order_by("-along_from_m"):
        reviews.review(defect, manager, "confirmed")
        assert_as_if_whole(track)
    assert [one.rating for one in track.defects.order_by("along_from_m")] == ["act_now", "act_now", "plan", "monitor"]


def curved(trace, velocity):
    traces = trace + np.arange(-4, 5.0)
    samples = 2 * np.hypot(0.5, 0.1 * (traces - trace)) / velocity / INTERVAL_NS
    found = point(trace, depth_m=0.5 * ENTERED["velocity_m_per_ns"] / velocity)
    return replace(found, curve=tuple(zip(traces.tolist(), samples.tolist(), strict=True)))


def test_a_box_that_takes_curves_out_of_the_pool_moves_the_depths_round_it_alone(planted, road, manager, monkeypatch):
    found = [curved(trace, 0.08 + 0.03 * random.Random(trace).random()) for trace in range(20, 3400, 20)]
    setup = {"time_zero_ns": 0, "antenna_separation_m": 0.1, "antenna_height_m": 0}
    survey = planted(road, [*found, body(2405, 2412)], traces=3421, positioning=starting_at(0), setup=setup)
    known_depths.set_for_line(survey.lines.get(), [{"trace": 200, "depth_m": 0.5}])
    before, heard, depths = dict(Finding.objects.values_list("pk", "depth_m")), [], measuring.measure_depths
    with monkeypatch.context() as patch:
        patch.setattr(
            measuring, "measure_depths", lambda some, *a, **k: heard.append(len(some)) or depths(some, *a, **k)
        )
        marking.adjust_box(Finding.objects.get(label="void"), manager, [2405, 20, 2470, 70])

    assert sum(before[pk] != depth_m for pk, depth_m in Finding.objects.values_list("pk", "depth_m")) > 3
    assert max(heard) < len(found) - 20
    assert_as_if_whole(road)


def test_a_row_of_matches_too_long_to_follow_is_matched_whole(planted, road, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "MOST_STEPS", 1)
    for year, start_m, traces in (2020, 0, 1001), (2021, 0.5, 1001), (2022, 40, 101):
        found = list(map(point, range(10, traces - 5, 10)))
        planted(road, found, traces=traces, positioning=starting_at(start_m), surveyed_on=date(year, 1, 1))
    assert_as_if_whole(road)


def test_a_survey_elsewhere_rewrites_nothing_and_leaves_what_has_grown_as_urgent(planted, road, manager):
    for year, last in (2020, 103), (2021, 107):
        planted(road, [body(100, last)], positioning=starting_at(0), surveyed_on=date(year, 1, 1))
    reviews.review(road.defects.get(), manager, "confirmed")
    version = Defect.objects.extra(select={"row": "ctid::text"}).values_list("row", flat=True)
    before = version.get()
    planted(road, [], positioning=starting_at(200), surveyed_on=date(2022, 1, 1))

    assert road.defects.values_list("change", "rule").get() == ("not_resurveyed", "Void that has grown")
    assert Finding.objects.first().defect.change == "not_resurveyed"
    assert version.get() == before


def test_a_rerun_that_finds_other_things_and_a_deletion_leave_the_rest_right(planted, road, work):
    dice, first = random.Random(3), {"positioning": starting_at(0), "surveyed_on": date(2020, 1, 1)}
    found = scene(dice, 2001)
    earlier = planted(road, found, traces=2001, **first)
    later = planted(road, found[::2], traces=2001, positioning=starting_at(0), surveyed_on=date(2021, 1, 1))
    for survey in earlier, later:
        planted.scene = {"line.dzt": [*dice.sample(found, 8), *scene(dice, 2001)[::4]]}
        surveys.rerun(survey)
        work()
        assert_as_if_whole(road)
    surveys.delete_survey(earlier)
    assert_as_if_whole(road)


def test_picks_on_a_site_keep_its_spans_and_cells_right(planted, project, manager):
    site = yard(planted, project)
    other = planted(site, {"across.dzt": [point(20, "grounding_line", 0.6)]}, traces=121, surveyed_on=date.today())
    corrections.set_positioning(other, {"kind": "grid_layout", "along": "x", "spacing_m": 1})
    assert_as_if_whole(site)
    for defect in site.defects.filter(depth_m__lt=0.4):
        first, top, last, bottom = defect.best_finding.box
        marking.adjust_box(defect.best_finding, manager, [first, top + 24, last, bottom + 24])
        assert_as_if_whole(site)
    assert not site.segments.filter(span_count__gt=0).exists()
