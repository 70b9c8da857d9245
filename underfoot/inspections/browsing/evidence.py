"""Pictures of what was found: the radargram or the photo round a finding, and whole photos."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from underfoot import units
from underfoot.aerial.thermal import sensor_values
from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.inspections.browsing.radargrams import tiles_of
from underfoot.inspections.models import Finding, Photo
from underfoot.pipeline.lines.crops import crop_image
from underfoot.pipeline.photos.crops import crop_jpeg, preview_jpeg
from underfoot.pipeline.photos.scanning import Sighting
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal


def media_type(finding: Finding) -> str:
    return "image/jpeg" if finding.photo_id else "image/png"


def crop(finding: Finding) -> bytes:
    if photo := finding.photo:
        return crop_jpeg(path_of(photo), photo.record, Sighting(finding.label, finding.score, tuple(finding.box)))
    png = BytesIO()
    radargram(finding).save(png, "PNG", compress_level=3)
    return png.getvalue()


def radargram(finding: Finding) -> Image.Image:
    """The radargram of a finding, with axes from its line's settings, its velocity and the current unit."""
    line = finding.line
    line.survey = finding.survey  # A report has read it already.
    setup = Setup(**line.used).overridden_by(Setup(velocity_m_per_ns=finding.velocity_m_per_ns))
    in_feet = units.current() == units.FOOT
    return crop_image(tiles_of(line).line, finding.detection, Signal(**line.measured), setup, in_feet=in_feet)


def picture(photo: Photo, side: int = 1600) -> bytes:
    """A JPEG, upright and no larger than `side` either way."""
    return preview_jpeg(path_of(photo), photo.record, side)


def thermal_values(photo: Photo) -> FloatArray | None:
    """Those of its sensor, which are relative. None unless it is a thermal frame whose file holds them."""
    return sensor_values(path_of(photo), photo.record) if photo.kind == "thermal" else None


def path_of(photo: Photo) -> Path:
    try:
        return photo.path
    except InputError as error:
        raise InputError("{}: {}", photo.file, error) from error
