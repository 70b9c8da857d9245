"""Which part of each photo is searched. A spot lies in many photos of a survey, and two good views of it are enough.

The first shares come from the tags alone. Once they are searched, `further_shares` makes good what the tags got wrong,
and looks for each unsettled suspect in the other photos. Coverage rests on what was searched, and never on these plans.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from underfoot.aerial.camera import Camera, FrameCamera, axes_of, camera_of
from underfoot.aerial.headings import drift_m
from underfoot.aerial.landmarks import Link
from underfoot.aerial.photo import AerialImage
from underfoot.arrays import FloatArray
from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.photos import LEAST_OVERLAP_PX, METRES_PER_PIXEL, Box, zoom_for
from underfoot.geo.plane import Plane
from underfoot.pipeline.photos.projection import BY_CAMERA, PlacedPhoto, Spot
from underfoot.pipeline.photos.scanning import Share, single_scale_m
from underfoot.pipeline.photos.suspects import merge_sightings

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

MOST_TILT_DEG = 20.0  # In a view more oblique than this, a bank or a tree hides too much for it to stand in for others.
MOST_VIEWS = 8  # in which one suspect is sought
SETTLING_VIEWS = 2  # A suspect that this many photos show clearly, and that none has missed, is sought no further.
_WHOLE_SHARE = 0.7  # A photo of which more is wanted is searched whole.
_RIVALS = 12  # the nearest photos, among which a spot's best are sought
_HEIGHT_ERRORS = 2.0  # standard deviations that are allowed for. Ground that is nearer takes up more of a photo.
_SEAM_PX = 2 * LEAST_OVERLAP_PX  # by which a later search overlaps an earlier one, at the detector's scale


class _View:
    """A photo that looks down steeply enough, and at one scale, to share its ground with others."""

    def __init__(self, camera: FrameCamera, pixel_m: float) -> None:
        self.camera, self.pixel_m, self.zoom = camera, pixel_m, zoom_for(pixel_m)
        self.size = np.array([camera.photo.width, camera.photo.height], float)
        self.drop_m, self.drop_uncertainty_m = np.ravel(camera.ground.drops_m(np.array([[0.0, 0.0, 1.0]])))

    @classmethod
    def of(cls, camera: Camera | None) -> "_View | None":
        if not isinstance(camera, FrameCamera) or axes_of(camera.pose)[2, 0] < math.cos(math.radians(MOST_TILT_DEG)):
            return None
        pixel_m = single_scale_m(camera)
        return cls(camera, pixel_m) if pixel_m else None

    def coarseness(self, xy_m: FloatArray) -> FloatArray:
        """Of its view of these points: least straight down, and infinite where it does not show them."""
        pixels = self.camera.to_pixels(xy_m)
        slant = np.hypot(np.hypot(*xy_m.T) / self.drop_m, 1)
        is_shown = ((pixels >= 0) & (pixels <= self.size)).all(axis=1)
        return np.where(is_shown, max(self.pixel_m, METRES_PER_PIXEL) * slant, np.inf)

    @cached_property
    def lattice(self) -> tuple[FloatArray, FloatArray]:
        """Pixels and their ground points. The rim is left out, where any two photos differ by their errors."""
        side = math.isqrt(len(self.camera.nodes))
        pixels = self.camera.nodes.reshape(side, side, 2)[1:-1, 1:-1].reshape(-1, 2)
        return pixels, self.camera.to_ground(pixels)

    def wanted(self, rivals: Sequence["_View"]) -> tuple[FloatArray, FloatArray]:
        """Two boxes: all that it may be the best view of, if the poses are out; and that with its second best too."""
        (pixels, xy_m), pose = self.lattice, self.camera.pose
        own, places = self.coarseness(xy_m), np.zeros(len(pixels))
        for rival in rivals:
            at_m = self.camera.plane.metres(np.array([[rival.camera.pose.lon, rival.camera.pose.lat]]))
            places += rival.coarseness(xy_m - at_m) < own
        best, second = (places <= places.min() + further for further in (0, 1))
        out_m, below = np.hypot(*xy_m[best].T)[:, None], self.camera.to_pixels(np.zeros((1, 2)))
        tilt_m = self.drop_m * math.radians(pose.tilt_uncertainty_deg)
        error_m = np.hypot(
            math.hypot(drift_m(self.camera, self.camera), tilt_m), out_m * math.radians(pose.yaw_uncertainty_deg)
        )
        half_step = (self.camera.nodes[1, 0] - self.camera.nodes[0, 0]) / self.size[0] * self.size / 2
        nearness = max(1 - _HEIGHT_ERRORS * self.drop_uncertainty_m / self.drop_m, 0.01)
        reached = np.vstack([pixels[best], below + (pixels[best] - below) / nearness])
        needed = self._round(reached, np.tile(half_step + error_m / self.pixel_m, (2, 1)))
        return needed, self._round(np.vstack([needed.reshape(2, 2), pixels[second]]), 0)

    def share(self, rivals: Sequence["_View"]) -> FloatArray:
        """A box of whole tiles. It holds all that is needed, and its second best ground to the nearest tile."""
        needed, wished = self.wanted(rivals)
        counts = np.maximum(np.ceil(self._tiles_in(needed)), self._tiles_in(wished).round()).clip(1)
        sides = (counts * (TILE_PX - LEAST_OVERLAP_PX) + LEAST_OVERLAP_PX - 1) / self.zoom
        start = np.clip((wished[:2] + wished[2:] - sides) / 2, needed[2:] - sides, needed[:2])
        start = start.clip(0, (self.size - sides).clip(0))
        return np.concatenate([start, np.minimum(start + sides, self.size)])

    def window(self, spot: Spot) -> FloatArray:
        """The box in which a spot of another photo must lie in this one."""
        pixel = self.camera.to_pixels(self.camera.plane.metres(np.array([[spot.lon, spot.lat]])))
        error_m = math.hypot(spot.uncertainty_m or 0, np.nan_to_num(self.camera.project(pixel)[1][0]))
        reach_px = max((error_m + (spot.length_m or 0) / 2) / self.pixel_m, (TILE_PX - 1) / 2 / self.zoom)
        return self._round(pixel, reach_px)

    def beyond(self, searched: FloatArray, wanted: FloatArray) -> Iterator[FloatArray]:
        """Strips that hold what one box has outside another."""
        rest, seam = wanted.copy(), _SEAM_PX / self.zoom
        for edge, inwards in enumerate((1, 1, -1, -1)):
            if (searched[edge] - rest[edge]) * inwards > 0 and (rest[2:] > rest[:2]).all():
                strip, far = rest.copy(), (edge + 2) % 4
                strip[far] = np.clip(searched[edge] + inwards * seam, wanted[edge % 2], wanted[edge % 2 + 2])
                rest[edge] = searched[edge]
                yield strip

    def _tiles_in(self, box: FloatArray) -> FloatArray:
        return ((box[2:] - box[:2]) * self.zoom - LEAST_OVERLAP_PX + 1) / (TILE_PX - LEAST_OVERLAP_PX)

    def _round(self, pixels: FloatArray, margins: FloatArray | float) -> FloatArray:
        corners = [(pixels - margins).min(axis=0), (pixels + margins).max(axis=0)]
        return np.clip(corners, 0, self.size).ravel()


class _Views:
    def __init__(self, views: Sequence[_View]) -> None:
        self._views = views
        if views:
            lonlat = np.array([(view.camera.pose.lon, view.camera.pose.lat) for view in views])
            self._plane = Plane.around(*lonlat.T)
            self._tree = scipy.spatial.KDTree(self._plane.metres(lonlat))

    def near(self, lon: float, lat: float, count: int) -> list[_View]:
        """Nearest first."""
        if not self._views:
            return []
        _, nearest = self._tree.query(self._plane.metres(np.array([[lon, lat]])), min(count, len(self._views)))
        return [self._views[at] for at in np.ravel(nearest)]

    def rivals(self, view: _View) -> list[_View]:
        return [one for one in self.near(view.camera.pose.lon, view.camera.pose.lat, _RIVALS + 1) if one is not view]


def first_shares(
    photos: Sequence[AerialImage],
    terrain: "Terrain | None" = None,
    found_before: Mapping[str, Sequence[Box]] | None = None,
) -> dict[str, Share]:
    """By name. A photo that has none is searched whole. Where an earlier run found something is searched again."""
    views = {photo.name: view for photo in photos if (view := _View.of(camera_of(photo, terrain)))}
    flight, shares = _Views(list(views.values())), {}
    for name, view in views.items():
        box = view.share(flight.rivals(view))
        if (box[2:] - box[:2]).prod() < _WHOLE_SHARE * view.size.prod():
            again = [one for one in (found_before or {}).get(name, ()) if not _holds(box, np.array(one))]
            shares[name] = Share((_as_box(box), *again))
    return shares


def further_shares(
    placed: Sequence[PlacedPhoto], links: Collection[Link], first: Mapping[str, Share]
) -> dict[str, Share]:
    """What is left to search in the photos of `first`, which have had only that share. Ask until nothing is.

    Only a photo that was matched with another is known to lie where its pose says. The rest are searched whole.
    """
    if not first:
        return {}
    searched = {one.photo.name: one for one in placed if one.scan.assessed}
    views = {name: view for name, one in searched.items() if (view := _View.of(one.camera))}
    linked = {name for link in links for name in (link.first, link.second)} & views.keys()
    sound = _Views([view for name, view in views.items() if name in linked and not searched[name].scan.not_assessed])
    boxes: dict[str, list[FloatArray]] = defaultdict(list)
    had = {}
    for name in first.keys() & searched.keys():
        photo, box = searched[name].photo, np.array(first[name].boxes[0])
        wanted = np.array([0.0, 0.0, photo.width, photo.height])
        if name in linked:
            rivals = sound.rivals(views[name])
            wanted = box if _holds(box, views[name].wanted(rivals)[0]) else views[name].share(rivals)
        boxes[name] += views[name].beyond(box, wanted) if name in views else [wanted]
        had[name] = [*map(np.array, first[name].boxes), wanted]
    flight = _Views(list(views.values()))
    for spot, seen_in, count in _unsettled(placed, links):
        for view in _best_views(spot, flight)[:count]:
            name, window = view.camera.photo.name, view.window(spot)
            if name in had and name not in seen_in and not any(_holds(one, window, _core(view)) for one in had[name]):
                boxes[name].append(window)
                had[name].append(window)
    return {name: Share(tuple(map(_as_box, boxes[name])), is_further=True) for name in first if boxes[name]}


def _unsettled(placed: Sequence[PlacedPhoto], links: Iterable[Link]) -> Iterator[tuple[Spot, set[str], int]]:
    """Suspects that more views may confirm or doubt, and hints: each with its photos, and how many views to try."""
    scans = {one.photo.name: one.scan for one in placed}
    for suspect in merge_sightings(placed, links):
        clear = sum(not scans[name].sightings[index].is_weak for name, index in suspect.sightings)
        if clear < SETTLING_VIEWS or suspect.missed_in:
            is_doubted = suspect.missed_in or clear < suspect.seen_in
            yield suspect.spot, {name for name, _ in suspect.sightings}, MOST_VIEWS if is_doubted else SETTLING_VIEWS
    for one in placed:
        yield from ((one.spot_of(hint), {one.photo.name}, MOST_VIEWS) for hint in one.scan.hints)


def _best_views(spot: Spot, flight: _Views) -> list[_View]:
    if spot.lon is None or spot.lat is None or spot.placed_by == BY_CAMERA:
        return []
    lonlat, near = np.array([[spot.lon, spot.lat]]), flight.near(spot.lon, spot.lat, 2 * MOST_VIEWS)
    coarseness = np.array([view.coarseness(view.camera.plane.metres(lonlat))[0] for view in near])
    return [near[at] for at in np.argsort(coarseness, kind="stable")[:MOST_VIEWS] if np.isfinite(coarseness[at])]


def _core(view: _View) -> float:
    """By how much a window may jut out of what was searched. It was made up to a whole tile, so it has room."""
    return _SEAM_PX / view.zoom


def _holds(outer: FloatArray, inner: FloatArray, slack: float = 1.0) -> bool:
    return bool(((inner - outer) * [1, 1, -1, -1] >= -slack).all())


def _as_box(corners: FloatArray) -> Box:
    left, top, right, bottom = corners.round(1).tolist()
    return left, top, right, bottom
