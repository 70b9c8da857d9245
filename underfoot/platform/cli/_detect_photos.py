"""The part of `underfoot detect` that is for photos."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from underfoot.archives import Failure
from underfoot.messages import Message
from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._flights import FlightOptions, print_photo_warnings
from underfoot.platform.cli._tables import print_table, shown

CSV_COLUMNS = (
    *("source", "at_s", "label", "score", "lon", "lat", "uncertainty_m", "placed_by", "length_m", "width_m"),
    *("seen_in", "missed_in", "box", "simulated", "reason"),
)


def detect_photos(
    paths: Sequence[Path], options: FlightOptions, threshold: float | None, folder: Path | None
) -> tuple[dict[str, list[dict[str, Any]]], list[Failure]]:
    from underfoot.pipeline.photos.flights import describe_flight

    with options.open(paths) as (flight, terrain):
        flight.failures.extend(
            Failure(name, Message("side_file_alone", "is only telemetry; its video is needed too"))
            for name in flight.tracks
        )
        if not flight.photos:
            flight.failures.extend(
                Failure(name, Message("is_a_map", "is a terrain model, not a picture")) for name in flight.terrains
            )
        with click.progressbar(length=len(flight.photos), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            result = describe_flight(flight, terrain, threshold=threshold, folder=folder, progress=bar.update)
    print_photo_warnings(result["photos"], flight.ignored)
    return result, flight.failures


def print_findings(result: dict[str, list[dict[str, Any]]], *, rows: bool) -> None:
    headings = ("Photo", "Finding", "Score", "Latitude", "Longitude", "Within m", "Size m", "Seen in")
    table = [
        (
            printable(found["photo"]) + (" (simulated)" if found["simulated"] else ""),
            found["label"],
            shown(found["score"], 2),
            *(shown(found[name], 6) for name in ("lat", "lon")),
            *(shown(found[name], 1) for name in ("uncertainty_m", "length_m")),
            f"{found['seen_in']} of {found['seen_in'] + found['missed_in']}",
        )
        for found in (result["findings"] if rows else [])
    ]
    print_table([headings, *table], numbers=headings[2:])
    for (source, reason), count in Counter((row["source"], row["reason"]) for row in result["not_assessed"]).items():
        click.echo(printable(f"Could not be assessed: {source}{f' ({count:,} parts)' if count > 1 else ''}: {reason}"))
