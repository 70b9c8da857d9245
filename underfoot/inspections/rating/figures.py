"""A segment's figures for what is measured all along it, and the rules that they fire.

Whoever measures makes each figure with `figure_of`, stores them with `replace`, and rates the segments that it returns.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from underfoot.analyses.registry import MEASURES
from underfoot.arrays import FloatArray
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, SegmentFigure, Survey
from underfoot.inspections.models.figures import QUANTILES
from underfoot.inspections.rating import rules
from underfoot.inspections.rating.rules import Rule, RuleOutcome

LEAST_MEASURED = 0.2  # of a segment, for a figure to fire a rule
REPLACES = 0.5  # A later survey replaces an earlier one once it has measured this much of what that did.
_MIDDLES = (np.arange(QUANTILES) + 0.5) / QUANTILES


def figure_of(
    segment_id: int, survey_id: int, measure: str, values: FloatArray, measured: float, **more: Any
) -> SegmentFigure:
    """`values` are finite, at least one, and evenly spread. `more` may give the lane, source and corrected share."""
    rising = np.sort(values).astype("<f4")
    quantiles, last = rising[(_MIDDLES * len(rising)).astype(int)], len(rising) - 1
    worst = last // 10 if MEASURES[measure].worse == "low" else last - last // 10
    return SegmentFigure(
        segment_id=segment_id,
        survey_id=survey_id,
        measure=measure,
        measured=round(min(float(measured), 1.0), 4),
        median=round(float(rising[last // 2] + rising[(last + 1) // 2]) / 2, 4),
        worst_tenth=round(float(rising[worst]), 4),
        quantiles=quantiles.tobytes(),
        **more,
    )


def replace(
    survey: Survey, measures: Collection[str], made: Sequence[SegmentFigure], segments: Collection[int] | None = None
) -> set[int]:
    """Replace a survey's figures for these measures, in some segments or in all. Returns the segments to rate."""
    old = survey.figures.filter(measure__in=measures)
    old = old if segments is None else old.filter(segment__in=bulk.ids(segments))
    changed = set(old.order_by().values_list("segment", flat=True).distinct()) | {one.segment_id for one in made}
    bulk.delete(old)
    bulk.insert(made)
    return changed


def current(figures: QuerySet) -> list[SegmentFigure]:
    """For each segment and measure, the figures of its latest survey, unless that measured too little of it."""
    by_place: dict[tuple[int, str], dict[int, list[SegmentFigure]]] = defaultdict(lambda: defaultdict(list))
    for figure in figures:
        by_place[figure.segment_id, figure.measure][figure.survey_id].append(figure)
    if not by_place:
        return []
    dated = Survey.objects.only("asset", "name", "surveyed_on", "flown_at", "created_at", "is_simulated")
    surveys, kept = dated.in_bulk({pk for some in by_place.values() for pk in some}), []
    for by_survey in by_place.values():
        most = {pk: max(one.measured for one in some) for pk, some in by_survey.items()}
        enough = [surveys[pk] for pk, share in most.items() if share >= REPLACES * max(most.values())]
        latest = max(enough, key=lambda survey: survey.order)
        for figure in by_survey[latest.pk]:
            figure.survey = latest
            kept.append(figure)
    return kept


def limits(asset: Asset) -> dict[str, float]:
    """By measure, the limit whose share is shown: that of its first rule, or else the asset's own setting."""
    found = {**asset.design_thickness, "attenuation_db": asset.deterioration_db}
    if asset.minimum_cover_m:
        found["cover_m"] = asset.minimum_cover_m
    for rule in reversed(rules.rules_for(asset)):
        if rule.measure and (limit := rule.limit_on(asset)) is not None:
            found[rule.measure] = limit
    return found


def fired(asset: Asset, segments: Collection[int], in_force: Sequence[Rule]) -> Iterator[tuple[int, RuleOutcome, date]]:
    """For each figure, the first rule that fits it: with its segment, and the day by which the work is due."""
    usable = [(rule, limit) for rule in in_force if rule.measure and (limit := rule.limit_on(asset)) is not None]
    if not usable:
        return
    named = SegmentFigure.objects.filter(segment__in=bulk.ids(segments), measure__in={one.measure for one, _ in usable})
    for figure in current(named):
        if rule := next((rule for rule, limit in usable if _fits(rule, limit, figure)), None):
            due_on = timezone.localdate(figure.survey.created_at) + timedelta(rule.due_days)
            yield figure.segment_id, rules.outcome_of(rule), due_on


def _fits(rule: Rule, limit: float, figure: SegmentFigure) -> bool:
    if rule.measure != figure.measure or figure.measured < LEAST_MEASURED:
        return False
    share = figure.share_beyond(limit, MEASURES[figure.measure].worse)
    return share > 0 and share >= (rule.from_share or 0) - 1e-9
