"""Decides which uploaded file is the track of which radar file."""

from collections import Counter
from itertools import chain
from pathlib import Path, PurePosixPath

from underfoot.errors import InputError
from underfoot.geo.files.import_log import importing
from underfoot.geo.files.tracks import read_track
from underfoot.geo.positioning import Track
from underfoot.inspections.models import Survey
from underfoot.inspections.shapes import shift_of
from underfoot.messages import Message, split
from underfoot.radar.reading import Failure, Opened

# The likeliest first. A text file is more often notes, so it is a track only if it bears the line's name.
_LIKELY = ((".csv", ".gpx"), (".pos", ".llh", ".nmea", ".nma"), (".xlsx", ".xlsm"))
SUFFIXES = (*chain(*_LIKELY), ".tsv", ".txt")


def supplied_tracks(survey: Survey, folder: Path, opened: Opened) -> dict[str, Track]:
    """The tracks, by the name of the radar file. What `opened` says of the track files is put right.

    A file sent as the track serves every line. Otherwise a line with no other position takes the file of its own name,
    or else the only one that there is.
    """
    spare = [*opened.ignored, *(failure.name for failure in opened.failures)]
    spare = [survey.track_name] if survey.track_name else [name for name in spare if name.lower().endswith(SUFFIXES)]
    offered = spare if survey.track_name else _likeliest(spare)
    is_asked = bool(survey.track_name) or survey.positioning.get("kind") == "track"
    read, faults = {}, {}
    for name in {line.name for line in opened.lines if is_asked or not (line.fixes or survey.positioning)}:
        namesakes = [other for other in spare if _stem(other) == _stem(name)]
        match _likeliest(namesakes) or offered or namesakes:
            case [file]:
                try:
                    with importing(shift_of(survey.asset.project)):
                        read[name] = file, read_track(folder / file, survey.track_crs or None, name)
                except InputError as error:
                    faults[file] = Message("track_unused", "was not used as a track: {}", split(error.message)[1])
    tracks, takers = {}, Counter(read.values())
    for name, (file, track) in read.items():
        # Unless clock times tell them apart, lines that would share a track cannot all have followed it.
        if is_asked or takers[file, track] == 1 or track.started_at or _stem(file) == _stem(name):
            tracks[name] = track
        else:
            faults[file] = Message(
                "track_unused", "was not used as a track, because it does not say which line it belongs to"
            )
    explained = faults.keys() | {file for file, _ in read.values()}
    opened.ignored[:] = [name for name in opened.ignored if name not in explained]
    opened.failures[:] = [failure for failure in opened.failures if failure.name not in explained]
    opened.failures.extend(Failure(file, reason) for file, reason in faults.items())
    return tracks


def _likeliest(names: list[str]) -> list[str]:
    return next(filter(None, ([name for name in names if name.lower().endswith(kind)] for kind in _LIKELY)), [])


def _stem(name: str) -> PurePosixPath:
    return PurePosixPath(name.lower()).with_suffix("")
