"""A table of poses, for photos whose own tags fall short. What a row states replaces what the tags do."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from underfoot.aerial.photo import GNSS_ACCURACY_M, AerialImage, Lens, Pose, is_fix
from underfoot.aerial.pose_tables import EXAMPLE, PoseTable, read_pose_table, unused_positions
from underfoot.errors import InputError
from underfoot.geo.files.cells import Row
from underfoot.geo.files.features import table_features
from underfoot.geo.files.import_log import current_import, importing
from underfoot.geo.files.numbers import parse_degrees, parse_number
from underfoot.geo.files.tables import WORKBOOK_SUFFIXES
from underfoot.messages import Message, phrase

_NAME_ROLES = ("photo", "line", "name", "chainage")  # a column headed "file" or "label" has another role elsewhere
_SAME_PITCH_DEG = 20
_LEVEL_DEG = -10  # A camera that looks no lower than this shows no ground that could be placed.


class NotPoses(InputError):
    """The table names none of these photos: it may be a flight log or a list of control points."""


def with_poses(photos: Sequence[AerialImage], path: Path, crs: str | None = None) -> list[AerialImage]:
    try:
        source = read_pose_table(path)
    except InputError as error:
        if _mentions_any(path, photos):
            raise
        raise NotPoses(error) from None
    table, named = source.table, _named_photos(source, photos)
    is_placed = table.has("lon", "lat") or table.has("x", "y") or table.has("wkt")
    if unused := ", ".join(f'"{heading}"' for heading in unused_positions(table)[:6]):
        if not is_placed:
            raise table.error('its positions ({}) cannot be used. Head them "longitude" and "latitude".', unused)
        current_import().warn(
            table.name, "columns_unused", "{} may hold positions, but other columns were used.", unused
        )
    if not is_placed and not any(table.has(other) for other in ("height", "yaw", "pitch", "nadir_pitch", "focal")):
        raise table.lacks(Message("", 'columns such as "{}"', EXAMPLE))
    if not table.has("pitch") and any("omega" in heading.lower() for heading in table.headings):
        raise table.lacks(phrase("yaw, pitch and roll in place of omega, phi and kappa"))
    from_nadir = _counts_from_nadir(source, [(table.rows[row], photos[index]) for index, row in named.items()])
    with importing() as log:
        points = table_features(table, crs, stated=source.crs).geometries
    result = list(photos)
    for index, at in named.items():
        with table.rows[at].located():
            lonlat = (points[at].centroid.x, points[at].centroid.y) if points[at] else None
            result[index] = _posed(photos[index], table.rows[at], lonlat, from_nadir, log.accuracy_m)
    listed = set(named.values())
    if unplaced := [table.rows[at].number for at in sorted(listed) if is_placed and not points[at]]:
        current_import().warn(
            table.name,
            "rows_without_position",
            "{:,} of its rows give no position, from row {}.",
            len(unplaced),
            unplaced[0],
        )
    table.report_left_out(
        [row.number for at, row in enumerate(table.rows) if at not in listed], phrase("no such photo")
    )
    return result


def _named_photos(source: PoseTable, photos: Sequence[AerialImage]) -> dict[int, int]:
    """The index of each listed photo's row, by the photo's own."""
    table, by_stem, found = source.table, defaultdict(list), dict[int, int]()
    for index, photo in enumerate(photos):
        if photo.at_s is None and not photo.window:
            by_stem[_key(photo.file)[-1]].append(index)
    roles = (role for role in _NAME_ROLES if any(_key(row.text(role))[-1] in by_stem for row in table.rows))
    if not (role := next(roles, None)):
        for index, heading in enumerate(table.headings):  # The names are there, under a heading that is not known.
            if (
                sum("." in row.cell(index) and _key(row.cell(index))[-1] in by_stem for row in table.rows)
                > len(table.rows) / 2
            ):
                raise table.error('its column "{}" names the photos. Head it "photo".', heading)
        raise NotPoses('it names none of the photos. It needs columns such as "{}".', EXAMPLE, about=table.name)
    listed = Counter(_key(row.text(role))[-1] for row in table.rows)
    for at, row in enumerate(table.rows):
        key = _key(row.text(role))
        named = [index for index in by_stem.get(key[-1], ()) if _shares_folders(key, _key(photos[index].file))]
        if listed[key[-1]] == len(by_stem.get(key[-1], ())) == 1:  # The folder may be another computer's.
            named = by_stem[key[-1]]
        with row.located():
            if len({_key(photos[index].file) for index in named}) > 1:
                raise InputError('several photos are named "{}". Write its folder too.', row.text(role)[:60])
            if found.keys() & named:
                raise InputError('"{}" is listed twice. Remove one of its rows.', row.text(role)[:60])
        found |= dict.fromkeys(named, at)
    return found


def _counts_from_nadir(source: PoseTable, listed: list[tuple[Row, AerialImage]]) -> bool:
    """Whether a pitch of 0 is straight down, as in most photogrammetry. Tags decide, or else the kind of table."""
    table = source.table
    if table.has("nadir_pitch"):
        table.choose("pitch", table.heading("nadir_pitch"))
        return True
    pitches = [(pitch, photo) for row, photo in listed if (pitch := _pitch(row)) is not None]
    if not pitches or "gimbal" in table.heading("pitch").lower():
        return False
    usual = median(pitch for pitch, _ in pitches)
    apart = [pitch - tagged for pitch, photo in pitches if (tagged := _tagged_pitch(photo)) is not None]
    if usual > 45 or (apart and abs(median(apart)) <= _SAME_PITCH_DEG and not source.from_nadir):
        return False
    if (apart and abs(median(apart) - 90) <= _SAME_PITCH_DEG) or (source.from_nadir and usual > -45):
        if not source.from_nadir:
            current_import().warn(
                table.name,
                "pitch_from_nadir",
                "by the photos' tags its pitch counts from straight down, so it was read so.",
            )
        return True
    if usual > _LEVEL_DEG:
        raise table.error(
            "a pitch of {:g} looks at the horizon or above. Write -90 for straight down; or, if it counts from "
            'straight down, head the column "pitch from nadir".',
            usual,
        )
    return False


def _tagged_pitch(photo: AerialImage) -> float | None:
    pose = photo.pose
    return None if not pose or pose.pitch_deg is None else pose.pitch_deg - 90 * pose.in_belly


def _pitch(row: Row) -> float | None:
    with row.located():
        return parse_degrees(row.text("pitch")) if row.text("pitch") else None


def _posed(
    photo: AerialImage, row: Row, lonlat: tuple[float, float] | None, from_nadir: bool, datum_m: float
) -> AerialImage:
    pose, warnings = photo.pose, photo.warnings
    stated: dict[str, Any] = {f"{role}_m": row.metres(role) for role in ("height", "altitude", "accuracy")}
    if lonlat and is_fix(*lonlat):
        pose = replace(pose or Pose(*lonlat), lon=lonlat[0], lat=lonlat[1])
        stated["accuracy_m"] = hypot(stated["accuracy_m"] or GNSS_ACCURACY_M, datum_m)
    stated |= {f"{role}_deg": parse_degrees(row.text(role)) for role in ("yaw", "pitch", "roll") if row.text(role)}
    if "pitch_deg" in stated:
        pitch_deg, tagged_deg = stated["pitch_deg"] - 90 * from_nadir, _tagged_pitch(photo)
        if not -135 <= pitch_deg <= 45:
            raise InputError("a pitch of {:g} looks at the sky. Write -90 for straight down.", stated["pitch_deg"])
        if tagged_deg is not None and abs(pitch_deg - tagged_deg) > _SAME_PITCH_DEG:
            warnings += (
                Message(
                    "pitch_replaced",
                    "has a pitch in {} over {}° from its tag's, which it replaced",
                    row.table.name,
                    _SAME_PITCH_DEG,
                ),
            )
        stated = {"in_belly": from_nadir, "roll_deg": 0.0} | stated
    pose = pose and replace(pose, **{name: value for name, value in stated.items() if value is not None})
    focal_35mm = parse_number(focal, {".", ","}) if (focal := row.text("focal").removesuffix("mm").strip()) else 0
    lens = Lens.equivalent_to(focal_35mm, photo.stored_size, "table of poses") if focal_35mm > 0 else photo.lens
    return replace(photo, pose=pose, lens=lens, warnings=warnings)


def _key(name: str) -> tuple[str, ...]:
    """Folders and stem, whatever the letter case, the kind of slash and the suffix."""
    path = PurePosixPath(name.replace("\\", "/").lower())
    return *path.parent.parts, path.stem if path.suffix in (".jpg", ".jpeg", ".tif", ".tiff", ".png") else path.name


def _shares_folders(listed: tuple[str, ...], found: tuple[str, ...]) -> bool:
    shared = min(len(listed), len(found))
    return listed[-shared:] == found[-shared:]


def _mentions_any(path: Path, photos: Sequence[AerialImage]) -> bool:
    """Of a workbook that could not be read, nothing shows that it does not."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return True
    with path.open("rb") as file:
        words = re.split(r"[\s,;\"]+", file.read(100_000).replace(b"\0", b"").decode(errors="replace"))
    return not {_key(photo.file)[-1] for photo in photos}.isdisjoint(_key(word)[-1] for word in words)
