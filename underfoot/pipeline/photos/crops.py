"""Pictures of a photo and of the evidence for one sighting."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from underfoot.aerial.camera import camera_of
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.reading import read_pixels
from underfoot.aerial.stills import stretched, usual_range
from underfoot.aerial.thermal import sensor_values
from underfoot.lettering import caption_font
from underfoot.messages import Message, phrase
from underfoot.pipeline.photos.same_spot import SameSpot
from underfoot.pipeline.photos.scanning import Sighting

WIDTH, HEIGHT = 640, 480
BOX, ELSEWHERE = "#ffb000", "#00c8ff"  # a sighting; its spot in another photo
_CIRCLE_SHARE = 0.9  # of the height
_SURROUND = 3.5  # the crop is this many times the box
_MOST_ENLARGEMENT = 3


def crop_jpeg(path: Path, photo: AerialImage, sighting: Sighting) -> bytes:
    """The sighting in its box, with enough ground round it to judge it by, and a scale bar where the scale is known."""
    x0, y0, x1, y1 = sighting.box
    zoom = _zoom(photo, sighting.box)
    whole, middle = np.array([photo.width, photo.height]), np.array([x0 + x1, y0 + y1]) / 2
    size = np.minimum(np.array([WIDTH, HEIGHT]) / zoom, whole)
    corner = (middle - size / 2).clip(0, whole - size)
    image = _on_grey(read_pixels(path, photo, zoom))
    box = np.minimum(np.array([corner, corner + size]) * image.size / whole, image.size).ravel()
    crop = image.resize(tuple((size * zoom).round().astype(int)), Image.Resampling.BICUBIC, tuple(box))
    draw = ImageDraw.Draw(crop)
    outline = (np.array(sighting.box) - np.tile(corner, 2)) * zoom + [-3, -3, 3, 3]
    draw.rectangle(outline.tolist(), outline=BOX, width=2)
    if camera := camera_of(photo):
        ends_m = camera.to_ground(middle + np.array([[0, 0], [1, 0]]))
        _scale_bar(draw, crop.height, float(np.hypot(*(ends_m[1] - ends_m[0]))) / zoom)
    return _jpeg(crop, photo)


def same_spot_jpeg(path: Path, photo: AerialImage, spot: SameSpot, first: AerialImage, box: Sequence[float]) -> bytes:
    """The spot of a box in the `first` photo, as this one shows it, and turned the same way.

    Where the photos were matched it has the scale of the first's crop, and a box. Otherwise it takes in a whole circle.
    """
    zoom, middle = _zoom(first, box), np.array([WIDTH, HEIGHT]) / 2
    if spot.radius_m:
        zoom = min(zoom, _CIRCLE_SHARE * HEIGHT / 2 * spot.pixel_m / spot.radius_m)
    steps = spot.steps / zoom
    corner = spot.pixel + 0.5 - middle @ steps

    def turned(image: Image.Image, **options: Any) -> Image.Image:
        affine = (np.vstack([steps, corner]) * image.size / (photo.width, photo.height)).T.ravel().tolist()
        return image.transform((WIDTH, HEIGHT), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR, **options)

    if (values := sensor_values(path, photo)) is None:
        crop = _on_grey(turned(read_pixels(path, photo, 1 / np.linalg.norm(steps, -2)).convert("RGBA")))
    else:  # The range is that of this ground alone, in which a faint spot shows best.
        near = np.asarray(turned(Image.fromarray(values), fillcolor=np.nan))
        levels, known = stretched(near, *usual_range(near, np.isfinite(near))), np.isfinite(near) * np.uint8(255)
        crop = _on_grey(Image.fromarray(np.dstack([levels, levels, levels, known])))
    draw = ImageDraw.Draw(crop)
    half = spot.radius_m / spot.pixel_m * zoom if spot.radius_m else np.subtract(box[2:], box[:2]) / 2 * zoom + 3
    outline = draw.ellipse if spot.radius_m else draw.rectangle
    for colour, width, spare in (("black", 5, 1), (ELSEWHERE, 3, 0)):
        outline([*(middle - half - spare), *(middle + half + spare)], outline=colour, width=width)
    _scale_bar(draw, HEIGHT, spot.pixel_m / zoom)
    return _jpeg(crop, photo)


def preview_jpeg(path: Path, photo: AerialImage, side: int = 1600) -> bytes:
    """The whole photo, upright and without its tags, no larger than `side` either way."""
    return _jpeg(_on_grey(read_pixels(path, photo, side / max(photo.width, photo.height))), photo)


def _zoom(photo: AerialImage, box: Sequence[float]) -> float:
    x0, y0, x1, y1 = box
    zoom = min(WIDTH / (_SURROUND * (x1 - x0) + 1), HEIGHT / (_SURROUND * (y1 - y0) + 1), _MOST_ENLARGEMENT)
    return max(zoom, min(WIDTH / photo.width, HEIGHT / photo.height, _MOST_ENLARGEMENT))


def _scale_bar(draw: ImageDraw.ImageDraw, height: int, pixel_m: float) -> None:
    if not pixel_m > 0:
        return
    longest_m = pixel_m * WIDTH / 4
    length_m = max(m for step in (1, 2, 5) if (m := step * 10.0 ** math.floor(math.log10(longest_m))) <= longest_m)
    draw.rectangle([10, height - 16, 10 + length_m / pixel_m, height - 10], "white", "black")
    _caption(draw, (10, height - 38), str(Message("", "about {:g} m", length_m)))


def _caption(draw: ImageDraw.ImageDraw, at: tuple[int, int], text: str) -> None:
    draw.text(at, text, "white", caption_font(text), stroke_width=2, stroke_fill="black")


def _on_grey(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "#d0d0d0"), image).convert("RGB")


def _jpeg(image: Image.Image, photo: AerialImage) -> bytes:
    if photo.simulated:
        _caption(ImageDraw.Draw(image), (10, 8), str(phrase("Simulated photo")))
    image.info.clear()
    jpeg = BytesIO()
    image.save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
