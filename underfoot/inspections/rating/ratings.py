"""Rates an asset's defects and segments, and stores the result for the map, the API and reports alike."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import shapely
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from underfoot.analyses.labels import INVENTORY
from underfoot.geo import segments as geo
from underfoot.geo.alignment import FAR_M
from underfoot.inspections import bulk
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Rating, Segment, Span, State
from underfoot.inspections.models.findings import IS_WAITING
from underfoot.inspections.rating import (
    bare_cells,
    changes,
    confirmed_sightings,
    coverage,
    deadlines,
    figures,
    rules,
    spans,
)
from underfoot.inspections.rating.summaries import summarise
from underfoot.inspections.rating.tallies import recount
from underfoot.inspections.shapes import starting_in
from underfoot.messages import Message, phrase, shipped

RATED = tuple(rules.UNRATED)
CLOSED = (State.REJECTED, State.REPAIRED)
Assessment = Segment.Assessment
_COUNTS = Q(is_inventory=False, is_possible=False, merged_into=None) & ~Q(state__in=CLOSED)
_SLIVER_M = 0.05  # A span that ends at a cell's edge is not in that cell, though its picks stray so far.
_PLACE = ("segment_id", "along_from_m", "along_to_m", "cells_m")


@dataclass(frozen=True)
class Scope:
    """The defects, places and segments that have changed."""

    defects: set[int]
    places: Sequence[Any] = ()  # where things were before, each with a segment_id and its two distances along
    segments: set[int] = field(default_factory=set)


@dataclass
class _Tally:
    segment: Segment
    defects: list[Defect] = field(default_factory=list)
    fired: list[tuple[rules.RuleOutcome, date]] = field(default_factory=list)
    by_figures: list[tuple[rules.RuleOutcome, date]] = field(default_factory=list)  # of layers and the like
    spans_m: list[float] = field(default_factory=list)

    def affected_m(self, defects: Sequence[Defect]) -> float:
        if self.segment.length_m is None:
            return sum((one.cells_m or {}).get(str(self.segment.pk), one.length_m or 0) for one in defects)
        stretches_m = [stretch_m(defect) for defect in defects]
        from_m, to_m = self.segment.along_from_m, self.segment.along_to_m
        apart_m = geo.merge_intervals(stretches_m) if stretches_m[1:] else stretches_m
        return sum(max(min(end_m, to_m) - max(start_m, from_m), 0.0) for start_m, end_m in apart_m)

    def share(self, label: str, *also: Defect) -> float:
        confirmed = [defect for defect in self.defects if defect.label == label and defect.state == State.CONFIRMED]
        return self.affected_m([*confirmed, *also]) / self.segment.length_m if self.segment.length_m else 0.0


def stretch_m(defect: Defect) -> tuple[float, float]:
    """A defect's stretch along the asset. What a photo shows has a middle and a size, but no ends."""
    half_m = (defect.length_m or 0) / 2 if defect.placed_by else 0
    return defect.along_from_m - half_m, defect.along_to_m + half_m


def rate(asset: Asset, scope: Scope | None = None, *, by_new_rules: bool = False) -> None:
    """Rate the defects and segments within a scope, or all of them. Call with the asset locked."""
    in_force = rules.rules_for(asset)
    changed = asset.defects.all() if scope is None else Defect.objects.filter(pk__in=bulk.ids(scope.defects))
    absorbed = _classify(changed, in_force)
    open_spans = spans.rate(asset)
    if scope is None:
        segments, defects = list(asset.segments.defer("geometry")), _counted(changed)
    else:
        segments, defects = _reached(asset, scope, changed, has_spans=bool(open_spans))
    watch = changes.Watch(defects, segments)
    tallies = {segment.pk: _Tally(segment) for segment in segments}
    ids_under, today = segments_under(segments), timezone.localdate()
    confirmed = confirmed_sightings.last_confirmed(asset, defects)
    touched = [[tallies[pk] for pk in ids_under(defect)] for defect in defects]
    for defect, under in zip(defects, touched, strict=True):
        for tally in under:
            tally.defects.append(defect)
    for defect, under in zip(defects, touched, strict=True):
        # A point has no length, so it takes up no share.
        shares = [tally.share(defect.label, defect) if defect.length_m else 0 for tally in under]
        fired = [
            confirmed_sightings.rule_for(defect, share, in_force, confirmed.get(defect.pk)) for share in shares or [0]
        ]
        worst = min(fired, key=rules.urgency)
        when = worst.rating, worst.due_days, today, absorbed.get(defect.pk, ())
        worst.apply(defect, deadlines.due_date(defect, *when, by_new_rules=by_new_rules))
        defect.would_be_act_now = rules.would_be_act_now(defect, max(shares, default=0), in_force)
        for tally, rule in zip(under, fired, strict=False):
            tally.fired.append((rule, defect.due_on))
    bulk.update(defects, [*RATED, *deadlines.WRITTEN, "would_be_act_now"])
    _add_spans(open_spans, list(tallies.values()))
    for pk, outcome, due_on in bare_cells.fired(asset, segments):
        tallies[pk].fired.append((outcome, due_on))
    for pk, outcome, due_on in figures.fired(asset, tallies, in_force):
        tallies[pk].by_figures.append((outcome, due_on))

    inventory = asset.defects if scope is None else Defect.objects.filter(segment__in=bulk.ids(tallies))
    inventory = inventory.reported().filter(is_inventory=True).exclude(state__in=CLOSED)
    counts = dict(inventory.order_by().values_list("segment").annotate(Count("id")))
    possible = _possible_in(segments, asset, is_all=scope is None)
    for pk, tally in tallies.items():
        tally.segment.inventory_count, tally.segment.possible_count = counts.get(pk, 0), possible[pk]
        _rate_segment(tally, asset)
    results = [*RATED, "assessment", "affected_m", "defect_count", "span_count", "inventory_count", "possible_count"]
    bulk.update([tally.segment for tally in tallies.values()], results)
    numbers = changed.order_by().values_list("number", flat=True)
    recount(asset.pk, None if scope is None else [*numbers, *(defect.number for defect in defects)])
    summarise(asset, may_have_moved=scope is None)
    watch.record_events(asset)


