"""Simulated lines as vendor files. Each writer streams its blocks, and says in the file that it is simulated.

A block is (traces, samples), with values from -1 to 1. A line with no trace spacing is written as time-triggered.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

import numpy as np
import pynmea2

from underfoot.arrays import FloatArray, IntArray
from underfoot.geo.fixes import ERROR_BY_QUALITY_M, STANDALONE, Fixes
from underfoot.radar.formats import dt1, dzt
from underfoot.radar.formats.source import SIMULATED
from underfoot.radar.setup import Setup

FULL_SCALE = 32767
_TRACES_PER_S = 100.0
_START = datetime(2000, 1, 1)  # an instrument whose clock was never set
_DZT_TEXT_START = 512


def write_dzt(path: Path, blocks: Iterable[FloatArray], setup: Setup, fixes: Fixes | None = None) -> None:
    """A 16-bit DZT and its DZG. The first two samples of each trace become its counter and flags."""
    samples, blocks = _peek(blocks)
    header = np.zeros(1, dzt.HEADER)
    values = {
        "tag": 0x00FF,
        "data_start": dzt.HEADER_BYTES,
        "samples": samples,
        "bits": 16,
        "traces_per_s": _TRACES_PER_S,
        "traces_per_m": 1 / setup.trace_spacing_m if setup.trace_spacing_m else 0,
        "window_ns": _interval_ns(setup) * samples,
        "text_start": _DZT_TEXT_START,
        "text_bytes": len(SIMULATED),
        "channels": 1,
        "antenna": f"{setup.antenna_mhz:.0f}MHz" if setup.antenna_mhz else "none",
    }
    for name, value in values.items():
        header[name] = value
    with path.open("wb") as file:
        file.write((header.tobytes().ljust(_DZT_TEXT_START, b"\0") + SIMULATED.encode()).ljust(dzt.HEADER_BYTES, b"\0"))
        for traces, counts in _numbered_counts(blocks):
            stored = counts.view("<u2") ^ 0x8000
            stored[:, 0], stored[:, 1] = traces % 0x10000, 0
            stored.tofile(file)
    if fixes is not None:
        _write_side(path, ".DZG", (f"$GSSIS,{fix[0]},-1\n{_gga(*fix)}\n" for fix in _rows(fixes)))


def write_dt1(path: Path, blocks: Iterable[FloatArray], setup: Setup, fixes: Fixes | None = None) -> None:
    """A 16-bit DT1, its HD and its GPS."""
    samples, blocks = _peek(blocks)
    step_m, total = setup.trace_spacing_m or 0, 0
    with path.open("wb") as file:
        for traces, counts in _numbered_counts(blocks):
            headers = np.zeros((len(traces), dt1.TRACE_HEADER_BYTES // 4), "<f4")
            headers[:, dt1.NUMBER], headers[:, dt1.POSITION] = traces + 1, traces * step_m
            headers[:, dt1.SAMPLES], headers[:, dt1.SAMPLE_BYTES] = samples, 2
            np.hstack([headers.view("<i2"), counts]).tofile(file)
            total += len(traces)
    values = {
        "NUMBER OF TRACES": total,
        "NUMBER OF PTS/TRC": samples,
        "TIMEZERO AT POINT": 1,
        "TOTAL TIME WINDOW": _interval_ns(setup) * samples,
        "STARTING POSITION": 0,
        "FINAL POSITION": (total - 1) * step_m,
        "STEP SIZE USED": step_m,
        "POSITION UNITS": "m",
        "NOMINAL FREQUENCY": setup.antenna_mhz or 0,
        "ANTENNA SEPARATION": setup.antenna_separation_m or 0,
        "SURVEY MODE": "Reflection",
        **({} if step_m else {"TRACE INTERVAL (s)": 1 / _TRACES_PER_S}),
    }
    keyed = (f"{key:<18} = {value}" for key, value in values.items())
    _write_side(path, ".HD", ["1234", SIMULATED, f"{_START:%Y-%m-%d}", *keyed])
    if fixes is not None:
        records = (f"Trace #{fix[0] + 1} at position {fix[0] * step_m:.6f}\n{_gga(*fix)}" for fix in _rows(fixes))
        _write_side(path, ".GPS", records)


def write_rd3(path: Path, blocks: Iterable[FloatArray], setup: Setup, fixes: Fixes | None = None) -> None:
    """An RD3, its RAD and its COR. A COR cannot say that a fix is better than a standalone one."""
    samples, blocks = _peek(blocks)
    step_m, total = setup.trace_spacing_m or 0, 0
    with path.open("wb") as file:
        for traces, counts in _numbered_counts(blocks):
            counts.tofile(file)
            total += len(traces)
    values = {
        "SAMPLES": samples,
        "FREQUENCY": 1000 / _interval_ns(setup),
        "DISTANCE FLAG": int(bool(step_m)),
        "TIME FLAG": int(not step_m),
        "TIME INTERVAL": 0 if step_m else 1 / _TRACES_PER_S,
        "DISTANCE INTERVAL": step_m,
        "ANTENNAS": f"{setup.antenna_mhz:g} MHz" if setup.antenna_mhz else "unknown",
        "ANTENNA SEPARATION": setup.antenna_separation_m or 0,
        "COMMENT": SIMULATED,
        "TIMEWINDOW": _interval_ns(setup) * samples,
        "LAST TRACE": total,
        "START POSITION": 0,
        "STOP POSITION": total * step_m,
    }
    _write_side(path, ".RAD", (f"{key}:{value}" for key, value in values.items()))
    if fixes is not None:
        _write_side(path, ".COR", (_cor_row(*fix) for fix in _rows(fixes)))


def _interval_ns(setup: Setup) -> float:
    if not setup.sample_interval_ns:
        raise ValueError("a vendor file needs a sample interval")
    return setup.sample_interval_ns


def _peek(blocks: Iterable[FloatArray]) -> tuple[int, Iterable[FloatArray]]:
    """Samples a trace, and the blocks again."""
    rest = iter(blocks)
    first = next(rest)
    return first.shape[1], chain([first], rest)


def _numbered_counts(blocks: Iterable[FloatArray]) -> Iterator[tuple[IntArray, IntArray]]:
    done = 0
    for block in blocks:
        yield np.arange(done, done + len(block)), np.rint(np.clip(block, -1, 1) * FULL_SCALE).astype("<i2", order="C")
        done += len(block)


def _write_side(data_file: Path, suffix: str, lines: Iterable[str]) -> None:
    path = data_file.with_suffix(suffix if data_file.suffix.isupper() else suffix.lower())
    with path.open("w", encoding="ascii", newline="\r\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _rows(fixes: Fixes) -> Iterator[tuple[int, float, float, float]]:
    traces = np.rint(fixes.trace).astype(int)
    return zip(traces.tolist(), fixes.lat.tolist(), fixes.lon.tolist(), fixes.accuracy_m.tolist(), strict=True)


def _clock(trace: int) -> datetime:
    return _START + timedelta(seconds=trace / _TRACES_PER_S)


def _gga(trace: int, lat: float, lon: float, accuracy_m: float) -> str:
    quality = next((quality for quality in (STANDALONE, 2, 5) if ERROR_BY_QUALITY_M[quality] <= accuracy_m), 4)
    position = (_degrees_minutes(lat, 2), "NS"[lat < 0], _degrees_minutes(lon, 3), "EW"[lon < 0])
    grade = (str(quality), "12", f"{accuracy_m / ERROR_BY_QUALITY_M[quality]:.2f}")
    return str(pynmea2.GGA("GP", "GGA", (f"{_clock(trace):%H%M%S}", *position, *grade, "0.0", "M", "0.0", "M", "", "")))


def _degrees_minutes(degrees: float, digits: int) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:0{digits}.0f}{minutes:010.7f}"


def _cor_row(trace: int, lat: float, lon: float, accuracy_m: float) -> str:
    position = f"{abs(lat):.10f}\t{'NS'[lat < 0]}\t{abs(lon):.10f}\t{'EW'[lon < 0]}"
    dilution = accuracy_m / ERROR_BY_QUALITY_M[STANDALONE]
    return f"{trace + 1}\t{_clock(trace):%Y-%m-%d\t%H:%M:%S}\t{position}\t0.000\tM\t{dilution:.3f}"
