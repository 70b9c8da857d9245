"""A quick mosaic: each piece of ground is taken from the photo that shows it best. It is not survey-grade."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
import shapely
from affine import Affine
from PIL import Image, ImageChops

from underfoot.aerial.camera import FrameCamera
from underfoot.aerial.landmarks import Link, as_complex
from underfoot.aerial.photo import AerialImage
from underfoot.arrays import FloatArray
from underfoot.geo.plane import EARTH, Plane
from underfoot.geo.raster_layers import RasterGrid, utm_epsg
from underfoot.pipeline.mosaics.adjustment import LaidPhoto, adjusted, as_pairs
from underfoot.pipeline.mosaics.sheets import SHEET, Sheet

FINEST_M = 0.05  # of a cell
MOST_CELLS = 500_000_000  # Beyond this, the cells are made larger.
FARTHEST_HEIGHTS = 3.0  # An oblique view of ground that is farther out than this is only a smear.
_FARTHEST_FROM_FLIGHT_M = 300_000  # A photo from elsewhere does not lie on the flight's projection.
_BLOCK = 16  # cells. The projection is worked out at the corners of blocks, and interpolated.
_RIM = 0.08  # of a photo's shorter side, within which another photo is preferred
_POOR_SHARE = 0.3  # of its merit, that is left to a blurred or badly exposed photo

ReadPixels = Callable[[AerialImage, float], Image.Image]  # a photo, reduced by a scale


@dataclass(frozen=True, eq=False)
class _Patch:
    """A photo over some of a sheet's blocks."""

    photo: LaidPhoto
    blocks: tuple[slice, slice]  # rows and columns
    pixels: FloatArray  # (rows + 1, columns + 1, 2): those of the photo at the blocks' corners
    merit: FloatArray  # (rows, columns): how well it shows each block; 0 if it does not


