"""IDS GeoRadar DT: records of one length, each starting with a four-byte tag. Traces are tagged R."""

import math
import struct
from functools import partial
from typing import NamedTuple

import numpy as np

from underfoot.errors import InputError
from underfoot.radar.formats.mapped import MappedTraces, ScatteredTraces
from underfoot.radar.formats.source import Format, Source, checked_samples, count_traces
from underfoot.radar.formats.text import number, scaled
from underfoot.radar.radargram import Radargram, Traces
from underfoot.radar.setup import Setup

_TAG_BYTES = 4
_MOST_HEADER_RECORDS = 1024
_NUMBER_CHARACTERS = 16
_ANTENNA_CHARACTERS = 3 * _NUMBER_CHARACTERS + 5
_COUNTS = struct.Struct("<12x2i12xi8x")  # of the H record: traces, samples, wheel enabled
_SWEEP_S, _SPACING_M = 3, 6  # among the numbers that follow the counts
_MARK_CODES = (8, 9)


class _Antenna(NamedTuple):
    across_m: float
    along_m: float
    mhz: float | None


def read(source: Source) -> list[Radargram]:
    start_bytes = source.header_at(0, 6)
    record_bytes = int.from_bytes(start_bytes[4:], "little")
    if not start_bytes.startswith(b"V") or record_bytes < _TAG_BYTES + _COUNTS.size:
        raise InputError("is not an IDS DT file: it does not start with a version record")
    records, start = _header_records(source, record_bytes)
    if b"H" not in records:
        raise InputError("has no H record, which gives the sizes of an IDS line")
    stated, samples, wheel = _COUNTS.unpack_from(records[b"H"])
    if _TAG_BYTES + 2 * checked_samples(samples) != record_bytes:
        raise InputError("has a header that states {} samples a trace, but records of {} bytes", samples, record_bytes)
    count = count_traces(source, start, record_bytes, stated)
    mapped = MappedTraces(source.path, start + _TAG_BYTES, record_bytes, (count, samples), "<i2")
    tags = mapped.field(-_TAG_BYTES, "<u2")
    is_trace = tags & 0xFF == ord("R")
    data: Traces = mapped
    if not is_trace.all():
        data = ScatteredTraces(source.path, mapped.offset + np.flatnonzero(is_trace) * record_bytes, samples, "<i2")
        source.warnings.add(
            "records_skipped", "{:,} of its records are not traces, and were passed over", count - data.shape[0]
        )
    marks = tuple(np.flatnonzero(np.isin(tags[is_trace] >> 8, _MARK_CODES)).tolist())

    if source.side(".gec"):
        source.warnings.add("side_file_unused", "its GEC positions are not read; give the track as CSV or GPX")
    numbers = records[b"H"][_COUNTS.size :]
    sender = _antenna(records.get(b"ATX") or records.get(b"ATR", b""))
    receiver = _antenna(records.get(b"ARX") or records.get(b"ATR", b"")[_ANTENNA_CHARACTERS:])
    setup = Setup(
        sample_interval_ns=scaled(_number(numbers, _SWEEP_S), 1e9 / samples),
        trace_spacing_m=_number(numbers, _SPACING_M) if wheel else None,
        antenna_mhz=sender.mhz if sender else None,
        antenna_separation_m=math.dist(sender[:2], receiver[:2]) if sender and receiver else None,
    )
    offset_m = (sender.across_m + receiver.across_m) / 2 if sender and receiver else 0.0
    return [source.line(FORMAT.name, data, setup, offset_m=offset_m, find_marks=partial(tuple, marks))]


def _header_records(source: Source, record_bytes: int) -> tuple[dict[bytes, bytes], int]:
    """Payloads by tag, and where the first trace starts. A tag's padding is not always zero."""
    records: dict[bytes, bytes] = {}
    for start in range(0, _MOST_HEADER_RECORDS * record_bytes, record_bytes):
        if source.header_at(start, 1) == b"R":
            return records, start
        record = source.header_at(start, record_bytes)
        for tag in (b"H", b"ATX", b"ARX", b"ATR"):
            if record.startswith(tag):
                records.setdefault(tag, record[_TAG_BYTES:])
    raise InputError("has no trace among its first {:,} records", _MOST_HEADER_RECORDS)


def _number(payload: bytes, place: int, characters: int = _NUMBER_CHARACTERS) -> float | None:
    text = payload[place * _NUMBER_CHARACTERS :][:characters]
    return number(text.decode("latin-1").strip("\0")) if len(text) == characters else None


def _antenna(payload: bytes) -> _Antenna | None:
    across_m, along_m = _number(payload, 0), _number(payload, 1)
    return None if across_m is None or along_m is None else _Antenna(across_m, along_m, _number(payload, 3, 5))


FORMAT = Format("IDS DT", lambda source: source.suffix == ".dt", read, side_suffixes=(".hdr_dt", ".gec"))
