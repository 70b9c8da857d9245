"""What a flight, its asset and past reviews say against a suspect. A doubt makes it possible, and never drops it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

import numpy as np

from underfoot.aerial.camera import FrameCamera, camera_of
from underfoot.aerial.landmarks import Link, as_complex
from underfoot.aerial.relief import SHORTEST_BASE_HEIGHTS, crossings
from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.photo_judge import directions
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import Plane
from underfoot.messages import Message
from underfoot.pipeline.photos.projection import BY_CAMERA, PlacedPhoto, Side, Spot, positions_of, side_of
from underfoot.pipeline.photos.scanning import Sighting
from underfoot.pipeline.photos.suspects import Suspect, with_odds

FAR_M = 150.0  # from the centre-line
RAISED_M = 2.0  # over the ground round it. A berm or a boil's own cone is lower.
ALIKE = 0.7  # the least likeness of two things of one kind
REPEATS = 5  # the fewest look-alikes elsewhere on the site
ELSEWHERE_M = 30.0  # Boils come in clusters, and a rejection carries over to its own place by the defect's history.
REPEAT_ODDS, REJECTED_ODDS = 1 / 3, 1 / 5
_MOST_PAIRS, _NEAREST_TIES, _TIE_REACH_HEIGHTS = 3, 5, 0.4
_LOOKS_AT_ONCE = 256
_CENTRE_ERROR_M, _CENTRE_ERROR_SIZES = 0.1, 0.15  # of the middle of a box

DOUBTS = {
    doubt.code: doubt
    for doubt in (
        Message("weak", "It looks too little like a hazard."),
        Message("missed", "Other photos of this place do not show it."),
        Message("repeats", "Things like it lie all over the site."),
        Message("like_rejected", "It looks like a suspect that a reviewer of this project rejected."),
        Message("raised", "It shifts between photos, so it stands above the ground."),
        Message("water_side", "It lies on the water side."),
        Message("far", "It lies over {:m} from the centre-line.", FAR_M),
    )
}


@dataclass(frozen=True)
class Reviewed:
    """A sighting of an earlier flight, which a reviewer has rejected or confirmed."""

    appearance: str
    is_rejected: bool
    spot: Spot


def with_doubts(
    suspects: Sequence[Suspect],
    placed: Sequence[PlacedPhoto],
    links: Iterable[Link] = (),
    reviewed: Sequence[Reviewed] = (),
    shape: Shape | None = None,
    water_side: Side | None = None,
) -> list[Suspect]:
    """The suspects, with lower scores for look-alikes, and with the doubts of those that are only possible."""
    flight = _Flight(placed, links)
    judged = [one for one in suspects if all(sighting.threshold for sighting in flight.sightings(one))]
    described = [one for one in judged if flight.sightings(one)[0].appearance]
    looks = directions([flight.sightings(one)[0].appearance for one in described])
    lowered = {
        suspect: {"repeats": REPEAT_ODDS} if is_repeated else {}
        for suspect, is_repeated in zip(described, _repeated(described, looks), strict=True)
    }
    for suspect, is_like in zip(described, _like_rejected(described, looks, reviewed), strict=True):
        lowered[suspect] |= {"like_rejected": REJECTED_ODDS} if is_like else {}
    doubted = {}
    for suspect, misplaced in zip(judged, _misplaced(judged, shape, water_side), strict=True):
        sightings, factors = flight.sightings(suspect), lowered.get(suspect, {})
        score, threshold = with_odds(suspect.score, math.prod(factors.values())), sightings[0].threshold
        doubts = []
        if score < threshold:
            is_weak = all(one.is_weak for one in sightings)
            doubts += [code for code, holds in (("weak", is_weak), ("missed", suspect.missed_in)) if holds] + [*factors]
        elif flight.is_raised(suspect):
            doubts.append("raised")
        doubted[suspect] = replace(suspect, score=score, doubts=(*doubts, *misplaced))
    return sorted((doubted.get(one, one) for one in suspects), key=lambda suspect: -suspect.score)


class _Flight:
    def __init__(self, placed: Sequence[PlacedPhoto], links: Iterable[Link]) -> None:
        self._placed = {one.photo.name: one for one in placed}
        self._links = {(link.first, link.second): link for link in links}
        self._on_level = cache(lambda name: camera_of(self._placed[name].photo))

    def sightings(self, suspect: Suspect) -> list[Sighting]:
        return [self._placed[name].scan.sightings[index] for name, index in suspect.sightings]

    def is_raised(self, suspect: Suspect) -> bool:
        """Whether most of its clearest pairs of photos put it well above the spots round it that they share."""
        whole = {
            name: sighting
            for (name, _), sighting in zip(suspect.sightings, self.sightings(suspect), strict=True)
            if sighting.is_whole_in(self._placed[name].photo)
        }
        links = [self._links[pair] for pair in permutations(whole, 2) if pair in self._links]
        rises_m = [self._least_rise_m(link, whole, suspect.spot.length_m or 0) for link in links[:_MOST_PAIRS]]
        known_m = [rise_m for rise_m in rises_m if rise_m is not None]
        return bool(known_m) and bool(np.median(known_m) > RAISED_M)

    def _least_rise_m(self, link: Link, sightings: dict[str, Sighting], size_m: float) -> float | None:
        """Against the link's nearest spots, which share the errors of the two poses. None if it cannot tell."""
        first, second = self._on_level(link.first), self._on_level(link.second)
        if not (isinstance(first, FrameCamera) and isinstance(second, FrameCamera)):
            return None
        ours = np.array([sightings[link.first].middle, *link.first_pixels])
        theirs = np.array([sightings[link.second].middle, *link.second_pixels])
        heights_m, misses_m, base_m = crossings(first, second, ours, theirs)
        places = as_complex(first.to_ground(ours))
        near = np.argsort(apart_m := np.abs(places - places[0]))[1 : _NEAREST_TIES + 1]
        flown_m, error_m = first.ground.height_m, 2 * (_CENTRE_ERROR_M + _CENTRE_ERROR_SIZES * size_m)
        is_one_thing = abs(misses_m[0] - np.median(misses_m[near])) < error_m
        is_ground_known = (apart_m[near] < _TIE_REACH_HEIGHTS * flown_m).all()
        if base_m < SHORTEST_BASE_HEIGHTS * flown_m or not (is_one_thing and is_ground_known):
            return None
        return float(heights_m[0] - np.percentile(heights_m[near], 75) - error_m * flown_m / base_m)


