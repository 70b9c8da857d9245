"""The part of `underfoot detect` that is for radar lines."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from underfoot.detectors.catalogue import Detector
from underfoot.platform.cli._faults import print_warnings, printable
from underfoot.platform.cli._tables import print_table, shown
from underfoot.radar.reading import Failure, open_lines
from underfoot.radar.setup import Setup
from underfoot.walking import failing_alone

CSV_COLUMNS = (
    *("source", "channel", "label", "score", "position_m", "start_m", "end_m"),
    *("depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "velocity_source"),
    *("lon", "lat", "uncertainty_m", "trace", "simulated", "reason"),
)


def detect_lines(
    paths: Sequence[Path],
    detectors: Sequence[Detector],
    threshold: float | None,
    length_m: float | None,
    time_window_ns: float | None,
    known_depth: Sequence[tuple[float, float]],
    **entered: float | None,
) -> tuple[dict[str, list[dict[str, Any]]], list[Failure]]:
    from underfoot.pipeline.lines.findings import describe_lines
    from underfoot.pipeline.lines.searching import search_line

    searched = []
    with open_lines(paths) as opened:
        is_hidden = not sys.stderr.isatty() or len(opened.lines) < 2
        with click.progressbar(opened.lines, file=sys.stderr, hidden=is_hidden) as lines:
            for line in lines:
                sized = Setup(
                    time_window_ns and time_window_ns / line.samples, length_m and length_m / max(line.traces - 1, 1)
                )
                setup = Setup(**entered).overridden_by(sized)
                with failing_alone(line.name, opened.failures):
                    searched.append(search_line(line, detectors, setup, known_depth, threshold))
    print_warnings(opened)
    return describe_lines(searched), opened.failures


def print_findings(result: dict[str, list[dict[str, Any]]], *, rows: bool) -> None:
    table = [("File", "Finding", "Score", "Where", "Depth m", "Velocity m/ns")]
    tiers = [("", result["findings"]), ("possible ", result["possible"])] if rows else []
    for tier, found in ((tier, found) for tier, some in tiers for found in some):
        depth = velocity = "-"
        if found["depth_m"] is not None:
            digits = 3 if found["depth_m"] < 0.3 else 2
            depth = "{} ({} to {})".format(*(shown(found[f"depth{part}_m"], digits) for part in ("", "_low", "_high")))
            velocity = f"{found['velocity_m_per_ns']:.3f} {found['velocity_source']}"
        what = tier + found["label"] + (" (lines up)" if found["corroborated"] else "")
        table.append((_source(found), what, f"{found['score']:.2f}", _where(found), depth, velocity))
    print_table(table)
    print_table([("File", "Assessed down to"), *((_source(line), _reach(line["reach"])) for line in result["lines"])])
    for stretch in result["not_assessed"]:
        where = f"{_source(stretch)}, {_where(stretch)}"
        click.echo(f"Could not be assessed by {stretch['detector']}: {where}: {stretch['reason']}")


def _reach(reach: dict[str, Any] | None) -> str:
    from underfoot.pipeline.lines.reach import LIMITS

    if reach is None:
        return "nothing was assessed"
    why = LIMITS[reach["limited_by"]]
    if reach["depth_m"] is None:
        return f"sample {reach['sample']:.0f}, where {why}"
    depth = shown(reach["depth_m"], 3 if reach["depth_m"] < 0.3 else 2)
    return f"{depth} m ({reach['velocity_source']} velocity), where {why}"


def _source(row: dict[str, Any]) -> str:
    return (
        printable(row["source"])
        + (f" channel {row['channel']}" if row["channel"] else "")
        + (" (simulated)" if row["simulated"] else "")
    )


def _where(row: dict[str, Any]) -> str:
    if row.get("apex"):
        return f"trace {row['trace']:.0f}" if row["position_m"] is None else f"{row['position_m']:.2f} m"
    if row["start_m"] is None:
        return "traces {:.0f} to {:.0f}".format(*(row["box"][::2] if "box" in row else row["traces"]))
    return f"{row['start_m']:.2f} to {row['end_m']:.2f} m"
