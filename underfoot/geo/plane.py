"""Flat metric coordinates round a place on the earth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike
from shapely.errors import ShapelyError
from shapely.geometry import shape

from underfoot.arrays import BoolArray, FloatArray
from underfoot.errors import InputError
from underfoot.messages import phrase

GeoJson: TypeAlias = dict[str, Any]

EARTH = pyproj.Geod(ellps="WGS84")


@dataclass(frozen=True)
class Plane:
    """Metres from an origin in WGS 84 degrees. The y axis points along the bearing, and x to its right.

    The projection is stereographic: angles are true everywhere, and scale is within 0.04% at 250 km from the origin.
    """

    lon: float
    lat: float
    bearing_deg: float = 0.0  # of the y axis, clockwise from true north

    def __post_init__(self) -> None:
        require_degrees(self.lon, self.lat, phrase("The grid's origin"))

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> "Plane":
        """The plane centred on the middle one of these points, which a few wild ones cannot move far."""
        lon, lat = np.ravel(lon), np.ravel(lat)
        middle = np.argmin(np.hypot(lon - np.median(lon), lat - np.median(lat)))
        return cls(float(lon[middle]), float(lat[middle]))

    @cached_property
    def _projection(self) -> pyproj.Transformer:
        return pyproj.Transformer.from_pipeline(f"+proj=sterea +lon_0={self.lon} +lat_0={self.lat} +ellps=WGS84")

    def metres(self, lonlat: FloatArray) -> FloatArray:
        """(n, 2) x and y from (n, 2) longitude and latitude. NaN stays NaN."""
        return self._project(lonlat, "FORWARD") @ axes_of(self.bearing_deg).T

    def degrees(self, xy_m: FloatArray) -> FloatArray:
        return self._project(xy_m @ axes_of(self.bearing_deg), "INVERSE")

    def _project(self, points: FloatArray, direction: str) -> FloatArray:
        projected = np.column_stack(self._projection.transform(points[:, 0], points[:, 1], direction=direction))
        return np.where(np.isfinite(projected), projected, np.nan)


def axes_of(bearing_deg: float) -> FloatArray:
    """Unit vectors to the right of a bearing, and along it."""
    sin, cos = np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))
    return np.array([[cos, -sin], [sin, cos]])


def are_degrees(lon: ArrayLike, lat: ArrayLike) -> BoolArray:
    return (np.abs(lon) <= 180) & (np.abs(lat) <= 90)


def require_degrees(lon: ArrayLike, lat: ArrayLike, what: str) -> None:
    if not np.all(are_degrees(lon, lat)):
        raise InputError("{} is not in degrees of longitude (-180 to 180) and latitude (-90 to 90).", what)


def from_geojson(geometry: GeoJson) -> shapely.Geometry:
    """A flat, non-empty geometry in WGS 84 degrees."""
    try:
        parsed = shapely.force_2d(shape(geometry))
    except (ShapelyError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The geometry is not valid GeoJSON: {error}".strip()) from error
    if parsed.is_empty:
        raise InputError("The geometry is empty.")
    lon, lat = shapely.get_coordinates(parsed).T
    require_degrees(lon, lat, phrase("The geometry"))
    return parsed


def to_geojson(geometry: shapely.Geometry) -> GeoJson:
    """GeoJSON with lists, not tuples, so that it equals itself after a trip through JSON."""

    def lists(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: lists(item) for key, item in value.items()}
        return [lists(item) for item in value] if isinstance(value, list | tuple) else value

    if isinstance(geometry, shapely.LineString):  # which may be very long
        return {
            "type": "LineString",
            "coordinates": shapely.get_coordinates(geometry, include_z=geometry.has_z).tolist(),
        }
    return lists(geometry.__geo_interface__)


def lengths_along(xy_m: FloatArray) -> FloatArray:
    """Distance from the first of (n, 2) points to each, through those between."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T))])


def right_of(heading: FloatArray) -> FloatArray:
    """(n, 2) directions turned a quarter clockwise."""
    return np.column_stack([heading[:, 1], -heading[:, 0]])


def interpolate(at: FloatArray, keys: FloatArray, points: FloatArray) -> FloatArray:
    """(len(at), 2) points between those given for rising keys; NaN outside them."""
    return np.column_stack([np.interp(at, keys, axis, left=np.nan, right=np.nan) for axis in points.T])
