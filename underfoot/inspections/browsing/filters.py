"""Which defects to show, and in what order. The API, the tiles, the strip chart and the tables all choose here."""

from math import isfinite
from typing import Any

from django import forms
from django.contrib.gis.geos import Polygon
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, TruncDate
from django.utils.functional import lazy
from django.utils.translation import gettext, gettext_lazy
from django_filters import (
    BaseInFilter,
    BooleanFilter,
    CharFilter,
    ChoiceFilter,
    DateFilter,
    Filter,
    FilterSet,
    NumberFilter,
)
from django_filters.constants import EMPTY_VALUES
from drf_spectacular.utils import extend_schema_field

from underfoot.inspections.browsing import tiers
from underfoot.inspections.browsing.tiers import Possible
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Defect, Observation, Segment, State, Survey
from underfoot.inspections.models.findings import CATEGORY, Change, Side
from underfoot.inspections.presentation import rows
from underfoot.inspections.rating.tallies import total

RATINGS = [(key, lazy(wording.category_title, str)(key)) for key in (*rows.NEEDING_WORK, "inventory", "possible")]
_ORDERS = {
    "reference": ("number",),
    "label": ("label",),
    "place": ("along_from_m", "x_m", "y_m"),
    "length": ("length_m",),
    "depth": ("depth_m",),
    "score": ("score",),
    "state": ("state",),
}
ORDERS = (*_ORDERS, "worst")
_TALLIED = {"project", "asset", "label", "rating", "state", "change", "is_inventory"}
_UNPLACED = Q(geometry=None, chainage_m=None, x_m=None)


class _Box(forms.CharField):
    def to_python(self, value: Any) -> Any:
        if not value:
            return None
        try:
            west, south, east, north = filter(isfinite, map(float, value.split(",")))
        except ValueError:
            raise forms.ValidationError(gettext("A box is four numbers: west, south, east, north.")) from None
        return west, south, east, north


class IdFilter(NumberFilter):
    """Unlike a choice of records, it answers the same whether or not the record exists."""

    field_class = forms.IntegerField


@extend_schema_field(str)
class _InBox(Filter):
    field_class = _Box


class _AnyOf(BaseInFilter, ChoiceFilter):
    """A filter that takes one value, or several with commas between."""


class _AnyLabel(BaseInFilter, CharFilter):
    pass


