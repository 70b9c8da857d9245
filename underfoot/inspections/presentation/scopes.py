"""Which part of an asset a report is about: all of it, a range of chainage, or one segment."""

from dataclasses import dataclass, field
from math import inf

import shapely
from django.db.models import Max, Min, Q, QuerySet

from underfoot.errors import InputError
from underfoot.geo.segments import segment_between
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import Message

_TOUCH_M = 0.005  # A range that only touches a segment does not take it in.
_WIDE_M = 1e6


@dataclass(frozen=True)
class ReportScope:
    """A range is widened to whole segments, because a rating is of a whole segment. It is never narrowed to them."""

    title: str = ""  # blank for the whole asset
    segments: Q = field(default_factory=Q)
    defects: Q = field(default_factory=Q)
    from_m: float = -inf  # distances along a centre-line
    to_m: float = inf
    area: shapely.Polygon | None = None  # on the plan, where x runs along a centre-line

    def overlaps(self, from_m: float, to_m: float) -> bool:
        return from_m < self.to_m and to_m > self.from_m

    def crossed_by(self, courses: QuerySet) -> QuerySet:
        """The spans or linked lines, among these, that run through it."""
        if self.area is None:
            return courses
        plans = ((pk, shapely.LineString([at[:2] for at in plan])) for pk, plan in courses.values_list("pk", "plan"))
        return courses.filter(pk__in=[pk for pk, line in plans if self.area.intersection(line).length])


WHOLE = ReportScope()


def part_of(
    asset: Asset, from_m: float | None = None, to_m: float | None = None, segment_name: str = ""
) -> ReportScope:
    if from_m is not None and to_m is not None:
        return _stretch(asset, from_m, to_m)
    if not segment_name:
        return WHOLE
    segment = asset.segments.filter(name=segment_name).first()
    if segment is None:
        raise InputError("{} no longer has a segment named {}.", asset.name, segment_name)
    if segment.bounds_m is None:
        return _stretch(asset, segment.along_from_m, segment.along_to_m)
    inside = Q(segment=segment) | Q(cells_m__has_key=str(segment.pk))
    return ReportScope(
        Message("", "Cell {}", segment.name), Q(pk=segment.pk), inside, area=shapely.box(*segment.bounds_m)
    )


def _stretch(asset: Asset, from_m: float, to_m: float) -> ReportScope:
    if from_m >= (to_m := min(to_m, alignment_of(asset).length_m)):
        raise InputError("{} no longer reaches that range.", asset.name)
    segments = Q(along_from_m__lt=to_m - _TOUCH_M, along_to_m__gt=from_m + _TOUCH_M)
    taken = asset.segments.filter(segments)
    ends_m = taken.aggregate(first=Min("along_from_m", default=inf), last=Max("along_to_m", default=-inf))
    from_m = ends_m["first"] if ends_m["first"] < from_m + _TOUCH_M else from_m
    to_m = ends_m["last"] if ends_m["last"] > to_m - _TOUCH_M else to_m
    return ReportScope(
        wording.stretch(segment_between(alignment_of(asset), from_m, to_m).name),
        segments,
        Q(segment__in=taken.values("pk")) | Q(along_from_m__lt=to_m, along_to_m__gt=from_m),
        from_m,
        to_m,
        shapely.box(from_m, -_WIDE_M, to_m, _WIDE_M),
    )
