"""Choosing which findings to show. The fields are for people; the choice itself is the API's."""

from typing import Any, Self

from django import forms
from django.db.models import QuerySet

from underfoot.frontend.forms.action import choice, day, number
from underfoot.inspections.browsing.filters import RATINGS, DefectFilter
from underfoot.inspections.browsing.tiers import Possible
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Change, State
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating import tallies


def _any(label: str, choices: Any = ()) -> forms.Field:
    return choice(label, [("", "Any"), *choices], required=False)


def survey_title(survey: Any) -> str:
    return f"{survey.when} {survey}"


class Filter(forms.Form):
    template_name_div = "frontend/parts/fields.html"

    label = _any("Kind")
    rating = _any("Rating", RATINGS)
    state = _any("Review", State.choices)
    change = _any("History", Change.choices)
    possible = choice("Possible findings", [("", "Left out"), *Possible.choices[1:]], required=False)
    min_score = number("Score threshold", min_value=0, max_value=1)
    survey = forms.ModelChoiceField(None, required=False, empty_label="Any")
    since = day("Surveyed from")
    until = day("Surveyed until")
    position = _any("Position", [("known", "Known"), ("none", "None")])
    segment = forms.ModelChoiceField(None, required=False, widget=forms.HiddenInput)
    order = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, asset: Asset, query: Any) -> None:
        super().__init__(query, label_suffix="")
        self.asset = asset
        self.fields["label"].choices += [(label, wording.label(label)) for label in tallies.labels(asset)]
        self.fields["survey"].queryset, self.fields["segment"].queryset = rows.surveys(asset), asset.segments.all()
        self.fields["survey"].label_from_instance = survey_title

    def for_map(self) -> Self:
        for name in ("possible", "position", "segment", "order"):
            del self.fields[name]
        return self

    def narrow(self, defects: QuerySet) -> QuerySet:
        """Filter by the fields that are valid. The others show their errors."""
        return self._chosen(defects).qs

    def total(self, **values: Any) -> int | None:
        """How many current defects with these values it lets through, if that is known without counting them."""
        chosen = self._chosen(self.asset.defects.none())
        chosen.is_valid()
        return chosen.total(self.asset.tallies.filter(**values))

    def _chosen(self, defects: QuerySet) -> DefectFilter:
        valid = {name: self.data[name] for name in self.data if name not in self.errors}
        return DefectFilter(valid | {"asset": self.asset.pk}, defects)
