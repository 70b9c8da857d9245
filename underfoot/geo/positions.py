"""Where things are, in every frame that is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from math import isnan

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.geo.alignment import FAR_M, Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import Plane
from underfoot.geo.site import Site


@dataclass(frozen=True)
class Position:
    """A place in every frame. None is unknown."""

    lon: float | None = None
    lat: float | None = None
    distance_m: float | None = None  # continuous, along the asset
    chainage_m: float | None = None
    offset_m: float | None = None  # positive to the right, facing increasing chainage
    x_m: float | None = None  # on the site's grid, or on the survey's own where the two are not tied
    y_m: float | None = None
    uncertainty_m: float | None = None  # horizontal, about one standard deviation


@dataclass(frozen=True, eq=False)
class Positions:
    """Many positions, as arrays of shape (n,). NaN is unknown."""

    lon: FloatArray
    lat: FloatArray
    distance_m: FloatArray
    chainage_m: FloatArray
    offset_m: FloatArray
    x_m: FloatArray
    y_m: FloatArray
    uncertainty_m: FloatArray

    @classmethod
    def known(cls, count: int, **values: FloatArray) -> "Positions":
        return cls(**{field.name: values.get(field.name, np.full(count, np.nan)) for field in fields(cls)})

    @classmethod
    def of(cls, positions: Sequence[Position]) -> "Positions":
        return cls(*(np.array([getattr(one, field.name) for one in positions], dtype=float) for field in fields(cls)))

    def on_plan(self) -> FloatArray:
        """(n, 2) metres on a flat plan: along a centre-line and to its left, or else x and y."""
        along = np.column_stack([self.distance_m, -self.offset_m])
        return np.where(np.isfinite(along), along, np.column_stack([self.x_m, self.y_m]))

    def __len__(self) -> int:
        return len(self.lon)

    def __getitem__(self, index: int) -> Position:
        return _position([float(getattr(self, field.name)[index]) for field in fields(self)])

    def __iter__(self) -> Iterator[Position]:
        return map(_position, np.column_stack([getattr(self, field.name) for field in fields(self)]).tolist())


def _position(values: list[float]) -> Position:
    return Position(*(None if isnan(value) else value for value in values))


def from_map(shape: Shape | None, lonlat: FloatArray, uncertainty_m: FloatArray, far_m: float = FAR_M) -> Positions:
    """Points far from a centre-line keep their coordinates and get no chainage: they are never snapped to it."""
    known = {"lon": lonlat[:, 0], "lat": lonlat[:, 1], "uncertainty_m": uncertainty_m}
    if isinstance(shape, Alignment):
        distance_m, offset_m, away_m = shape.line.locate(lonlat)
        distance_m[away_m > far_m] = offset_m[away_m > far_m] = np.nan
        known |= {"distance_m": distance_m, "offset_m": offset_m, "chainage_m": shape.labels.chainage_at(distance_m)}
    elif shape and shape.plane:
        known["x_m"], known["y_m"] = shape.plane.metres(lonlat).T
    return Positions.known(len(lonlat), **known)


def from_alignment(alignment: Alignment, along: FloatArray, uncertainty_m: FloatArray) -> Positions:
    """Positions at (n, 2) distances and offsets. Well past an end, chainage counts on but coordinates are unknown."""
    distance_m, offset_m = along.T
    mapped = (distance_m >= -FAR_M) & (distance_m <= alignment.length_m + FAR_M)
    lon, lat = alignment.line.lonlat_at(np.where(mapped, distance_m, np.nan), offset_m).T
    chainage_m = alignment.labels.chainage_at(distance_m)
    uncertainty_m = np.hypot(uncertainty_m, alignment.accuracy_m)
    known = {"distance_m": distance_m, "offset_m": offset_m, "chainage_m": chainage_m, "uncertainty_m": uncertainty_m}
    return Positions.known(len(along), lon=lon, lat=lat, **known)


def from_grid(shape: Shape | None, origin: Plane | None, xy_m: FloatArray, uncertainty_m: FloatArray) -> Positions:
    """Positions at (n, 2) x and y on a grid with its own origin, or else on the site's grid."""
    origin = origin or (shape.grid.origin if isinstance(shape, Site) else None)
    known = {"x_m": xy_m[:, 0], "y_m": xy_m[:, 1], "uncertainty_m": uncertainty_m}
    if origin:
        mapped = from_map(shape, origin.degrees(xy_m), uncertainty_m)
        if isinstance(shape, Site) and shape.plane not in (None, origin):
            return mapped
        known = vars(mapped) | known
    return Positions.known(len(xy_m), **known)


def in_site(site: Site, positions: Positions) -> FloatArray:
    """(n, 2) x and y on the site's own grid; NaN for those measured on a grid that is not tied to it."""
    on_its_grid = np.isfinite(positions.lon) if site.plane else np.full(len(positions), True)
    return np.where(on_its_grid[:, None], np.column_stack([positions.x_m, positions.y_m]), np.nan)


def away_from(shape: Shape, positions: Positions) -> FloatArray:
    """Metres from the centre-line or outside the site's outline; NaN where that is unknown."""
    if isinstance(shape, Alignment):
        return shape.line.locate(np.column_stack([positions.lon, positions.lat]))[2]
    xy_m = in_site(shape, positions)
    known = np.isfinite(xy_m[:, 0])
    away_m = np.full(len(positions), np.nan)
    away_m[known] = shapely.distance(shapely.points(xy_m[known]), shape.outline)
    return away_m
