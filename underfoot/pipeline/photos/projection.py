"""Photos and their sightings put on the ground. It needs no picture, so a corrected pose moves them at once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import shapely

from underfoot.aerial.camera import camera_of, lacking
from underfoot.aerial.headings import check_headings, corrected
from underfoot.aerial.landmarks import Link
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.relief import with_relief
from underfoot.arrays import FloatArray
from underfoot.detectors.photos import Box
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.geo.positions import Position, from_map
from underfoot.geo.segments import Cover
from underfoot.messages import Message, any_of
from underfoot.pipeline.photos.scanning import Scan

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

Side = Literal["left", "right"]

BY_CAMERA = "camera position"
ARMS_LENGTH_M = 15.0  # how far from a person what they photograph may lie
UNKNOWN_HEIGHT_M = 60.0
HINTERLAND_M = 300.0  # boils rise well behind a levee, so they keep a chainage this far from it
STRIP_M = 20.0  # of slope and toe, from the centre-line, that must be seen for a place to count as covered
_STRIP_SHARE = 0.8
_STATION_M = 1.0


@dataclass(frozen=True)
class Spot:
    """One sighting on the ground. None is unknown."""

    lon: float | None = None
    lat: float | None = None
    uncertainty_m: float | None = None
    placed_by: str | None = None  # a camera's source of height, or BY_CAMERA
    length_m: float | None = None  # the longer and the shorter side of its box
    width_m: float | None = None


class PlacedPhoto:
    def __init__(self, photo: AerialImage, scan: Scan | None = None, terrain: "Terrain | None" = None) -> None:
        self.photo, self.scan, self.camera = photo, scan or Scan(), camera_of(photo, terrain)

    @property
    def warnings(self) -> list[str]:
        """The photo's warnings. Each follows "name: "."""
        if self.camera:
            placing = self.camera.warning
            if not placing and np.isnan(self.camera.to_ground(self.camera.nodes)).all():
                placing = Message("not_placed", "looks at the horizon or above it, so what it shows is not placed")
        elif self.photo.pose:
            placing = Message(
                "placed_at_camera",
                "does not state its {}, so what it shows is placed at the camera",
                any_of(lacking(self.photo)),
            )
        else:
            placing = Message("not_placed", "has no position, so what it shows is not placed")
        return [*self.photo.warnings, *filter(None, [placing])]

    @cached_property
    def spots(self) -> list[Spot]:
        """The place on the ground of each sighting."""
        return [self.spot_of(sighting.box) for sighting in self.scan.sightings]

    def locate(self, pixels: FloatArray) -> list[Spot]:
        if not self.camera:
            return [self._at_camera()] * len(pixels)
        xy_m, uncertainty_m = self.camera.project(pixels)
        return [
            Spot() if math.isnan(lon) else Spot(round(lon, 8), round(lat, 8), round(spread_m, 2), self.camera.source)
            for (lon, lat), spread_m in zip(
                self.camera.plane.degrees(xy_m).tolist(), uncertainty_m.tolist(), strict=True
            )
        ]

    def footprint(self) -> GeoJson | None:
        """All the ground that it shows, for the map."""
        area = self._in_degrees(None)
        return None if area.is_empty else to_geojson(area)

    @cached_property
    def assessed(self) -> shapely.Geometry:
        """The ground that was searched, in degrees. It may be empty."""
        return self._in_degrees(shapely.geometry.shape(self.scan.assessed)) if self.scan.assessed else shapely.Polygon()

    def _in_degrees(self, pixels: shapely.Geometry | None) -> shapely.Geometry:
        if not self.camera:
            return shapely.Polygon()
        return shapely.transform(self.camera.footprint(pixels), self.camera.plane.degrees)

    def spot_of(self, box: Box) -> Spot:
        x0, y0, x1, y1 = np.array(box) - 0.5
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        (spot,) = self.locate(np.array([[x, y]]))
        if not self.camera or spot.lon is None:
            return spot
        ends_m = self.camera.to_ground(np.array([[x0, y], [x1, y], [x, y0], [x, y1]]))
        sides_m = np.sort(np.hypot(*(ends_m[::2] - ends_m[1::2]).T)).round(2)
        width_m, length_m = sides_m.tolist() if np.isfinite(sides_m).all() else (None, None)
        return Spot(spot.lon, spot.lat, spot.uncertainty_m, spot.placed_by, length_m, width_m)

    def _at_camera(self) -> Spot:
        if not (pose := self.photo.pose):
            return Spot()
        is_flying = self.photo.at_s is not None or pose.yaw_deg is not None or self.photo.camera.startswith("DJI")
        assumed_m = UNKNOWN_HEIGHT_M if is_flying else 0
        height_m = assumed_m if pose.height_m is None else pose.height_m
        return Spot(pose.lon, pose.lat, round(math.hypot(pose.accuracy_m, ARMS_LENGTH_M, 1.5 * height_m), 1), BY_CAMERA)


