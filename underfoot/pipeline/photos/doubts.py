"""What a flight, its asset and past reviews say against a suspect. A doubt makes it possible, and never drops it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, permutations

import numpy as np
import scipy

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
from underfoot.pipeline.photos.suspects import WIDEST_GATE_M, Suspect, with_odds

FAR_M = 150.0  # from the centre-line
RAISED_M = 2.0  # over the ground round it. A berm or a boil's own cone is lower.
STEEPEST = 0.5  # The face of an embankment rises by up to 1 in 2, and a seep on it is on the ground.
SEEN_SHARE, LEAST_CHANCE = 0.6, 0.05  # of the photos of a real hazard, those that show it; and what luck explains
SURE = 0.85  # A suspect that scores this in one photo is never lowered by likeness, nor are its look-alikes.
ALIKE = 0.7  # the least likeness of two things of one kind
REPEATS = 5  # the fewest look-alikes elsewhere on the site
ELSEWHERE_M = 30.0  # Boils come in clusters, and a rejection carries over to its own place by the defect's history.
LOWER_ODDS = {"repeats": 1 / 3, "like_rejected": 1 / 5}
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
    lowered = dict(zip(described, _likenesses(described, flight, reviewed), strict=True))
    doubted = {}
    for suspect, misplaced in zip(judged, _misplaced(judged, shape, water_side), strict=True):
        threshold, codes = flight.sightings(suspect)[0].threshold, lowered.get(suspect, [])
        factor = math.prod(LOWER_ODDS[code] for code in codes)
        score, best = with_odds(suspect.score, factor), flight.best_score(suspect)
        is_weak = flight.is_weak(suspect)
        is_missed = bool(suspect.missed_in) and (is_weak or _is_seen_too_seldom(suspect))
        # Misses that chance explains lower its rank, and never its tier.
        doubts = []
        if (score if is_weak or is_missed else max(score, with_odds(best, factor))) < threshold:
            doubts += [code for code, holds in (("weak", is_weak), ("missed", is_missed)) if holds] + codes
        elif flight.is_raised(suspect):
            doubts.append("raised")
        doubted[suspect] = replace(suspect, score=score, doubts=(*doubts, *misplaced))
    return sorted((doubted.get(one, one) for one in suspects), key=lambda suspect: -suspect.score)


def _is_seen_too_seldom(suspect: Suspect) -> bool:
    """For a real hazard, which the detector also misses in some of its photos."""
    return bool(scipy.special.bdtr(suspect.seen_in, suspect.seen_in + suspect.missed_in, SEEN_SHARE) < LEAST_CHANCE)


class _Flight:
    def __init__(self, placed: Sequence[PlacedPhoto], links: Iterable[Link]) -> None:
        self._placed = {one.photo.name: one for one in placed}
        self._links = {(link.first, link.second): link for link in links}
        self._on_level = cache(lambda name: camera_of(self._placed[name].photo))

    def sightings(self, suspect: Suspect) -> list[Sighting]:
        return [self._placed[name].scan.sightings[index] for name, index in suspect.sightings]

    def best_score(self, suspect: Suspect) -> float:
        return max(one.score for one in self.sightings(suspect))

    def is_weak(self, suspect: Suspect) -> bool:
        return all(one.is_weak for one in self.sightings(suspect))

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
        return bool(known_m) and bool(np.median(known_m) > 0)

    def _least_rise_m(self, link: Link, sightings: dict[str, Sighting], size_m: float) -> float | None:
        """Over the highest that the ground can be there, or None if the link cannot tell.

        The ground is known from the link's nearest spots, which share the errors of the two poses.
        """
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
        highest_ground_m = heights_m[near] + np.maximum(STEEPEST * apart_m[near], RAISED_M)
        return float(heights_m[0] - np.median(highest_ground_m) - error_m * flown_m / base_m)


def _likenesses(suspects: Sequence[Suspect], flight: _Flight, reviewed: Sequence[Reviewed]) -> Iterator[list[str]]:
    """For each suspect, the codes of LOWER_ODDS that apply. One that was rejected before vouches for no other."""
    looks = directions([flight.sightings(one)[0].appearance for one in suspects])
    was_rejected, like_rejected = np.array(list(_verdicts(suspects, looks, reviewed)), bool).reshape(-1, 2).T
    is_sure = np.array([flight.best_score(one) >= SURE for one in suspects], bool) & ~was_rejected
    repeats = _repeated(suspects, looks, np.array([flight.is_weak(one) for one in suspects], bool))
    for like_sure, *holds in zip(alike(looks, looks[is_sure]), repeats, like_rejected, strict=True):
        yield [] if like_sure.any() else list(compress(LOWER_ODDS, holds))


def _repeated(suspects: Sequence[Suspect], looks: FloatArray, is_doubtful: BoolArray) -> Iterator[bool]:
    """Only a kind of thing that is mostly doubtful counts, since the boils of one flood repeat too.

    Photos with no place may all show the same thing, so among those only the look-alikes in one photo add up.
    """
    places, photos = _places([one.spot for one in suspects]), np.array([one.sightings[0][0] for one in suspects])
    for at, is_alike in enumerate(alike(looks, looks)):
        is_alike[at] = False
        if is_doubtful[is_alike].sum() <= is_alike.sum() / 2:
            yield False
        elif np.isnan(places[at]):
            yield max(Counter(photos[is_alike].tolist()).values(), default=0) >= REPEATS
        else:
            yield _separate_places(places[is_alike], places[at]) >= REPEATS


def _separate_places(places: np.ndarray, own: complex) -> int:
    """How many of the places, up to REPEATS, lie apart from `own` and from each other."""
    count, left = 0, places[np.abs(places - own) > ELSEWHERE_M]
    while len(left) and count < REPEATS:
        count, left = count + 1, left[np.abs(left - left[0]) > ELSEWHERE_M / 3]
    return count


def _verdicts(
    suspects: Sequence[Suspect], looks: FloatArray, reviewed: Sequence[Reviewed]
) -> Iterator[tuple[bool, bool]]:
    """Whether each was rejected at its own place; and whether things like it were, all elsewhere and none confirmed."""
    known = directions([one.appearance for one in reviewed])
    places = _places([one.spot for one in suspects] + [one.spot for one in reviewed])
    is_rejected: BoolArray = np.array([one.is_rejected for one in reviewed], bool)
    for place, is_alike in zip(places, alike(looks, known), strict=False):
        apart_m = np.abs(places[len(suspects) :] - place)
        is_like_rejected = is_alike.any() and not (is_alike & ((apart_m <= ELSEWHERE_M) | ~is_rejected)).any()
        yield bool((is_alike & is_rejected & (apart_m <= WIDEST_GATE_M)).any()), bool(is_like_rejected)


def alike(looks: FloatArray, others: FloatArray) -> Iterator[BoolArray]:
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
