"""Whether a survey looked where an earlier defect lies, with a detector that could have seen it."""

from collections.abc import Sequence

import numpy as np
import shapely
from django.db.models import Exists, OuterRef

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.models import Asset, Finding, Observation, Photo, RadarLine, Survey
from underfoot.inspections.placing.ground import AssetGround, lines_on_plan
from underfoot.inspections.placing.matching import WIDEST_GATE_M, ObservationRow


def searched(
    survey: Survey, earlier: Sequence[ObservationRow], ground: AssetGround, *, by_radar: bool = True
) -> list[bool]:
    """The survey is one of `surveys_in_order`. Without `by_radar`, its lines are known to lie elsewhere."""
    if not survey.is_analysed:
        return [False] * len(earlier)
    labels = {label for key in survey.detectors for label in SEARCHES[key].label_keys}
    on_photos = [one for one in earlier if one.placed_by and one.label in labels]
    found = _in_photos(survey, on_photos) if on_photos else set()
    lines = lines_on_plan(survey.lines.only("survey", "assessed_paths"), ground.shape) if by_radar else ()
    for key in survey.detectors if by_radar else ():
        paths = [shapely.LineString(path) for line in lines for path in line.assessed_paths.get(key, ())]
        if paths and (sought := [one for one in earlier if one.label in SEARCHES[key].label_keys]):
            found |= _along(paths, sought)
    return [one.pk in found for one in earlier]


def passing(asset: Asset, stretches_m: Sequence[tuple[float, float]]) -> set[int]:
    """The surveys whose lines may have come near any of these stretches. It reads no path, since those are long."""
    if not stretches_m:
        return set()
    reach_m = WIDEST_GATE_M + asset.longest_m
    # A cover stops at the ends of a centre-line, and a path does not. On a site it has no intervals.
    from_m, to_m = np.clip([np.min(stretches_m) - reach_m, np.max(stretches_m) + reach_m], 0, asset.length_m)
    covers = RadarLine.objects.filter(survey__asset=asset).values_list("survey", "surveyed_cover__intervals_m")
    return {pk for pk, along_m in covers if not along_m or (along_m[0][0] <= to_m and along_m[-1][1] >= from_m)}


def _in_photos(survey: Survey, earlier: Sequence[ObservationRow]) -> set[int]:
    place = OuterRef("geometry")
    showing = Photo.objects.filter(survey=survey, footprint__bboverlaps=place, assessed__intersects=place)
    # What only a thermal frame showed, a search by visible light cannot have missed.
    visible = Observation.objects.filter(
        Exists(Finding.objects.filter(observation=OuterRef("pk"), photo__kind="visible"))
    )
    return set(visible.filter(Exists(showing), pk__in=[one.pk for one in earlier]).values_list("pk", flat=True))


def _along(paths: Sequence[shapely.LineString], earlier: Sequence[ObservationRow]) -> set[int]:
    """The observations whose ends and middle a path passed. The next lane does not count."""
    ends = np.array([one.plan for one in earlier])
    points = shapely.points(np.concatenate([ends, ends.mean(axis=1, keepdims=True)], axis=1).reshape(-1, 2))
    reach_m = np.repeat([max(one.reach_m, one.uncertainty_m or 0) for one in earlier], 3)
    passed = np.isin(np.arange(len(points)), shapely.STRtree(paths).query(points, "dwithin", reach_m)[0])
    return {
        one.pk for one, is_passed in zip(earlier, np.ravel(passed.reshape(-1, 3).all(axis=1)), strict=True) if is_passed
    }
