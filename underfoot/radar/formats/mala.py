"""MALA: RD3 (16-bit) or RD7 (32-bit) with its RAD header, and its track in COR."""

from underfoot.radar.formats.cor import read_cor
from underfoot.radar.formats.headerless import bare_traces, stated_setup
from underfoot.radar.formats.source import Format, Source, checked_channels
from underfoot.radar.formats.text import Header, number
from underfoot.radar.radargram import Radargram

RD3, RD7 = "MALA RD3", "MALA RD7"
_KINDS = {".rd3": (RD3, "<i2"), ".rd7": (RD7, "<i4")}


def read(source: Source) -> list[Radargram]:
    name, stored = _KINDS[source.suffix]
    header = Header.beside(source, ".rad", ":")
    channels = bare_traces(source, header, stored, checked_channels(header.number("NUMBER_OF_CH") or 1))
    timed = header.number("TIME FLAG") == 1 and header.number("DISTANCE FLAG") != 1
    setup = stated_setup(source, header, "ANTENNAS", timed=timed)
    fixes = source.optional(source.side(".cor"), read_cor)
    offsets_m = [number(text) or 0.0 for text in header.text("CH_X_OFFSETS").split()]
    if len(offsets_m) != len(channels):
        offsets_m = [0.0] * len(channels)
        if len(channels) > 1:
            source.warnings.add(
                "offsets_unknown", "its header does not give each channel's sideways offset, so all are taken as 0"
            )
    return [
        source.line(
            name,
            data,
            setup,
            channel=channel,
            offset_m=offsets_m[channel],
            trace_interval_s=header.number("TIME INTERVAL") if timed else None,
            fixes=fixes,
            simulated=header.simulated,
        )
        for channel, data in enumerate(channels)
    ]


FORMAT = Format("MALA RD3/RD7", lambda source: source.suffix in _KINDS, read, (".rad",), (".cor", ".mrk"))
