"""Whatever is done to a road, in whatever order, what people recorded stands and the calendar holds.

`UNDERFOOT_TEST_SEEDS="4 5 6"` tries other sequences. A failure lists the steps that led to it.
"""

import os
import random
from dataclasses import replace

import pytest
from django.db import connection

from tests.inspections.test_locality import assert_as_if_whole
from tests.scenes import ENTERED, body, point, starting_at, write_line
from underfoot.detectors.detection import NotAssessed
from underfoot.geo.segments import merge_intervals
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.jobs import leases
from underfoot.inspections.jobs.kinds import JOBS
from underfoot.inspections.models import Defect, FieldCheck, Finding, KnownDepth, Review
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating import rule_sets, rules
from underfoot.inspections.reviewing import checks, marking, reviews
from underfoot.inspections.surveying import corrections, surveys
from underfoot.workers.dispatch import perform

SEEDS, STEPS = os.environ.get("UNDERFOOT_TEST_SEEDS", "1 2 3").split(), 35
LINE_M, STARTS_M = 60, (0, 0, 20)
VOIDS = {8: 0.15, 26: 0.6, 30: 0.5, 44: 0.28, 56: 0.8, 70: 0.4}  # how deep, by how far along the road


class Road:
    """Each step is a method. What it keeps of the surveys is its own account, and is not read from the platform."""

    def __init__(self, asset, user, dice, calendar, scene, folder):
        vars(self).update(asset=asset, user=user, dice=dice, calendar=calendar, scene=scene, folder=folder)
        self.lines, self.starts_m, self.shown = {}, {}, {}  # by survey: its files, its start, and the scenes on show
        self.notes = set()
        self.may_change = set()  # the defects whose records the last step was entitled to replace or remove

    def upload(self, jobs=None):
        start_m, names = (
            self.dice.choice(STARTS_M),
            [f"{len(self.scene)}{one}.dzt" for one in "ab"[: self.dice.randint(1, 2)]],
        )
        self.scene |= {name: self._seen_from(start_m) for name in names}
        files = [write_line(self.folder / name, 10 * LINE_M + 1, seed=seed) for seed, name in enumerate(names)]
        day = self.calendar.day(-self.dice.choice([0, 0, 20, 300]))
        survey = create_survey(
            self.asset, self.user, files, setup=ENTERED, positioning=starting_at(start_m), surveyed_on=day
        )
        self.lines[survey], self.starts_m[survey] = names, start_m
        self._work(survey, jobs)

    def run_again(self, jobs=None):
        survey = self._survey()
        if survey.status == "cancelled" and self.dice.random() < 0.5:
            surveys.retry(survey)
        else:
            self.scene |= {name: self._seen_from(self.starts_m[survey]) for name in self.lines[survey]}
            surveys.rerun(survey)
        self._work(survey, jobs)

    def cancel(self):
        self.dice.choice([self.upload, self.run_again])(jobs=self.dice.randint(1, 5))

    def correct(self):
        survey, what = self._survey(), self.dice.choice(["start", "start", "day", "velocity"])
        if what == "start":
            self.starts_m[survey] = self.dice.choice([*STARTS_M, 4])
            corrections.set_positioning(survey, starting_at(self.starts_m[survey]))
        elif what == "day":
            surveys.set_details(survey, survey.name, self.calendar.day(-self.dice.randrange(400)))
        else:
            corrections.set_setup(survey, {"velocity_m_per_ns": self.dice.choice([0.09, 0.1, 0.11])})

    def adjust(self):
        first, top, last, bottom = (finding := self.dice.choice(self._defect().findings.all())).box
        marking.adjust_box(finding, self.user, [first, top, last + self.dice.randint(1, 40), bottom], note=self._note())

    def review(self):
        verdict = self.dice.choice(["confirmed", "confirmed", "confirmed", "rejected", "unreviewed"])
        self.may_change = {(defect := self._defect()).pk}
        made = reviews.review(defect, self.user, verdict, self._note())
        if self.dice.random() < 0.2:
            reviews.undo(made, self.user)

    def dig(self):
        self.may_change = {(defect := self._defect()).pk}
        found = self.dice.choice(["as_reported", "as_reported", "as_reported", "something_else", "nothing"])
        depth_m = None if found == "nothing" else round(defect.estimated_depth_m * self.dice.uniform(0.5, 1.4), 2)
        check = checks.record_check(defect, self.user, found, depth_m=depth_m, note=self._note())
        if depth_m and not check.repair_holds:
            assert Finding.objects.get(pk=check.finding_id).depth_m == depth_m

    def repair(self):
        self.may_change = {(defect := self._defect()).pk}
        reviews.review(defect, self.user, "repaired", self._note())
        assert defect.state == "repaired"

    def edit_a_rule(self):
        edited = rules.rule_set(self.asset.project, "road").rules
        for rule in self.dice.sample(edited[:6], 3):
            rule["due_days"] = self.dice.choice([0, 5, 30, 90, 400])
        rule_sets.set_rules(self.asset.project, "road", self.user, edited)

    def delete_a_survey(self):
        survey = self._survey()
        elsewhere = Finding.objects.exclude(survey=survey).exclude(defect=None).values("defect")
        alone = survey.findings.exclude(defect=None).exclude(defect__in=elsewhere)
        self.notes -= set(Review.objects.filter(findings__in=alone).values_list("note", flat=True))
        # A dig that was made before a repair says nothing of the sightings since, so it goes with its survey.
        repaired = survey.findings.exclude(defect__repaired_on=None)
        self.may_change = set((alone | repaired).values_list("defect", flat=True))
        for account in self.lines, self.starts_m, self.shown:
            account.pop(survey, None)
        surveys.delete_survey(survey)

    def wait(self):
        self.calendar.wait(self.dice.choice([2, 20, 200]))

    def _seen_from(self, start_m):
        found = [point(10 * (50 - start_m), depth_m=1.2)]
        for at_m, depth_m in VOIDS.items():
            if 0 < (first := 10 * (at_m - start_m)) < 10 * LINE_M - 30 and self.dice.random() < 0.75:
                void = body(first, first + self.dice.choice([6, 10, 10, 20]), depth_m=depth_m)
                found.append(replace(void, score=self.dice.choice([0.3, 0.9, 0.9, 0.9])))
        dead = self.dice.randrange(0, 500, 100)
        return found + [NotAssessed(dead, dead + 100, "no signal")] * (self.dice.random() < 0.3)

    def _work(self, survey, jobs):
        """All that is due; or only so many jobs, and then it is cancelled."""
        for _ in range(jobs or 99):
            if due := [(kind, job.pk) for kind, model in JOBS.items() for job in model.objects.filter(leases.FREE)]:
                perform(*due[0])
        survey.refresh_from_db()
        if survey.is_finished:
            assert survey.status == "done", survey.error
            self.shown[survey] = [self.scene[name] for name in self.lines[survey]]
        else:
            surveys.cancel(survey)

    def _survey(self):
        (survey := self.dice.choice(list(self.lines))).refresh_from_db()
        return survey

    def _defect(self):
        return self.dice.choice(self.asset.defects.current().filter(label="void"))

    def _note(self):
        self.notes.add(note := f"Note {self.dice.random()}")
        return note


