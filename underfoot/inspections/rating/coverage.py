"""How much of each segment has been surveyed and assessed, and as of when."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from django.db.models import F, Max, QuerySet

from underfoot.geo import segments as geo
from underfoot.geo.assets import Shape
from underfoot.geo.records import from_json
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, RadarLine, Segment
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.rating import rules
from underfoot.inspections.shapes import Stretch, alignment_of, piece_of, starting_in

LEAST_GAP_M = 0.5  # Less is the rounding of a table's chainages.


class Unrated(NamedTuple):
    name: str
    length_m: float
    coverage: float


def measure(asset: Asset, shape: Shape | None, stretches_m: Sequence[Stretch] | None = None) -> set[int]:
    """Measure the coverage of all segments, or at least of those on some stretches. Returns their ids."""
    if shape is None:
        return set()
    segments = list(segments_on(asset, stretches_m).defer("geometry"))
    pieces = [piece_of(segment) for segment in segments]
    surveyed = [cover for _, cover in _covers(asset, "surveyed_cover")]
    for segment, share in zip(segments, geo.coverage(shape, pieces, surveyed), strict=True):
        segment.surveyed, segment.coverage, segment.assessed_on, segment.assessed_at = share, 0.0, None, None
    assessed, surveys = _covers(asset, "assessed_cover"), surveys_in_order(asset)
    # Back in time, until enough of a segment is covered. It is as old as the oldest survey that it needs.
    moments = {surveys[pk].order[:2]: surveys[pk] for pk, _ in assessed}
    for moment, survey in sorted(moments.items(), reverse=True):
        covers = [cover for pk, cover in assessed if surveys[pk].order >= moment]
        shares = geo.coverage(shape, pieces, covers)
        if needs_both_ways(asset):
            crossed = geo.crossed_both_ways(pieces, covers)
            shares = [share if is_crossed else share / 2 for share, is_crossed in zip(shares, crossed, strict=True)]
        for segment, share in zip(segments, shares, strict=True):
            if segment.coverage < min(share, least_coverage(segment)):
                segment.assessed_on, segment.assessed_at = survey.day, survey.flown_at
            # An earlier survey's holes take nothing from a later one.
            segment.coverage, segment.surveyed = max(share, segment.coverage), max(share, segment.surveyed)
    bulk.update(segments, ["surveyed", "coverage", "assessed_on", "assessed_at"])
    return {segment.pk for segment in segments}


def between_segments(asset: Asset, from_m: float, to_m: float) -> list[Unrated]:
    """The stretches of a range that a table of segments leaves out."""
    if not (asset.is_linear and asset.segment_table):
        return []
    from_m, to_m = max(from_m, 0), min(to_m, asset.length_m)
    inside = asset.segments.filter(along_from_m__lt=to_m, along_to_m__gt=from_m).order_by("along_from_m")
    edges_m = [from_m, *chain.from_iterable(inside.values_list("along_from_m", "along_to_m")), to_m]
    alignment = alignment_of(asset)
    ends_m = [(a, b) for a, b in zip(edges_m[::2], edges_m[1::2], strict=True) if b - a > LEAST_GAP_M]
    gaps = [geo.segment_between(alignment, *ends) for ends in ends_m]
    covers = [cover for _, cover in _covers(asset, "assessed_cover")] if gaps else []
    shares = geo.coverage(alignment, gaps, covers)
    return [Unrated(gap.name, b - a, share) for gap, (a, b), share in zip(gaps, ends_m, shares, strict=True)]


def needs_both_ways(asset: Asset) -> bool:
    """A line sees only the conductors that it crosses, so lines that all run one way assess half of a grid."""
    return asset.kind == "substation"


def segments_on(asset: Asset, stretches_m: Sequence[Stretch] | None) -> QuerySet:
    """At least the segments on the stretches; of a site, all its cells."""
    if stretches_m is None or not asset.is_linear:
        return asset.segments.all()
    longest = asset.segments.aggregate(m=Max(F("along_to_m") - F("along_from_m"), default=0))
    return asset.segments.filter(starting_in("along_from_m", stretches_m, longest["m"] + 1, 1))


def _covers(asset: Asset, name: str) -> list[tuple[int, geo.Cover]]:
    """The cover of each line and each flight, with its survey."""
    of_lines = RadarLine.objects.filter(survey__asset=asset).values_list("survey", name)
    flown = asset.surveys.filter(is_held=False)
    of_flights = flown.values_list("pk", f"covers__{name}")
    return [(pk, from_json(geo.Cover, cover)) for pk, cover in (*of_lines, *of_flights) if cover]


def least_coverage(segment: Segment) -> float:
    return rules.LEAST_COVERAGE if segment.length_m else rules.LEAST_CELL_COVERAGE
