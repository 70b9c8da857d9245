"""Radiometric JPEGs, laid out as their makers' are."""

import struct
from datetime import datetime
from io import BytesIO

import numpy as np
from PIL import Image

from tests.aerial import builders as build
from underfoot.simulation.photo_writer import write_photo

APP1, APP3, PIECE = 0xE1, 0xE3, 60_000


def _write(path, picture, marker, pieces, pose=None):
    """The name must be one that DJI gives a thermal frame, such as DJI_0001_T.JPG."""
    write_photo(path, picture.convert("RGB"), pose or build.pose(), 24, datetime(2026, 3, 14, 9, 30))
    jpeg = path.read_bytes()
    segments = b"".join(struct.pack(">BBH", 0xFF, marker, len(piece) + 2) + piece for piece in pieces)
    path.write_bytes(jpeg[:2] + segments + jpeg[2:])
    return path


def _pieces(content):
    return [content[start : start + PIECE] for start in range(0, len(content), PIECE)]


def grey(values):
    return Image.fromarray(((values - values.min()) / (np.ptp(values) or 1) * 255).astype(np.uint8))


def dji_jpeg(path, values, picture=None, pose=None):
    return _write(path, picture or grey(values), APP3, _pieces(values.astype("<u2").tobytes()), pose)


def fff(values, order=">", coding="raw"):
    """`coding` is raw, png, or swapped: a PNG whose bytes are the other way round."""
    pixels = values.astype("<u2").tobytes()
    if coding != "raw":
        stored = values.astype(np.uint16)
        Image.fromarray(stored.byteswap() if coding == "swapped" else stored).save(png := BytesIO(), "PNG")
        pixels = png.getvalue()
    record = struct.pack("<3H26x", 2, *values.shape[::-1]) + pixels
    header = b"FFF\0" + struct.pack(f"{order}16x3I32x", 100, 64, 14)
    entries = bytes(32) + struct.pack(f"{order}H10xII12x", 1, 512, len(record)) + bytes(12 * 32)
    return header + entries + record


def flir_jpeg(path, content, picture):
    pieces = _pieces(content)
    numbered = [b"FLIR\0\1" + bytes([number, len(pieces) - 1]) + piece for number, piece in enumerate(pieces)]
    return _write(path, picture, APP1, numbered)
