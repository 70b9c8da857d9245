"""Choosing which findings to show. The fields are for people; the choice itself is the API's."""

from typing import Any, Self

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.action import choice, day, number
from underfoot.inspections.browsing.filters import RATINGS, DefectFilter
from underfoot.inspections.browsing.tiers import Possible
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Change, State
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating import tallies


def _any(label: str, choices: Any = ()) -> forms.Field:
    return choice(label, [("", _("Any")), *choices], required=False)


def survey_title(survey: Any) -> str:
    return f"{survey.when} {survey}"


class Filter(forms.Form):
    template_name_div = "frontend/parts/fields.html"

    label = _any(_("Kind"))
    rating = _any(_("Rating"), RATINGS)
    state = _any(_("Review"), State.choices)
    change = _any(_("History"), Change.choices)
    possible = choice(_("Possible findings"), [("", _("Left out")), *Possible.choices[1:]], required=False)
    min_score = number(_("Score threshold"), min_value=0, max_value=1)
    survey = forms.ModelChoiceField(None, label=_("Survey"), required=False, empty_label=_("Any"))
    since = day(_("Surveyed from"))
    until = day(_("Surveyed until"))
    position = _any(_("Position"), [("known", _("Known")), ("none", _("None"))])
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
