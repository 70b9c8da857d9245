"""GSSI: DZT, with its track in DZG and marks in DZX."""

import re
from datetime import datetime
from functools import partial

import numpy as np

from underfoot.errors import InputError
from underfoot.radar.formats.antennas import gssi_antenna_mhz
from underfoot.radar.formats.dzx import read_marks
from underfoot.radar.formats.gnss import read_nmea
from underfoot.radar.formats.mapped import MappedTraces
from underfoot.radar.formats.source import SIMULATED, Format, Source, checked_channels, checked_samples, count_traces
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

HEADER_BYTES = 1024  # for each channel
_FIELDS = {
    "tag": ("<u2", 0),
    "data_start": ("<u2", 2),
    "samples": ("<u2", 4),
    "bits": ("<u2", 6),
    "traces_per_s": ("<f4", 10),
    "traces_per_m": ("<f4", 14),
    "window_ns": ("<f4", 26),
    "created": ("<u4", 32),
    "text_start": ("<u2", 44),
    "text_bytes": ("<u2", 46),
    "channels": ("<u2", 52),
    "permittivity": ("<f4", 54),
    "antenna": ("S14", 98),
}
HEADER = np.dtype(_FIELDS)  # type: ignore[call-overload]
RESERVED_SAMPLES = 2  # a counter, then flags

_STORED = {8: ("u1", 128), 16: ("<u2", 32768), 32: ("<i4", 0)}  # type and zero level
_MARK_FLAGS = {1: {0xF0: 0xE8}, 2: {0: 0x6400, 0x8000: 0xE800}}  # by bytes a sample: the usual flag, and a mark's
_DZG_TAG = re.compile(r"\$GSSIS,(\d{1,12})")


def read(source: Source) -> list[Radargram]:
    first = _header(source, 0)
    if first["bits"] not in _STORED:
        raise InputError("is not a DZT file: its header states {} bits a sample, not 8, 16 or 32", first["bits"])
    stored, zero_level = _STORED[first["bits"]]
    samples = checked_samples(int(first["samples"]))
    channels = checked_channels(int(first["channels"]) or 1)
    code = int(first["data_start"])
    start = HEADER_BYTES * (code if code < HEADER_BYTES else channels)
    if start < HEADER_BYTES * channels:
        raise InputError("has a header that puts the samples at byte {}, inside the header itself", start)
    trace_bytes = samples * np.dtype(stored).itemsize
    traces = count_traces(source, start, trace_bytes * channels)
    fixes = source.optional(source.side(".dzg"), partial(read_nmea, trace_tag=_DZG_TAG, first_trace=0))
    listed_marks = source.optional(source.side(".dzx"), read_marks) or []
    text = source.bytes_at(int(first["text_start"]), int(first["text_bytes"]))

    lines = []
    for channel in range(channels):
        own = _header(source, channel)
        offset = start + channel * trace_bytes
        data = MappedTraces(source.path, offset, trace_bytes * channels, (traces, samples), stored, zero_level)
        traces_per_m, traces_per_s = float(first["traces_per_m"]), float(first["traces_per_s"])
        setup = Setup(
            sample_interval_ns=float(own["window_ns"] or first["window_ns"]) / samples,
            trace_spacing_m=1 / traces_per_m if traces_per_m else None,
            antenna_mhz=_antenna_mhz(first, own, channel),
        )
        line = source.line(
            FORMAT.name,
            data,
            setup,
            channel=channel,
            reserved_samples=RESERVED_SAMPLES,
            trace_interval_s=1 / traces_per_s if traces_per_s and not traces_per_m else None,
            header_permittivity=float(own["permittivity"]),
            recorded_at=_moment(int(first["created"])),
            fixes=fixes,
            simulated=SIMULATED.encode() in text,
            find_marks=partial(_marks, data, listed_marks),
        )
        lines.append(line)
    return lines


def _header(source: Source, channel: int) -> np.void:
    return np.frombuffer(source.header_at(channel * HEADER_BYTES, HEADER_BYTES), HEADER, 1)[0]


def _antenna_mhz(first: np.void, own: np.void, channel: int) -> float | None:
    first_name, own_name = (header["antenna"].partition(b"\0")[0].decode("latin-1") for header in (first, own))
    own_mhz = gssi_antenna_mhz(own_name)
    # A dual-frequency antenna may be named once for both its channels, as `300/800D`.
    pair = re.match(r"(\d{3})/(\d{3,4})", first_name)
    if pair and channel < 2 and (own_mhz is None or own_name == first_name):
        return float(pair[channel + 1])
    return own_mhz


def _moment(packed: int) -> datetime | None:
    half_seconds, minute, hour, day, month, year = (
        packed >> shift & (1 << bits) - 1 for shift, bits in ((0, 5), (5, 6), (11, 5), (16, 5), (21, 4), (25, 7))
    )
    try:
        return datetime(1980 + year, month, day, hour, minute, 2 * half_seconds)
    except ValueError:
        return None


def _marks(data: MappedTraces, listed: list[int]) -> tuple[int, ...]:
    marks = {trace for trace in listed if 0 <= trace < data.shape[0]}
    size = np.dtype(data.stored).itemsize
    if size in _MARK_FLAGS:
        flags = data.field(size, data.stored)
        for usual, marked in _MARK_FLAGS[size].items():
            if np.isin(flags, (usual, marked)).mean() > 0.9:  # else the file was re-saved with signal in this sample
                marks.update(np.flatnonzero(flags == marked).tolist())
    return tuple(sorted(marks))


FORMAT = Format("GSSI DZT", lambda source: source.suffix == ".dzt", read, side_suffixes=(".dzg", ".dzx", ".mrk"))
