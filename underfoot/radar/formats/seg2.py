"""US Radar: one SEG-2 file for each channel (RAD, RA1, RA2), and one GPS track for them all."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from underfoot.errors import InputError
from underfoot.geo.fixes import Fixes, usable_fix
from underfoot.radar import limits
from underfoot.radar.formats.gnss import collect_fixes
from underfoot.radar.formats.mapped import ScatteredTraces
from underfoot.radar.formats.source import Format, Source, checked_samples, within
from underfoot.radar.formats.text import Header, metres_per, number, scaled, text_lines
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

_SIGNATURE = b"\x55\x3a"
_FIXED_BYTES = 32  # of the file's header and of each trace's, before their strings
_TRACE_HEADER = struct.Struct("<HH4xIB")
_TRACE_SIGNATURE = 0x4422
_STORED = {1: "<i2", 2: "<i4", 4: "<f4", 5: "<f8"}
_SUFFIX = re.compile(r"\.(ra[d\d]|se?g2?|dat)")
_SLOWEST_RADAR_S = 1e-6


class _Trace(NamedTuple):
    offset: int  # of its first sample
    samples: int
    stored: str
    marked: bool


def sniff(source: Source) -> bool:
    """By content, because a `.rad` is also the text header of a MALA line."""
    if re.fullmatch(r"\.ra\d", source.suffix):
        return True
    return bool(_SUFFIX.fullmatch(source.suffix)) and source.starts_with(_SIGNATURE)


def read(source: Source) -> list[Radargram]:
    signature, table_bytes, stated = struct.unpack_from("<2s2xHH", source.header_at(0, _FIXED_BYTES))
    if signature != _SIGNATURE:
        raise InputError("is not a US Radar file: it does not start as SEG-2 does")
    if not 0 < 4 * stated <= table_bytes:
        raise InputError("has a header that states {:,} traces, but has room to list {:,}", stated, table_bytes // 4)
    pointers = np.frombuffer(source.header_at(_FIXED_BYTES, 4 * stated), "<u4").tolist()
    strings_start = _FIXED_BYTES + table_bytes
    traces = list(_whole_traces(source, pointers, strings_start))
    if not traces:
        raise InputError("holds no whole trace: it is cut off, or its header is wrong")
    if len(traces) < stated:
        source.warnings.add("cut_off", "is cut off or damaged: {:,} of its {:,} traces were read", len(traces), stated)
    header = _strings(source, strings_start, pointers[0])
    first_trace = _strings(source, pointers[0] + _FIXED_BYTES, traces[0].offset)
    standard_s = first_trace.number("SAMPLE_INTERVAL") or header.number("SAMPLE_INTERVAL")
    if standard_s and standard_s > _SLOWEST_RADAR_S:
        raise InputError("is seismic, not radar: its samples are {:g} s apart", standard_s)

    timed = header.text("SPR_TRIGGER_MODE").upper().startswith("TIME")
    unit_m = metres_per(header.text("UNITS") or "m", source)
    setup = Setup(
        sample_interval_ns=scaled(header.number("SPR_SAMPLING_INTERVAL"), 1e-3) or scaled(standard_s, 1e9),
        # The wheel's step is in metres in the files seen; whether it follows other units is not known.
        trace_spacing_m=header.number("SPR_SHAFT_INTERVAL") if unit_m == 1 and not timed else None,
    )
    if unit_m not in (1, None):
        source.warnings.add("spacing_unknown", "was not recorded in metres, so its trace spacing must be entered")
    offsets = np.array([trace.offset for trace in traces])
    line = source.line(
        FORMAT.name,
        ScatteredTraces(source.path, offsets, traces[0].samples, traces[0].stored),
        setup,
        channel=int(within(header.number("SPR_CHANNEL_NUM"), 0, limits.MAX_CHANNELS) or 0),
        header_permittivity=header.number("SPR_MEDIUM_DIELECTRIC"),
        fixes=source.optional(source.side(".gps"), _read_track),
        find_marks=partial(tuple, [index for index, trace in enumerate(traces) if trace.marked]),
    )
    return [line]


def _whole_traces(source: Source, pointers: list[int], end: int) -> Iterator[_Trace]:
    """Up to the first trace that is missing, overlaps the one before it, or differs from it in kind."""
    kind = None
    with source.path.open("rb") as file:
        for pointer in pointers:
            if not end <= pointer <= source.size - _FIXED_BYTES:
                return
            file.seek(pointer)
            signature, header_bytes, samples, code = _TRACE_HEADER.unpack_from(file.read(_FIXED_BYTES))
            kind = kind or (samples, code)
            if signature != _TRACE_SIGNATURE or header_bytes < _FIXED_BYTES or (samples, code) != kind:
                return
            if code not in _STORED:
                raise InputError("stores its samples in SEG-2 format {}, which cannot be read", code)
            end = pointer + header_bytes + checked_samples(samples) * np.dtype(_STORED[code]).itemsize
            if end > source.size:
                return
            marked = re.search(rb"SPR_MARKER 0*[1-9]", file.read(header_bytes - _FIXED_BYTES))
            yield _Trace(pointer + header_bytes, samples, _STORED[code], bool(marked))


def _strings(source: Source, start: int, stop: int) -> Header:
    """`KEY value` strings, each after a count of its bytes that includes the count."""
    block = source.bytes_at(start, min(stop - start, limits.MAX_HEADER_BYTES))
    strings, at = [], 0
    while (length := int.from_bytes(block[at : at + 2], "little")) > 2:
        strings.append(block[at + 2 : at + length].decode("latin-1").strip("\0"))
        at += length
    return Header.parse(source.path.name, strings, " ")


def _read_track(path: Path) -> Fixes:
    """Rows of: row number, 1-based trace, latitude, longitude, height and, it seems, the dilution of precision."""
    lines = text_lines(path, limits.MAX_TRACK_BYTES)
    rows = (re.split("[;\t]" if re.search("[;\t]", line) else ",", line.replace('"', "")) for line in lines)
    values = ([*map(number, row[:6]), None, None, None, None] for row in rows if len(row) > 1)
    return collect_fixes(
        (int(row[1]) - 1, usable_fix(row[2], row[3], dilution=row[5])) for row in values if row[1] is not None
    )


FORMAT = Format("US Radar SEG-2", sniff, read, side_suffixes=(".gps",))
