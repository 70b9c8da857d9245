"""The part of `underfoot info` that is for photos, video and orthomosaics."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from underfoot.archives import Failure
from underfoot.platform.cli._faults import printable
from underfoot.platform.cli._flights import print_flight_warnings
from underfoot.platform.cli._tables import counted, print_table, shown
from underfoot.radar.reading import Opened

_HEADINGS = ("File", "Kind", "Pixels", "Taken", "Latitude", "Longitude", "Height m", "Yaw", "Pitch", "Placed by")
_PICTURES = (".jpg", ".jpeg", ".tif", ".tiff", ".png")
_ONLY_OF_FLIGHTS = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".srt", ".heic", ".heif", ".dng")
_OF_FLIGHTS = (*_PICTURES, *_ONLY_OF_FLIGHTS)


def describe_rest(paths: Sequence[Path], opened: Opened) -> tuple[dict[str, Any], Opened]:
    """The flight among the files that gave no radar line, and what is then left unaccounted for."""
    described: dict[str, Any] = {"photos": [], "telemetry": [], "terrains": []}
    left = [*(failure.name for failure in opened.failures), *opened.ignored]
    if not any(name.lower().endswith(_OF_FLIGHTS) for name in left):
        return described, opened
    from underfoot.aerial.reading import open_flight
    from underfoot.pipeline.photos.flights import describe_photo
    from underfoot.pipeline.photos.projection import PlacedPhoto

    lines = {line.name for line in opened.lines}
    with open_flight(paths) as flight:
        # Beside radar lines, a picture that no camera signed is a sketch or a screenshot.
        photos = [
            one
            for one in flight.photos
            if one.file not in lines and (one.camera or one.pose or one.window or one.at_s is not None or not lines)
        ]
    described["photos"], described["terrains"] = [describe_photo(PlacedPhoto(one)) for one in photos], flight.terrains
    for name, cues in flight.tracks.items():
        track = [[cue.at_s, cue.pose.lon, cue.pose.lat, cue.pose.height_m] for cue in cues if cue.pose]
        has_angles = any(cue.pose and cue.pose.pitch_deg is not None for cue in cues)
        described["telemetry"].append({"file": name, "has_camera_angles": has_angles, "track": track})
    read = {*(photo.file for photo in photos), *flight.terrains, *flight.tracks, *flight.side_files, *flight.copies}
    print_flight_warnings(flight.warnings if photos or flight.terrains else ())
    faults = [one for one in flight.failures if one.name not in lines and _is_of_flight(one, opened, bool(read))]
    read.update(failure.name for failure in faults)
    kept = [one for one in opened.failures if one.name not in read and not (read and one.code == "no_radar_files")]
    return described, Opened(opened.lines, [*kept, *faults], [name for name in opened.ignored if name not in read])


def print_flight(described: dict[str, Any]) -> None:
    table: list[Sequence[str]] = [_HEADINGS]
    for file, parts in groupby(described["photos"], lambda photo: photo["file"]):
        photo, *others = parts
        where = photo["pose"] or photo["window"] or {}
        part = "window" if photo["window"] else "frame" if photo["at_s"] is not None else None
        table.append(
            (
                printable(file) + (f" ({counted(1 + len(others), part)})" if part else ""),
                photo["kind"] + (" (simulated)" if photo["simulated"] else ""),
                f"{photo['width']}x{photo['height']}",
                (photo["taken_at"] or "-").replace("T", " "),
                *(shown(where.get(name), 6) for name in ("lat", "lon")),
                *(shown(where.get(name), 1) for name in ("height_m", "yaw_deg", "pitch_deg")),
                photo["placed_by"] or ("camera position" if where else "-"),
            )
        )
    print_table(table, numbers=_HEADINGS[4:-1])
    for one in described["telemetry"]:
        (start_s, lon, lat, _), end_s = one["track"][0], one["track"][-1][0]
        angles = "with" if one["has_camera_angles"] else "without"
        click.echo(
            f"{printable(one['file'])}: a track of {end_s - start_s:.1f} s from {lat}, {lon}, {angles} camera angles"
        )
    for name in described["terrains"]:
        click.echo(f"{printable(name)}: a terrain model")


def _is_of_flight(failure: Failure, opened: Opened, any_read: bool) -> bool:
    """A picture that neither reader can open keeps the radar reader's reason, unless that is only that it is a map."""
    name = failure.name.lower()
    if any(other.name == failure.name and other.code == "is_a_map" for other in opened.failures):
        return True
    if name.endswith(_PICTURES):
        return not opened.lines and all(failure.name != other.name for other in opened.failures)
    return name.endswith(_ONLY_OF_FLIGHTS) or (
        any_read and not opened.lines and name.endswith((".csv", ".tsv", ".txt", ".xlsx", ".xlsm"))
    )
