"""Digs, repairs and rules, as the first release stored them."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.scenes import body, point, starting_at
from underfoot.inspections.models import FieldCheck
from underfoot.inspections.placing.recompute import place_stale_assets
from underfoot.inspections.rating import rule_sets, rules
from underfoot.inspections.reviewing import checks, marking, reviews


def test_digs_open_attached_to_what_was_dug(planted, road, manager):
    found = [body(200, 210), body(300, 310), body(400, 410), body(500, 510), point(600), point(700)]
    survey = planted(road, {"a.dzt": found, "b.dzt": found[:1]}, positioning=starting_at(0))
    line = survey.lines.first()
    widened, missed, other, repaired, moved, _ = (line.findings.get(box=list(one.box)).defect for one in found)
    pipe = marking.add_finding(line, manager, "hyperbola", [200, 16, 210, 24]).defect
    marking.adjust_box(widened.findings.get(line=line), manager, [200, 38, 260, 52])
    marking.adjust_box(moved.best_finding, manager, [645, 38, 655, 52])
    reviews.review(repaired, manager, "repaired")
    rule_sets.set_rules(road.project, "road", manager, None)

    connection.check_constraints()  # A table with deferred checks cannot be altered.
    old = MigrationExecutor(connection).migrate([("inspections", "0001_initial")]).apps
    lines, findings, old_checks, old_reviews, sets = (
        old.get_model("inspections", name).objects
        for name in ("RadarLine", "Finding", "FieldCheck", "Review", "RuleSet")
    )
    for defect, what, depth_m in [
        (widened, "as_reported", 0.55),
        (missed, "as_reported", 0.9),
        (missed, "nothing", None),
        (other, "something_else", 0.45),
        (repaired, "nothing", None),
    ]:
        own = findings.filter(defect=defect.pk, line=line.pk)
        old_checks.create(finding=own.get(), user_id=manager.pk, label="void", found=what, depth_m=depth_m)
        verdict = "confirmed" if what == "as_reported" else "rejected"
        review = old_reviews.create(defect_id=defect.pk, user_id=manager.pk, kind="check", verdict=verdict)
        review.findings.add(*findings.filter(defect=defect.pk))
        review.findings.update(state=verdict, version=review.pk)
    entered = {205: 0.55, 305: 0.9, 600: 0.52, 702: 0.53, 900: 0.7}
    lines.filter(pk=line.pk).update(known_depths=[{"trace": at, "depth_m": m} for at, m in entered.items()])
    first, second, *_ = sets.get().rules
    edited = {"text": "Void with under 0.2 m of cover, or of unknown depth", "shallower_than_m": 0.25}
    sets.update(rules=[first | edited, second | {"text": "Ours, 2 lin. m"}])
    connection.check_constraints()
    call_command("migrate", verbosity=0)
    place_stale_assets()

    true_depths = dict(road.defects.values_list("pk", "true_depth_m"))
    assert [true_depths.pop(one.pk) for one in (widened, pipe, missed, other, moved)] == [0.55, None, None, 0.45, 0.52]
    assert set(true_depths.values()) == {None, 0.53}
    assert list(widened.findings.values_list("depth_m", flat=True)) == [0.55, 0.55]
    assert road.defects.get(pk=pipe.pk).depth_m == pytest.approx(0.2, rel=0.1)
    assert line.known_depths.get(finding=None).trace == 900
    assert road.defects.get(pk=repaired.pk).state == "repaired"
    assert [(rate.hits, rate.checked) for rate in checks.hit_rates(FieldCheck.objects.all())] == [(1, 3)]
    assert [rules.outcome_of(rule).rule for rule in rules.rules_for(road)[:2]] == [
        "Void with under 0.25 m of cover, or of unknown depth",
        "Void with under 0.3 m of cover, or of unknown depth (note: Ours, 2 lin. m)",
    ]
    road.refresh_from_db()
    assert not road.is_stale