def _possible_in(segments: Sequence[Segment], asset: Asset, *, is_all: bool) -> Counter[int]:
    """How many possible findings wait in each segment. A body counts in every segment that it reaches into."""
    waiting = asset.defects.filter(IS_WAITING, is_possible=True).order_by()
    if not is_all and asset.is_linear:
        stretches_m = [(one.along_from_m, one.along_to_m) for one in segments]
        waiting = waiting.filter(starting_in("along_from_m", stretches_m, asset.longest_m + 1, 1))
    under = segments_under(segments)
    return Counter(pk for place in waiting.values_list(*_PLACE, named=True) for pk in under(place))


def _reached(asset: Asset, scope: Scope, changed: QuerySet, *, has_spans: bool) -> tuple[list[Segment], list[Defect]]:
    """Segments, and defects that count, with no defect across a boundary between these and the rest."""
    defects = {defect.pk: defect for defect in _counted(changed)}
    wanted = scope.segments | _ids_under(asset, [*scope.places, *changed.values_list(*_PLACE, named=True)])
    if has_spans or bare_cells.spacing_m(asset):  # One pick can change a span, or a conductor, that crosses many.
        wanted |= set(asset.segments.values_list("pk", flat=True))
    elif asset.design or asset.minimum_cover_m:
        wanted |= set(asset.segments.filter(span_count__gt=0).values_list("pk", flat=True))
    across = [] if asset.is_linear else _counted(asset.defects.filter(cells_m__isnull=False))
    if not asset.is_linear:  # A body may have left cells other than that of its middle.
        wanted |= {int(pk) for cells_m in changed.values_list("cells_m", flat=True) for pk in cells_m or ()}
        wanted |= set(asset.segments.filter(Q(affected_m__gt=0) | Q(possible_count__gt=0)).values_list("pk", flat=True))
    segments: dict[int, Segment] = {}
    while more := list(Segment.objects.filter(pk__in=bulk.ids(wanted - segments.keys())).defer("geometry")):
        segments |= {segment.pk: segment for segment in more}
        inside = _counted(Defect.objects.filter(segment__in=bulk.ids(segment.pk for segment in more)))
        stretches_m = [(one.along_from_m, one.along_to_m) for one in more if one.length_m]
        near = _counted(asset.defects.filter(starting_in("along_from_m", stretches_m, asset.longest_m)))
        new = [*inside, *filter(segments_under(more), (one for one in near if one.along_to_m > one.along_from_m))]
        new += filter(segments_under(more), across)
        wanted |= _ids_under(asset, new) | {int(pk) for one in new for pk in one.cells_m or ()}
        defects = {defect.pk: defect for defect in new} | defects
    in_order = sorted(defects.values(), key=lambda defect: defect.number)
    return [segments[pk] for pk in sorted(segments)], in_order


def _ids_under(asset: Asset, places: Sequence[Any]) -> set[int]:
    found = {place.segment_id for place in places} - {None}
    bodies = [one for one in places if one.along_from_m is not None and one.along_to_m > one.along_from_m]
    if bodies:
        near = coverage.segments_on(asset, [(one.along_from_m, one.along_to_m) for one in bodies])
        under = segments_under(list(near.only("asset", "along_from_m", "along_to_m")))
        found |= {pk for body in bodies for pk in under(body)}
    return found


def _classify(defects: QuerySet, in_force: Sequence[rules.Rule]) -> dict[int, list[deadlines.Deadline]]:
    """Says which are inventory. Those that do not count lose their ratings. Gives the deadlines of absorbed ones."""
    inventory = Q(label__in=INVENTORY)
    for rule in in_force:
        if named := [label for label in rule.labels if label in INVENTORY]:
            is_shallow = Q(depth_m__lt=rule.shallower_than_m) if rule.shallower_than_m else Q()
            inventory &= ~(Q(label__in=named) & is_shallow)
    defects.filter(inventory, is_inventory=False).update(is_inventory=True)
    defects.filter(~inventory, is_inventory=True).update(is_inventory=False)
    closed = defects.exclude(_COUNTS).exclude(rating="")
    absorbed = deadlines.pause(closed)
    closed.update(due_from=None, would_be_act_now=False, **rules.UNRATED)
    return absorbed