def recorded():
    """By the id of each dig, check and repair: its defect."""
    repairs = Review.objects.filter(findings__repaired_on__isnull=False, repaired_on__isnull=False)
    return {
        **{
            ("dig", pk, depth_m): of
            for pk, depth_m, of in KnownDepth.objects.values_list("pk", "depth_m", "finding__defect")
        },
        **{("check", pk): of for pk, of in FieldCheck.objects.values_list("pk", "finding__defect")},
        **{("repair", pk): of for pk, of in repairs.values_list("pk", "findings__defect")},
    }


def assert_nothing_is_lost(road, before):
    now = recorded()
    assert not [key for key, defect in before.items() if key not in now and defect not in road.may_change]
    assert road.notes <= set(Review.objects.exclude(findings__defect=None).values_list("note", flat=True))
    for defect in road.asset.defects.current():
        dug = KnownDepth.objects.filter(finding__defect=defect).values_list("depth_m", "finding__depth_m")
        assert all(true_m == shown_m for true_m, shown_m in dug)
        if dug and not defect.repaired_on:
            assert defect.depth_m in dict(dug), defect.reference
        if defect.state != "repaired" and defect.repaired_on and defect.last_seen_on < defect.repaired_on:
            last_verdict = defect.history().filter(undone_by=None).exclude(kind__in=["box", "undo"]).last()
            assert last_verdict.verdict != "repaired", (
                f"{defect.reference} was reopened by what was seen before its repair"
            )


