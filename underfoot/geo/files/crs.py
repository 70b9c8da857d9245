"""Coordinates from any system into WGS 84 degrees."""

import re

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from underfoot.arrays import BoolArray, FloatArray
from underfoot.errors import InputError
from underfoot.geo.datums import AGREEING_M, conversion_at, horizontal, parse_crs, roughly_in_degrees
from underfoot.geo.files.import_log import current_import
from underfoot.geo.plane import are_degrees
from underfoot.messages import phrase

_AREA_SLACK_DEG = 6  # national grids and UTM zones are often used a little outside their stated areas
# The ways in which WKT can make PROJ open a file. Web Mercator's "@null" is a grid that PROJ has built in.
_NAMES_FILES = re.compile(
    r"""(init|grids|file|model|catalog)\s*=(?!@null[ "])|PROJ4_GRIDS|PARAMETERFILE|GEOIDMODEL|\bPROJ[ -]|^\s*\{""",
    re.IGNORECASE,
)
_OWN_CODE = re.compile(r"""(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*\]\s*$""")


class CrsNeeded(InputError):
    """The file does not say what its coordinates are. Ask the user, and read it again."""

    code = "crs_needed"

    def __init__(self, name: str) -> None:
        super().__init__(
            phrase("it does not name its coordinate system. Enter the EPSG code, such as EPSG:32633."), about=name
        )


def names_files(definition: str) -> bool:
    """Ask before GDAL or PROJ sees a coordinate system from a file: they open what it names while they parse it."""
    return bool(_NAMES_FILES.search(re.sub(r"[\0\r\n\\]", "", definition)))


def naming_no_files(definition: str) -> str | None:
    """The definition itself; or else ours for the EPSG code that it bears; or None, so that the user is asked."""
    if not names_files(definition):
        return definition
    code = _OWN_CODE.search(definition)
    try:
        return parse_crs(code[1]).to_2d().to_wkt("WKT1_GDAL") if code else None
    except (InputError, pyproj.exceptions.CRSError):
        return None


def defined_by(definition: str) -> pyproj.CRS | None:
    """The system of a WKT or PROJ string. None if it cannot be used, so that the user is asked."""
    try:
        return pyproj.CRS(safe) if (safe := naming_no_files(definition)) else None
    except pyproj.exceptions.CRSError:
        return None


def is_on_earth(crs: pyproj.CRS | None) -> bool:
    return crs is not None and (crs.is_projected or crs.is_geographic) and not crs.name.startswith("Undefined")


def in_degrees(geometries: NDArray, stated: pyproj.CRS | None, entered: str | None, name: str) -> NDArray:
    """Convert to degrees, from the system that the file states, or else the one that the user entered."""
    crs = stated if is_on_earth(stated) else parse_crs(entered) if entered else None
    if crs is None:
        raise CrsNeeded(name)
    if not is_on_earth(crs):
        raise InputError("{} is not a horizontal coordinate system.", crs.name, about=name)
    xy, log = shapely.get_coordinates(geometries), current_import()
    if not len(xy):
        return geometries
    try:
        lon, lat = roughly_in_degrees(crs, xy).T
        for x, y in xy[~within_area(crs, lon, lat)][:1]:
            raise InputError(
                "the point {:.10g}, {:.10g} lies outside the area of {}. Check the coordinate system, and that east "
                "comes before north.",
                x,
                y,
                crs.name,
            )
        conversion = conversion_at(crs, lon[len(xy) // 2], lat[len(xy) // 2], log.shift)
    except pyproj.exceptions.ProjError:
        raise InputError(
            "coordinates in {} cannot be converted. Export them as WGS 84.", crs.name, about=name
        ) from None
    except InputError as error:
        raise InputError(error, about=name) from None
    log.accuracy_m = max(log.accuracy_m, conversion.accuracy_m)
    if conversion.accuracy_m > AGREEING_M:
        log.warn(
            name,
            "datum_shift_coarse",
            "the datum shift from {} to WGS 84 is good only to {:m}.",
            crs.name,
            conversion.accuracy_m,
        )
    return shapely.transform(geometries, conversion.to_degrees)


def within_area(crs: pyproj.CRS, lon: FloatArray, lat: FloatArray) -> BoolArray:
    fits = are_degrees(lon, lat)
    if (area := horizontal(crs).area_of_use) and crs.is_projected:
        fits &= np.abs(lat - (area.north + area.south) / 2) <= (area.north - area.south) / 2 + _AREA_SLACK_DEG
        if area.west < area.east:
            fits &= np.abs(lon - (area.east + area.west) / 2) <= (area.east - area.west) / 2 + _AREA_SLACK_DEG
    return fits
