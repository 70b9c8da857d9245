"""The rules for ratings. For each defect, the first rule that fits is the one that fires."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, reduce
from itertools import chain
from typing import NamedTuple

from underfoot import units
from underfoot.analyses import marked
from underfoot.analyses.definition import RuleDefinition
from underfoot.analyses.labels import INVENTORY, is_on_photos, is_own
from underfoot.analyses.registry import ANALYSES, MEASURES
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Change, Defect, Project, Rating, RuleSet, State
from underfoot.inspections.models.assets import Rated
from underfoot.languages.catalogues import ENGLISH
from underfoot.languages.speaking import speaking
from underfoot.messages import Message, joined, phrase, shipped

# A segment with less than this assessed is never said to have no finding. Lines cannot fill a cell to its corners.
LEAST_COVERAGE, LEAST_CELL_COVERAGE = 0.9, 0.8
UNRATED = {"rating": "", "rule": "", "action": "", "due_days": None, "due_on": None}


@dataclass(frozen=True)
class Rule(RuleDefinition):
    @property
    def description(self) -> str:
        """Of its conditions."""
        if self.measure:
            return self._of_measure(self.measure)
        if not self.labels:
            return self.text
        is_inventory = set(self.labels) <= set(INVENTORY)
        names = [_title(label) for label in self.labels]
        either = reduce(lambda first, second: Message("rule", "{} or {!l}", first, second), names)
        subject = phrase("Pipe, bar or conductor") if is_inventory and names[1:] else either
        shallow = phrase(
            "with under {:m} of cover" if is_inventory else "with under {:m} of cover, or of unknown depth"
        )
        sizes = {
            shallow: self.shallower_than_m,
            phrase("{:m} or more across"): self.from_length_m,
            phrase("over {:.8g}% of the segment or more"): self.from_share and 100 * self.from_share,
        }
        states = [
            {None: "", "water": phrase("on the water side"), "land": phrase("not known to be on the water side")}[
                self.side
            ],
            {None: "", True: phrase("whose water carries soil"), False: phrase("whose water runs clear")}[
                self.carries_soil
            ],
            {None: "", True: phrase("that has grown"), False: phrase("that has not grown")}[self.has_grown],
        ]
        conditions = [Message("rule", said, size) for said, size in sizes.items() if size]
        conditions += [Message("rule", said) for said in states if said]
        return joined([subject, joined(conditions)], " ")

    def _of_measure(self, key: str) -> str:
        if self.design_share:
            limit = Message("rule", "{:.8g}% of the design thickness", 100 * self.design_share)
        else:
            with_unit = "{:m}" if units.is_length(key) else "{:g} dB" if key.endswith("_db") else "{:g}"
            limit = Message("rule", with_unit, self.limit)
        said = {
            ("low", True): phrase("{} under {} for {:.8g}% or more of what was measured in the segment"),
            ("high", True): phrase("{} over {} for {:.8g}% or more of what was measured in the segment"),
            ("low", False): phrase("{} under {} anywhere in the segment"),
            ("high", False): phrase("{} over {} anywhere in the segment"),
        }[MEASURES[key].worse, bool(self.from_share)]
        return Message("rule", said, Message("measure", MEASURES[key].title), limit, 100 * (self.from_share or 0))

    def limit_on(self, asset: Asset) -> float | None:
        """None for a rule that goes by a design thickness which the asset lacks."""
        if not self.design_share:
            return self.limit
        design_m = asset.design_thickness.get(self.measure)
        return design_m and design_m * self.design_share

    def fits(self, defect: Defect, share: float) -> bool:
        return (
            defect.label in self.labels
            and (self.shallower_than_m is None or (defect.depth_m or 0) < self.shallower_than_m)
            and (self.from_length_m is None or max(defect.length_m or 0, defect.width_m or 0) >= self.from_length_m)
            and (self.from_share is None or share >= self.from_share)
            and (self.side is None or (self.side == "water") == (defect.side == "water"))
            and self.carries_soil in (None, defect.carries_soil)
            and self.has_grown in (None, defect.last_change == Change.GROWN)
        )


def _title(label: str) -> str:
    title = wording.label(label)
    return title if isinstance(title, Message) else wording.sentence(title.lower())


class RuleOutcome(NamedTuple):
    """The rating that a rule gives to a defect or a span."""

    rating: str
    rule: str  # its description, and its note, if it has one
    action: str
    due_days: int

    def apply(self, record: Rated, due_on: date) -> None:
        record.rating, record.rule, record.action, record.due_days = self
        record.due_on = due_on


RESTORE, WATCH = shipped("Restore cover, or protect"), shipped("Survey again and compare")
RULES = tuple(Rule(**vars(rule)) for rule in chain(*(one.rules for one in ANALYSES.values()), marked.RULES))
OWN_RULES = tuple(Rule(**vars(rule)) for rule in marked.OWN_RULES)
UNDER_COVER = Rule(INVENTORY, "plan", RESTORE, 180, text=phrase("the asset's minimum cover"))
OTHERWISE = Rule((), "monitor", WATCH, 365, text=phrase("A defect that no rule names"))
SPAN_RULES = {  # Other kinds of span are shown, and do not count.
    "shallow": Rule(
        (), "verify", shipped("Dig or core to measure the cover"), 90, text=phrase("Shallower than designed")
    ),
    "not_detected": Rule(
        (), "verify", shipped("Dig, or test for continuity"), 90, text=phrase("Designed, but not detected")
    ),
}
CONFIRMED_SPAN_RULES = {
    "shallow": Rule((), "plan", RESTORE, 180, text=phrase("Shallower than designed, by confirmed picks")),
    "not_detected": Rule(
        (), "plan", shipped("Repair or lay it"), 180, text=phrase("Designed, and confirmed to be missing or broken")
    ),
}
NO_CONDUCTOR = Rule(
    (),
    "verify",
    shipped("Test for continuity, or import the design drawing"),
    90,
    text=phrase("No conductor was detected within the design spacing"),
)
VERIFY_DAYS = {"act_now": 7, "verify": 14, "plan": 14, "monitor": 30}  # at most, by the rating if confirmed
_WORST_FIRST = Rating.values


def defaults(kind: str) -> list[Rule]:
    return [Rule(**vars(rule)) for one in ANALYSES.values() if kind in one.asset_kinds for rule in one.rules]


def rule_set(project: Project, kind: str) -> RuleSet:
    """The version in force. Until a manager has changed them, it is version 0, which is not saved."""
    saved = project.rule_sets.filter(kind=kind).first()
    return saved or RuleSet(project=project, kind=kind, version=0, rules=to_json(defaults(kind)))


def rules_for(asset: Asset) -> tuple[Rule, ...]:
    """An asset's rules, in the order in which they are tried."""
    own = from_json(list[Rule], rule_set(asset.project, asset.kind).rules)
    # Any search may be run on any asset, so a label that neither set of rules names takes its own defaults.
    named = {label for rule in (*defaults(asset.kind), *own) for label in rule.labels}
    cover = [replace(UNDER_COVER, shallower_than_m=asset.minimum_cover_m)] if asset.minimum_cover_m else []
    others = [replace(rule, labels=left) for rule in RULES if (left := tuple(x for x in rule.labels if x not in named))]
    measured = {rule.measure for rule in (*defaults(asset.kind), *own)}
    return (*own, *cover, *others, *(rule for rule in RULES if rule.measure and rule.measure not in measured))