class DefectFilter(FilterSet):
    project = IdFilter("asset__project")
    asset = IdFilter()
    label = _AnyLabel()
    rating = _AnyOf(choices=RATINGS, method="_rated")
    state = _AnyOf(choices=State.choices)
    change = _AnyOf(choices=Change.choices, method="_changed")
    side = _AnyOf(choices=Side.choices)
    is_inventory = BooleanFilter()
    assignee = CharFilter("assignee__username")
    order_number = CharFilter()
    possible = ChoiceFilter(choices=Possible.choices, method="_with_the_others", help_text=tiers.HELP)
    min_score = NumberFilter("score", "gte")
    survey = IdFilter(method="_with_the_others", help_text="Seen in this survey")
    since = DateFilter(method="_with_the_others", help_text="Seen in a survey of this day or later")
    until = DateFilter(method="_with_the_others", help_text="Seen in a survey of this day or earlier")
    segment = IdFilter(method="_within", help_text="In this segment, or reaching into it")
    from_m = NumberFilter("along_to_m", "gte", help_text="Continuous distance along the asset")
    to_m = NumberFilter("along_from_m", "lte")
    position = ChoiceFilter(
        choices=[("known", gettext_lazy("Known")), ("none", gettext_lazy("None"))], method="_placed"
    )
    box = _InBox(method="_on_globe", help_text="West, south, east and north, in degrees")
    grid_box = _InBox(method="_on_grid", help_text="Least x and y, then greatest x and y, on the local grid")
    order = ChoiceFilter(choices=[(sign + key, sign + key) for key in ORDERS for sign in ("", "-")], method="_sorted")

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        found = self._of_tier(super().filter_queryset(queryset))
        return found if (surveys := self.surveys()) is None else _seen_in(found, surveys)

    def total(self, tallies: QuerySet) -> int | None:
        """How many defects the filter chooses, by the tallies; or None if it asks what a tally does not know."""
        asked = {name: value for name, value in self.form.cleaned_data.items() if value not in EMPTY_VALUES}
        if asked.keys() - {*_TALLIED, "order", "possible"}:
            return None
        for name in asked.keys() & _TALLIED:
            tallies = self.filters[name].filter(tallies, asked[name])
        return total(self._of_tier(tallies))

    def surveys(self) -> QuerySet | None:
        """The surveys that were asked for, or None for all. One of unknown date counts on the day of its upload."""
        values = self.form.cleaned_data
        names = {"pk": "survey", "day__gte": "since", "day__lte": "until"}
        wanted = {lookup: values[name] for lookup, name in names.items() if values.get(name) is not None}
        dated = Survey.objects.alias(day=Coalesce("surveyed_on", TruncDate("created_at")))
        of_asset = Q(asset=values["asset"]) if values.get("asset") else Q()
        return dated.filter(of_asset, **wanted) if wanted else None

    def _of_tier(self, records: QuerySet) -> QuerySet:
        values = self.form.cleaned_data
        implied = str(Possible.INCLUDE) if "possible" in (values.get("rating") or ()) else None
        return tiers.of_tier(records, values.get("possible") or implied, Q(is_possible=True))

    def _with_the_others(self, defects: QuerySet, *_: Any) -> QuerySet:
        """`filter_queryset` applies these, since each depends on what else is asked."""
        return defects

    def _rated(self, defects: QuerySet, _: str, ratings: list[str]) -> QuerySet:
        return defects.alias(category=CATEGORY).filter(category__in=ratings)

    def _changed(self, defects: QuerySet, _: str, changes: list[str]) -> QuerySet:
        """The stored change narrows them first, where it can, because it has an index."""
        stored = Q() if Change.NOT_RESURVEYED in changes else Q(last_change__in=changes)
        return defects.filter(stored, change__in=changes)

    def _within(self, defects: QuerySet, _: str, pk: int) -> QuerySet:
        segment = Segment.objects.filter(pk=pk).first()
        return defects.filter(rows.within(segment), asset=segment.asset_id) if segment else defects.none()

    def _placed(self, defects: QuerySet, _: str, position: str) -> QuerySet:
        return defects.filter(_UNPLACED if position == "none" else ~_UNPLACED)

    def _on_globe(self, defects: QuerySet, _: str, box: tuple[float, ...]) -> QuerySet:
        return defects.filter(geometry__intersects=Polygon.from_bbox(box))

    def _on_grid(self, defects: QuerySet, _: str, box: tuple[float, ...]) -> QuerySet:
        return defects.filter(geometry=None, x_m__range=box[::2], y_m__range=box[1::2])

    def _sorted(self, defects: QuerySet, _: str, order: str) -> QuerySet:
        key, is_reversed = order.lstrip("-"), order.startswith("-")
        if key == "worst":
            return rows.worst_first(defects).reverse() if is_reversed else rows.worst_first(defects)
        if not is_reversed:
            return defects.order_by(*_ORDERS[key], "number")
        # Asked of a column that has no nulls, it would only keep its index from being read backwards.
        ways = (F(name).desc(nulls_last=Defect._meta.get_field(name).null or None) for name in _ORDERS[key])
        return defects.order_by(*ways, "-number")


def _seen_in(defects: QuerySet, surveys: QuerySet) -> QuerySet:
    """With the stretch in which those defects lie, so that a list need not pass over all that come before it."""
    own = Observation.objects.filter(survey=OuterRef("pk"))
    ends = (Subquery(own.order_by(way).values("defect_from_m")[:1]) for way in ("defect_from_m", "-defect_from_m"))
    if not (reached := list(surveys.filter(Exists(own)).values_list("pk", *ends))):
        return defects.none()
    ids, firsts_m, lasts_m = zip(*reached, strict=True)
    seen = defects.filter(pk__in=Observation.objects.filter(survey__in=ids).values("defect"))
    # One that has no place sorts last.
    return seen if None in lasts_m else seen.filter(along_from_m__range=(min(firsts_m), max(lasts_m)))


def on_surveys(records: QuerySet, chosen: DefectFilter) -> QuerySet:
    """Lines or photos, narrowed to the surveys that a valid filter names."""
    surveys = chosen.surveys()
    return records if surveys is None else records.filter(survey__in=surveys)
