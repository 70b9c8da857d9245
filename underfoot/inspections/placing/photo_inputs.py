"""What placing a flight starts from: its photos with what was entered, its terrain, and what was searched."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from underfoot.aerial import photo as aerial
from underfoot.errors import InputError
from underfoot.geo.records import from_json
from underfoot.inspections.models import Photo, PhotoPair, Survey
from underfoot.inspections.models.photos import Search
from underfoot.inspections.placing.line_parts import NOT_YET
from underfoot.inspections.shapes import shift_of
from underfoot.inspections.storage import unpacking
from underfoot.pipeline.photos.scanning import why_outdated

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain


def pairs_of(survey: Survey) -> QuerySet:
    return PhotoPair.objects.filter(first__survey=survey)


def filled(photo: aerial.AerialImage, flight: Mapping[str, float]) -> aerial.AerialImage:
    return photo.filled(aerial.Entered(**{key: value for key, value in flight.items() if key != "take_off_m"}))


def as_tagged(read: dict[str, Any], survey: Survey) -> aerial.AerialImage:
    """Before its heading is checked."""
    return filled(from_json(aerial.AerialImage, read), survey.flight)


def terrain_of(survey: Survey) -> "Terrain | None":
    return _terrain(survey, survey.flight.get("take_off_m"))


def _terrain(survey: Survey, take_off_m: float | None) -> "Terrain | None":
    if not survey.terrain_name:
        return None
    from underfoot.aerial.terrain import Terrain  # GDAL takes long to load.

    try:
        path = unpacking.local(survey.terrain_stored_name)
    except InputError as error:
        raise InputError(f"{survey.terrain_name}: {error}") from error
    return Terrain(path, take_off_m, shift_of(survey.asset.project))


def follow_searches(survey: Survey, photos: Sequence[Photo]) -> None:
    """Set what of each photo counts as searched. A search at a scale that has since been corrected does not."""
    terrain_at = cache(partial(_terrain, survey))
    for photo in photos:
        search = Search(**photo.search or {"not_assessed": NOT_YET})
        photo.searched, photo.not_assessed = search.pixels, search.not_assessed
        if search.flight is not None and search.flight != survey.flight:
            read = from_json(aerial.AerialImage, photo.read)
            then, now = (
                (filled(read, one), terrain_at(one.get("take_off_m"))) for one in (search.flight, survey.flight)
            )
            if reason := why_outdated(then, now):
                photo.searched, photo.not_assessed = None, reason
