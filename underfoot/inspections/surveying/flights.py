"""A survey's photos: reading them, and one job for each, which scans it and lays it on its neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from django.db.models import Q, QuerySet

from underfoot.aerial import photo as aerial
from underfoot.aerial.headings import neighbours
from underfoot.aerial.landmarks import Landmarks, link_photos
from underfoot.aerial.reading import Flight, open_flight
from underfoot.analyses.inputs import PhotoToSearch
from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES
from underfoot.archives import Failure
from underfoot.errors import InputError
from underfoot.geo.records import from_json, to_json
from underfoot.inspections import bulk
from underfoot.inspections.model_versions import detector_of
from underfoot.inspections.models import Finding, Photo, PhotoLandmarks, PhotoPair, RunItem, Survey
from underfoot.inspections.models.photos import PhotoCoverage
from underfoot.inspections.placing.photo_inputs import as_tagged, filled, pairs_of, terrain_of
from underfoot.inspections.shapes import shift_of
from underfoot.messages import Message
from underfoot.pipeline.photos.scanning import Share
from underfoot.radar.formats import FORMATS, identify
from underfoot.radar.formats.source import Folder, Source
from underfoot.radar.reading import Opened

RANGES = {"pitch_deg": (-90, 0), "height_m": (1, 10_000), "focal_35mm": (5, 5000), "take_off_m": (-500, 9000)}
_OF_RADAR_TOO = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def read_flight(survey: Survey, folder: Path, opened: Opened) -> Flight:
    """The flight among a survey's files. What `opened` says of those files is put right."""
    if not LINE_SEARCHES.keys() & survey.asked_detectors:
        opened.ignored.extend(dict.fromkeys(line.name for line in opened.lines))
        opened.lines.clear()
    if not PHOTO_SEARCHES.keys() & survey.asked_detectors:
        return Flight()
    with open_flight([folder], survey.track_crs or None, shift_of(survey.asset.project)) as flight:
        signed = {one.file for one in flight.photos if one.camera or one.pose or one.window or one.at_s is not None}
    signed |= {copy for copy, original in flight.copies.items() if original in signed}
    opened.lines[:] = [line for line in opened.lines if line.name not in signed]
    if opened.lines:  # Beside radar lines, a picture that no camera signed is a radargram, a sketch or a screenshot.
        flight.photos[:] = [photo for photo in flight.photos if photo.file in signed]
    has_radar = bool(opened.lines) or (not flight.photos and bool(opened.failures))
    refused = {one.name for one in opened.failures if opened.lines and one.code == "not_a_radar_picture"}
    faults = [
        *(
            Failure(name, Message("side_file_alone", "holds a track, but its video is needed too"))
            for name in flight.tracks
        ),
        *(
            one
            for one in flight.failures
            if one.name in flight.paths
            and one.name not in refused
            and not (has_radar and one.name.lower().endswith(_OF_RADAR_TOO))
        ),
    ]
    if len(flight.terrains) > 1:
        faults += [
            Failure(name, Message("several_terrains", "was not used: a flight takes one terrain model"))
            for name in flight.terrains
        ]
        flight.terrains.clear()
    explained = {
        *(one.file for one in flight.photos),
        *flight.terrains,
        *flight.side_files,
        *flight.copies,
        *(one.name for one in faults),
    }
    if flight.photos and not opened.lines:  # What came with a flight was not meant as radar, unless it looks like it.
        papers = [
            one.name for one in opened.failures if one.name in flight.ignored and not _is_radar(flight.paths[one.name])
        ]
        opened.failures[:] = [one for one in opened.failures if one.name not in papers]
        opened.ignored.extend(papers)
    opened.ignored[:] = [name for name in opened.ignored if name not in explained]
    opened.failures[:] = [
        one for one in opened.failures if one.name not in explained and not (explained and one.code == "no_radar_files")
    ] + faults
    return flight


def _is_radar(path: Path) -> bool:
    is_header = any(path.suffix.lower() in kind.header_suffixes for kind in FORMATS)
    return is_header or identify(Source(path, path.name, Folder(path.parent))) is not None


def store_photos(survey: Survey, photos: Sequence[aerial.AerialImage], stored_names: Mapping[str, str]) -> None:
    """A rerun keeps the photos and the pairs that it has."""
    known = set(survey.photos.values_list("name", flat=True))
    bulk.insert([_row(survey, photo, stored_names[photo.file]) for photo in photos if photo.name not in known])
    ids = dict(survey.photos.values_list("name", "pk"))
    paired = set(pairs_of(survey).values_list("first", "second"))
    pairs = [(ids[one], ids[other]) for one, other in neighbours([filled(photo, survey.flight) for photo in photos])]
    bulk.insert([PhotoPair(first_id=one, second_id=other) for one, other in pairs if (one, other) not in paired])


def _row(survey: Survey, photo: aerial.AerialImage, stored_name: str) -> Photo:
    facts = {name: getattr(photo, name) for name in ("name", "file", "kind", "width", "height")} | {
        "stored_name": stored_name
    }
    return Photo(survey=survey, taken_at=photo.taken_at or "", read=to_json(photo), used=to_json(photo), **facts)


def scan(item: RunItem) -> tuple[list[Finding], PhotoCoverage]:
    """The findings are not saved."""
    photo, survey = item.photo, item.photo.survey
    terrain, detector = terrain_of(survey), detector_of(item.model)
    share = item.share and from_json(Share, item.share)
    try:
        given = PhotoToSearch(photo.path, as_tagged(photo.read, survey), terrain, detector, share)
        result, landmarks = PHOTO_SEARCHES[item.model.detector].run(given)
    except InputError as error:
        raise InputError("it {}", error) from error
    if landmarks:
        PhotoLandmarks.objects.update_or_create(photo=photo, defaults={"record": to_json(landmarks)})
    link(survey, PhotoPair.objects.filter(Q(first=photo) | Q(second=photo)))
    coverage = PhotoCoverage(result.assessed, result.not_assessed or "", survey.flight, result.hints)
    sightings = result.sightings
    if item.is_further:
        coverage = PhotoCoverage(**photo.search[item.model.detector])
        known = photo.findings.filter(model__detector=item.model.detector).values_list("box", flat=True)
        sightings = result.sightings_besides(list(known))
        coverage = replace(coverage, pixels=result.assessed_with(coverage.pixels))
    source = {"survey_id": survey.pk, "photo_id": photo.pk, "model_id": item.model_id}
    findings = [
        Finding(
            **source,
            label=one.label,
            score=one.score,
            box=list(one.box),
            appearance=one.appearance,
            is_weak=one.is_weak,
        )
        for one in sightings
    ]
    return findings, coverage


def link(survey: Survey, pairs: QuerySet) -> None:
    """Link the pairs that are not yet tried, and whose photos have both been scanned."""

    @lru_cache(maxsize=16)
    def side(pk: int) -> tuple[aerial.AerialImage, Landmarks]:
        read, record = Photo.objects.values_list("read", "landmarks__record").get(pk=pk)
        return as_tagged(read, survey), from_json(Landmarks, record)

    scanned = {"first__landmarks__record__isnull": False, "second__landmarks__record__isnull": False}
    for pair in pairs.filter(is_tried=False, **scanned):
        pair.link, pair.is_tried = to_json(link_photos(*side(pair.first_id), *side(pair.second_id))), True
        pair.save(update_fields=["link", "is_tried"])
