"""Between a coordinate system and WGS 84, by a datum shift of known accuracy. PROJ's "ballpark" is no shift at all."""

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pyproj
from pyproj.crs import BoundCRS
from pyproj.crs.coordinate_operation import ToWGS84Transformation
from pyproj.transformer import TransformerGroup

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.messages import phrase

Bounds: TypeAlias = tuple[float, float, float, float]  # west, south, east, north

_WORLD = (-180.0, -90.0, 180.0, 90.0)
WGS84 = pyproj.CRS.from_epsg(4326)
AGREEING_M = 2.0
_UNSTATED_M = 10.0  # assumed of a shift that a file brings with it
# Datums that lie within a metre or two of WGS 84, though the EPSG data set has no shift for them.
_AGREEING = re.compile(r"china2000|cgcs2000|internationalterrestrialreferenceframe|itrf|ig[sb]\d\d|wgs(19)?84$")


class ShiftNeeded(InputError):
    def __init__(self, crs: pyproj.CRS) -> None:
        super().__init__(
            phrase(
                "no datum shift between {} and WGS 84 is known at this place, and without one positions can be "
                "hundreds of metres out. A manager can enter the project's own shift; or use WGS 84."
            ),
            crs.name,
        )


@dataclass(frozen=True)
class DatumShift:
    """A project's own three or seven parameters, from one datum to WGS 84."""

    crs: str  # the code of any system on that datum
    translation_m: tuple[float, float, float]
    accuracy_m: float
    rotation_arcsec: tuple[float, float, float] = (0.0, 0.0, 0.0)
    scale_ppm: float = 0.0
    convention: Literal["position_vector", "coordinate_frame"] | None = None  # they turn opposite ways

    def __post_init__(self) -> None:
        if any(self.rotation_arcsec) and not self.convention:
            raise InputError("Rotations need their convention: position_vector or coordinate_frame.")
        if not 0 < self.accuracy_m <= 100:
            raise InputError("A datum shift's accuracy must be above 0 and at most 100 m.")
        if max(map(abs, self.translation_m)) > 5000 or max(map(abs, (*self.rotation_arcsec, self.scale_ppm))) > 500:
            raise InputError("A datum shift is at most 5,000 m, 500 arc-seconds and 500 ppm. Check the units.")
        datum = _datum(parse_crs(self.crs))
        if not datum or datum == _datum(WGS84):
            raise InputError("{} is not on a datum that can be shifted to WGS 84.", self.crs)


@dataclass(frozen=True)
class Conversion:
    """A conversion of (n, 2) points, east before north."""

    steps: tuple[pyproj.Transformer, ...]
    accuracy_m: float

    def to_degrees(self, xy: FloatArray) -> FloatArray:
        for step in self.steps:
            xy = np.column_stack(step.transform(xy[:, 0], xy[:, 1]))
        return xy

    def from_degrees(self, lonlat: FloatArray) -> FloatArray:
        for step in reversed(self.steps):
            lonlat = np.column_stack(step.transform(lonlat[:, 0], lonlat[:, 1], direction="INVERSE"))
        return lonlat


def parse_crs(text: str) -> pyproj.CRS:
    """Codes only: PROJ's other notations can name files."""
    if text.strip().upper().replace(" ", "").endswith(("CRS84", "WGS84")):
        return WGS84
    code = re.fullmatch(r"(?:urn:ogc:def:crs:)?(?:(epsg|esri)[: ]*(?:[\d.]*:)?)?(\d{4,6})", text.strip(), re.IGNORECASE)
    try:
        if code:
            return pyproj.CRS.from_authority((code[1] or "EPSG").upper(), code[2])
    except pyproj.exceptions.CRSError:
        pass
    raise InputError('"{}" is not a known coordinate system. Enter an EPSG code, such as EPSG:32633.', text[:40])


def roughly_in_degrees(crs: pyproj.CRS, xy: FloatArray) -> FloatArray:
    """Degrees to within a kilometre or so, which is enough to choose a shift by."""
    return Conversion((_with_any_shift(horizontal(crs)),), np.inf).to_degrees(xy)


def conversion_at(crs: pyproj.CRS, lon: float, lat: float, shift: DatumShift | None = None) -> Conversion:
    """Convert by the project's shift if it is for this datum, else by the best that is published for the place."""
    plain = horizontal(crs)
    if shift and _datum(parse_crs(shift.crs)) == _datum(plain):
        return Conversion((_with_own_shift(plain, shift),), shift.accuracy_m)
    if published := [one for one, area in _published(plain) if _covers(area, lon, lat)]:
        return min(published, key=lambda one: one.accuracy_m)
    if _AGREEING.match(_datum(plain)):
        return Conversion((_with_any_shift(plain),), AGREEING_M)
    if crs.is_bound and crs.coordinate_operation and any(crs.coordinate_operation.towgs84):
        return Conversion((_with_any_shift(crs),), _UNSTATED_M)
    raise ShiftNeeded(plain)


def horizontal(crs: pyproj.CRS) -> pyproj.CRS:
    """The same system without heights, and without any shift that its definition brings."""
    if crs.is_bound and crs.source_crs:
        return horizontal(crs.source_crs)
    return horizontal(crs.sub_crs_list[0]) if crs.is_compound else crs.to_2d()


def _datum(crs: pyproj.CRS) -> str:
    datum = horizontal(crs).datum if crs.is_projected or crs.is_geographic else None
    return re.sub(r"^d_|ensemble|[\W_]", "", datum.name.lower()) if datum else ""


@lru_cache(maxsize=16)
def _with_any_shift(crs: pyproj.CRS) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)


def _with_own_shift(crs: pyproj.CRS, shift: DatumShift) -> pyproj.Transformer:
    x, y, z = (-turn if shift.convention == "coordinate_frame" else turn for turn in shift.rotation_arcsec)
    helmert = ToWGS84Transformation(crs.geodetic_crs, *shift.translation_m, x, y, z, shift.scale_ppm)
    return _with_any_shift(BoundCRS(crs, WGS84, helmert))


@lru_cache(maxsize=16)
def _published(crs: pyproj.CRS) -> list[tuple[Conversion, Bounds]]:
    """The published shifts, each with its own area, since a projection is often used a little outside its area."""
    unproject = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    with warnings.catch_warnings(action="ignore"):  # that a better one would need a grid file
        group = TransformerGroup(crs.geodetic_crs, WGS84, always_xy=True, allow_ballpark=False)
    # A transformer of a group serves one thread only, so each is made again from its definition.
    return [
        (
            Conversion((unproject, pyproj.Transformer.from_pipeline(one.definition)), one.accuracy),
            one.area_of_use.bounds if one.area_of_use else _WORLD,
        )
        for one in group.transformers
        if one.accuracy >= 0
    ]


def _covers(area: Bounds, lon: float, lat: float) -> bool:
    west, south, east, north = area
    return south <= lat <= north and (lon - west) % 360 <= ((east - west) % 360 or 360)
