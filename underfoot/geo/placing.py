"""A radar line on the ground."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import ArrayLike

from underfoot.arrays import FloatArray
from underfoot.geo.alignment import FAR_M, Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.plane import GeoJson, interpolate, to_geojson
from underfoot.geo.positioning import ByChainage, ByTiePoints, ByTrack, OnGrid, Positioning, Sampling
from underfoot.geo.positions import Positions, away_from, from_alignment, from_grid, from_map, in_site
from underfoot.geo.route import Route
from underfoot.geo.segments import Cover, merge_intervals
from underfoot.geo.site import Site
from underfoot.geo.tie_points import GRID_M, chainage_route, grid_route, tie_point_route
from underfoot.geo.track_route import track_route
from underfoot.messages import Message, Warnings

_MOST_SAMPLES = 100_000
_DRAWN_TO_DEG = 2e-7  # about 2 cm


@dataclass(frozen=True, eq=False)
class PlacedLine:
    sampling: Sampling
    shape: Shape | None
    route: Route | None
    warnings: tuple[str, ...] = ()
    _last_sampled: dict[tuple, Positions] = field(default_factory=dict, repr=False)

    def at(self, traces: ArrayLike) -> Positions:
        """Where these 0-based, possibly fractional traces are."""
        trace = np.atleast_1d(np.asarray(traces, dtype=float)).clip(0, max(self.sampling.traces - 1, 0))
        if (route := self.route) is None:
            return Positions.known(len(trace))
        points = interpolate(trace, route.trace, route.points)
        uncertainty_m = np.interp(trace, route.trace, route.uncertainty_m, left=np.nan, right=np.nan)
        if route.frame == "alignment" and isinstance(self.shape, Alignment):
            return from_alignment(self.shape, points, uncertainty_m)
        if route.frame == "map" and route.plane:
            return from_map(self.shape, route.plane.degrees(points), uncertainty_m)
        return from_grid(self.shape, route.plane, points, uncertainty_m)

    def travelled_m(self) -> FloatArray | None:
        """Distance from the first trace to each, never falling, for a line with no trace spacing of its own.

        Where a track stops short, its mean speed carries on.
        """
        if self.route is None or self.sampling.trace_spacing_m or not self.route.mean_pace_m:
            return None
        route, trace = self.route, np.arange(self.sampling.traces, dtype=float)
        beyond = trace - trace.clip(route.trace[0], route.trace[-1])
        along_m = np.interp(trace, route.trace, route.travelled_m) + beyond * route.mean_pace_m
        return along_m - along_m[0]

    def geometry(self, first_trace: float = 0, last_trace: float | None = None) -> GeoJson | None:
        """The track of these traces as a GeoJSON LineString; None if it is not on the map."""
        positions = self._sampled(first_trace, last_trace)
        lonlat = np.column_stack([positions.lon, positions.lat])[np.isfinite(positions.lon)]
        if len(lonlat) < 2:
            return None
        return to_geojson(shapely.simplify(shapely.linestrings(lonlat), _DRAWN_TO_DEG, preserve_topology=False))

    def cover(self, first_trace: float = 0, last_trace: float | None = None) -> Cover:
        """The part of the asset that these traces passed over."""
        positions = self._sampled(first_trace, last_trace)
        if isinstance(self.shape, Alignment):
            start_m, end_m = np.sort([positions.distance_m[:-1], positions.distance_m[1:]], axis=0)
            # Where a line loops back on itself the nearest point can leap, and what is leapt over was not surveyed.
            stepped = end_m - start_m <= FAR_M + 3 * np.nanmedian(np.append(end_m - start_m, 0))
            steps_m = np.column_stack([start_m, end_m])[stepped].clip(0, self.shape.length_m)
            merged = merge_intervals(steps_m)
            return Cover(intervals_m=tuple((start, end) for start, end in merged if end > start))
        path = _path(in_site(self.shape, positions)) if self.shape else ()
        return Cover(paths_m=(path,) if path else ())

    def path_m(self, first_trace: float = 0, last_trace: float | None = None) -> tuple[tuple[float, float], ...]:
        """The track of these traces on the plan of `Positions.on_plan`; empty if they are not on one."""
        return _path(self._sampled(first_trace, last_trace).on_plan())

    def _sampled(self, first_trace: float, last_trace: float | None, most: int = _MOST_SAMPLES) -> Positions:
        """The positions at about every half metre."""
        if self.route is None:
            return Positions.known(0)
        knots, travelled_m = self.route.trace, self.route.travelled_m
        last_trace = self.sampling.traces - 1 if last_trace is None else last_trace
        first, last = max(first_trace, knots[0], 0), min(last_trace, knots[-1], self.sampling.traces - 1)
        if last < first:
            return Positions.known(0)
        if known := self._last_sampled.get((first, last, most)):  # Its track, cover and path all ask for the same.
            return known
        start_m, end_m = np.interp([first, last], knots, travelled_m)
        even_m = np.linspace(start_m, end_m, int(np.clip(2 * (end_m - start_m), 16, most)))
        found = self.at(
            np.concatenate([[first], np.interp(even_m[1:-1], travelled_m, knots).clip(first, last), [last]])
        )
        self._last_sampled.clear()
        self._last_sampled[first, last, most] = found
        return found


def place(sampling: Sampling, positioning: Positioning, shape: Shape | None = None) -> PlacedLine:
    """Raises InputError for what the user must correct, such as a chainage that occurs twice; warns of the rest."""
    warnings = Warnings()
    match positioning:
        case ByTrack():
            route = track_route(sampling, positioning, shape, warnings)
        case ByChainage():
            route = chainage_route(sampling, positioning, shape, warnings)
        case ByTiePoints():
            route = tie_point_route(sampling, positioning, shape, warnings)
        case OnGrid():
            route = grid_route(sampling, positioning, warnings)
        case _:
            route = None
    if route and shape:
        warnings += _off_the_asset(route, shape, PlacedLine(sampling, shape, route)._sampled(0, None, most=2000))
    return PlacedLine(sampling, shape, route, tuple(warnings))


def _off_the_asset(route: Route, shape: Shape, positions: Positions) -> list[Message]:
    if isinstance(shape, Alignment) and route.frame == "alignment":
        over_m = max(-positions.distance_m.min(), positions.distance_m.max() - shape.length_m)
        return (
            [Message("past_the_end", "The line runs {:,.0f m} past the end of the asset.", over_m)]
            if over_m > 1
            else []
        )
    away_m = away_from(shape, positions)
    if np.isnan(away_m).all():
        if isinstance(shape, Site) and route.frame == "map":
            return [
                Message(
                    "grid_not_tied", "The site's grid is not tied to the map, so this line falls in none of its cells."
                )
            ]
        return [
            Message(
                "grid_not_tied",
                "The grid is not tied to the map, so the line has x and y only. Enter the grid's origin and bearing.",
            )
        ]
    far = away_m > FAR_M
    if far.all():
        return [
            Message(
                "off_the_asset",
                "The line is {:,.0f m} from the asset at its nearest, so it was not placed on it. Check the asset "
                "and the coordinate system.",
                away_m.min(),
            )
        ]
    if far.any():
        return [
            Message(
                "partly_off_the_asset",
                "{:.0%} of the line is over {:.0f m} from the asset (up to {:,.0f m}), and was not placed on it.",
                max(far.mean(), 0.01),
                FAR_M,
                np.nanmax(away_m),
            )
        ]
    if isinstance(shape, Site) and route.frame == "grid" and (away_m > GRID_M).all():
        return [
            Message(
                "off_the_asset",
                "The line lies outside the site, so it counts in no cell. Check its start, direction and spacing.",
            )
        ]
    return []


def _path(xy_m: FloatArray) -> tuple[tuple[float, float], ...]:
    xy_m = xy_m[np.isfinite(xy_m[:, 0])]
    return tuple(shapely.LineString(xy_m).simplify(0.01, preserve_topology=False).coords) if len(xy_m) > 1 else ()