def rating_title(rating: str) -> Message:
    """For text that is stored, whatever the language of whoever causes it."""
    with speaking(ENGLISH):
        return phrase(wording.category_title(rating))


def urgency(rule: RuleOutcome) -> tuple[int, int]:
    """Sorts the worst first."""
    return _WORST_FIRST.index(rule.rating), rule.due_days


def rule_for(defect: Defect, share: float, rules: Sequence[Rule] = RULES) -> RuleOutcome:
    rule = _first_to_fit(defect, share, rules)
    return outcome_of(rule) if defect.state == State.CONFIRMED else _to_verify(rule, is_on_photos(defect.label))


def would_be_act_now(defect: Defect, share: float, rules: Sequence[Rule]) -> bool:
    """If it were confirmed; or, while nobody has looked at its water, if that carried soil."""
    cases = [defect]
    if is_on_photos(defect.label) and defect.carries_soil is None:
        cases.append(copy(defect))
        cases[-1].carries_soil = True
    return any(_first_to_fit(case, share, rules).rating == Rating.ACT_NOW for case in cases)


def _first_to_fit(defect: Defect, share: float, rules: Sequence[Rule]) -> Rule:
    if is_own(defect.label):
        rules = [*rules, *(replace(rule, labels=(defect.label,)) for rule in OWN_RULES)]
    return next((rule for rule in rules if rule.fits(defect, share)), OTHERWISE)


@lru_cache(maxsize=1024)
def outcome_of(rule: Rule) -> RuleOutcome:
    noted = Message("rule", "{} (note: {})", rule.description, rule.text)
    return RuleOutcome(
        rule.rating,
        noted if (rule.labels or rule.measure) and rule.text else rule.description,
        rule.action,
        rule.due_days,
    )


@lru_cache(maxsize=1024)
def _to_verify(rule: Rule, is_photographed: bool) -> RuleOutcome:
    """Until someone has confirmed it, a defect is only to be verified: the sooner, the worse it would be."""
    said = phrase("Not reviewed. {0}" if rule.rating == Rating.VERIFY else "Not reviewed. If confirmed, {1!l}: {0!l}")
    text = Message("unreviewed", said, outcome_of(rule).rule, rating_title(rule.rating))
    action = shipped(
        "Review the photos, and check on site" if is_photographed else "Review the radargram, and check on site"
    )
    return RuleOutcome("verify", text, action, min(rule.due_days, VERIFY_DAYS[rule.rating]))
