"""The values that a thermal camera's sensor gave. Higher is warmer. They are relative, and never degrees.

No maker's conversion is open, or has been checked here against the maker's own, and they differ by tens of degrees.
"""

import math
import struct
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from underfoot.aerial.photo import AerialImage
from underfoot.aerial.stills import is_measured, opened_still
from underfoot.aerial.thermal_alignment import aligned
from underfoot.arrays import FloatArray

LARGEST_SIDE = 2048  # No sensor is larger. A larger picture of values is thinned.
_DJI_SENSORS = {2 * width * height: (height, width) for width, height in ((160, 120), (640, 512), (1280, 1024))}
_FLIR_SEGMENT, _FLIR_SEGMENT_HEADER = b"FLIR\0", 8
_FFF_VERSIONS, _FFF_PIXELS, _FFF_HEADER = range(100, 200), 1, 32  # the last of the pixels' record
_MOST_FFF_RECORDS = 1024

Segments = list[tuple[str, bytes]]  # of a JPEG: "APP1" and the like, each with its content


def sensor_values(path: Path, photo: AerialImage) -> FloatArray | None:
    """(rows, columns), upright, over the whole picture; NaN is unknown. None if the file holds only a picture."""
    if photo.kind != "thermal" or photo.at_s is not None:
        return None
    if photo.window:
        return _of_window(path, photo)
    with opened_still(path) as image:
        turns = 0 if image.format == "TIFF" else photo.quarter_turns  # Pillow turns a TIFF upright by itself.
        if image.mode.startswith(("I", "F")):
            step = math.ceil(max(image.size) / LARGEST_SIDE)
            values = np.asarray(image)[::step, ::step]
        else:
            segments = getattr(image, "applist", [])
            if (embedded := _of_flir(segments)) is None and (embedded := _of_dji(segments)) is None:
                return None
            values = aligned(embedded, image)
    return np.rot90(np.where(is_measured(values), values, np.nan).astype(np.float32), -turns)


def _of_window(path: Path, photo: AerialImage) -> FloatArray | None:
    from underfoot.aerial.mosaics import read_values  # GDAL takes long to load.
    from underfoot.aerial.rasters import open_raster

    assert photo.window
    step = math.ceil(max(photo.width, photo.height) / LARGEST_SIDE)
    with open_raster(path) as raster:
        box = *photo.window.origin, photo.width, photo.height
        values, mask = read_values(raster, box, (photo.width // step, photo.height // step))
    # At 8 bits it is a picture, in which black may be the hotter.
    return None if values.dtype == np.uint8 else np.where(mask, values[0], np.nan).astype(np.float32)


def _of_dji(segments: Segments) -> np.ndarray | None:
    """The frame is split over the APP3 segments. The picture may have been enlarged from it."""
    frame = b"".join(content for name, content in segments if name == "APP3")
    return np.frombuffer(frame, "<u2").reshape(_DJI_SENSORS[len(frame)]) if len(frame) in _DJI_SENSORS else None


def _of_flir(segments: Segments) -> np.ndarray | None:
    """A file in FLIR's FFF format is split over APP1 segments. One of its records holds the frame."""
    parts = (content for name, content in segments if name == "APP1" and content.startswith(_FLIR_SEGMENT))
    fff = b"".join(part[_FLIR_SEGMENT_HEADER:] for part in parts)
    if not fff.startswith(b"FFF\0"):
        return None
    order = ">" if struct.unpack_from(">I", fff, 20)[0] in _FFF_VERSIONS else "<"
    index, count = struct.unpack_from(f"{order}II", fff, 24)
    entry = struct.Struct(f"{order}H10xII12x")
    for kind, start, length in entry.iter_unpack(fff[index : index + entry.size * min(count, _MOST_FFF_RECORDS)]):
        if kind == _FFF_PIXELS:
            return _of_flir_record(fff[start : start + length])
    return None


def _of_flir_record(record: bytes) -> np.ndarray | None:
    order = "<" if record.startswith(b"\2") else ">"  # It starts with the bytes in a pixel, in its own order.
    (width, height), content = struct.unpack_from(f"{order}2xHH", record), record[_FFF_HEADER:]
    if not 2 <= min(width, height) <= max(width, height) <= LARGEST_SIDE:
        return None
    if not content.startswith(b"\x89PNG"):
        is_whole = len(content) == 2 * width * height
        return np.frombuffer(content, f"{order}u2").reshape(height, width) if is_whole else None
    png = Image.open(BytesIO(content), formats=["PNG"])
    if png.size != (width, height) or png.mode != "I;16":
        return None
    # Most cameras write its bytes the other way round from PNG's. Read wrongly, the frame is like noise.
    values = np.asarray(png)
    return min(values, values.byteswap(), key=lambda read: np.abs(np.diff(read.astype(np.int32))).sum())
