"""JPEG, TIFF and PNG photos."""

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from underfoot.aerial import limits
from underfoot.aerial.lenses import read_lens
from underfoot.aerial.makers import DJI, read_pose
from underfoot.aerial.photo import AerialImage, Kind
from underfoot.aerial.tags import Tags
from underfoot.errors import InputError
from underfoot.messages import Message, Warnings

SUFFIXES = (".jpg", ".jpeg", ".tif", ".tiff", ".png")
SIMULATED = "Simulated by Underfoot"  # in a photo's description
_SMALLEST_SIDE = 32
_QUARTER_TURNS = {6: 1, 3: 2, 8: 3}  # by EXIF orientation
_THERMAL_NAME = re.compile(r"(DJI_[\d_]+_(T|R|THRM)|IRX_\d+)(_.*)?", re.IGNORECASE)
_THERMAL_WORDS = re.compile(r"flir|infrared|thermal|lwir|^XT[2S]?$", re.IGNORECASE)
_LARGEST_THERMAL_PIXELS = 1280 * 1024
_WHITES = (1, 255, 1023, 4095, 16_383, 65_535)
_DARKEST_TOP = 0.6  # the brightest ground is shown at least at this share of white
_HOLE = -999
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, OverflowError, struct.error)


def read_still(path: Path, name: str) -> AerialImage:
    """Read a photo's tags. Damage further in shows only when its pixels are read."""
    with opened_still(path) as image:
        tags, notes = Tags(image), Warnings()
        if tags.is_damaged:
            notes.add("tags_damaged", "has damaged XMP tags, which were not used")
        turns = _QUARTER_TURNS.get(round(tags.number("Orientation") or 1), 0)
        # Pillow turns a TIFF upright by itself.
        stored = image.size[::-1] if turns % 2 and image.format == "TIFF" else image.size
        width, height = stored[::-1] if turns % 2 else stored
        kind = _kind(tags, image, path)
        make, model = tags.text("Make"), tags.text("Model")
        pose, lens = read_pose(tags, notes), read_lens(tags, stored, kind, notes)
        camera = model if model.startswith(make) else f"{make} {model}".strip()
        simulated = SIMULATED in tags.text("ImageDescription")
    return AerialImage(
        name, width, height, kind, pose, lens, tags.taken_at(), camera, turns, simulated=simulated, warnings=(*notes,)
    )


def still_pixels(path: Path, photo: AerialImage, size: tuple[int, int]) -> Image.Image:
    """Upright, and at least of that size. A JPEG is decoded no larger than it need be."""
    with opened_still(path) as image:
        image.draft("RGB", size[::-1] if photo.quarter_turns % 2 else size)
        turns = 0 if image.format == "TIFF" else photo.quarter_turns
        image.load()
        if image.mode.startswith(("I", "F")):
            values = np.asarray(image)
            image = Image.fromarray(stretched(values, *usual_range(values, is_measured(values))))
        image = image if image.mode == "RGB" else image.convert("RGB")
        return image.rotate(-90 * turns, expand=True) if turns else image


def usual_range(values: np.ndarray, holds_data: np.ndarray, *, is_colour: bool = False) -> tuple[float, float]:
    """Of (..., rows, columns) measurements, those to show as black and as white, by the pixels that hold data.

    Colour keeps its black, and its white unless it is dark, so that it looks as it would at 8 bits.
    """
    if not (sample := _as_floats(values[..., holds_data])).size:
        return 0, 0
    low, high = np.percentile(sample, [0.5, 99.5]).tolist()
    if is_colour:
        white = next((white for white in _WHITES if high <= 1.05 * white), high)
        return 0, min(white, high / _DARKEST_TOP)
    return low, high


def stretched(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Measurements as levels."""
    levels = (np.nan_to_num(_as_floats(values), nan=low).clip(low, high) - low) * (255 / ((high - low) or 1))
    return levels.round().clip(0, 255).astype(np.uint8)


def _as_floats(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def is_measured(values: np.ndarray) -> np.ndarray:
    """(rows, columns). Exporters mark holes with NaN, -9999 or the like, and do not always say so."""
    return np.logical_and.reduce(((values > _HOLE) & (values < 1e30)).reshape(-1, *values.shape[-2:]))


@contextmanager
def opened_still(path: Path) -> Iterator[Image.Image]:
    too_large = Message(
        "invalid", "is larger than the limit of {} million pixels for one photo", limits.MAX_PHOTO_PIXELS // 10**6
    )
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file, formats=("JPEG", "TIFF", "PNG"))
            if image.width * image.height > limits.MAX_PHOTO_PIXELS:
                raise InputError(too_large)
            if min(image.size) < _SMALLEST_SIDE:
                raise InputError("is only {} by {} pixels", image.width, image.height)
            yield image
        except InputError:
            raise
        except Image.DecompressionBombError as error:
            raise InputError(too_large) from error
        except _DAMAGE as error:
            raise InputError("is not a JPEG, TIFF or PNG photo, or is damaged or cut off") from error


def _kind(tags: Tags, image: Image.Image, path: Path) -> Kind:
    """A thermal frame bears the aircraft's model name, and older ones do not say which lens took them."""
    source, band = tags.text("ImageSource", ""), tags.text("BandName", "")
    if _THERMAL_WORDS.search(source) or _THERMAL_WORDS.search(band):
        return "thermal"
    if image.width * image.height <= _LARGEST_THERMAL_PIXELS and not source:
        named = _THERMAL_NAME.fullmatch(path.stem) or any(
            _THERMAL_WORDS.search(tags.text(name)) for name in ("Make", "Model", "Software")
        )
        is_drone = tags.text("GimbalPitchDegree", DJI) or tags.text("Make").startswith(("DJI", "Autel", "Skydio"))
        if named or (is_drone and image.width * 4 == image.height * 5):  # no visible-light sensor is 5 by 4
            return "thermal"
    if band and len(image.getbands()) == 1:
        return "multispectral"
    return "thermal" if image.mode.startswith(("I", "F")) else "visible"
