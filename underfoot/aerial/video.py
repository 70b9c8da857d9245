"""Frames of a video, sampled by the distance flown. FFmpeg gets one open file, and may open nothing itself."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from underfoot.aerial import limits
from underfoot.aerial.lenses import zoomed
from underfoot.aerial.photo import AerialImage, Lens, Pose, turn_between
from underfoot.aerial.telemetry import Cue, parse_cues
from underfoot.errors import InputError
from underfoot.geo.plane import EARTH
from underfoot.messages import Message

STEP_HEIGHTS = 0.25  # a wide lens looking down then sees each spot in three frames
STEP_M, SHORTEST_STEP_M = 8.0, 2.0  # the first is for an unknown height
TURN_DEG = 20.0
UNPLACED_STEP_S = 2.0
_LONGEST_CUE_S = 2.0
_COURSE_BASE_M = 5.0
_WIDE_35MM = 24.0
_THERMAL_SIZES = ((640, 512), (1280, 1024))
# Playlists and scripts name other files, so only plain containers are read, and with no protocol to fetch by.
_ONLY_THIS_FILE = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none", "enable_drefs": "0"}


def read_video(path: Path, name: str, cues: Sequence[Cue] | None) -> list[AerialImage]:
    """Sample a video's frames. With no cues given, those inside the video are used, if it has any."""
    with _opened(path) as container:
        stream, frame = container.streams.video[0], _frame_at(container, 0)
        duration_s = (container.duration or 0) / av.time_base
        if stream.duration and stream.time_base:
            duration_s = float(stream.duration * stream.time_base)
        cues = cues or _inner_cues(container)
    turns = round(-frame.rotation / 90) % 4
    size = (frame.width, frame.height)
    width, height = size[::-1] if turns % 2 else size
    is_thermal = size in _THERMAL_SIZES or path.stem.upper().endswith(("_T", "_THRM"))
    video = AerialImage(name, width, height, "thermal" if is_thermal else "visible", quarter_turns=turns)
    cues = [cue for cue in cues if cue.at_s < duration_s]
    if not any(cue.pose for cue in cues):
        video = replace(
            video,
            warnings=(Message("no_telemetry", "has no telemetry; put its SRT file beside it, under the same name"),),
        )
    chosen = sample(_with_course(_without_gaps(cues, duration_s)))
    if len(chosen) > limits.MAX_FRAMES:
        raise InputError("would give more than {:,} frames; cut it into parts", limits.MAX_FRAMES)
    return [replace(video, at_s=cue.at_s, pose=cue.pose, lens=_lens(cue, size), taken_at=_time(cue)) for cue in chosen]


def frame_pixels(path: Path, photo: AerialImage) -> Image.Image:
    with _opened(path) as container:
        return _frame_at(container, photo.at_s or 0).to_image().rotate(-90 * photo.quarter_turns, expand=True)


def sample(cues: Sequence[Cue]) -> list[Cue]:
    """A cue each time that the view has moved on, so that a hover gives one frame and a fast leg leaves no gap."""
    chosen = list(cues[:1])
    for cue in cues[1:]:
        if _moved_on(chosen[-1], cue, share=0.3 if cue is cues[-1] else 1):
            chosen.append(cue)
    return chosen


def _moved_on(last: Cue, cue: Cue, share: float) -> bool:
    before, pose = last.pose, cue.pose
    if not before or not pose:
        return bool(pose) or cue.at_s - last.at_s >= UNPLACED_STEP_S
    magnified = (cue.focal_35mm or _WIDE_35MM) * (cue.zoom or 1) / _WIDE_35MM
    step_m = STEP_M if pose.height_m is None else STEP_HEIGHTS * pose.height_m / max(magnified, 1)
    moved_m = math.hypot(_towards(before, pose)[1], (pose.height_m or 0) - (before.height_m or 0))
    turns = [(before.yaw_deg, pose.yaw_deg), (before.pitch_deg, pose.pitch_deg)] if pose.pitch_deg is not None else []
    turned_deg = max((abs(turn_between(was or 0, now or 0)) for was, now in turns), default=0)
    return moved_m >= share * max(step_m, SHORTEST_STEP_M) or turned_deg >= TURN_DEG / max(magnified, 1)


