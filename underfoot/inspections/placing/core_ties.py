"""Ties each core to the radar: the nearest pass of the survey that is nearest in time."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from underfoot.arrays import BoolArray
from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.inspections.layers import blocks
from underfoot.inspections.models import Asset
from underfoot.inspections.models.layers import Core, LineLayers
from underfoot.pipeline.layers.cores import Tie

ALONG_M, BESIDE_M = 1.0, 2.0  # how near a pass must come
SAME_LANE_M = 0.3


@dataclass(frozen=True, eq=False)
class _Pass:
    """A line that comes near a core."""

    tracked: LineLayers
    stretch: blocks.PlacedPicks
    at_m: float
    is_near: BoolArray  # of the stretch's stations
    days_apart: int
    beside_m: float

    @property
    def survey(self) -> int:
        return self.tracked.line.survey_id

    def median(self, values: np.ndarray) -> float | None:
        known = values[self.is_near & np.isfinite(values)]
        return round(float(np.median(known)), 5) if 2 * len(known) >= self.is_near.sum() else None


def update(asset: Asset, alignment: Alignment, tracked: Sequence[LineLayers]) -> list[float]:
    """Returns the distances along the asset at which a tie has come, gone or changed."""
    changed_m, cores = [], list(asset.cores.all())
    for core in cores:
        survey, tie = next(_ties(core, _passes(core, alignment, tracked)), (None, None))
        record = tie and asdict(tie)
        if (record, survey) != (core.tie, core.survey_id):
            changed_m += [one["along_m"] for one in (record, core.tie) if one]
            Core.objects.filter(pk=core.pk).update(tie=record, survey=survey)
    sampled = [core for core in cores if core.samples]
    ties = blocks.ties_of(asset) if sampled else []  # The fouling index rests on the calibrated depths.
    for core in sampled:
        if (readings := _readings(core, _passes(core, alignment, tracked, ties))) != core.readings:
            Core.objects.filter(pk=core.pk).update(readings=readings)
    return changed_m


def _passes(core: Core, alignment: Alignment, tracked: Sequence[LineLayers], ties: Sequence[Tie] = ()) -> list[_Pass]:
    """The best first."""
    try:
        at_m = alignment.distance_of(core.chainage_m, core.occurrence)
    except InputError:  # The chainage has been recalibrated from under it.
        return []
    found = []
    for one in tracked:
        if one.from_m is None or not one.from_m - ALONG_M <= at_m <= one.to_m + ALONG_M:
            continue
        stretch = blocks.read(one, one.blocks.filter(from_m__lte=at_m + ALONG_M, to_m__gte=at_m - ALONG_M), ties)
        if stretch is None or not (is_near := np.abs(stretch.along_m - at_m) <= ALONG_M).any():
            continue
        beside_m = abs(float(np.median(stretch.offset_m[is_near])) - (core.offset_m or 0))
        if core.offset_m is None or beside_m <= BESIDE_M:
            found.append(_Pass(one, stretch, at_m, is_near, abs((one.line.survey.day - core.taken_on).days), beside_m))
    # A shoulder says nothing of the middle of the track, so another pass does not stand in for a gap in the nearest.
    nearest_m = {one.survey: min(other.beside_m for other in found if other.survey == one.survey) for one in found}
    found = [one for one in found if one.beside_m <= nearest_m[one.survey] + SAME_LANE_M]
    return sorted(found, key=lambda one: (one.days_apart, -one.survey, one.beside_m))


def _ties(core: Core, passes: Sequence[_Pass]) -> Iterator[tuple[int, Tie]]:
    """Each with its survey."""
    for one in passes:
        twt_ns = [one.median(values) for values in one.stretch.picks.twt_ns]
        depths_m = [core.depths_m.get(name) for name in blocks.analysis_of(one.tracked).structure.depths]
        if any(twt_ns) and any(depths_m):
            velocity = [one.median(values) or 0 for values in one.stretch.layers.velocity_m_per_ns]
            sources = one.stretch.layers.sources[:, one.is_near].min(axis=1).tolist()
            separation_m = one.tracked.scale["separation_m"]
            yield (
                one.survey,
                Tie(round(one.at_m, 3), depths_m, twt_ns, velocity, sources, separation_m, one.tracked.lane),
            )


def _readings(core: Core, passes: Sequence[_Pass]) -> dict[str, dict[str, float]]:
    """For each index that the core samples, that of the best pass which has one."""
    return {
        kind.measure: {"index": index, "survey": one.survey, "days_apart": one.days_apart}
        for one in reversed(passes)
        for kind in blocks.analysis_of(one.tracked).sample_kinds
        if kind.key in core.samples and (index := one.median(one.stretch.measures[kind.measure])) is not None
    }
