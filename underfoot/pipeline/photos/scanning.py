"""One photo through the detector. What comes out is in the photo's own pixels, so it outlasts a corrected pose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import Image

from underfoot.aerial.camera import Camera, camera_of
from underfoot.aerial.jpeg_damage import is_damaged
from underfoot.aerial.landmarks import WIDTH_PX, Landmarks, find_landmarks
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import read_pixels
from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.detectors.photos import METRES_PER_PIXEL, NESTED_SHARE, TILED_SIDES_PX, Box, Finer, find_hazards
from underfoot.errors import InputError
from underfoot.geo.plane import GeoJson, to_geojson
from underfoot.messages import Message, joined, phrase
from underfoot.pipeline.photos import visibility

if TYPE_CHECKING:
    from underfoot.aerial.terrain import Terrain

COARSEST_M = 0.15  # a pixel; beyond it a boil of half a metre is a speck
CLOSE_UP_M = 8.0  # a photo that shows less ground than this is searched like one taken on foot
HINT = 0.1  # the least score at which something in a share is worth a look in other photos
_BAND_RATIO = 1.5  # the most by which the scale may change within one band of an oblique photo
_BAND_MARGIN_M = 2.0
_EDGE_PX = 3
_FINEST_M, _MOST_FINE_PIXELS = 0.015, 25e6  # of the picture in which a doubtful candidate is judged again
_LEAST_FINER = 1.3  # Unless that is so much finer than the one that was searched, it is not worth decoding.
_DECODED_SLACK = 1.25  # A picture that is decoded this much finer than is wanted is reduced only where it is searched.
_SCALE_SLACK = 1.2  # by which a corrected scale may differ from the one that a photo was searched at
RESCALED = Message("rescaled", "its scale has been corrected since its last search, so the detector must be run again")


@dataclass(frozen=True)
class Sighting:
    label: str
    score: float
    box: Box  # from the photo's top left corner
    appearance: str = ""  # to compare it with others by
    threshold: float = 0.0  # of its model. With none, it is a finding whatever else is known of it.

    @property
    def is_weak(self) -> bool:
        return self.score < self.threshold

    @property
    def middle(self) -> tuple[float, float]:
        """As a pixel, whose own middle is at whole numbers."""
        x0, y0, x1, y1 = self.box
        return (x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2

    def is_whole_in(self, photo: AerialImage) -> bool:
        x0, y0, x1, y1 = self.box
        return min(x0, y0, photo.width - x1, photo.height - y1) > _EDGE_PX


@dataclass(frozen=True)
class Scan:
    sightings: tuple[Sighting, ...] = ()
    assessed: GeoJson | None = None  # the pixels that were searched; None if none were
    not_assessed: str | None = None  # why some could not be. Those that were left to other photos need no reason.
    hints: tuple[Box, ...] = ()  # what was too faint to be a sighting, but may be clear in another photo

    def sightings_besides(self, known: Sequence[Box]) -> tuple[Sighting, ...]:
        """Less those that an earlier search of the photo has seen."""
        return tuple(one for one in self.sightings if not any(_is_mostly_shared(one.box, box) for box in known))

    def assessed_with(self, earlier: GeoJson | None) -> GeoJson | None:
        return _as_pixels(shapely.union_all([shapely.geometry.shape(one) for one in (earlier, self.assessed) if one]))


@dataclass(frozen=True)
class Share:
    """The parts of a photo to search. The rest of its ground is left to photos that show it better."""

    boxes: tuple[Box, ...]
    is_further: bool = False  # The photo has had its first share, which gave its landmarks and its hints.


@dataclass(frozen=True)
class _Band:
    """Rows (or columns) of a photo that are searched at one scale."""

    box: Box
    pixel_m: float | None


def scan_photo(
    path: Path,
    photo: AerialImage,
    terrain: "Terrain | None" = None,
    *,
    threshold: float | None = None,
    folder: Path | None = None,
    share: Share | None = None,
) -> tuple[Scan, Landmarks | None]:
    """Decodes the photo once, on one thread. Raises InputError, to follow the photo's name, if it is damaged.

    The sightings include weak ones, down to the model's lowest score. With no `share`, all of it is searched.
    """
    bands, reason = _plan(photo, camera_of(photo, terrain))
    if photo.window and not bands:
        return Scan(not_assessed=reason), None
    side = max(photo.width, photo.height)
    wanted = [band.pixel_m / METRES_PER_PIXEL if band.pixel_m else max(TILED_SIDES_PX) / side for band in bands]
    image = read_pixels(path, photo, max([WIDTH_PX / side, *wanted]), slack=_DECODED_SLACK)
    if photo.at_s is None and is_damaged(path):
        raise InputError("is damaged: part of its picture has been overwritten")
    size, cells = (photo.width, photo.height), _cells_in(bands, photo)
    assessed = _area_of([band.box for band in bands])
    if image.mode == "RGBA":
        shown = visibility.cells_where(image.getchannel("A"), 0.5)
        assessed, cells = assessed.intersection(visibility.area_of(shown, size)), cells & shown
        reason = reason or (Message("empty", "the orthomosaic is empty here") if not assessed.area else None)
    is_first = not (share and share.is_further)
    grey = image.convert("L")
    landmarks = find_landmarks(photo, grey) if is_first else None
    if not assessed.area:
        return Scan(not_assessed=reason), landmarks
    card = replace(EMBANKMENT, folder=folder).card
    threshold = card.threshold if threshold is None else threshold
    lowest = min(threshold, card.lowest_score)
    faintest, within = min(lowest, HINT) if share and is_first else lowest, share.boxes if share else None
    finer = _finer(path, photo, bands, image.width / photo.width)
    found = [one for band in bands for one in _search(image, finer, photo, band, faintest, folder, within)]
    if image.mode == "RGBA":
        found = [one for one in found if image.getchannel("A").getpixel(_middle(one, image.width / photo.width))]
    found.sort(key=lambda sighting: -sighting.score)
    sightings = tuple(replace(one, threshold=threshold) for one in found if one.score >= lowest)
    if within:
        assessed = assessed.intersection(_area_of(within))
    # What a poor photo does show is reported. It only clears no ground.
    lost, fault = visibility.unseen(grey, cells)
    if fault:
        assessed = assessed.intersection(visibility.area_of(cells & ~lost, size))
        reason = joined([fault, reason])
    return Scan(sightings, _as_pixels(assessed), reason, tuple(one.box for one in found[len(sightings) :])), landmarks


def single_scale_m(camera: Camera) -> float | None:
    """The size of a pixel on the ground, if all of the photo can be searched at one scale."""
    bands, reason = _plan(camera.photo, camera)
    return bands[0].pixel_m if len(bands) == 1 and not reason else None


def why_outdated(then: tuple[AerialImage, "Terrain | None"], now: tuple[AerialImage, "Terrain | None"]) -> str | None:
    """Why a search of a photo as it was then understood clears no ground as it is now; None if it still does."""
    (before, _), (after, reason) = (_plan(photo, camera_of(photo, terrain)) for photo, terrain in (then, now))
    if not after:
        return reason
    if [band.box for band in before] != [band.box for band in after]:
        return RESCALED
    for was_m, is_m in ((one.pixel_m, other.pixel_m) for one, other in zip(before, after, strict=True)):
        if was_m != is_m and not (was_m and is_m and 1 / _SCALE_SLACK < was_m / is_m < _SCALE_SLACK):
            return RESCALED
    return None


def _plan(photo: AerialImage, camera: Camera | None) -> tuple[list[_Band], str | None]:
    if photo.kind != "visible":
        return [], Message(
            "not_visible_light",
            "it is a {} picture, and the detector knows only visible light",
            phrase("thermal") if photo.kind == "thermal" else photo.kind,
        )
    unscaled = [_Band((0, 0, photo.width, photo.height), None)]
    if not camera:
        return unscaled, None
    pixel_m = _pixel_sizes(camera)
    if np.isnan(pixel_m).all() or np.nanmedian(pixel_m) * max(photo.width, photo.height) < CLOSE_UP_M:
        return unscaled, None
    # A camera on its side has its far ground to the left or right.
    known = np.nan_to_num(pixel_m, nan=1.0).clip(max=1)
    sideways = bool(np.ptp(np.median(known, axis=0)) > np.ptp(np.median(known, axis=1)))
    profile_m = np.median(known, axis=0 if sideways else 1)
    profile_m = np.sqrt(profile_m[1:] * profile_m[:-1])
    if profile_m.min() > COARSEST_M:
        return [], Message(
            "too_coarse",
            "a pixel covers {:.2f m} or more, and the detector needs {:m} or less",
            np.nanmin(pixel_m),
            COARSEST_M,
        )
    levels = np.where(profile_m > COARSEST_M, -1, np.log(profile_m / profile_m.min()) // math.log(_BAND_RATIO))
    bands = []
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(levels)) + 1).tolist(), len(levels)]):
        start, end = (at / len(levels) * (photo.width if sideways else photo.height) for at in (first, last))
        if levels[first] >= 0:
            box = (start, 0.0, end, photo.height) if sideways else (0.0, start, photo.width, end)
            bands.append(_Band(box, float(np.median(profile_m[first:last]))))
    left_out = float(np.mean(levels < 0))
    return bands, Message(
        "too_coarse", "{:.0%} of it shows sky, or ground too far away", left_out
    ) if left_out else None


def _pixel_sizes(camera: Camera) -> np.ndarray:
    """Metres, on a square lattice over the picture."""
    return camera.pixel_m(camera.nodes).reshape(math.isqrt(len(camera.nodes)), -1)


def _finer(path: Path, photo: AerialImage, bands: list[_Band], searched_scale: float) -> Finer | None:
    """Reads the photo in more of its pixels than it is searched at, if it has a scale and they are worth it."""
    pixel_m = max(band.pixel_m or 0 for band in bands)
    scale = min(pixel_m / _FINEST_M, math.sqrt(_MOST_FINE_PIXELS / (photo.width * photo.height)), 1)
    is_worth_it = scale >= _LEAST_FINER * searched_scale
    return cache(partial(read_pixels, path, photo, scale, slack=_DECODED_SLACK)) if is_worth_it else None


def _cut(image: Image.Image, part: FloatArray) -> Image.Image:
    """In RGB. The part is a box, from 0 to 1 each way."""
    box = tuple((part * (image.size * 2)).round().tolist())
    return image if box == (0, 0, *image.size) and image.mode == "RGB" else image.crop(box).convert("RGB")


def _search(
    image: Image.Image,
    finer: Finer | None,
    photo: AerialImage,
    band: _Band,
    lowest: float,
    folder: Path | None,
    within: Sequence[Box] | None,
) -> list[Sighting]:
    """With a margin, so that a hazard on the band's edge is seen whole; it belongs to the band that has its middle."""
    scales = np.tile(np.divide(image.size, (photo.width, photo.height)), 2)
    margin = _BAND_MARGIN_M / band.pixel_m * np.array([-1, -1, 1, 1]) if band.pixel_m else 0
    edges = ((np.array(band.box) + margin) * scales).round().clip(0, image.size * 2)
    part = edges / (image.size * 2)
    origin, pixel_m, sightings = np.tile(edges[:2], 2), band.pixel_m and band.pixel_m / scales[0], []
    boxes = within and (np.array(within) * scales - origin).tolist()
    fine = finer and (lambda: _cut(finer(), part))
    for hazard in find_hazards(_cut(image, part), pixel_m, threshold=lowest, folder=folder, within=boxes, finer=fine):
        x0, y0, x1, y1 = ((np.array(hazard.box) + origin) / scales).round(1).tolist()
        is_in_band = band.box[0] <= (x0 + x1) / 2 < band.box[2] and band.box[1] <= (y0 + y1) / 2 < band.box[3]
        if is_in_band and (not within or _area_of(within).intersects(shapely.box(x0, y0, x1, y1))):
            sightings.append(Sighting(hazard.label, round(hazard.score, 4), (x0, y0, x1, y1), hazard.appearance))
    return sightings


def _area_of(boxes: Sequence[Box]) -> shapely.Geometry:
    return shapely.union_all([shapely.box(*box) for box in boxes])


def _as_pixels(area: shapely.Geometry) -> GeoJson | None:
    return to_geojson(area.buffer(0).simplify(0)) if area.area else None


def _is_mostly_shared(*boxes: Box) -> bool:
    one, other = (shapely.box(*box) for box in boxes)
    return one.intersection(other).area > NESTED_SHARE * min(one.area, other.area)


def _cells_in(bands: list[_Band], photo: AerialImage) -> BoolArray:
    """The cells whose middles lie in one of the bands."""
    middles = (np.arange(visibility.CELLS) + 0.5) / visibility.CELLS
    area = _area_of([band.box for band in bands])
    return shapely.intersects_xy(area, *np.meshgrid(middles * photo.width, middles * photo.height))


def _middle(sighting: Sighting, scale: float) -> tuple[int, int]:
    x0, y0, x1, y1 = sighting.box
    return int((x0 + x1) / 2 * scale), int((y0 + y1) / 2 * scale)
