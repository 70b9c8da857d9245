"""From files, folders and archives to the photos of a flight. A bad file fails alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from underfoot.aerial import stills
from underfoot.aerial.copies import find_copies
from underfoot.aerial.photo import AerialImage
from underfoot.aerial.telemetry import Cue, read_telemetry
from underfoot.archives import Failure, is_archive
from underfoot.errors import InputError
from underfoot.geo.datums import DatumShift
from underfoot.geo.files.import_log import current_import, importing
from underfoot.messages import Message, about, phrase, split
from underfoot.walking import Walk, distinct_names, failing_alone

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
SUFFIXES = (*stills.SUFFIXES, *VIDEO_SUFFIXES, ".srt", *TABLE_SUFFIXES)
_COARSEST_THERMAL_M = 0.45  # of a pixel of a drone's thermal mosaic
_TO_CONVERT = (".heic", ".heif", ".dng", ".webp")
_UNKNOWN = phrase("is not a JPEG, TIFF or PNG photo, a video, its SRT file, an orthomosaic or a table of poses")


@dataclass(frozen=True)
class Flight:
    photos: list[AerialImage] = field(default_factory=list)
    paths: dict[str, Path] = field(default_factory=dict)  # of every file, by the name that records give it
    terrains: list[str] = field(default_factory=list)  # terrain models that came with the photos
    tracks: dict[str, list[Cue]] = field(default_factory=dict)  # of SRT files that came without their video
    side_files: list[str] = field(default_factory=list)  # the SRT files and tables of poses that were used
    failures: list[Failure] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    copies: dict[str, str] = field(default_factory=dict)  # files that were left out, and the one that each repeats
    warnings: list[str] = field(default_factory=list)  # each names its file


@contextmanager
def open_flight(paths: Sequence[Path], crs: str | None = None, shift: DatumShift | None = None) -> Iterator[Flight]:
    """No pixels are read. Files from an archive last as long as the context. `crs` is that of a table of poses."""
    with TemporaryDirectory(prefix="underfoot-") as scratch:
        flight, walk = Flight(), Walk(Path(scratch))
        found = {given: walk.files(given, flight.failures) for given in dict.fromkeys(map(Path.absolute, paths))}
        renamed = distinct_names({given: [name for _, name in files] for given, files in found.items()})
        names = {path: renamed[given][name] for given, files in found.items() for path, name in files}
        flight.paths.update({name: path for path, name in names.items()})
        with importing(shift) as log:
            _read_all(flight, names, set(found), crs)
        flight.warnings.extend(log.warnings)
        used = {*(photo.file for photo in flight.photos), *flight.terrains, *flight.tracks, *flight.copies}
        used.update(failure.name for failure in flight.failures)
        for given, files in found.items():
            is_holder = given.is_dir() or is_archive(given)
            if is_holder and not used.intersection([given.name, *(names[path] for path, _ in files)]):
                flight.failures.append(
                    Failure(given.name or str(given), Message("no_photos", "holds no photos, videos or orthomosaics"))
                )
        yield flight


def read_pixels(path: Path, photo: AerialImage, scale: float = 1.0, *, slack: float = 1.0) -> Image.Image:
    """The upright picture, reduced by a scale of up to 1. It is RGB, or RGBA for a window of an orthomosaic.

    One that is decoded larger than that, by no more than the factor `slack`, is left so, which is quicker.
    """
    size = (max(round(photo.width * min(scale, 1)), 1), max(round(photo.height * min(scale, 1)), 1))
    if photo.window:
        from underfoot.aerial.mosaics import window_pixels  # GDAL and FFmpeg take long to load

        return window_pixels(path, photo, size)
    if photo.at_s is None:
        image = stills.still_pixels(path, photo, size)
    else:
        from underfoot.aerial.video import frame_pixels

        image = frame_pixels(path, photo)
    return image if size[0] <= image.width <= slack * size[0] else image.resize(size, Image.Resampling.BILINEAR)


def _read_all(flight: Flight, names: dict[Path, str], named: set[Path], crs: str | None) -> None:
    subtitles = {_stem(path): path for path in names if path.suffix.lower() == ".srt"}
    videos = {_stem(path) for path in names if path.suffix.lower() in VIDEO_SUFFIXES}
    stems = {_stem(path) for path in names if path.suffix.lower() in stills.SUFFIXES}
    tables = []
    for path, name in names.items():
        suffix = path.suffix.lower()
        with failing_alone(name, flight.failures, path):
            if suffix in TABLE_SUFFIXES:
                tables.append(path)
            elif suffix in _TO_CONVERT and _stem(path) not in stems:
                raise InputError("is in {} format; export it as JPEG, keeping its metadata", suffix[1:].upper())
            elif suffix not in SUFFIXES:
                if path in named:
                    raise InputError(_UNKNOWN)
                flight.ignored.append(name)
            elif not path.stat().st_size:
                raise InputError("is empty")
            elif suffix in stills.SUFFIXES:
                _read_picture(flight, path, name)
            elif suffix in VIDEO_SUFFIXES:
                _read_video(flight, path, name, subtitles.get(_stem(path)) or _subtitles_beside(path))
            elif _stem(path) not in videos:
                flight.tracks[name] = read_telemetry(path)
            else:
                flight.side_files.append(name)
    as_tagged = list(flight.photos)
    for path in tables:
        _read_poses(flight, path, names[path], path in named, crs)
    flight.copies.update(find_copies(as_tagged, flight.photos, flight.terrains, flight.paths))
    flight.photos[:] = [photo for photo in flight.photos if photo.file not in flight.copies]
    flight.terrains[:] = [name for name in flight.terrains if name not in flight.copies]
    for copy, original in islice(flight.copies.items(), 1):
        left_out = Message("copy_left_out", "it is a copy of {}, and is left out.", original)
        more = len(flight.copies) - 1
        flight.warnings.append(about(copy, left_out, "{}: {} So are {:,} more copies." if more else "{}: {}", more))


def _read_picture(flight: Flight, path: Path, name: str) -> None:
    if path.suffix.lower() in (".tif", ".tiff"):
        from underfoot.aerial.rasters import is_mapped, open_raster

        with open_raster(path) as raster:
            if is_mapped(raster):
                _read_raster(flight, raster, name)
                return
    flight.photos.append(stills.read_still(path, name))


def _read_raster(flight: Flight, raster: Any, name: str) -> None:
    from underfoot.aerial.bands import raster_kind
    from underfoot.aerial.mosaics import mosaic_windows, pixel_size_m
    from underfoot.aerial.rasters import MapGrid

    kind, shift = raster_kind(raster, name), current_import().shift
    if kind and kind != "terrain":
        flight.photos.extend(mosaic_windows(raster, name, kind, shift))
        return
    pixel_m = pixel_size_m(raster, MapGrid(raster, shift))
    if not kind and pixel_m < _COARSEST_THERMAL_M:
        raise InputError(
            "has one band, and does not say whether it holds elevations or temperatures; "
            'put "dem" or "thermal" in its name'
        )
    if not kind:
        flight.warnings.append(
            about(
                name,
                Message(
                    "terrain_assumed", 'it was taken for a terrain model. If it is not, put "thermal" in its name.'
                ),
            )
        )
    flight.terrains.append(name)


def _read_video(flight: Flight, path: Path, name: str, subtitles: Path | None) -> None:
    from underfoot.aerial.video import read_video

    cues, warning = None, None
    try:
        cues = read_telemetry(subtitles) if subtitles else None
    except InputError as error:
        warning = Message("side_file_unused", "has an SRT file that {}", error)
    flight.photos.extend(replace(one, warnings=(warning,)) if warning else one for one in read_video(path, name, cues))


def _read_poses(flight: Flight, path: Path, name: str, is_named: bool, crs: str | None) -> None:
    from underfoot.aerial.poses import NotPoses, with_poses

    with failing_alone(name, flight.failures, path):
        try:
            with importing():  # Of a table that turns out to be something else, nothing is said.
                flight.photos[:] = with_poses(flight.photos, path, crs)
            flight.side_files.append(name)
        except InputError as error:
            if is_named or not isinstance(error, NotPoses):
                raise InputError(split(error.message)[1]) from None
            flight.ignored.append(name)


def _subtitles_beside(video: Path) -> Path | None:
    return next((path for suffix in (".SRT", ".srt") if (path := video.with_suffix(suffix)).is_file()), None)


def _stem(path: Path) -> tuple[Path, str]:
    return path.parent, path.stem.lower()
