"""A whole flight from its files to placed findings, as plain JSON values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from underfoot.aerial.headings import neighbours
from underfoot.aerial.landmarks import WIDTH_PX, Landmarks, Link, find_landmarks, link_photos
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import Flight, read_pixels
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.messages import code_of, coded
from underfoot.pipeline.photos.doubts import with_doubts
from underfoot.pipeline.photos.projection import PlacedPhoto, place_photos
from underfoot.pipeline.photos.scanning import Scan, Share, scan_photo
from underfoot.pipeline.photos.shares import first_shares, further_shares
from underfoot.pipeline.photos.suspects import Suspect, merge_sightings
from underfoot.pipeline.threads import thread_pool
from underfoot.walking import failing_alone

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

Row = dict[str, Any]
PAIRS_AT_ONCE = 16


def describe_flight(
    flight: Flight,
    terrain: "Terrain | None" = None,
    *,
    threshold: float | None = None,
    folder: Path | None = None,
    progress: Callable[[int], None] = lambda photos: None,
) -> dict[str, list[Row]]:
    """The `findings`, one for each hazard; the `possible` ones; what was `not_assessed`; and the `photos`.

    It adds to the flight's failures.
    """

    def scanned(photo: AerialImage, share: Share | None) -> tuple[Scan, Landmarks | None] | None:
        with failing_alone(photo.name, flight.failures):
            return scan_photo(flight.paths[photo.file], photo, terrain, threshold=threshold, folder=folder, share=share)
        return None

    photos, scans, landmarks, shares = [], {}, {}, first_shares(flight.photos, terrain)
    with thread_pool(detecting=True) as threads:
        results = threads.map(scanned, flight.photos, [shares.get(photo.name) for photo in flight.photos])
        for photo, result in zip(flight.photos, results, strict=True):
            if result:
                photos.append(photo)
                scans[photo.name], landmarks[photo.name] = result
            progress(1)
        pairs = neighbours(photos)
        batches = (pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(pairs), PAIRS_AT_ONCE))
        links = list(chain(*threads.map(lambda some: list(link_pairs(photos, some, landmarks.get)), batches)))
        placed = {one.photo.name: one for one in place_photos(photos, scans, links, terrain)}
        tagged = {photo.name: photo for photo in photos}
        while further := further_shares(list(placed.values()), links, shares):
            for name, result in zip(
                further, threads.map(scanned, map(tagged.get, further), further.values()), strict=True
            ):
                if result:
                    placed[name] = PlacedPhoto(placed[name].photo, _together(placed[name].scan, result[0]), terrain)
                del shares[name]
    suspects = with_doubts(merge_sightings(list(placed.values()), links), list(placed.values()), links)
    return {
        "findings": [_finding(suspect, placed) for suspect in suspects if not suspect.doubts],
        "possible": [_finding(suspect, placed) for suspect in suspects if suspect.doubts],
        "not_assessed": [
            {**_source(one.photo), "start_m": None, "end_m": None, "reason": reason, "code": code_of(reason)}
            for one in placed.values()
            if (reason := one.scan.not_assessed)
        ],
        "photos": [describe_photo(one) for one in placed.values()],
    }


def _together(first: Scan, further: Scan) -> Scan:
    new = further.sightings_besides([one.box for one in first.sightings])
    return replace(first, sightings=(*first.sightings, *new), assessed=further.assessed_with(first.assessed))


def describe_photo(placed: PlacedPhoto) -> Row:
    return {
        **asdict(placed.photo),
        "name": placed.photo.name,
        "placed_by": placed.camera and placed.camera.source,
        "footprint": placed.footprint(),
        **coded(placed.warnings),
    }


def link_pairs(
    photos: Sequence[AerialImage], pairs: Sequence[tuple[str, str]], landmarks_of: Callable[[str], Landmarks | None]
) -> Iterator[Link]:
    named = {photo.name: photo for photo in photos}
    for first, second in pairs:
        ours, theirs = landmarks_of(first), landmarks_of(second)
        if ours and theirs and (link := link_photos(named[first], ours, named[second], theirs)):
            yield link


def checked_with_neighbours(flight: Flight, photo: AerialImage, terrain: "Terrain | None" = None) -> PlacedPhoto:
    """One photo, with its heading and relief checked. Only its few neighbours are decoded, and nothing is detected."""
    named = {one.name: one for one in flight.photos}

    @cache
    def landmarks_of(name: str) -> Landmarks | None:
        one = named[name]
        with failing_alone(name, flight.failures):
            return find_landmarks(one, read_pixels(flight.paths[one.file], one, WIDTH_PX / max(one.width, one.height)))
        return None

    pairs = [pair for pair in neighbours(flight.photos) if photo.name in pair]
    near = [photo, *(named[name] for pair in pairs for name in pair if name != photo.name)]
    with threadpool_limits(1):
        checked = place_photos(near, {}, link_pairs(near, pairs, landmarks_of))[0].photo
    return PlacedPhoto(checked, terrain=terrain)


def _finding(suspect: Suspect, placed: dict[str, PlacedPhoto]) -> Row:
    sightings = [_sighting(placed[name], index) for name, index in suspect.sightings]
    return {
        **sightings[0],
        "label": suspect.label,
        "score": suspect.score,
        **asdict(suspect.spot),
        **dict.fromkeys(("apex", "start_m", "end_m", "position_m", "depth_m")),
        "seen_in": suspect.seen_in,
        "missed_in": suspect.missed_in,
        "doubts": list(suspect.doubts),
        "sightings": sightings,
    }


def _sighting(placed: PlacedPhoto, index: int) -> Row:
    photo, sighting = placed.photo, placed.scan.sightings[index]
    origin = photo.window.origin if photo.window else (0, 0)
    box = [round(edge + shift, 1) for edge, shift in zip(sighting.box, origin * 2, strict=True)]
    return {**_source(photo), "label": sighting.label, "score": sighting.score, "box": box}


def _source(photo: AerialImage) -> Row:
    return {
        "source": photo.file,
        "photo": photo.name,
        "at_s": photo.at_s,
        "simulated": photo.simulated,
        "detector": EMBANKMENT.key,
    }
