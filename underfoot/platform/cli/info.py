"""`underfoot info`: what radar files and drone flights hold."""

import json
import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from underfoot.messages import Message, coded
from underfoot.platform.cli._faults import exit_if_failed, print_warnings, printable
from underfoot.platform.cli._flights import print_photo_warnings
from underfoot.platform.cli._info_photos import describe_rest, print_flight
from underfoot.platform.cli._tables import print_table
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import Failure, open_lines

_COLUMNS = {
    "File": "file",
    "Channel": "channel",
    "Format": "format",
    "Traces": "traces",
    "Samples": "samples",
    "Window ns": "time_window_ns",
    "Spacing m": "trace_spacing_m",
    "Length m": "length_m",
    "MHz": "antenna_mhz",
    "Fixes": "fixes",
}
_TEXT_COLUMNS = ("File", "Format")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--trace", type=int, metavar="N", help="Also print this trace's samples. 0 is the first, -1 the last.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, which holds more than the table does.")
def command(paths: tuple[Path, ...], trace: int | None, as_json: bool) -> None:
    """Show what radar files, photos, videos and orthomosaics hold.

    A PATH is a file, a folder or a ZIP; side files are found by themselves.
    """
    with open_lines(paths) as opened:
        flight, opened = describe_rest(paths, opened)
        failures = list(opened.failures)
        described = [_describe(line) for line in opened.lines]
        if trace is not None:
            for line, description in zip(opened.lines, described, strict=True):
                description["trace"] = _samples(line, trace)
                if description["trace"] is None:
                    failures.append(
                        Failure(
                            line.name,
                            Message("no_such_trace", "has no trace {}; its last is {}", trace, line.traces - 1),
                        )
                    )
    if as_json:
        faults = [failure.as_json() for failure in failures]
        click.echo(json.dumps({"lines": described, **flight, "failures": faults, "ignored": opened.ignored}))
    else:
        _print_table(described)
        print_flight(flight)
    print_warnings(opened)
    print_photo_warnings(flight["photos"], () if described else opened.ignored)
    exit_if_failed(failures)


def _describe(line: Radargram) -> dict[str, Any]:
    setup, fixes = line.setup, line.fixes
    return {
        "file": line.name,
        "channel": line.channel,
        "format": line.format,
        "simulated": line.simulated,
        "traces": line.traces,
        "samples": line.samples,
        "sample_interval_ns": setup.sample_interval_ns,
        "time_window_ns": setup.sample_interval_ns and setup.sample_interval_ns * line.samples,
        "trace_spacing_m": setup.trace_spacing_m,
        "length_m": setup.trace_spacing_m and setup.trace_spacing_m * (line.traces - 1),
        "trace_interval_s": line.trace_interval_s,
        "antenna_mhz": setup.antenna_mhz,
        "antenna_separation_m": setup.antenna_separation_m,
        "antenna_height_m": setup.antenna_height_m,
        "offset_m": line.offset_m,
        "origin": line.origin,
        "header_permittivity": line.header_permittivity,
        "recorded_at": line.recorded_at and line.recorded_at.isoformat(),
        "fixes": None if fixes is None else len(fixes),
        "dropped_fixes": None if fixes is None else fixes.dropped,
        "first_fix": {"trace": int(fixes.trace[0]), "lat": fixes.lat[0], "lon": fixes.lon[0]} if fixes else None,
        "marks": line.marks,
        "side_files": [path.name for path in line.files[1:]],
        **coded(line.warnings),
    }


def _samples(line: Radargram, trace: int) -> list[float | None] | None:
    if not -line.traces <= trace < line.traces:
        return None
    trace %= line.traces
    values = line.data.read(trace, trace + 1, np.float64)[0].tolist()
    return [int(value) if value.is_integer() else value if math.isfinite(value) else None for value in values]


def _print_table(described: list[dict[str, Any]]) -> None:
    rows = [list(_COLUMNS)] + [[_cell(description, key) for key in _COLUMNS.values()] for description in described]
    print_table(rows, numbers=_COLUMNS.keys() - _TEXT_COLUMNS)
    for description in described:
        if description.get("trace"):
            click.echo(f"\n{_cell(description, 'file')}, channel {description['channel']}:")
            click.echo(" ".join(map(str, description["trace"])))


def _cell(description: dict[str, Any], key: str) -> str:
    value = description[key]
    if key == "format" and description["simulated"]:
        return f"{value} (simulated)"
    if isinstance(value, float):
        return f"{value:.4g}" if value < 1000 else f"{value:.0f}"
    return "-" if value is None else printable(str(value))