def _without_gaps(cues: Sequence[Cue], duration_s: float) -> list[Cue]:
    """Where the telemetry stops, the video is still looked at."""
    if duration_s > limits.MAX_FRAMES * UNPLACED_STEP_S:
        raise InputError("is longer than {:.0f} hours", limits.MAX_FRAMES * UNPLACED_STEP_S / 3600)
    known_s = np.array([-math.inf, *(cue.at_s for cue in cues), math.inf])
    times_s = np.arange(0, max(duration_s, 0.01), UNPLACED_STEP_S)
    after = np.searchsorted(known_s, times_s)
    far = np.minimum(known_s[after] - times_s, times_s - known_s[after - 1]) > _LONGEST_CUE_S
    return sorted([*cues, *(Cue(float(at_s), None) for at_s in times_s[far])], key=lambda cue: cue.at_s)


def _with_course(cues: Sequence[Cue]) -> list[Cue]:
    """With no gimbal angles, the camera is taken to face the way flown, until matching frames shows better."""
    result, waiting = list(cues), list[tuple[int, Pose]]()
    course_deg = None
    for index, cue in enumerate(cues):
        if not cue.pose or cue.pose.yaw_deg is not None:
            continue
        waiting.append((index, cue.pose))
        bearing_deg, apart_m = _towards(waiting[0][1], cue.pose)
        has_moved = apart_m >= max(_COURSE_BASE_M, 4 * cue.pose.accuracy_m)
        course_deg = bearing_deg if has_moved else course_deg
        if has_moved or index == len(cues) - 1:
            for at, pose in waiting:
                result[at] = replace(cues[at], pose=replace(pose, yaw_deg=course_deg, yaw_uncertainty_deg=45.0))
            waiting = []
    return result


def _towards(start: Pose, end: Pose) -> tuple[float, float]:
    """Bearing and distance."""
    bearing_deg, _, apart_m = EARTH.inv(start.lon, start.lat, end.lon, end.lat)
    return bearing_deg, apart_m


def _lens(cue: Cue, size: tuple[int, int]) -> Lens | None:
    """Video is often cropped from the sensor, by an amount that is not stated."""
    return (
        zoomed(replace(Lens.equivalent_to(cue.focal_35mm, size), uncertainty=0.1), cue.zoom) if cue.focal_35mm else None
    )


def _time(cue: Cue) -> str | None:
    return cue.taken_at.isoformat() if cue.taken_at else None


def _inner_cues(container: InputContainer) -> list[Cue]:
    with suppress(InputError):
        for stream in container.streams.subtitles[:1]:
            container.seek(0)
            return parse_cues(
                (float(packet.pts * packet.time_base), bytes(packet)[:4000].decode(errors="replace"))
                for packet in container.demux(stream)
                if packet.pts is not None and packet.time_base
            )
    return []


def _frame_at(container: InputContainer, at_s: float) -> av.VideoFrame:
    stream = container.streams.video[0]
    wanted = (stream.start_time or 0) + round((at_s - 0.005) / (stream.time_base or 1))
    if at_s:
        container.seek(wanted, stream=stream)
    frame = None
    for frame in container.decode(stream):
        if frame.pts is None or frame.pts >= wanted:
            break
    if frame is None or (frame.time is not None and frame.time < at_s - 1):
        raise InputError("is cut off")
    return frame


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    options = {"max_pixels": str(limits.MAX_FRAME_PIXELS)}
    with path.open("rb") as file:
        try:
            with av.open(
                file, "r", options=options, container_options=_ONLY_THIS_FILE, metadata_errors="replace"
            ) as container:
                if not container.streams.video or not container.streams.video[0].codec_context:
                    raise InputError("holds no video that can be decoded")
                stream = container.streams.video[0]
                if stream.width * stream.height > limits.MAX_FRAME_PIXELS:
                    raise InputError("has frames of more than {} million pixels", limits.MAX_FRAME_PIXELS // 10**6)
                stream.codec_context.options = options
                stream.thread_type = "AUTO"
                yield container
        except (av.FFmpegError, OSError) as error:
            raise InputError("is not an MP4, MOV, MKV or AVI video, or is damaged or cut off") from error
