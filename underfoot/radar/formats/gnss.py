"""Satellite fixes from side files. A record with no usable fix is dropped and counted."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from underfoot.geo.fixes import Fix, Fixes
from underfoot.geo.nmea import SENTENCE, kind_of, parse_sentence
from underfoot.geo.restarts import restarts_in
from underfoot.radar import limits
from underfoot.radar.formats.text import text_lines

_NO_FIX = (np.nan,) * 4


def collect_fixes(records: Iterable[tuple[int, Fix | None]]) -> Fixes:
    """Fixes from (0-based trace, fix) pairs. Where the numbers start again, `Source.line` joins the pieces."""
    values, count = array("d"), 0
    for trace, fix in records:
        count += 1
        if 0 <= trace <= limits.MAX_TRACES:
            values.extend((trace, *(fix or _NO_FIX)))
    rows = np.frombuffer(values).reshape(-1, 5)
    is_fix = np.isfinite(rows[:, 1])
    traces, lat, lon, accuracy_m, elevation_m = rows[is_fix].T.copy()
    fixes = Fixes(traces, lon, lat, accuracy_m, count - len(traces), elevation_m=elevation_m)
    return replace(fixes, unjoined=(rows[:, 0].copy(), is_fix)) if len(restarts_in(rows[:, 0])) else fixes.in_order()


def read_nmea(path: Path, trace_tag: re.Pattern[str], first_trace: int) -> Fixes:
    """A log in which `trace_tag` gives the number of the trace at which the sentences after it arrived.

    GGA says more of a fix's quality, so RMC is used only in a log that has none. A tag may hold "{kind}", for either.
    """
    has_gga = any("GGA," in line.upper() for line in text_lines(path, limits.MAX_TRACK_BYTES))
    tagged = _tagged_fixes(path, trace_tag, "GGA" if has_gga else "RMC")
    return collect_fixes((trace - first_trace, fix) for trace, fix in tagged)


def _tagged_fixes(path: Path, trace_tag: re.Pattern[str], kind: str) -> Iterator[tuple[int, Fix | None]]:
    """The first usable fix after each tag. Later ones may belong to a trace whose tag was lost."""
    trace, fix = None, None
    tokens = re.compile(f"{trace_tag.pattern.replace('{kind}', kind)}|{SENTENCE}", re.IGNORECASE)
    for line in text_lines(path, limits.MAX_TRACK_BYTES):
        for token in tokens.finditer(line):
            if token[1] is None:
                fix = fix or (parse_sentence(token[0]).fix if kind_of(token[0]) == kind else None)
                continue
            if trace is not None:
                yield trace, fix
            trace, fix = int(token[1]), None
    if trace is not None:
        yield trace, fix