def place_photos(
    photos: Sequence[AerialImage], scans: Mapping[str, Scan], links: Iterable[Link], terrain: "Terrain | None" = None
) -> list[PlacedPhoto]:
    """Place photos, with wrong headings corrected and with the relief that their links show.

    Scans are by name; photos that have none yet are placed too.
    """
    links = list(links)
    headings = check_headings(photos, links)
    checked = with_relief([corrected(photo, headings) for photo in photos], links)
    return [PlacedPhoto(photo, scans.get(photo.name), terrain) for photo in checked]


def positions_of(spots: Sequence[Spot], shape: Shape | None) -> list[Position]:
    known = np.array([(spot.lon, spot.lat, spot.uncertainty_m) for spot in spots], float).reshape(-1, 3)
    return list(from_map(shape, known[:, :2], known[:, 2], HINTERLAND_M)) if spots else []


def side_of(position: Position, water_side: Side | None) -> Literal["land", "water", "uncertain"] | None:
    """`water_side` faces increasing chainage. Within its uncertainty of the centre-line, a place could be either."""
    if water_side is None or position.offset_m is None:
        return None
    if abs(position.offset_m) <= (position.uncertainty_m or 0):
        return "uncertain"
    return "water" if (position.offset_m > 0) == (water_side == "right") else "land"


def flight_cover(placed: Sequence[PlacedPhoto], shape: Shape, water_side: Side | None = None) -> Cover:
    """The ground that the photos searched between them, for `segments.coverage`.

    A place on a centre-line counts once most of the strip on its land side was searched: both sides, if unknown.
    """
    areas = [one.assessed for one in placed if not one.assessed.is_empty]
    if not areas:
        return Cover()
    searched = shapely.union_all(shapely.make_valid(areas))
    if not isinstance(shape, Alignment):
        return Cover(areas_m=(to_geojson(shapely.transform(searched, shape.plane.metres)),) if shape.plane else ())
    along_m = shape.line.locate(shapely.get_coordinates(searched))[0]
    first_m, last_m = max(along_m.min() - STRIP_M, 0), min(along_m.max() + STRIP_M, shape.length_m)
    edges_m = np.linspace(first_m, last_m, max(math.ceil((last_m - first_m) / _STATION_M), 0) + 1)
    signs = {"left": [1], "right": [-1], None: [-1, 1]}[water_side]
    offsets_m = np.outer(signs, (np.arange(10) + 0.5) * STRIP_M / 10).ravel()
    middles_m = (edges_m[1:] + edges_m[:-1]) / 2
    shapely.prepare(searched)
    seen = [shapely.contains_xy(searched, *shape.line.lonlat_at(middles_m, offset_m).T) for offset_m in offsets_m]
    is_covered = np.mean(seen, axis=0) >= _STRIP_SHARE
    changes = np.flatnonzero(np.diff(is_covered, prepend=False, append=False))
    return Cover(tuple((start_m, end_m) for start_m, end_m in edges_m[changes].reshape(-1, 2).tolist()))
