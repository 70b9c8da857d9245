"""Where a typed reference or chainage is."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.shapes import shape_of

_REFERENCE = re.compile(r"D\s*(?:(\d{1,9})\s*-)?\s*(\d{1,9})", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    title: str
    defect: int | None = None
    segment: int | None = None
    lon: float | None = None
    lat: float | None = None


def find_place(asset: Asset, typed: str) -> Place:
    """A defect's reference, a segment's or a cell's name, or a chainage. One that repeats gives its first place."""
    typed = typed.strip()
    if segment := asset.segments.filter(name__iexact=typed).first():  # A cell may be named D3.
        return Place(str(wording.stretch(segment.name)), segment=segment.pk)
    if match := _REFERENCE.fullmatch(typed):
        defect = asset.defects.filter(number=match[2]).first() if int(match[1] or asset.pk) == asset.pk else None
        if defect is None:
            raise InputError("{} has no finding {}.", asset, typed.upper())
        return Place(defect.reference, defect=defect.merged_into_id or defect.pk)
    if not isinstance(shape := shape_of(asset), Alignment):
        raise InputError("Give the name of a cell, or a reference such as D{}-0001.", asset.pk)
    chainage_m = shape.parse(typed)
    lon, lat = shape.lonlat_at(shape.distance_of(chainage_m, occurrence=1))
    times = len(shape.distances_of(chainage_m))
    chainage = shape.format(chainage_m)
    return Place(
        gettext("{chainage}, the first of {times}").format(chainage=chainage, times=times) if times > 1 else chainage,
        lon=lon,
        lat=lat,
    )
