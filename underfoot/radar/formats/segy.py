"""SEG-Y as radar software writes it: either byte order, and picoseconds where the standard has microseconds."""

import re
import struct
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.fixes import Fixes, usable_fix
from underfoot.radar.formats.gnss import collect_fixes
from underfoot.radar.formats.mapped import MappedTraces
from underfoot.radar.formats.source import Format, Source, checked_samples, count_traces
from underfoot.radar.formats.text import moment
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

_TEXT_BYTES, _FILE_HEADER_BYTES, _TRACE_HEADER_BYTES = 3200, 3600, 240
_IBM_FLOAT = 1
_STORED = {_IBM_FLOAT: "u4", 2: "i4", 3: "i2", 5: "f4", 6: "f8", 8: "i1"}
_LENGTH, _ARC_SECONDS, _DEGREES, _DEGREES_MINUTES_SECONDS = 1, 2, 3, 4  # coordinate units
_FEET = 2
_MOST_POSITIONS = 100_000  # a longer line's headers are sampled
_WIDEST_STEP_M = 5.0
_SEISMIC = re.compile(r"seismic|air ?gun|streamer|vibroseis|hydrophone|dynamite", re.IGNORECASE)
_RADAR = re.compile(r"radar|gpr|antenna|[mg]hz|picosec", re.IGNORECASE)
_PRISM = re.compile(r"prism|radar systems|zond", re.IGNORECASE)
_PRISM_MARK = 0x5555


@dataclass(frozen=True)
class _TraceHeaders:
    order: str
    columns: NDArray  # (headers, 240) bytes
    every: int  # traces from one header to the next

    def __call__(self, at: int, kind: str) -> FloatArray:
        values = self.columns[:, at : at + np.dtype(kind).itemsize].copy().view(self.order + kind)[:, 0]
        return np.nan_to_num(values, nan=0, posinf=0, neginf=0).astype(float)