def assert_only_searched_ground_is_clear(road):
    searched_m, voids_m = [], []
    for survey, scenes in road.shown.items():
        start_m = road.starts_m[survey]
        for scene in scenes:
            dead = [
                trace for one in scene if isinstance(one, NotAssessed) for trace in (one.first_trace, one.last_trace)
            ]
            ends_m = [start_m + trace / 10 for trace in (0, *dead, 10 * LINE_M)]
            searched_m += zip(ends_m[::2], ends_m[1::2], strict=True)
            voids_m += [start_m + one.trace / 10 for one in scene if getattr(one, "label", "") == "void"]
    searched_m = merge_intervals(searched_m)
    for segment in road.asset.segments.filter(along_from_m__lt=100):
        from_m, to_m = segment.along_from_m, segment.along_to_m
        share = sum(max(min(b, to_m) - max(a, from_m), 0) for a, b in searched_m) / (to_m - from_m)
        assert segment.coverage <= share + 0.01 and (share >= 0.89 or segment.rating != "no_finding"), segment
    shown = Finding.objects.filter(label="void", defect__isnull=False).values_list("along_from_m", "along_to_m")
    assert all(any(from_m - 1 <= at_m <= to_m + 1 for from_m, to_m in shown) for at_m in voids_m)


def assert_nothing_overdue_is_put_off(road, overdue):
    for defect in Defect.objects.filter(pk__in=overdue).select_related("merged_into"):
        (rating, due_on), now = overdue[defect.pk], defect.merged_into or defect
        is_verified = rating == "verify" and now.rating != "verify"  # The work has a deadline of its own.
        assert not now.rating or is_verified or now.due_on <= due_on, defect.reference
    for segment in road.asset.segments.filter(along_from_m__lt=100):
        within = road.asset.defects.open().filter(rows.within(segment))
        assert segment.due_on == min(within.values_list("due_on", flat=True), default=None), segment


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_steps_keeps_every_promise(seed, road, manager, planted, calendar, tmp_path):
    assets.change_asset(road, segment_size_m=10)
    planted.scene = {}
    it = Road(road, manager, dice := random.Random(seed), calendar, planted.scene, tmp_path)
    anywhere = [it.upload, it.cancel, it.run_again, it.correct, it.correct, it.edit_a_rule, it.delete_a_survey, it.wait]
    on_a_void = [it.review, it.review, it.dig, it.dig, it.repair, it.adjust, it.wait]
    for number in range(STEPS):
        has_voids = road.defects.current().filter(label="void").exists()
        step = it.upload if len(it.shown) < 2 else dice.choice(anywhere + on_a_void * has_voids)
        print(number, step.__name__)
        before, it.may_change = recorded(), set()
        late = road.defects.open().filter(due_on__lt=calendar.day())
        overdue = {pk: rest for pk, *rest in late.values_list("pk", "rating", "due_on")}
        step()
        connection.check_constraints()
        road.refresh_from_db()
        assert_nothing_is_lost(it, before)
        assert_only_searched_ground_is_clear(it)
        assert_nothing_overdue_is_put_off(it, overdue)
        assert_as_if_whole(road)
    assert it.notes
