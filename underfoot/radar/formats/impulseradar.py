"""ImpulseRadar: an IPRB and its IPRH header for each channel, and one COR track for all the channels of a line."""

import re
from functools import partial

from underfoot.errors import InputError
from underfoot.radar.formats.cor import read_cor
from underfoot.radar.formats.headerless import bare_traces, stated_setup
from underfoot.radar.formats.source import Format, Source
from underfoot.radar.formats.text import Header, moment
from underfoot.radar.radargram import Radargram

_STORED = {16.0: "<i2", 32.0: "<i4"}
_CHANNEL_FILE = re.compile(r"(.+_\d+)_(A?)(\d{1,2})", re.IGNORECASE)  # _A01 counts from 1, and _0 from 0


def read(source: Source) -> list[Radargram]:
    header = Header.beside(source, ".iprh", ":")
    bits = header.required("DATA VERSION")
    if bits not in _STORED:
        raise InputError("its header {} states {:g} bits a sample, not 16 or 32", header.name, bits)
    (data,) = bare_traces(source, header, _STORED[bits])
    timed = header.text("TRIG SOURCE").lower() == "time"
    parts = _CHANNEL_FILE.fullmatch(source.path.stem)
    track = source.side(".cor") or (source.side(".cor", stem=parts[1]) if parts else None)
    line = source.line(
        FORMAT.name,
        data,
        stated_setup(source, header, "ANTENNA", timed=timed),
        channel=max(int(parts[3]) - bool(parts[2]), 0) if parts else 0,
        offset_m=header.number("CH_X_OFFSET") or 0.0,
        trace_interval_s=header.number("TIME INTERVAL") if timed else None,
        recorded_at=moment(f"{header.text('DATE')} {header.text('START TIME')}", "%Y-%m-%d %H:%M:%S"),
        fixes=source.optional(track, partial(read_cor, ends_in_quality=True)),
        simulated=header.simulated,
    )
    return [line]


FORMAT = Format("ImpulseRadar IPRB", lambda source: source.suffix == ".iprb", read, (".iprh",), (".cor", ".mrk"))
