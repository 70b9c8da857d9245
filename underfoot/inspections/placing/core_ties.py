"""Ties each core to the radar: the nearest pass of the survey that is nearest in time."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.inspections.layers import blocks
from underfoot.inspections.models import Asset
from underfoot.inspections.models.layers import Core, LineLayers
from underfoot.pipeline.layers.cores import Tie

ALONG_M, BESIDE_M = 1.0, 2.0  # how near a pass must come


def update(asset: Asset, alignment: Alignment, tracked: Sequence[LineLayers]) -> list[float]:
    """Returns the distances along the asset at which a tie has come, gone or changed."""
    changed_m = []
    for core in asset.cores.all():
        _, survey, tie = min(_ties(core, alignment, tracked), key=lambda one: one[0], default=(None, None, None))
        record = tie and asdict(tie)
        if (record, survey) != (core.tie, core.survey_id):
            changed_m += [one["along_m"] for one in (record, core.tie) if one]
            Core.objects.filter(pk=core.pk).update(tie=record, survey=survey)
    return changed_m


def _ties(core: Core, alignment: Alignment, tracked: Sequence[LineLayers]) -> Iterator[tuple[tuple, int, Tie]]:
    """Each with what makes it the better, and its survey."""
    try:
        at_m = alignment.distance_of(core.chainage_m, core.occurrence)
    except InputError:  # The chainage has been recalibrated from under it.
        return
    for one in tracked:
        if one.from_m is None or not one.from_m - ALONG_M <= at_m <= one.to_m + ALONG_M:
            continue
        stretch = blocks.read(one, one.blocks.filter(from_m__lte=at_m + ALONG_M, to_m__gte=at_m - ALONG_M))
        if stretch is None or not (is_near := np.abs(stretch.along_m - at_m) <= ALONG_M).any():
            continue
        beside_m = abs(float(np.median(stretch.offset_m[is_near])) - (core.offset_m or 0))
        twt_ns = [_median(values[is_near]) for values in stretch.picks.twt_ns]
        depths_m = [core.depths_m.get(name) for name in blocks.analysis_of(one).structure.depths]
        if (core.offset_m is None or beside_m <= BESIDE_M) and any(twt_ns) and any(depths_m):
            velocity = [_median(values[is_near]) or 0 for values in stretch.layers.velocity_m_per_ns]
            sources = stretch.layers.sources[:, is_near].min(axis=1).tolist()
            survey, separation_m = one.line.survey, one.scale["separation_m"]
            merit = abs((survey.day - core.taken_on).days), -survey.pk, beside_m
            yield merit, survey.pk, Tie(round(at_m, 3), depths_m, twt_ns, velocity, sources, separation_m)


def _median(values: np.ndarray) -> float | None:
    known = values[np.isfinite(values)]
    return round(float(np.median(known)), 5) if 2 * len(known) >= len(values) else None
