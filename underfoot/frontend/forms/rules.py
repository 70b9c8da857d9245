"""Changing a project's rules for one kind of asset. Each change is a new version."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from underfoot import units
from underfoot.analyses.registry import MEASURES
from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, choice, length, number, shown, text
from underfoot.frontend.forms.confirmations import revise
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.accounts.own_classes import rule_labels
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Rating, Role, RuleSet
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating import rules
from underfoot.inspections.rating.rule_sets import LONGEST_TEXT, changes, set_rules
from underfoot.languages.catalogues import ENGLISH
from underfoot.languages.speaking import speaking
from underfoot.messages import Message, shipped

_OF_DEFECTS = "about=defects"


def _unit_m(measure: str) -> float:
    """What a typed limit is multiplied by."""
    return units.current().size_m if units.is_length(measure) else 1.0


def _whole(label: str, help_text: str, **limits: int) -> forms.Field:
    return shown(forms.IntegerField(label=label, help_text=help_text, **limits))


def _either(label: str, yes: str, no: str) -> forms.Field:
    choices = [("", _("Either")), ("True", yes), ("False", no)]
    return shown(
        forms.TypedChoiceField(label=label, choices=choices, coerce="True".__eq__, empty_value=None, required=False),
        _OF_DEFECTS,
    )


def _note(title: str, rule: dict[str, Any]) -> str:
    """It is stored as plain text and read by everyone, so it is in English."""
    with speaking(ENGLISH):
        return f"{title}: {from_json(rules.Rule, rule).description}"


def _index_now(index: int, then: list[dict], now: list[dict]) -> int | None:
    """Where a rule has got to, or what took its place, after someone else's changes. None if it was removed."""
    if now[index : index + 1] == [then[index]]:
        return index
    if then[index] in now:
        return now.index(then[index])
    return index if len(now) == len(then) and now[index] not in then else None


class _OfRules(Action):
    """A form for the rules of an asset's project and kind."""

    role = Role.MANAGER
    remedy = _("Look at them again, then try again.")

    version = forms.IntegerField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.in_force = rules.rule_set(self.subject.project, self.subject.kind)
        self.initial = {"version": self.in_force.version}

    def clean(self) -> None:
        if (seen := self.cleaned_data.get("version")) not in (None, self.in_force.version):
            news = "; ".join(f"{what}: {how}" for what, how in changes(self.version_of(seen), self.in_force).items())
            revise(self, version=self.in_force.version)
            said = (
                gettext("The rules have been changed meanwhile ({changes}).").format(changes=news)
                if news
                else gettext("The rules have been changed meanwhile (and back).")
            )
            raise forms.ValidationError(f"{said} {self.remedy}")

    def version_of(self, number: Any) -> RuleSet:
        saved = {str(one.version): one for one in self.subject.project.rule_sets.filter(kind=self.subject.kind)}
        return saved.get(str(number)) or RuleSet(rules=to_json(rules.defaults(self.subject.kind)))

    def replace(self, changed: list[dict] | None, note: str) -> str:
        saved = set_rules(self.subject.project, self.subject.kind, self.request.user, changed, note)
        self.next = reverse("rules", args=[self.subject.pk])
        return gettext("Version {version} is in force, and the segments were rated again.").format(
            version=saved.version
        )