def read(source: Source) -> list[Radargram]:
    head = source.header_at(0, _FILE_HEADER_BYTES)
    order = ">" if head[3224] == 0 else "<"  # the format code is small, so its empty byte tells
    interval_ps, samples, code = struct.unpack_from(order + "H2xH2xH", head, 3216)
    if code not in _STORED:
        raise InputError("is not SEG-Y that can be read: its sample format is {}, not one of {}", code, list(_STORED))
    stored = np.dtype(order + _STORED[code])
    start = _first_trace(source, head, order, samples)
    own_samples, own_interval_ps = struct.unpack_from(order + "2H", source.header_at(start, _TRACE_HEADER_BYTES), 114)
    samples, interval_ps = checked_samples(samples or own_samples), interval_ps or own_interval_ps
    text = head[:_TEXT_BYTES].decode("latin-1") + head[:_TEXT_BYTES].decode("cp037")  # it may be ASCII or EBCDIC
    if _SEISMIC.search(text) and not _RADAR.search(text):
        raise InputError("is seismic, not radar, by its own text header")

    stride = _TRACE_HEADER_BYTES + samples * stored.itemsize
    traces = count_traces(source, start, stride)
    decode = _from_ibm if code == _IBM_FLOAT else None
    data = MappedTraces(source.path, start + _TRACE_HEADER_BYTES, stride, (traces, samples), stored, decode=decode)
    every = -(-traces // _MOST_POSITIONS)
    columns = data.field(-_TRACE_HEADER_BYTES, f"V{_TRACE_HEADER_BYTES}", every).view("u1")
    headers = _TraceHeaders(order, columns.reshape(-1, _TRACE_HEADER_BYTES), every)
    if not np.isin(headers(114, "u2"), (0, samples)).all():
        raise InputError("has traces that are not {} samples long, as its header states", samples)

    prism = bool(_PRISM.search(text)) or _has_prism_positions(headers)
    fixes = spacing_m = None
    if headers(88, "i2").max() > _LENGTH:
        fixes = _fixes(headers, prism)
    else:
        in_feet = struct.unpack_from(order + "H", head, 3254)[0] == _FEET
        spacing_m = _spacing_m(source, headers, prism, 0.3048 if in_feet else 1.0)
    line = source.line(
        FORMAT.name,
        data,
        Setup(sample_interval_ns=interval_ps / 1000, trace_spacing_m=spacing_m),
        recorded_at=_recorded_at(headers),
        fixes=fixes,
        find_marks=partial(_prism_marks, data) if prism else tuple,
    )
    return [line]


def _first_trace(source: Source, head: bytes, order: str, samples: int) -> int:
    """Before revision 1 the count of extra text headers was unassigned, and may hold anything."""
    revision, extra = struct.unpack_from(order + "H2xh", head, 3500)
    start = _FILE_HEADER_BYTES + max(extra, 0) * _TEXT_BYTES
    return start if revision or source.bytes_at(start + 114, 2) == struct.pack(order + "H", samples) else len(head)


def _from_ibm(words: NDArray) -> FloatArray:
    fraction = np.where(words >> 31, -1.0, 1.0) * (words & 0xFFFFFF)
    return np.ldexp(fraction, 4 * ((words >> 24 & 0x7F).astype(np.int32) - 64) - 24)


def _coordinates(headers: _TraceHeaders, prism: bool) -> FloatArray:
    """(2, headers): X and Y midway between source and receiver, or of whichever of the two is given."""
    kind = "f4" if prism else "i4"
    ends = [np.array([headers(at, kind), headers(at + 4, kind)]) for at in (72, 80)]
    given = [end for end in ends if end.any()] or ends
    scalar = headers(70, "i2")
    return np.mean(given, axis=0) * np.maximum(scalar, 1) / np.maximum(-scalar, 1)


def _spacing_m(source: Source, headers: _TraceHeaders, prism: bool, unit_m: float) -> float | None:
    xy = _coordinates(headers, prism) * unit_m
    if xy.shape[1] < 2 or not np.ptp(xy, axis=1).any():
        return None
    # Over several traces at a time, so that rounded coordinates do not lengthen the line.
    nodes = np.unique(np.linspace(0, xy.shape[1] - 1, xy.shape[1] // 20 + 2).astype(int))
    steps_m = np.hypot(*np.diff(xy[:, nodes])) / np.diff(nodes) / headers.every
    spacing_m = float(np.average(steps_m, weights=np.diff(nodes)))
    if np.percentile(np.abs(steps_m / (spacing_m or 1) - 1), 90) > 0.25:
        source.warnings.add(
            "spacing_unknown", "has unevenly spaced traces, and coordinates in no stated system; it needs a track"
        )
        return None
    scalar = float(headers(70, "i2")[0])
    if spacing_m > _WIDEST_STEP_M and scalar > 1:
        spacing_m /= scalar**2
        source.warnings.add(
            "spacing_assumed",
            "its coordinate scalar of +{:g} is taken to divide, for a step of {:m}",
            scalar,
            spacing_m,
        )
    if spacing_m > _WIDEST_STEP_M:
        source.warnings.add(
            "spacing_unknown", "its coordinates put traces {:m} apart, so the spacing is left unknown", spacing_m
        )
        return None
    return spacing_m


def _has_prism_positions(headers: _TraceHeaders) -> bool:
    """Prism2 writes each longitude twice: as a float where the standard has an integer, and as a double."""
    single, double = headers(72, "f4"), headers(182, "f8").clip(-1e30, 1e30)
    return bool(np.any((np.abs(single) > 1) & np.isclose(single, double, rtol=1e-6)))


def _fixes(headers: _TraceHeaders, prism: bool) -> Fixes:
    unit = headers(88, "i2").max()
    angles = _coordinates(headers, prism)
    if prism:
        precise = np.array([headers(182, "f8"), headers(190, "f8")])
        angles = precise if precise.any() else np.array([headers(72, "f4"), headers(76, "f4")])
    size = np.abs(angles)
    if prism and unit == _ARC_SECONDS:  # degrees and minutes, as in NMEA
        size = size // 100 + size % 100 / 60
    elif unit == _ARC_SECONDS:
        size = size / 3600
    elif unit == _DEGREES_MINUTES_SECONDS:
        size = size // 10_000 + size // 100 % 100 / 60 + size % 100 / 3600
    elif unit != _DEGREES:
        size = size * 0
    lon, lat = np.copysign(size, angles)
    # A position is repeated until the receiver gives the next, and is true only where it first appears.
    fresh = np.flatnonzero(np.r_[True, (lon[1:] != lon[:-1]) | (lat[1:] != lat[:-1])])
    return collect_fixes((index * headers.every, usable_fix(lat[index], lon[index])) for index in fresh.tolist())


def _recorded_at(headers: _TraceHeaders) -> datetime | None:
    return moment(" ".join(f"{headers(at, 'i2')[0]:.0f}" for at in range(156, 166, 2)), "%Y %j %H %M %S")


def _prism_marks(data: MappedTraces) -> tuple[int, ...]:
    return tuple(np.flatnonzero(data.field(236 - _TRACE_HEADER_BYTES, "u2") == _PRISM_MARK).tolist())


FORMAT = Format("SEG-Y", lambda source: source.suffix in (".sgy", ".segy", ".seg"), read)
