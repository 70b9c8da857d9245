"""Two surveys of an asset, side by side."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext, pgettext_lazy

from underfoot.frontend.forms.filters import survey_title
from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections.browsing import timelines
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.maps import coverage
from underfoot.inspections.maps.styles import CHANGES, plain
from underfoot.inspections.models import Asset, Status, Survey
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating import tallies


class _Pair(forms.Form):
    template_name_div = "frontend/parts/fields.html"

    earlier = forms.TypedChoiceField(label=pgettext_lazy("of two surveys", "Earlier"), coerce=int)
    later = forms.TypedChoiceField(label=pgettext_lazy("of two surveys", "Later"), coerce=int)

    def __init__(self, surveys: list[Survey], query: Any) -> None:
        super().__init__({"earlier": surveys[-2].pk, "later": surveys[-1].pk} | query.dict(), label_suffix="")
        for field in self.fields.values():
            field.choices = [(survey.pk, survey_title(survey)) for survey in surveys]

    def clean(self) -> None:
        if len(self.cleaned_data) == 2 and len(set(self.cleaned_data.values())) == 1:
            self.add_error("later", gettext("Choose two different surveys."))


def _surveyed_by(asset: Asset, *surveys: Survey) -> list[float]:
    """Where the strip chart opens: from the first to the last ground that either passed over, and a little more."""
    ends_m: list[float] = []
    for survey in surveys:
        chosen = DefectFilter({"survey": survey.pk}, asset.defects.none())
        chosen.is_valid()
        ends_m += [
            end_m for _, cover, _ in coverage.covers(asset, chosen) for one in cover.intervals_m for end_m in one
        ]
    first_m, last_m = min(ends_m, default=0), max(ends_m, default=asset.length_m or 0)
    return [first_m - (last_m - first_m) / 20, last_m + (last_m - first_m) / 20]


@about(Asset)
def compare(request: HttpRequest, asset: Asset) -> HttpResponse:
    """Compare two surveys, by default the last two. Inventory would swamp the defects, so it is listed apart."""
    surveys = sorted(asset.surveys.filter(status=Status.DONE), key=lambda survey: survey.order)
    pair = _Pair(surveys, request.GET) if surveys[1:] else None
    if pair is None or not pair.is_valid():
        return show(request, "compare", asset, asset=asset, pair=pair)
    earlier, later = (survey for survey in surveys if survey.pk in pair.cleaned_data.values())
    compared, wanted = timelines.compare(earlier, later), request.GET.get("change")
    kinds = {one.defect.is_inventory for one in compared}
    of_inventory = kinds == {True} or (True in kinds and "inventory" in request.GET)
    compared = [one for one in compared if one.defect.is_inventory == of_inventory]
    counts = Counter(one.change for one in compared)
    order = [key.split()[1] for key in reversed(CHANGES)]
    listed = [one for one in compared if one.change == wanted or not wanted]
    return show(
        request,
        "compare",
        asset,
        asset=asset,
        pair=pair,
        earlier=earlier,
        later=later,
        styles=plain(),
        stretch=_surveyed_by(asset, earlier, later),
        counts=[(change, counts[change]) for change in order],
        of_inventory=of_inventory,
        has_both=len(kinds) == 2,
        total=len(compared),
        unseen=tallies.total(asset.tallies.filter(rows.UNSEEN)),
        page=paged(request, sorted(listed, key=lambda one: order.index(one.change))),
    )