class EditRule(_OfRules):
    """The rule whose number is `rule` in the address; with any other value, a new one."""

    key, button = "rule", _("Save as a new version")
    look = "primary"
    intro = _("A condition that is left empty always holds. Pages and reports describe the rule from its conditions.")
    remedy = _("Save again to make your change to them as they are now.")

    opened_at = forms.IntegerField(required=False, widget=forms.HiddenInput)  # the version whose numbers it goes by
    about = choice(_("Rates"), {"defects": _("Defects"), "measure": _("A measure along the segment")})
    measure = choice(_("Measure"), {key: one.title for key, one in MEASURES.items()}, when="about=measure")
    limit = number(_("Limit"), when="about=measure")
    design_share = number(
        _("Or a share of the design thickness (%)"), when="about=measure", min_value=1, max_value=1000
    )
    labels = shown(
        forms.MultipleChoiceField(
            label=_("Applies to"),
            widget=forms.CheckboxSelectMultiple,
        ),
        _OF_DEFECTS,
        wide=True,
    )
    shallower_than_m = length(
        _("Shallower than"), _("An unknown depth counts as shallow."), _OF_DEFECTS, min_value=0.001
    )
    from_length_m = length(_("Least size"), _("The defect's length or width."), _OF_DEFECTS, min_value=0.001)
    from_share = number(_("Least share of the segment (%)"), min_value=0.01, max_value=100)
    side = choice(
        _("Side"),
        {"": _("Either"), "land": _("Land, or not known"), "water": pgettext_lazy("side of an embankment", "Water")},
        when=_OF_DEFECTS,
        required=False,
    )
    carries_soil = _either(_("Seepage water"), _("Carries soil"), _("Runs clear"))
    has_grown = _either(_("Since the last survey"), _("Has grown"), _("Has not grown"))
    statement = shown(
        text(_("Note"), _("Printed beside the rule, as you type it."), max_length=LONGEST_TEXT), wide=True
    )
    rating = choice(_("Rating"), [(key, Rating(key).label) for key in rows.NEEDING_WORK])
    work = text(_("Recommended action"), required=True)
    due_days = _whole(_("Due within (days)"), _("0 is at once."), min_value=0, max_value=3650)
    position = _whole(_("Tried as number"), _("The first rule that fits is the one that fires."), min_value=1)
    note = text(_("Why it is changed"), _("Kept with the version."))

    def prepare(self) -> None:
        super().prepare()
        self.fields["labels"].choices = {label: wording.label(label) for label in rule_labels(self.subject.project)}
        opened = self.version_of(self.data.get("opened_at", self.in_force.version)).rules
        number = self.request.GET.get("rule", "")
        rule = {str(index): one for index, one in enumerate(opened, start=1)}.get(number)
        self.name = Message("", "Rule {}", number) if rule else Message("", "A new rule")
        self.title, self.others = str(self.name), list(self.in_force.rules)
        self.index = _index_now(int(number) - 1, opened, self.others) if rule else None
        self.initial |= {"opened_at": self.in_force.version, "position": int(number) if rule else 1}
        if rule:
            share = rule.get("from_share") and round(100 * rule["from_share"], 6)
            self.initial |= rule | {"statement": rule.get("text", ""), "work": rule["action"], "from_share": share}
        self._prepare_measure(rule or {})
        for name in () if self.subject.is_patrolled else ("side", "carries_soil"):
            self.fields[name].widget = forms.HiddenInput()

    def _prepare_measure(self, rule: dict[str, Any]) -> None:
        self.stored_limit, share = rule.get("limit"), rule.get("design_share")
        self.initial |= {"about": "measure" if rule.get("measure") else "defects"}
        self.initial["design_share"] = share and round(100 * share, 6)
        self.initial["limit"] = self.stored_limit and round(self.stored_limit / _unit_m(rule["measure"]), 4)
        self.fields["limit"].help_text = str(Message("limit", "A length is in {}.", units.current().symbol))

    def _of_measure(self) -> dict[str, Any]:
        given = self.given("measure", "limit", "design_share")
        if "limit" in given:
            is_kept = not {"limit", "measure"} & set(self.changed_data)
            given["limit"] = self.stored_limit if is_kept else given["limit"] * _unit_m(given["measure"])
        if "design_share" in given:
            given["design_share"] /= 100
        return given | {"labels": []}

    def save(self) -> str:
        values = self.cleaned_data
        kept = (
            "labels",
            "rating",
            "due_days",
            "shallower_than_m",
            "from_length_m",
            "side",
            "carries_soil",
            "has_grown",
        )
        rule: dict[str, Any] = self.given(*kept) | {"text": values["statement"], "action": values["work"]}
        # A length in feet is shown rounded, so one that was left alone is kept as it was.
        rule |= {name: self.initial[name] for name in rule if name.endswith("_m") and name not in self.changed_data}
        if values["about"] == "measure":
            rule |= self._of_measure()
        if values["from_share"]:
            rule["from_share"] = values["from_share"] / 100
        index = values["position"] - 1
        if self.index is not None:
            del self.others[self.index]
            index = index if "position" in self.changed_data else self.index
        self.others.insert(min(index, len(self.others)), rule)
        return self.replace(self.others, values["note"] or _note(self.name, rule))


class RemoveRule(_OfRules):
    key, is_button = "remove", True

    number = forms.IntegerField(min_value=1)

    def save(self) -> str:
        kept = dict(enumerate(self.in_force.rules, start=1))
        if (gone := kept.pop(self.cleaned_data["number"], None)) is None:
            raise InputError("There is no such rule.")
        return self.replace(list(kept.values()), _note("Removed", gone))


class RestoreRules(_OfRules):
    key, is_button = "restore", True

    number = forms.IntegerField(min_value=0, max_value=2**31 - 1)

    def save(self) -> str:
        if not (number := self.cleaned_data["number"]):
            return self.replace(None, shipped("Back to the defaults"))
        if (old := self.subject.project.rule_sets.filter(kind=self.subject.kind, version=number).first()) is None:
            raise InputError("There is no such version.")
        return self.replace(old.rules, f"Back to version {number}")
