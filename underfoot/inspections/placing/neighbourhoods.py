"""Finds the part of an asset that a change can affect, so that the rest need not be matched or rated again."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from underfoot.analyses.labels import ON_PHOTOS
from underfoot.geo.segments import merge_intervals
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Observation, Survey
from underfoot.inspections.placing import matching
from underfoot.inspections.placing.matching import WIDEST_GATE_M, ObservationRow
from underfoot.inspections.shapes import Stretch, starting_in

MOST_STEPS = 40  # from one possible match to the next. Beyond that it is quicker to match the whole asset.
_ANYWHERE_M = 1e9


@dataclass
class Touched:
    """What a placement has replaced, and the ground on which it has looked or no longer looks."""

    gone: list[ObservationRow] = field(default_factory=list)
    come: list[ObservationRow] = field(default_factory=list)
    searched_m: list[Stretch] = field(default_factory=list)


def observation_rows(observations: QuerySet) -> list[ObservationRow]:
    return [ObservationRow(*row) for row in observations.values_list(*ObservationRow._fields).iterator()]


def stretches_of(seen: Iterable[ObservationRow]) -> list[Stretch]:
    return [(min(xs), max(xs)) for one in seen if one.plan and (xs := [x for x, _ in one.plan])]


def beside(observations: QuerySet, asset: Asset, stretches_m: Iterable[Stretch]) -> QuerySet:
    """The observations near enough to match something on the stretches, or to have been passed; and some more."""
    reach_m = WIDEST_GATE_M + asset.longest_m
    return observations.filter(starting_in("plan_x_m", stretches_m, reach_m + asset.longest_m, reach_m))


def _passed(seen: Sequence[ObservationRow], stretches_m: Sequence[Stretch]) -> Iterator[ObservationRow]:
    """The observations that lie near enough to one of the stretches to have been searched for there."""
    merged = merge_intervals(stretches_m)
    for one, (from_m, to_m) in zip(seen, stretches_of(seen), strict=True):
        reach_m = max(one.reach_m, one.uncertainty_m or 0)
        after = bisect_left(merged, from_m - reach_m, key=lambda stretch: stretch[1])
        if after < len(merged) and merged[after][0] <= to_m + reach_m:
            yield one


def around(touched: Touched, asset: Asset, surveys: Sequence[int]) -> list[ObservationRow] | None:
    """Observations that match none but each other, among them all that may now match otherwise. None is all."""
    every = Observation.objects.filter(survey__in=surveys)
    passed = _passed(observation_rows(beside(every, asset, touched.searched_m)), touched.searched_m)
    taken = {one.pk: one for one in (*touched.come, *passed)}
    new = [*touched.gone, *taken.values()]
    for _ in range(MOST_STEPS):
        near = [one for one in observation_rows(beside(every, asset, stretches_of(new))) if one.pk not in taken]
        # A pin is only ever shared by observations of one defect, or by those that a review has just touched.
        kin = observation_rows(Observation.objects.filter(defect__in=bulk.ids({one.defect_id for one in new} - {None})))
        new = list({one.pk: one for one in (*matching.may_match(new, near), *kin) if one.pk not in taken}.values())
        if not new:
            return sorted(taken.values())
        taken |= {one.pk: one for one in new}
    return None


def searched_by(survey: Survey) -> list[Stretch]:
    """The stretches that its lines or photos passed over, as last placed."""
    lines = list(survey.lines.values_list("surveyed_cover", "assessed_paths"))
    covers = [*(cover for cover, _ in lines), *survey.covers.values()]
    paths = [path for _, by_detector in lines for paths in by_detector.values() for path in paths]
    paths += [path for cover in covers for path in cover.get("paths_m", ())]
    stretches_m = [(min(x for x, _ in path), max(x for x, _ in path)) for path in paths]
    stretches_m += [tuple(interval) for cover in covers for interval in cover.get("intervals_m", ())]
    if any(cover.get("areas_m") for cover in covers):
        stretches_m.append((-_ANYWHERE_M, _ANYWHERE_M))
    return stretches_m


def photo_observations(survey: Survey) -> list[ObservationRow]:
    """The observations of photo defects, which a flight may have missed."""
    if not survey.photos.exists():
        return []
    flown = survey.asset.defects.filter(label__in=ON_PHOTOS).values("pk")
    return observation_rows(Observation.objects.filter(defect__in=flown))
