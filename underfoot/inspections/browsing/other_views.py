"""A suspect's place in other photos: those of the flight before, of the latest flight, and of the other camera."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
from django.contrib.gis.db.models.functions import Centroid, Distance
from django.contrib.gis.measure import D

from underfoot.aerial.camera import Camera, camera_of
from underfoot.aerial.landmarks import Landmarks, Link, link_photos
from underfoot.analyses.labels import ON_PHOTOS
from underfoot.errors import InputError
from underfoot.geo.records import from_json
from underfoot.inspections.browsing import evidence
from underfoot.inspections.models import Finding, Photo, PhotoLandmarks, Survey
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.placing.photo_inputs import terrain_of
from underfoot.messages import Message, phrase
from underfoot.pipeline.photos.crops import same_spot_jpeg
from underfoot.pipeline.photos.projection import BY_CAMERA
from underfoot.pipeline.photos.same_spot import SameSpot, find_spot

_CONTEXT_M = 12.0  # round the spot, at least, when its photo is opened


class Relation(StrEnum):
    EARLIER = auto()
    LATER = auto()
    THERMAL = auto()
    VISIBLE = auto()


class Outcome(StrEnum):
    """What the other photo's flight says of the spot."""

    FOUND = auto()
    RECLASSIFIED = auto()
    NOT_DETECTED = auto()
    NOT_SEARCHED = auto()
    NOT_MARKED = auto()
    SENSOR_VALUES = auto()
    CAMERA_COLOURS = auto()


_TITLES = {
    Relation.EARLIER: phrase("Previous flight, {}."),
    Relation.LATER: phrase("Latest flight, {}."),
    Relation.THERMAL: phrase("Thermal view, {}."),
    Relation.VISIBLE: phrase("Visible view, {}."),
}
_REMARKS = {
    Outcome.FOUND: phrase("It was found in this flight too."),
    Outcome.RECLASSIFIED: phrase("A suspect was found here, and a reviewer gave it another class."),
    Outcome.NOT_DETECTED: phrase("Searched, and it was not detected."),
    Outcome.NOT_SEARCHED: phrase("This place was not searched."),
    Outcome.NOT_MARKED: phrase("Nobody has marked it here."),
    Outcome.SENSOR_VALUES: phrase("Lighter is warmer. No detector searches it."),
    Outcome.CAMERA_COLOURS: phrase("It is in the camera's own colours. No detector searches it."),
}


@dataclass(frozen=True)
class OtherView:
    relation: Relation
    photo: Photo
    outcome: Outcome
    pixels: list[int]  # left, top, right and bottom of the ground round the spot

    @property
    def title(self) -> str:
        return str(Message(self.relation.value, _TITLES[self.relation], self.photo.survey.when))

    @property
    def remark(self) -> str:
        return str(Message(self.outcome.value, _REMARKS[self.outcome]))


def other_views(finding: Finding) -> list[OtherView]:
    """At most one of each relation. There are none unless the finding has a place on the ground."""
    if not _is_on_the_ground(finding):
        return []
    views = []
    for relation, photo in _photos_of_its_place(finding):
        with suppress(InputError):  # A missing file must not keep the suspect itself from being shown.
            spot = _spot(finding, photo)
            reach = max(spot.radius_m or 0, _CONTEXT_M) / spot.pixel_m * np.linalg.norm(spot.steps, 2)
            pixels = np.concatenate([spot.pixel - reach, spot.pixel + reach]).round().astype(int).tolist()
            views.append(OtherView(relation, photo, _outcome(finding, photo), pixels))
    return views


def view_jpeg(finding: Finding, photo: Photo) -> bytes:
    """The finding's spot in another photo of its asset, turned to lie as it does in its own."""
    if not finding.photo_id or photo.survey.asset_id != finding.survey.asset_id:
        raise InputError("Only a finding on a photo has other views, and they are photos of the same asset.")
    spot = _spot(finding, photo, _link(photo, finding.photo))
    return same_spot_jpeg(evidence.path_of(photo), photo.record, spot, finding.photo.record, finding.box)


