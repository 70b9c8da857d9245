"""The flight data that DJI aircraft write as subtitles (SRT), in its several dialects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from underfoot.aerial import limits
from underfoot.aerial.photo import GNSS_ACCURACY_M, Pose, is_fix
from underfoot.errors import InputError

_SHORTEST_STEP_S = 0.1  # most aircraft write a cue for each frame, but fix their position less often
_LONGEST_CUE = 4000
_METRES_PER_DEGREE = 111_000
_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_FIELD = re.compile(rf"\b([A-Za-z_]{{1,20}}) ?[: ] ?({_NUMBER})")
_GROUP = re.compile(rf"(GPS|RTK|G\.PRY) ?\( ?({_NUMBER})°?, ?({_NUMBER})°?(?:, ?({_NUMBER})(M?))?")
_START = re.compile(r"(\d{1,2}):(\d\d):(\d\d)[,.](\d{3}) *-->")
_CLOCK = re.compile(r"(\d{4})[-.](\d\d?)[-.](\d\d?) (\d\d?):(\d\d):(\d\d)")


@dataclass(frozen=True)
class Cue:
    at_s: float  # into the video
    pose: Pose | None
    taken_at: datetime | None = None
    focal_35mm: float | None = None
    zoom: float | None = None


def read_telemetry(path: Path) -> list[Cue]:
    """The cues of a subtitle file, in order of time. At least one cue has a position."""
    if path.stat().st_size > limits.MAX_TELEMETRY_BYTES:
        raise InputError("is larger than the limit of {} MB for telemetry", limits.MAX_TELEMETRY_BYTES // limits.MB)
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        return parse_cues(_timed_texts(lines))


def parse_cues(texts: Iterable[tuple[float, str]]) -> list[Cue]:
    cues: list[Cue] = []
    decimals = -1
    for at_s, text in texts:
        if cues and at_s < cues[-1].at_s + _SHORTEST_STEP_S:
            continue
        fields = {name.lower(): value for name, value in _FIELD.findall(text)}
        groups = {found[0]: found[1:] for found in _GROUP.findall(text)}
        lonlat = _lonlat(fields, groups)
        decimals = max([decimals, *(len(text.partition(".")[2]) for text in lonlat or ())])
        pose = _pose(float(lonlat[0]), float(lonlat[1]), fields, groups) if lonlat else None
        zoom = _scaled(fields.get("dzoom_ratio"), 10_000)
        cues.append(Cue(at_s, pose, _clock(text), _scaled(fields.get("focal_len"), 10), zoom))
    if not cues:
        raise InputError("holds no subtitles with times")
    if decimals < 0:
        raise InputError("has no latitude and longitude; this aircraft does not write its position in subtitles")
    if not any(cue.pose for cue in cues):
        raise InputError("has no position: the aircraft had no satellite fix")
    accuracy_m = max(GNSS_ACCURACY_M, _METRES_PER_DEGREE * 10.0**-decimals / 2)
    return [replace(cue, pose=cue.pose and replace(cue.pose, accuracy_m=accuracy_m)) for cue in cues]


def _timed_texts(lines: Iterable[str]) -> Iterator[tuple[float, str]]:
    """One dialect has no cue times, only the clock."""
    began = None
    for text in _texts(lines):
        if start := _START.search(text):
            hours, minutes, seconds, thousandths = map(int, start.groups())
            yield 3600 * hours + 60 * minutes + seconds + thousandths / 1000, text
        elif clock := _clock(text):
            began = began or clock
            yield (clock - began).total_seconds(), text


def _texts(lines: Iterable[str]) -> Iterator[str]:
    """A cue starts at its number, not at a blank line: some dialects have one inside each cue."""
    text = ""
    for line in lines:
        if line.strip().isdigit():
            yield text
            text = ""
        else:
            text = (text + line)[:_LONGEST_CUE]
    yield text


def _lonlat(fields: dict[str, str], groups: dict[str, tuple[str, ...]]) -> tuple[str, str] | None:
    lon = fields.get("longitude") or fields.get("longtitude")
    if lon and "latitude" in fields:
        return lon, fields["latitude"]
    if not (group := groups.get("RTK") or groups.get("GPS")):
        return None
    first, second, _, unit = group
    # The Matrice dialect, whose third number is in metres, puts latitude first.
    latitude_first = abs(float(second)) > 90 or (unit and abs(float(first)) <= 90)
    return (second, first) if latitude_first else (first, second)


def _pose(lon: float, lat: float, fields: dict[str, str], groups: dict[str, tuple[str, ...]]) -> Pose | None:
    def first(*names: str) -> float | None:
        return next((float(fields[name]) for name in names if name in fields), None)

    if not is_fix(lon, lat):
        return None
    pitch, roll, yaw = first("gb_pitch"), first("gb_roll"), first("gb_yaw")
    if (gimbal := groups.get("G.PRY")) and gimbal[2]:
        pitch, roll, yaw = map(float, gimbal[:3])
    # A bare "altitude" is above the sea on some aircraft and above take-off on others, so it is never the height.
    height_m, altitude_m = first("rel_alt", "h", "barometer", "hb"), first("abs_alt", "altitude")
    return Pose(lon, lat, GNSS_ACCURACY_M, height_m, altitude_m, yaw, pitch, roll or 0.0)


def _scaled(text: str | None, per_unit: int) -> float | None:
    """Older aircraft write 240 for 24.0."""
    value = float(text or 0)
    return (value if "." in (text or "") else value / per_unit) if value > 0 else None


def _clock(text: str) -> datetime | None:
    found = _CLOCK.search(text)
    try:
        return found and datetime.strptime(" ".join(found.groups()), "%Y %m %d %H %M %S")
    except ValueError:
        return None