def _counted(defects: QuerySet) -> list[Defect]:
    where = ("asset", "number", "segment", "along_from_m", "along_to_m", "cells_m", "side", "placed_by")
    what = ("label", "state", "last_change", "length_m", "width_m", "depth_m", "carries_soil", "would_be_act_now")
    return list(defects.filter(_COUNTS).only(*where, *what, *RATED, *deadlines.READ))


def segments_under(pieces: Sequence[Segment]) -> Callable[[Defect], list[int]]:
    """A function for the ids of a defect's segments: all that a body overlaps, or else that of its middle."""
    lengths = sorted((piece for piece in pieces if piece.length_m), key=lambda piece: piece.along_from_m)
    starts_m, ends_m = [piece.along_from_m for piece in lengths], [piece.along_to_m for piece in lengths]
    ids = {piece.pk for piece in pieces}

    def under(defect: Defect) -> list[int]:
        if defect.along_from_m is not None and defect.along_to_m > defect.along_from_m:
            reached = lengths[bisect_right(ends_m, defect.along_from_m) : bisect_left(starts_m, defect.along_to_m)]
            return [piece.pk for piece in reached]
        if defect.cells_m:
            return [pk for pk in map(int, defect.cells_m) if pk in ids]
        return [defect.segment_id] if defect.segment_id else []

    return under


def _add_spans(counted: Sequence[Span], tallies: Sequence[_Tally]) -> None:
    if not counted:
        return
    # On the plan of a centre-line, x is the distance along it.
    boxes = [t.segment.bounds_m or (t.segment.along_from_m, -FAR_M, t.segment.along_to_m, FAR_M) for t in tallies]
    tree = shapely.STRtree([shapely.box(*box) for box in boxes])
    for span in counted:
        line = shapely.LineString(span.plan)
        inner = [(index, line.intersection(tree.geometries[index]).length) for index in tree.query(line)]
        for index, length_m in inner if span.is_tied else ():
            if length_m > min(_SLIVER_M, line.length / 10):
                tallies[index].fired.append(
                    (rules.RuleOutcome(span.rating, span.rule, span.action, span.due_days), span.due_on)
                )
                tallies[index].spans_m.append(length_m)


def _rate_segment(tally: _Tally, asset: Asset) -> None:
    segment = tally.segment
    segment.affected_m = round(tally.affected_m(tally.defects) + sum(tally.spans_m), 3)
    segment.defect_count, segment.span_count = len(tally.defects), len(tally.spans_m)
    least, segment.due_on = coverage.least_coverage(segment), None
    segment.rating, segment.action, segment.due_days = Rating.NOT_ASSESSED, shipped("Survey"), None
    if segment.coverage >= least:
        segment.assessment, segment.rule = Assessment.ASSESSED, phrase("Assessed, and nothing was found that counts")
        segment.rating, segment.action = Rating.NO_FINDING, ""
        if segment.possible_count:
            segment.rule = Message(
                "rule",
                "Assessed. Nothing counts yet, but nobody has looked at {:,} possible finding"
                if segment.possible_count == 1
                else "Assessed. Nothing counts yet, but nobody has looked at {:,} possible findings",
                segment.possible_count,
            )
        elif segment.inventory_count:
            segment.rule = phrase("Assessed, with no defect. It holds pipes, bars or conductors, which are not rated")
    elif segment.coverage > 0:
        share = wording.share(segment.coverage, phrase("under 1%"))
        segment.assessment, segment.rule = (
            Assessment.PARTIAL,
            Message("rule", "Only {} was assessed; {:.0%} is needed", share, least),
        )
        both_ways = coverage.needs_both_ways(asset)
        segment.action = shipped("Survey the rest, with lines in both directions" if both_ways else "Survey the rest")
    elif segment.surveyed > 0:
        segment.assessment, segment.rule = Assessment.IMPOSSIBLE, phrase("Surveyed, but the data could not be assessed")
        segment.action = shipped("See the survey's warnings, and survey again if need be")
    else:
        segment.assessment, segment.rule = Assessment.NOT_SURVEYED, phrase("Not surveyed")
    by_figures = tally.by_figures if segment.assessment == Assessment.ASSESSED else _unassessed(tally)
    if fired := [*tally.fired, *by_figures]:
        worst, _ = min(fired, key=lambda one: (rules.urgency(one[0])[0], one[1]))
        worst.apply(segment, min(due_on for _, due_on in fired))


def _unassessed(tally: _Tally) -> list[tuple[rules.RuleOutcome, date]]:
    """What figures say of a segment that was not assessed for defects. They must not make it look as if it had been.

    "Monitor" would read as a mild result, so it rates nothing. A call for work stands, and tells what is not known.
    """
    said = phrase("{}. Not assessed for defects: {!l}")
    return [
        (outcome._replace(rule=Message("rule", said, outcome.rule, tally.segment.rule)), due_on)
        for outcome, due_on in tally.by_figures
        if outcome.rating != Rating.MONITOR
    ]
