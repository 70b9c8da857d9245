"""Sensors & Software: DT1 with its HD header, and its track in GPS or GP2."""

import re
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from underfoot.errors import InputError
from underfoot.geo.fixes import Fixes
from underfoot.radar.formats.gnss import read_nmea
from underfoot.radar.formats.mapped import MappedTraces
from underfoot.radar.formats.source import Format, Source, checked_samples, count_traces
from underfoot.radar.formats.text import Header, metres_per, moment, scaled
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

# Each trace starts with 32 floats. These are the places of those that are used.
TRACE_HEADER_BYTES = 128
NUMBER, POSITION, SAMPLES, SAMPLE_BYTES, SECONDS_OF_DAY, COMMENT_FLAG = 0, 1, 2, 5, 23, 24

_TRACK_TAGS = {
    ".gp2": re.compile(r'^"?(\d{1,12})"?[,;\t](?=.*(?:{kind}))'),
    ".gps": re.compile(r"Trace\s*#\s*(\d{1,12})"),
}


def read(source: Source) -> list[Radargram]:
    header = Header.beside(source, ".hd", "=")
    samples = checked_samples(header.required("NUMBER OF PTS/TRC"))
    first = np.frombuffer(source.header_at(0, TRACE_HEADER_BYTES), "<f4").tolist()
    if first[SAMPLES] not in (samples, 0):
        raise InputError("has {:g} samples a trace, but its header {} states {}", first[SAMPLES], header.name, samples)
    if first[SAMPLE_BYTES] not in (0, 2, 4):
        raise InputError("is not a DT1 file: it states {:g} bytes a sample, not 2 or 4", first[SAMPLE_BYTES])
    stored = np.dtype("<f4" if first[SAMPLE_BYTES] == 4 else "<i2")
    stride = TRACE_HEADER_BYTES + samples * stored.itemsize
    traces = count_traces(source, 0, stride, header.number("NUMBER OF TRACES"))
    if traces > 1 and np.frombuffer(source.bytes_at(stride, TRACE_HEADER_BYTES), "<f4")[SAMPLES] != first[SAMPLES]:
        raise InputError("is damaged: its second trace does not start where the sizes of the first one say")
    data = MappedTraces(source.path, TRACE_HEADER_BYTES, stride, (traces, samples), stored)

    unit_m = metres_per(header.text("POSITION UNITS") or "m", source)
    timed = _is_time_triggered(header)
    setup = Setup(
        sample_interval_ns=scaled(header.number("TOTAL TIME WINDOW"), 1 / samples),
        trace_spacing_m=None if timed else scaled(abs(header.number("STEP SIZE USED") or 0), unit_m),
        antenna_mhz=header.number("NOMINAL FREQUENCY"),
        antenna_separation_m=scaled(header.number("ANTENNA SEPARATION"), unit_m),
    )
    line = source.line(
        FORMAT.name,
        data,
        setup,
        trace_interval_s=header.number("TRACE INTERVAL (S)") if timed else None,
        recorded_at=_recorded_at(header, first[SECONDS_OF_DAY]),
        fixes=_fixes(source),
        simulated=header.simulated,
        find_marks=partial(_marks, data),
    )
    return [line]


def _is_time_triggered(header: Header) -> bool:
    """Such a line still states a step size, which is only the setting that a wheel would have used."""
    if mode := header.text("TRIGGER MODE").lower():
        return mode.startswith(("free", "time"))
    return bool(header.number("TRACE INTERVAL (S)")) and not header.number("ODOMETER CAL (T/M)")


def _recorded_at(header: Header, seconds: float) -> datetime | None:
    day = next(filter(None, (moment(text, "%Y-%m-%d", "%m/%d/%Y", "%Y-%b-%d") for text in header.free_text[:9])), None)
    return day + timedelta(seconds=int(seconds)) if day and 0 <= seconds < 86_400 else day


def _fixes(source: Source) -> Fixes | None:
    found = [
        source.optional(source.side(suffix), partial(read_nmea, trace_tag=tag, first_trace=1))
        for suffix, tag in _TRACK_TAGS.items()
    ]
    return max((fixes for fixes in found if fixes is not None), key=len, default=None)


def _marks(data: MappedTraces) -> tuple[int, ...]:
    return tuple(np.flatnonzero(data.field(4 * COMMENT_FLAG - TRACE_HEADER_BYTES, "<f4") == 1).tolist())


FORMAT = Format("Sensors & Software DT1", lambda source: source.suffix == ".dt1", read, (".hd",), (".gps", ".gp2"))
