"""A manager's own rules. Each change is a new version, and the assets that it governs are rated again at once."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from underfoot.analyses.labels import INVENTORY
from underfoot.analyses.registry import MEASURES
from underfoot.errors import InputError
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.accounts import audit
from underfoot.inspections.accounts.own_classes import rule_labels
from underfoot.inspections.models import Asset, Project, RuleSet
from underfoot.inspections.rating import ratings
from underfoot.inspections.rating.rules import Rule, defaults, rating_title, rule_set
from underfoot.inspections.shapes import locked
from underfoot.messages import Message, joined, phrase

MOST_RULES, LONGEST_TEXT = 200, 300
RANGES = {
    "due_days": (0, 3650),
    "shallower_than_m": (0.001, 100),
    "from_length_m": (0, 100_000),
    "from_share": (0, 1),
    "limit": (-1000, 1000),
    "design_share": (0.01, 10),
}
_OUTCOME = {
    "rating": phrase("rating from “{}” to “{}”"),
    "due_days": phrase("days from “{}” to “{}”"),
    "action": phrase("action from “{}” to “{}”"),
    "text": phrase("note from “{}” to “{}”"),
}


@transaction.atomic
def set_rules(
    project: Project, kind: str, user: User, rules: Sequence[dict[str, Any]] | None, note: str = ""
) -> RuleSet:
    """Save a new version of a project's rules. None goes back to the defaults."""
    if kind not in Asset.Kind.values:
        raise InputError("An asset's kind is one of {}.", ", ".join(Asset.Kind.values))
    if len(rules or ()) > MOST_RULES:
        raise InputError("There may be at most {} rules.", MOST_RULES)
    labels = rule_labels(project)
    checked = defaults(kind) if rules is None else [_checked(rule, at, labels) for at, rule in enumerate(rules, 1)]
    before = rule_set(Project.objects.select_for_update(no_key=True).get(pk=project.pk), kind)
    saved = project.rule_sets.create(
        kind=kind, version=before.version + 1, rules=to_json(checked), user=user, note=note
    )
    details = changes(before, saved) | ({"note": note} if note else {})
    audit.record("rules.changed", project, by=user, kind=kind, version=saved.version, **details)
    for pk in project.assets.filter(kind=kind).order_by("pk").values_list("pk", flat=True):
        with locked(pk) as asset:
            ratings.rate(asset, by_new_rules=True)
    return saved


def changes(before: RuleSet, after: RuleSet) -> dict[str, str]:
    """The differences between two versions, in metres, under such headings as "rule 3 changed"."""
    old, new = (from_json(list[Rule], one.rules) for one in (before, after))
    said: dict[str, str] = {}
    for kind, first, last, new_first, new_last in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        for was, now in zip_longest(range(first, last), range(new_first, new_last)) if kind != "equal" else ():
            is_gone, is_new = was is not None and old[was] not in new, now is not None and new[now] not in old
            if is_gone and is_new:
                said[Message("rule", "rule {} changed", now + 1)] = _difference(old[was], new[now])
                continue
            if is_gone:
                said[Message("rule", "rule {} removed", was + 1)] = _summary(old[was])
            if now is not None:
                said[Message("rule", "rule {} added" if is_new else "rule {} moved here", now + 1)] = _summary(new[now])
    return said


def _summary(rule: Rule) -> str:
    return Message("rule", "{} ({!l}, in {} days)", rule.description, rating_title(rule.rating), rule.due_days)


def _difference(old: Rule, new: Rule) -> str:
    was, now = asdict(old), asdict(new)
    both = Message("rule", "“{}” to “{}”", old.description, new.description)
    said = [new.description if old.description == new.description else both]
    said += [Message("rule", words, was[name], now[name]) for name, words in _OUTCOME.items() if was[name] != now[name]]
    return joined(said, ", ")


def _check_measure(rule: Rule) -> None:
    if rule.measure not in MEASURES:
        raise InputError("its measure is one of {}.", ", ".join(MEASURES))
    if (rule.limit is None) == (rule.design_share is None):
        raise InputError("it needs either a limit or a share of the design thickness.")
    if rule.design_share is not None and not MEASURES[rule.measure].has_design:
        raise InputError("{} has no design thickness. Give a limit.", rule.measure)
    of_defects = rule.shallower_than_m, rule.from_length_m, rule.side, rule.carries_soil, rule.has_grown
    if rule.labels or any(value is not None for value in of_defects):
        raise InputError("a rule for a measure names no class, and has only a limit and a share as conditions.")


def _checked(record: dict[str, Any], number: int, labels: Sequence[str]) -> Rule:
    try:
        rule = from_json(Rule, record)
        if (rule.measure, rule.limit, rule.design_share) != (None, None, None):
            _check_measure(rule)
        elif not rule.labels or set(rule.labels) - set(labels):
            raise InputError("its classes are one or more of {}.", ", ".join(labels))
        if not rule.action.strip() or max(len(rule.text.strip()), len(rule.action.strip())) > LONGEST_TEXT:
            raise InputError("it needs an action. That and its text may each have {} characters.", LONGEST_TEXT)
        for name, (least, most) in RANGES.items():
            if (value := getattr(rule, name)) is not None and not least <= value <= most:
                raise InputError("{} must be from {:g} to {:g}.", name, least, most)
        by_depth = Rule(rule.labels, rule.rating, rule.action, rule.due_days, rule.shallower_than_m, text=rule.text)
        if set(rule.labels) & set(INVENTORY) and rule != by_depth:
            raise InputError("pipes, bars and conductors can be rated only by their depth.")
    except InputError as error:
        raise InputError("Rule {}: {}", number, error) from None
    return replace(rule, text=rule.text.strip(), action=rule.action.strip())