def _repeated(suspects: Sequence[Suspect], looks: FloatArray) -> Iterator[bool]:
    """Photos with no place may all show the same thing, so among those only the look-alikes in one photo add up."""
    places, photos = _places([one.spot for one in suspects]), np.array([one.sightings[0][0] for one in suspects])
    for at, alike in enumerate(_alike(looks, looks)):
        alike[at] = False
        if np.isnan(places[at]):
            yield max(Counter(photos[alike].tolist()).values(), default=0) >= REPEATS
        else:
            yield _separate_places(places[alike], places[at]) >= REPEATS


def _separate_places(places: np.ndarray, own: complex) -> int:
    """How many of the places, up to REPEATS, lie apart from `own` and from each other."""
    count, left = 0, places[np.abs(places - own) > ELSEWHERE_M]
    while len(left) and count < REPEATS:
        count, left = count + 1, left[np.abs(left - left[0]) > ELSEWHERE_M / 3]
    return count


def _like_rejected(suspects: Sequence[Suspect], looks: FloatArray, reviewed: Sequence[Reviewed]) -> Iterator[bool]:
    """One that is as like a confirmed hazard, or like anything reviewed at its own place, is left alone."""
    known = directions([one.appearance for one in reviewed])
    places = _places([one.spot for one in suspects] + [one.spot for one in reviewed])
    is_rejected: BoolArray = np.array([one.is_rejected for one in reviewed], bool)
    for place, alike in zip(places, _alike(looks, known), strict=False):
        is_here = np.abs(places[len(suspects) :] - place) <= ELSEWHERE_M
        yield bool(alike.any() and not (alike & (is_here | ~is_rejected)).any())


def _alike(looks: FloatArray, others: FloatArray) -> Iterator[BoolArray]:
    """For each of `looks`, which of the others are like it."""
    for start in range(0, len(looks), _LOOKS_AT_ONCE):
        yield from looks[start : start + _LOOKS_AT_ONCE] @ others.T >= ALIKE


def _places(spots: Sequence[Spot]) -> np.ndarray:
    """Metres east + north * 1j, on one plane. NaN where a spot is not on the ground."""
    lonlat = np.array([(None, None) if one.placed_by == BY_CAMERA else (one.lon, one.lat) for one in spots], float)
    places, known = np.full(len(spots), np.nan, complex), np.isfinite(lonlat.reshape(-1, 2)[:, 0])
    if known.any():
        places[known] = as_complex(Plane(*lonlat[known][0]).metres(lonlat[known]))
    return places


def _misplaced(suspects: Sequence[Suspect], shape: Shape | None, water_side: Side | None) -> Iterator[list[str]]:
    """Each beyond twice its uncertainty, since a suspect at the toe must not be lost to a poor position."""
    spots = [replace(one.spot, uncertainty_m=2 * (one.spot.uncertainty_m or 0)) for one in suspects]
    for spot, position in zip(spots, positions_of(spots, shape), strict=True):
        if not isinstance(shape, Alignment) or spot.lon is None:
            yield []
        elif side_of(position, water_side) == "water":
            yield ["water_side"]
        else:
            is_far = position.offset_m is None or abs(position.offset_m) - (spot.uncertainty_m or 0) > FAR_M
            yield ["far"] if is_far else []