class Drape:
    """The plan of a mosaic. `poor` names the photos to use only where no other will do."""

    def __init__(self, cameras: Sequence[FrameCamera], links: Iterable[Link], poor: Collection[str] = ()) -> None:
        middle = Plane.around(*np.array([(camera.pose.lon, camera.pose.lat) for camera in cameras]).T)
        self.epsg, self._poor = utm_epsg(middle.lon, middle.lat), poor
        near = [
            LaidPhoto.by_its_pose(camera, self.epsg)
            for camera in cameras
            if EARTH.inv(middle.lon, middle.lat, camera.pose.lon, camera.pose.lat)[2] < _FARTHEST_FROM_FLIGHT_M
        ]
        outlines = {photo: _outline(photo) for photo in adjusted(near, links)}
        self.photos = [photo for photo, outline in outlines.items() if outline.area]
        self._outlines = shapely.STRtree([outlines[photo] for photo in self.photos])
        self.grids = list(self._grids()) if self.photos else []

    def sheet(self, grid: RasterGrid, read: ReadPixels) -> Sheet:
        """One photo is in memory at a time."""
        near = sorted(self._outlines.query(_area_of(grid), "intersects"))
        patches = [self._patch(self.photos[at], self._outlines.geometries[at], grid) for at in near]
        shape = grid.height // _BLOCK, grid.width // _BLOCK
        best, owners, drawn = np.zeros(shape), np.full(shape, -1), np.zeros(shape)
        for index, patch in enumerate(patches):
            owners[patch.blocks][patch.merit > best[patch.blocks]] = index
            best[patch.blocks] = np.maximum(best[patch.blocks], patch.merit)
        canvas = Image.new("RGBA", (grid.width, grid.height))
        for index, patch in enumerate(patches):
            # Photos are blended over a few blocks only. Over more, whatever they place differently would show twice.
            weight = scipy.ndimage.gaussian_filter((owners[patch.blocks] == index) * 1.0, 0.6, radius=1) * (
                patch.merit > 0
            )
            if weight.any():
                drawn[patch.blocks] += weight
                _draw(canvas, patch, weight / np.maximum(drawn[patch.blocks], 1e-9), grid.cell_m, read)
        # Pasting onto clear cells has multiplied their colours by their opacity.
        return Sheet(grid, Image.merge("RGBa", canvas.split()).convert("RGBA"))

    def _grids(self) -> Iterator[RasterGrid]:
        ground = shapely.union_all(self._outlines.geometries)
        pixel_m = float(np.median([_finest_m(photo.camera) for photo in self.photos]))
        cell_m = max(pixel_m, FINEST_M, math.sqrt(ground.area / MOST_CELLS))
        west, _, _, north = ground.bounds
        whole = Affine(cell_m, 0, west, 0, -cell_m, north)
        in_cells = shapely.transform(ground, lambda xy_m: np.column_stack(~whole @ tuple(xy_m.T)))
        boxes = (shapely.bounds(shapely.get_parts(in_cells)).clip(0) // SHEET).astype(int).tolist()
        places = {(x, y) for x0, y0, x1, y1 in boxes for x in range(x0, x1 + 1) for y in range(y0, y1 + 1)}
        for corner in np.array(sorted(places)) * SHEET:
            part = in_cells.intersection(shapely.box(*corner, *corner + SHEET))
            if part.area > _BLOCK**2:
                first, last = np.reshape(part.bounds, (2, 2)) / _BLOCK
                first, size = np.floor(first) * _BLOCK, (np.ceil(last) - np.floor(first)).astype(int) * _BLOCK
                yield RasterGrid(int(size[0]), int(size[1]), whole @ Affine.translation(*first.tolist()), self.epsg)

    def _patch(self, photo: LaidPhoto, outline: shapely.Geometry, grid: RasterGrid) -> _Patch:
        camera, ends = photo.camera, grid.cells(shapely.get_coordinates(outline)) / _BLOCK
        most = np.array([grid.width, grid.height]) // _BLOCK
        left, top = np.floor(ends.min(axis=0)).clip(0, most - 1).astype(int)
        right, bottom = np.ceil(ends.max(axis=0)).clip((left + 1, top + 1), most).astype(int)
        corners = np.stack(np.meshgrid(np.arange(left, right + 1), np.arange(top, bottom + 1)), axis=-1) * _BLOCK
        xy_m = photo.from_map(as_complex(grid.metres(corners.reshape(-1, 2))))
        pixels, heights = camera.to_pixels(xy_m) + 0.5, np.hypot(*xy_m.T) / camera.ground.height_m
        size = np.array([camera.photo.width, camera.photo.height])
        inside = (np.minimum(pixels, size - pixels).min(axis=1) / size.min() / _RIM).clip(0, 1)
        merit = inside * (heights < FARTHEST_HEIGHTS) / (1 + heights**2) / _finest_m(camera)
        merit = merit.reshape(corners.shape[:2]) * (_POOR_SHARE if camera.photo.name in self._poor else 1)
        of_blocks = np.nan_to_num(merit[1:, 1:] + merit[1:, :-1] + merit[:-1, 1:] + merit[:-1, :-1])
        return _Patch(photo, (slice(top, bottom), slice(left, right)), pixels.reshape(corners.shape), of_blocks)


def _finest_m(camera: FrameCamera) -> float:
    """What a pixel would cover straight under the camera."""
    return camera.ground.height_m / camera.lens.focal_px[0]


def _outline(photo: LaidPhoto) -> shapely.Geometry:
    reach = shapely.Point(0, 0).buffer(FARTHEST_HEIGHTS * photo.camera.ground.height_m)
    return shapely.transform(photo.camera.footprint().intersection(reach), lambda xy_m: as_pairs(photo.to_map(xy_m)))


def _area_of(grid: RasterGrid) -> shapely.Geometry:
    return shapely.multipoints(grid.metres(np.array([[0, 0], [grid.width, grid.height]]))).envelope


def _draw(canvas: Image.Image, patch: _Patch, opacity: FloatArray, cell_m: float, read: ReadPixels) -> None:
    camera, (rows, columns) = patch.photo.camera, scipy.ndimage.find_objects((opacity > 0).astype(int))[0]
    image = read(camera.photo, _finest_m(camera) / cell_m).convert("RGBA")
    pixels = patch.pixels[rows.start :, columns.start :] * image.size / (camera.photo.width, camera.photo.height)
    quads = np.concatenate([pixels[:-1, :-1], pixels[1:, :-1], pixels[1:, 1:], pixels[:-1, 1:]], axis=-1)
    opacity = opacity[rows, columns]
    mesh = [
        ((x * _BLOCK, y * _BLOCK, (x + 1) * _BLOCK, (y + 1) * _BLOCK), quads[y, x].tolist())
        for y, x in np.argwhere(opacity > 0).tolist()
    ]
    size = opacity.shape[1] * _BLOCK, opacity.shape[0] * _BLOCK
    laid = image.transform(size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
    blend = Image.fromarray((255 * opacity).round().astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    left, top = int(patch.blocks[1].start + columns.start), int(patch.blocks[0].start + rows.start)
    canvas.paste(laid, (left * _BLOCK, top * _BLOCK), ImageChops.multiply(blend, laid.getchannel("A")))
