"""A confirmation carries over to later surveys, but what those measure eases no rating until someone has looked."""

from collections.abc import Sequence
from copy import copy
from datetime import date
from typing import NamedTuple

from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Change, Defect, Finding, State
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.rating import rules
from underfoot.inspections.rating.rules import Rule, RuleOutcome
from underfoot.messages import Message

_MEASURES = ("depth_m", "length_m", "width_m")


class Sighting(NamedTuple):
    day: date
    measures: dict[str, float | None]


def last_confirmed(asset: Asset, defects: Sequence[Defect]) -> dict[int, Sighting]:
    """By defect, the latest of its sightings that a reviewer confirmed. Only of those that were seen more than once."""
    seen_again = [one.pk for one in defects if one.state == State.CONFIRMED and one.last_change != Change.NEW]
    if not seen_again:
        return {}
    surveys = surveys_in_order(asset)
    rank = {pk: index for index, pk in enumerate(surveys)}
    confirmed = Finding.objects.filter(defect__in=bulk.ids(seen_again), state=State.CONFIRMED).exclude(observation=None)
    rows = confirmed.values_list("defect", "survey", *(f"observation__{name}" for name in _MEASURES))
    return {
        defect: Sighting(surveys[survey].day, dict(zip(_MEASURES, measures, strict=True)))
        for defect, survey, *measures in sorted(rows, key=lambda row: rank[row[1]])
    }


def rule_for(defect: Defect, share: float, in_force: Sequence[Rule], confirmed: Sighting | None) -> RuleOutcome:
    """The rule for the defect as it was last measured; or as it was confirmed, if that is rated worse."""
    now = rules.rule_for(defect, share, in_force)
    if confirmed is None or confirmed.day >= defect.last_seen_on:
        return now
    earlier = copy(defect)
    bulk.assign(earlier, confirmed.measures)
    then = rules.rule_for(earlier, share, in_force)
    if rules.urgency(then)[0] >= rules.urgency(now)[0]:
        return now
    said = Message("rule", "{}, as confirmed in the survey of {}", then.rule, str(confirmed.day))
    return then._replace(rule=said)
