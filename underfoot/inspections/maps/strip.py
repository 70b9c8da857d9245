"""The strip chart: a stretch of a centre-line as lanes of marks, against continuous distance."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil, floor

import numpy as np
import shapely
from django.db import connection
from django.db.models import Case, F, FloatField, Max, Min, Q, When
from django.db.models.functions import Floor
from django.utils.translation import gettext

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.notation import DEFAULT_SEGMENT_M
from underfoot.inspections import bulk
from underfoot.inspections.browsing import timelines
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import coverage, deck_lanes
from underfoot.inspections.maps.styles import DEFECT_STYLE, STYLES
from underfoot.inspections.models import Asset, Defect
from underfoot.inspections.models.assets import SEGMENT_CATEGORY
from underfoot.inspections.models.findings import CATEGORY, reference_of
from underfoot.inspections.shapes import alignment_of

COLUMNS = 600  # Of the marks of one style that start and end in the same columns, one is kept.
_STEPS = [digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)]  # in segments of the usual length
_ORDER = {style: index for index, style in enumerate(STYLES)}


@dataclass(frozen=True)
class StripMark:
    from_m: float
    to_m: float
    style: str  # a key of STYLES
    title: str
    id: int | None = None


@dataclass(frozen=True)
class Lane:
    title: str
    marks: list[StripMark]  # from the bottom of the drawing to its top


@dataclass(frozen=True)
class Tick:
    at_m: float
    label: str


@dataclass(frozen=True)
class Strip:
    from_m: float
    to_m: float
    length_m: float  # of the whole asset
    ticks: list[Tick]
    lanes: list[Lane]


def strip_of(
    asset: Asset,
    chosen: DefectFilter,
    from_m: float = 0,
    to_m: float | None = None,
    ticks: int = 8,
    earlier: int | None = None,
) -> Strip:
    """The strip chart. `earlier` adds that survey above the chosen one, and what became of each defect."""
    alignment = alignment_of(asset)
    from_m, to_m = max(from_m, 0), min(alignment.length_m if to_m is None else to_m, alignment.length_m)
    if not to_m - from_m >= 0.01:
        raise InputError("A strip chart needs a stretch of the asset at least 1 cm long.")
    column_m = (to_m - from_m) / COLUMNS
    structures = [(gettext("Structures"), _structures(asset, alignment))] if asset.structures.exists() else []
    if earlier is None:
        found = list(coverage.covers(asset, chosen))
        lanes = [
            (gettext("Rating"), _segments(asset, from_m, to_m, column_m)),
            (gettext("Findings"), _findings(chosen, asset, from_m, to_m, column_m)),
            *_deck(asset, chosen, from_m, to_m, column_m),
            *_channels(found),
            *structures,
            (gettext("Coverage"), _covered(found)),
        ]
    else:
        asked = chosen.form.cleaned_data
        lanes = [*_compared(asset, (earlier, asked["survey"]), asked["is_inventory"]), *structures]
    thinned = [Lane(title, _thin(marks, from_m, to_m, column_m)) for title, marks in lanes]
    return Strip(from_m, to_m, alignment.length_m, list(ticks_of(alignment, from_m, to_m, ticks)), thinned)


def _deck(
    asset: Asset, chosen: DefectFilter, from_m: float, to_m: float, column_m: float
) -> Iterator[tuple[str, Iterator[StripMark]]]:
    for title, stretches in deck_lanes.lanes(asset, chosen, from_m, to_m, column_m):
        yield title, (StripMark(*one) for one in stretches)


def _channels(found: list) -> list[tuple[str, Iterator[StripMark]]]:
    """A lane for each channel. One alone would only repeat the coverage."""
    by_lane = defaultdict(list)
    for row in found:
        by_lane[row[0]].append(row)
    return [(title, _covered(some)) for title, some in by_lane.items() if len(by_lane) > 1]


def _compared(
    asset: Asset, pair: tuple[int, int], is_inventory: bool | None
) -> Iterator[tuple[str, Iterator[StripMark]]]:
    surveys = asset.surveys.in_bulk(filter(None, pair))
    if len(surveys) < 2:
        raise InputError("Give two different surveys of this asset, as `earlier` and `survey`.")
    compared = timelines.compare(*(surveys[pk] for pk in pair))
    compared = [one for one in compared if is_inventory in (None, one.defect.is_inventory)]
    is_one_day = len({survey.day for survey in surveys.values()}) == 1
    for pk, which in zip(pair, ("before", "after"), strict=True):
        chosen = DefectFilter({"survey": pk}, asset.defects.all())
        chosen.is_valid()
        at = surveys[pk].flown_at if is_one_day else None
        yield f"{at:%H:%M}" if at else str(surveys[pk].day), _changes(compared, which)
        yield gettext("Coverage"), _covered(list(coverage.covers(asset, chosen)))


def _changes(compared: Iterable[timelines.Compared], which: str) -> Iterator[StripMark]:
    for one in compared:
        if (seen := getattr(one, which)) and seen.along_from_m is not None:
            style = f"change {one.change}"
            title = f"{one.defect.reference} {wording.label(seen.label)}: {str(STYLES[style].title).lower()}"
            yield StripMark(seen.along_from_m, seen.along_to_m, style, title, one.defect.pk)


def _thin(marks: Iterable[StripMark], from_m: float, to_m: float, column_m: float) -> list[StripMark]:
    kept: dict[tuple, StripMark] = {}
    for mark in marks:
        if mark.to_m >= from_m and mark.from_m <= to_m:
            kept.setdefault((mark.style, mark.from_m // column_m, mark.to_m // column_m), mark)
    return sorted(kept.values(), key=lambda mark: (_ORDER[mark.style], mark.from_m))


def _segments(asset: Asset, from_m: float, to_m: float, column_m: float) -> Iterator[StripMark]:
    """Segments that are too narrow to point at are read a column at a time, and joined where they are rated alike."""
    inside = asset.segments.filter(along_to_m__gt=from_m + 1e-3, along_from_m__lt=to_m - 1e-3)
    is_narrow = Q(along_to_m__lt=F("along_from_m") + column_m / 2)
    column = Case(
        When(is_narrow, then=Floor(F("along_from_m") / column_m)), default=-F("id"), output_field=FloatField()
    )
    ends = {"start_m": Min("along_from_m"), "end_m": Max("along_to_m"), "first": Min("name")}
    groups = inside.values(column=column, category=SEGMENT_CATEGORY).annotate(**ends).order_by("category", "start_m")
    marks: list[StripMark] = []
    for index, category, start_m, end_m, name in groups.values_list("column", "category", *ends):
        style = f"segment {category}"
        title, last = str(STYLES[style].title), marks[-1] if marks else None
        if index < 0:
            marks.append(StripMark(start_m, end_m, style, f"{wording.stretch(name)}: {title.lower()}", int(-index)))
        elif last and (last.style, last.id) == (style, None) and start_m - last.to_m < 1e-3:
            marks[-1] = StripMark(last.from_m, end_m, style, title)
        else:
            marks.append(StripMark(start_m, end_m, style, title))
    yield from marks


def _findings(chosen: DefectFilter, asset: Asset, from_m: float, to_m: float, column_m: float) -> Iterator[StripMark]:
    """The defects longer than a column, and the first of each category in each column. No others are read."""
    if chosen.qs.query.is_empty():
        return
    categories = list(asset.tallies.values_list(CATEGORY, flat=True).distinct())
    sql, values = chosen.qs.order_by().values("id", "along_from_m", category=CATEGORY).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT first.id FROM unnest(%s::varchar[]) AS wanted, generate_series(%s, %s) AS step, LATERAL ("
            f"SELECT id FROM ({sql}) AS chosen WHERE category = wanted AND along_from_m >= step * %s::float "
            "AND along_from_m < (step + 1) * %s::float ORDER BY along_from_m LIMIT 1) AS first",
            [categories, floor(from_m / column_m) - 1, floor(to_m / column_m), *values, column_m, column_m],
        )
        firsts = [pk for (pk,) in cursor.fetchall()]
    near = chosen.qs.filter(along_from_m__range=(from_m - asset.longest_m, to_m)).order_by()
    long = near.filter(length_m__gt=column_m).values_list("pk", flat=True)
    shown = Defect.objects.filter(pk__in=bulk.ids([*firsts, *long])).order_by("-score")
    columns = ("pk", "number", "label", "chainage", "along_from_m", "along_to_m", DEFECT_STYLE)
    for pk, number, label, chainage, start_m, end_m, style in shown.values_list(*columns):
        yield StripMark(
            start_m, end_m, style, f"{reference_of(asset.pk, number)} {wording.label(label)}, {chainage}", pk
        )


def _covered(found: list) -> Iterator[StripMark]:
    for style, intervals_m in coverage.stretches(found).items():
        yield from (StripMark(*interval_m, style, str(STYLES[style].title)) for interval_m in intervals_m)


def _structures(asset: Asset, alignment: Alignment) -> Iterator[StripMark]:
    for structure in asset.structures.all():
        if structure.start_m is not None:
            try:
                ends_m = alignment.stretch(structure.start_m, structure.end_m, structure.record.get("occurrence"))
            except InputError:  # The chainage has been recalibrated from under it.
                continue
            yield StripMark(*ends_m, "structure", structure.name)
        elif structure.geometry:
            along_m = alignment.line.locate(shapely.get_coordinates(shapely.from_wkb(bytes(structure.geometry.wkb))))[0]
            yield StripMark(float(along_m.min()), float(along_m.max()), "structure", structure.name)


def ticks_of(alignment: Alignment, from_m: float, to_m: float, most: int) -> Iterator[Tick]:
    """Ticks at round chainages."""
    usual_m = DEFAULT_SEGMENT_M[alignment.notation]
    step_m = usual_m * next((step for step in _STEPS if step * usual_m * most >= to_m - from_m), _STEPS[-1])
    for knot_m, label_m in alignment.labels.runs(from_m, to_m):
        for count in range(ceil(label_m[0] / step_m - 1e-6), floor(label_m[-1] / step_m + 1e-6) + 1):
            yield Tick(float(np.interp(count * step_m, label_m, knot_m)), alignment.format(count * step_m))
