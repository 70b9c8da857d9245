"""What placing a flight starts from: its photos with what was entered, its terrain, and what was searched."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import shapely
from django.db.models import QuerySet

from underfoot.aerial import photo as aerial
from underfoot.aerial.landmarks import Link
from underfoot.analyses.registry import PHOTO_SEARCHES
from underfoot.errors import InputError
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.geo.records import from_json
from underfoot.inspections.models import Photo, PhotoPair, Survey
from underfoot.inspections.models.photos import PhotoCoverage
from underfoot.inspections.placing.line_parts import NOT_YET
from underfoot.inspections.shapes import shift_of
from underfoot.inspections.storage import unpacking
from underfoot.pipeline.photos.scanning import why_outdated

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain


def pairs_of(survey: Survey) -> QuerySet:
    return PhotoPair.objects.filter(first__survey=survey)


def links_of(survey: Survey) -> list[Link]:
    return from_json(list[Link], list(pairs_of(survey).filter(link__isnull=False).values_list("link", flat=True)))


def filled(photo: aerial.AerialImage, flight: Mapping[str, float]) -> aerial.AerialImage:
    return photo.filled(aerial.Entered(**{key: value for key, value in flight.items() if key != "take_off_m"}))


def as_tagged(read: dict[str, Any], survey: Survey) -> aerial.AerialImage:
    """A photo with what was entered, before its heading is checked."""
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
        raise InputError(error, about=survey.terrain_name) from error
    return Terrain(path, take_off_m, shift_of(survey.asset.project))


def update_searched_pixels(survey: Survey, photos: Sequence[Photo]) -> None:
    """Set what of each photo counts as searched: the pixels that every one of the survey's photo searches covered."""
    terrain_at = cache(partial(_terrain, survey))

    def as_it_counts(photo: Photo, stored: dict[str, Any] | None) -> PhotoCoverage:
        """A search at a scale that has since been corrected does not."""
        coverage = PhotoCoverage(**stored or {"not_assessed": NOT_YET})
        if coverage.flight is None or coverage.flight == survey.flight:
            return coverage
        read = from_json(aerial.AerialImage, photo.read)
        then, now = ((filled(read, one), terrain_at(one.get("take_off_m"))) for one in (coverage.flight, survey.flight))
        reason = why_outdated(then, now)
        return PhotoCoverage(not_assessed=reason) if reason else coverage

    awaited = dict.fromkeys(key for key in survey.detectors if key in PHOTO_SEARCHES)
    for photo in photos:
        searches = list((awaited | (photo.search or {})).values()) or [None]
        covered = [as_it_counts(photo, stored) for stored in searches]
        photo.searched = _common([one.pixels for one in covered])
        photo.not_assessed = next((one.not_assessed for one in covered if one.not_assessed), "")


def _common(areas: Sequence[GeoJson | None]) -> GeoJson | None:
    if len(areas) == 1:
        return areas[0]
    common = shapely.intersection_all([shapely.geometry.shape(area) if area else shapely.Polygon() for area in areas])
    return to_geojson(common.buffer(0)) if common.area else None
