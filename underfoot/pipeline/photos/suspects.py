"""One hazard, one suspect: sightings in overlapping photos are merged, and their agreement counts in the score."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
import scipy
import shapely

from underfoot.aerial.landmarks import Link, as_complex, fit_link
from underfoot.aerial.photo import AerialImage
from underfoot.geo.plane import Plane
from underfoot.pipeline.photos.projection import BY_CAMERA, PlacedPhoto, Spot
from underfoot.pipeline.photos.scanning import Sighting

LINKED_M = 1.0  # how near two sightings must fall, once one photo is laid on the other
NEAREST_GATE_M, WIDEST_GATE_M = 1.5, 8.0  # the limits of how near they must be on the map, by their uncertainty
SAME_STAND_M = 3.0  # photos with no angles are merged only if they were taken this near each other
_MISS_WEIGHT = 0.5  # a photo that shows the place and found nothing says less than one that found something
_MOST_WEAK_AGREEMENT = 1.5  # A stone looks the same from every side, so many weak views are not many proofs.


@dataclass(frozen=True)
class Suspect:
    label: str
    score: float
    spot: Spot
    sightings: tuple[tuple[str, int], ...]  # a photo's name and an index into its scan; the clearest comes first
    seen_in: int  # views
    missed_in: int  # views that searched its place and did not see it
    doubts: tuple[str, ...] = ()  # the codes of what makes it only possible, once `with_doubts` has weighed it


@dataclass(frozen=True)
class _Seen:
    placed: PlacedPhoto
    index: int
    sighting: Sighting
    spot: Spot

    @property
    def is_whole(self) -> bool:
        return self.sighting.is_whole_in(self.placed.photo)


def merge_sightings(placed: Sequence[PlacedPhoto], links: Iterable[Link] = ()) -> list[Suspect]:
    """Every sighting is in exactly one suspect, and two in one photo never share one. Best score first."""
    seen = [
        _Seen(one, index, sighting, spot)
        for one in placed
        for index, (sighting, spot) in enumerate(zip(one.scan.sightings, one.spots, strict=True))
    ]
    on_map = [one for one in seen if one.spot.lon is not None]
    groups = [[one] for one in seen if one.spot.lon is None] + (_grouped(on_map, links) if on_map else [])
    searched = shapely.STRtree([one.assessed for one in placed] if on_map else [])
    return sorted((_suspect(group, placed, searched) for group in groups), key=lambda suspect: -suspect.score)


def _grouped(seen: Sequence[_Seen], links: Iterable[Link]) -> list[list[_Seen]]:
    """Surest pairs first: those that linked photos show at one spot, then those that are near on the map."""
    lonlat = np.array([(one.spot.lon, one.spot.lat) for one in seen])
    points = as_complex(Plane.around(*lonlat.T).metres(lonlat))
    groups = [[at] for at in range(len(seen))]

    def fits(ours: list[int], theirs: list[int], *, linked: bool) -> bool:
        if {seen[at].placed for at in ours} & {seen[at].placed for at in theirs}:
            return False
        # Judged by their middles, or a row of boils would chain into one.
        apart_m = abs(points[ours].mean() - points[theirs].mean())
        return linked or apart_m <= max(_gate_m(seen[one], seen[other]) for one in ours for other in theirs)

    for linked, pairs in ((True, _linked_pairs(seen, links)), (False, _near_pairs(seen, points))):
        for _, _, one, other in sorted(pairs):
            if fits(groups[one], groups[other], linked=linked):
                joined = groups[one] + groups[other]
                for at in joined:
                    groups[at] = joined
    return [[seen[at] for at in group] for first, group in enumerate(groups) if group[0] == first]


def _linked_pairs(seen: Sequence[_Seen], links: Iterable[Link]) -> Iterator[tuple[bool, float, int, int]]:
    """A link lays one photo on another far more exactly than their positions do."""
    by_photo = defaultdict(list)
    for at, one in enumerate(seen):
        by_photo[one.placed.photo.name].append(at)
    for link in links:
        sides = by_photo[link.first], by_photo[link.second]
        first, second = (seen[side[0]].placed.camera if side else None for side in sides)
        if not (first and second and (fit := fit_link(link, first, second))):
            continue
        ours, theirs = (
            as_complex(camera.plane.metres(np.array([(seen[at].spot.lon, seen[at].spot.lat) for at in side])))
            for camera, side in zip((first, second), sides, strict=True)
        )
        apart_m = np.abs(ours[:, None] - (fit[0] * theirs + fit[1]))
        for row, column in np.argwhere(apart_m < WIDEST_GATE_M):
            one, other = seen[sides[0][row]], seen[sides[1][column]]
            if apart_m[row, column] <= max(LINKED_M + fit[2], _longer_m(one, other) / 2) and _alike(one, other):
                yield _differ(one, other), apart_m[row, column], sides[0][row], sides[1][column]


def _near_pairs(seen: Sequence[_Seen], points: np.ndarray) -> Iterator[tuple[bool, float, int, int]]:
    reach_m = max(WIDEST_GATE_M, *((one.spot.length_m or 0) / 2 for one in seen))
    for one, other in scipy.spatial.KDTree(np.column_stack([points.real, points.imag])).query_pairs(reach_m):
        apart_m = abs(points[one] - points[other])
        gate_m = _gate_m(seen[one], seen[other])
        differ = _differ(seen[one], seen[other])
        if apart_m <= (min(gate_m, NEAREST_GATE_M) if differ else gate_m) and _alike(seen[one], seen[other]):
            yield differ, apart_m, one, other


def _gate_m(one: _Seen, other: _Seen) -> float:
    if BY_CAMERA in (one.spot.placed_by, other.spot.placed_by):
        return SAME_STAND_M if one.spot.placed_by == other.spot.placed_by else -1
    is_one_mosaic = _view(one.placed.photo) == _view(other.placed.photo)
    spread_m = 0 if is_one_mosaic else math.hypot(one.spot.uncertainty_m or 0, other.spot.uncertainty_m or 0)
    return max(min(spread_m, WIDEST_GATE_M), NEAREST_GATE_M, _longer_m(one, other) / 2)


def _longer_m(one: _Seen, other: _Seen) -> float:
    return max(one.spot.length_m or 0, other.spot.length_m or 0)


def _differ(one: _Seen, other: _Seen) -> bool:
    return one.sighting.label != other.sighting.label


def _alike(one: _Seen, other: _Seen) -> bool:
    """Views may name one thing differently, but a small boil inside a wide wet patch is a hazard of its own."""
    shorter_m = min(one.spot.length_m or 0, other.spot.length_m or 0)
    return not _differ(one, other) or shorter_m > _longer_m(one, other) / 2


def _suspect(group: list[_Seen], placed: Sequence[PlacedPhoto], searched: shapely.STRtree) -> Suspect:
    group = sorted(group, key=lambda one: (one.sighting.is_weak, not one.is_whole, -one.sighting.score))
    votes = Counter[str]()
    for one in group:
        votes[one.sighting.label] += round(1000 * one.sighting.score)
    spot, views = _mean_spot(group), {_view(one.placed.photo) for one in group}
    missed = set()
    if spot.lon is not None and spot.placed_by != BY_CAMERA:
        # Its place is uncertain, so a photo has missed it only if it shows all round that place.
        around = Plane(spot.lon, spot.lat or 0).degrees(
            np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]) * (spot.uncertainty_m or 0)
        )
        missed = {_view(placed[at].photo) for at in searched.query(shapely.multipoints(around), "within")} - views
    best = max(one.sighting.score for one in group)
    # Frames with no angles may show different things, so they are not counted as agreeing.
    score = with_odds(best, 1 if spot.placed_by == BY_CAMERA else _agreement(group, len(missed)))
    members = tuple((one.placed.photo.name, one.index) for one in group)
    return Suspect(votes.most_common(1)[0][0], score, spot, members, len(views), len(missed))


def with_odds(score: float, factor: float) -> float:
    return round(float(score * factor / (score * factor + 1 - score)), 4)


def _agreement(group: Sequence[_Seen], misses: int) -> float:
    """The factor on the odds of the best score. A weak view counts as far as it comes up to the threshold."""
    worth: dict[str, float] = {}
    for one in group:
        view, sighting = _view(one.placed.photo), one.sighting
        worth[view] = max(worth.get(view, 0), sighting.score / sighting.threshold if sighting.is_weak else 1)
    best = max(worth.values())
    agreement = sum(worth.values()) / best / (1 + _MISS_WEIGHT * misses)
    return agreement if best == 1 else min(agreement, _MOST_WEAK_AGREEMENT)


def _mean_spot(group: Sequence[_Seen]) -> Spot:
    """Photos of one flight share their receiver's error, so more views are no surer than the best of them."""
    clear = [one for one in group if not one.sighting.is_weak] or group
    spots = [one.spot for one in clear if one.is_whole] or [one.spot for one in clear]
    surest = min(spots, key=lambda spot: spot.uncertainty_m or 0)
    if len(spots) == 1:
        return surest
    plane = Plane(surest.lon or 0, surest.lat or 0)
    xy_m = plane.metres(np.array([(spot.lon, spot.lat) for spot in spots]))
    weights = [(spot.uncertainty_m or 1) ** -2 for spot in spots]
    middle_m = np.average(xy_m, axis=0, weights=weights)
    scatter_m = math.sqrt(np.average(((xy_m - middle_m) ** 2).sum(axis=1), weights=weights))
    lon, lat = plane.degrees(middle_m[None])[0].round(8).tolist()
    sizes_m = [(spot.length_m, spot.width_m) for spot in spots if spot.length_m and spot.width_m]
    length_m, width_m = (round(median(side), 2) for side in zip(*sizes_m, strict=True)) if sizes_m else (None, None)
    return Spot(lon, lat, round(max(surest.uncertainty_m or 0, scatter_m), 2), surest.placed_by, length_m, width_m)


def _view(photo: AerialImage) -> str:
    """The windows of one orthomosaic are the same pixels, so they are one view."""
    return photo.file if photo.window else photo.name
