"""A survey's photos, as an analysis of the whole flight is given them."""

from pathlib import Path

from underfoot.aerial.photo import AerialImage
from underfoot.analyses.inputs import PlacedFlight
from underfoot.errors import InputError
from underfoot.inspections.models import Photo, Survey
from underfoot.inspections.models.photos import PhotoCoverage
from underfoot.inspections.placing.photo_inputs import links_of, terrain_of
from underfoot.inspections.shapes import shift_of


def placed_flight(survey: Survey) -> PlacedFlight:
    """A photo whose search failed is left out, since its file is most likely damaged."""
    placed = survey.photos.exclude(footprint=None).only(
        "survey", "name", "stored_name", "used", "search", "not_assessed"
    )
    rows = {photo.name: photo for photo in placed if not _has_failed(photo)}

    def path_of(photo: AerialImage) -> Path:
        try:
            return rows[photo.name].path
        except InputError as error:
            raise InputError(error, about=photo.file) from error

    poor = {name for name, photo in rows.items() if photo.not_assessed}
    photos = [photo.record for photo in rows.values()]
    return PlacedFlight(photos, path_of, links_of(survey), terrain_of(survey), shift_of(survey.asset.project), poor)


def _has_failed(photo: Photo) -> bool:
    return bool(photo.search) and all(PhotoCoverage(**one).flight is None for one in photo.search.values())