def photo_of_its_place(finding: Finding, survey: Survey, kind: str = "visible") -> Photo | None:
    """In that survey: one that was searched there, with the place nearest its middle."""
    if not _is_on_the_ground(finding):
        return None
    place = finding.geometry
    photos = survey.photos.filter(kind=kind, footprint__intersects=place).select_related("survey")
    photos = photos.order_by(Distance(Centroid("footprint"), place), "pk")
    return photos.filter(assessed__intersects=place).first() or photos.first()


def _is_on_the_ground(finding: Finding) -> bool:
    return bool(finding.photo_id) and finding.placed_by not in ("", BY_CAMERA)


def _photos_of_its_place(finding: Finding) -> Iterator[tuple[Relation, Photo]]:
    surveys, place, kind = surveys_in_order(finding.survey.asset), finding.geometry, finding.photo.kind
    showing = Photo.objects.filter(survey__in=list(surveys), footprint__intersects=place)
    flown, own = set(showing.order_by().values_list("survey", "kind").distinct()), surveys[finding.survey_id]

    def best(among: Iterable[Survey], *kinds: str) -> Photo | None:
        """In the first survey that shows it."""
        choices = ((one, kind) for one in among for kind in kinds if (one.pk, kind) in flown)
        return next((photo_of_its_place(finding, *choice) for choice in choices), None)

    latest_first = list(reversed(surveys.values()))
    other_camera = Relation.VISIBLE if kind == "thermal" else Relation.THERMAL
    chosen = {
        Relation.EARLIER: best((one for one in latest_first if one.order < own.order), kind, "visible"),
        # The two cameras' files are often uploaded apart.
        other_camera: best([own, *(one for one in latest_first if one.day == own.day)], other_camera.value),
        Relation.LATER: best((one for one in latest_first if one.order > own.order), kind, "visible"),
    }
    shown = set()
    for relation, photo in chosen.items():
        if photo and photo not in shown:
            shown.add(photo)
            yield relation, photo


def _outcome(finding: Finding, photo: Photo) -> Outcome:
    if photo.kind == "thermal":
        return Outcome.CAMERA_COLOURS if evidence.thermal_values(photo) is None else Outcome.SENSOR_VALUES
    found = Finding.objects.filter(defect=finding.defect_id, survey=photo.survey_id, photo__kind=photo.kind)
    if found.exists():
        return Outcome.FOUND
    if finding.label not in ON_PHOTOS:
        return Outcome.NOT_MARKED
    detected = Finding.objects.filter(survey=photo.survey_id, original__label__in=list(ON_PHOTOS))
    near = detected.filter(geometry__distance_lte=(finding.geometry, D(m=finding.uncertainty_m or 0)))
    if near.exclude(label__in=ON_PHOTOS).exists():
        return Outcome.RECLASSIFIED
    was_searched = photo.assessed and photo.assessed.intersects(finding.geometry)
    return Outcome.NOT_DETECTED if was_searched else Outcome.NOT_SEARCHED


def _spot(finding: Finding, photo: Photo, link: Link | None = None) -> SameSpot:
    first, other, middle = _camera(finding.photo), _camera(photo), np.reshape(finding.box, (2, 2)).mean(axis=0) - 0.5
    if not (first and other and (spot := find_spot(first, middle, finding.uncertainty_m or 0, other, link))):
        raise InputError("{} does not show the place of this finding.", photo.name)
    return spot


def _camera(photo: Photo) -> Camera | None:
    return camera_of(photo.record, terrain_of(photo.survey))


def _link(first: Photo, second: Photo) -> Link | None:
    stored = PhotoLandmarks.objects.filter(photo__in=[first, second], record__isnull=False)
    marks = {pk: from_json(Landmarks, record) for pk, record in stored.values_list("photo", "record")}
    if len(marks) < 2 or first.kind != second.kind:
        return None
    return link_photos(first.record, marks[first.pk], second.record, marks[second.pk])
