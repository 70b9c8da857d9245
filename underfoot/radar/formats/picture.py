"""B-scans saved as PNG, JPEG or TIFF: a column is a trace. A picture states no scale."""

import struct
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.messages import Message, phrase
from underfoot.radar import limits
from underfoot.radar.formats.colour_scales import GREY, find_scale
from underfoot.radar.formats.margins import data_area, thinned
from underfoot.radar.formats.source import Format, Source
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_SMALLEST_SIDE = 8
_EXIF_DETAILS, _EXPOSURE_TIME, _APERTURE = 0x8769, 0x829A, 0x829D
_GEO_KEYS = 34735
_PHOTOGRAPH = phrase("looks like a photograph or a drawing, not a radar picture")
_DECODING = Lock()  # one picture at a time bounds the memory


class _NotRadar(InputError):
    code = "not_a_radar_picture"


@dataclass(frozen=True, eq=False)
class _Picture:
    levels: NDArray  # (rows, columns), inside the margins
    zero_level: float
    origin: tuple[int, int]
    warning: Message | None


@dataclass(frozen=True)
class _PictureTraces:
    """Decoded when read, so that a folder of pictures is never in memory at once."""

    path: Path
    shape: tuple[int, int]

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        picture = _picture(self.path)
        block = picture.levels[:, start:stop].T.astype(dtype, order="C")
        block -= picture.zero_level
        return block


def is_map(source: Source) -> bool:
    """A GeoTIFF: a terrain model or an orthomosaic. Only the tags are read, since Pillow opens few such files."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    if not source.starts_with(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return False
    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            tags = ImageFileDirectory_v2(file.read(16 if source.starts_with(b"II+") else 8))
            file.seek(tags.next)
            tags.load(file)
        except (OSError, ValueError, SyntaxError, OverflowError, struct.error):
            return False
    return _GEO_KEYS in tags


def read(source: Source) -> list[Radargram]:
    picture = _picture(source.path)
    if picture.warning:
        source.warnings.append(picture.warning)
    data = _PictureTraces(source.path, picture.levels.T.shape)
    return [source.line(FORMAT.name, data, Setup(), is_picture=True, origin=picture.origin)]


def _picture(path: Path) -> _Picture:
    with _DECODING:
        status = path.stat()
        return _decode(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _decode(path: Path, _version: object) -> _Picture:
    pixels = _pixels(path)
    full_scale = 255.0 if pixels.dtype == np.uint8 else float(pixels.max()) - float(pixels.min())
    rows, columns = data_area(pixels, full_scale)
    pixels = pixels[rows, columns]
    scale = GREY if pixels.shape[2] == 1 else find_scale(thinned(pixels, 192))
    if scale is None:
        raise _NotRadar("its colours do not lie along one colour scale", about=_PHOTOGRAPH)
    levels = pixels[:, :, 0] if pixels.shape[2] == 1 else scale.levels(pixels)
    sample = thinned(levels, 512).astype(float)
    if np.ptp(levels) == 0:
        raise _NotRadar("is a picture of one plain colour")
    if _is_patchy(sample, strict=not scale.is_certain):
        raise _NotRadar("it has broad patches of light and dark, where echoes swing about one level", about=_PHOTOGRAPH)
    warning = None
    if scale.name != GREY.name:
        which = (
            Message("", "the {} colour scale", scale.name)
            if scale.name
            else phrase("a colour scale worked out from its own colours")
        )
        warning = Message(
            "colour_scale_assumed", "was read with {}; a picture does not say which end is positive", which
        )
    return _Picture(levels, float(np.median(sample)), (columns.start, rows.start), warning)


def _is_patchy(levels: FloatArray, *, strict: bool) -> bool:
    """Whether broad blocks differ much, and differ side by side. Over a few periods a trace averages to nothing."""
    bands = np.array_split(levels, 4)
    blocks = np.array([[block.mean() for block in np.array_split(band, 8, axis=1)] for band in bands])
    overall, sideways = np.array([blocks.std(), np.sqrt(blocks.var(axis=1).mean())]) / (levels.std() or 1)
    if strict:
        return bool(overall > 0.6 or (overall > 0.4 and sideways > 0.12))
    return bool(overall > 0.6 and sideways > 0.25)


def _pixels(path: Path) -> NDArray:
    """(rows, columns, 1 or 3), in the file's own depth if it is grey."""
    from PIL import Image

    too_large = Message("invalid", "is larger than the limit of {} million pixels", limits.MAX_PICTURE_PIXELS // 10**6)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("PNG", "JPEG", "TIFF")) as image:
            if image.width * image.height > limits.MAX_PICTURE_PIXELS:
                raise InputError(too_large)
            if min(image.size) < _SMALLEST_SIDE or image.height > limits.MAX_SAMPLES:
                raise _NotRadar("is {} by {} pixels, which no radar picture is", image.width, image.height)
            if {_EXPOSURE_TIME, _APERTURE} & image.getexif().get_ifd(_EXIF_DETAILS).keys():
                raise _NotRadar("is a photograph, not a radar picture: it holds a camera's exposure settings")
            return _in_strips(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, OverflowError, struct.error) as error:
        raise _NotRadar("is not a PNG, JPEG or TIFF picture, or is damaged or cut off") from error


def _in_strips(image: Any) -> NDArray:
    """Converted a strip at a time, because each conversion copies what it is given."""
    step = max(1_000_000 // image.width, 1)
    pixels = np.empty(0)
    for top in range(0, image.height, step):
        strip = _plain(image.crop((0, top, image.width, min(top + step, image.height))))
        if top == 0:
            pixels = np.empty((image.height, *strip.shape[1:]), strip.dtype)
        pixels[top : top + step] = strip
    return pixels


def _plain(image: Any) -> NDArray:
    """Grey levels or RGB. What is transparent shows as white paper."""
    from PIL import Image

    if image.mode.startswith(("I", "F", "L")) and image.mode not in ("LA", "LAB"):
        return np.nan_to_num(np.asarray(image), nan=0, posinf=0, neginf=0)[:, :, None]
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


FORMAT = Format("B-scan picture", lambda source: source.suffix in _SUFFIXES, read)
