"""Where each maker writes a camera's pose. A new maker is one row."""

import math
from dataclasses import dataclass, replace

from underfoot.aerial.photo import GNSS_ACCURACY_M, Pose, is_fix, turn_between
from underfoot.aerial.tags import Tags
from underfoot.messages import Warnings

DJI = "drone-dji"
HANDHELD_ACCURACY_M = 8.0
_RTK_ACCURACY_M = {50: 0.05, 34: 0.5}  # fixed, float
_YAWS_DISAGREE_DEG = 25
_GIMBAL = ("GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree")


@dataclass(frozen=True)
class Maker:
    name: str
    namespace: str  # a word of it
    angles: tuple[str, ...]  # yaw, pitch, roll
    height: str = "RelativeAltitude"
    in_belly: bool = False
    is_checked: bool = False  # against ground points


MAKERS = (
    Maker("DJI", DJI, _GIMBAL, is_checked=True),
    Maker("Autel", "autel", _GIMBAL),
    Maker("Parrot", "parrot", ("CameraYawDegree", "CameraPitchDegree", "CameraRollDegree"), "AboveGroundAltitude"),
    Maker("Skydio", "skydio", tuple(f"CameraOrientationNED/{angle}" for angle in ("Yaw", "Pitch", "Roll"))),
    Maker("senseFly", "sensefly", ("Heading", "PitchAngle", "RollAngle"), "Height", in_belly=True),
    Maker("Pix4D", "pix4d.com/camera", ("Yaw", "Pitch", "Roll"), "AboveGroundAltitude", in_belly=True),
)


def read_pose(tags: Tags, warnings: Warnings) -> Pose | None:
    pose = _position(tags)
    maker = next((maker for maker in MAKERS if tags.number(maker.angles[1], maker.namespace) is not None), None)
    if not pose or not maker:
        return pose
    yaw, pitch, roll = (tags.number(name, maker.namespace) for name in maker.angles)
    pose = replace(
        pose,
        accuracy_m=_accuracy_m(tags),
        height_m=tags.number(maker.height, ""),
        yaw_deg=yaw,
        pitch_deg=pitch,
        roll_deg=roll or 0.0,
        in_belly=maker.in_belly,
        range_m=tags.positive("LRFTargetDistance", DJI) if tags.text("LRFStatus", DJI) == "Normal" else None,
    )
    if not maker.is_checked:
        warnings.add(
            "angles_unchecked", "has {} angles, whose reading has not been checked against ground points", maker.name
        )
        pose = replace(pose, yaw_uncertainty_deg=10.0, tilt_uncertainty_deg=5.0)
    return _checked_with_aircraft(pose, tags.number("FlightYawDegree", maker.namespace), warnings)


def _position(tags: Tags) -> Pose | None:
    stated = (
        (tags.degrees("GPSLongitude"), tags.degrees("GPSLatitude")),
        (tags.number("GpsLongitude", DJI) or tags.number("GpsLongtitude", DJI), tags.number("GpsLatitude", DJI)),
    )
    altitude_m = tags.number("AbsoluteAltitude", DJI) or tags.altitude_m()
    for lon, lat in stated:
        if lon is not None and lat is not None and is_fix(lon, lat) and tags.text("GPSStatus") != "V":
            return Pose(lon, lat, tags.positive("GPSHPositioningError") or HANDHELD_ACCURACY_M, altitude_m=altitude_m)
    return None


def _accuracy_m(tags: Tags) -> float:
    least_m = _RTK_ACCURACY_M.get(round(tags.number("RtkFlag", DJI) or 0), GNSS_ACCURACY_M)
    return max(least_m, math.hypot(tags.number("RtkStdLon", DJI) or 0, tags.number("RtkStdLat", DJI) or 0))


def _checked_with_aircraft(pose: Pose, aircraft_deg: float | None, warnings: Warnings) -> Pose:
    if aircraft_deg is None:
        return pose
    if not pose.yaw_deg and not pose.roll_deg and abs(aircraft_deg) > _YAWS_DISAGREE_DEG:
        # Small aircraft write zeros for the angles that they do not record.
        return replace(pose, yaw_deg=aircraft_deg, pitch_deg=pose.pitch_deg or None, yaw_uncertainty_deg=6.0)
    # Past straight down, the gimbal writes the same view as half a turn of both yaw and roll.
    apart_deg = abs(turn_between(aircraft_deg, (pose.yaw_deg or 0) + (180 if abs(pose.roll_deg) > 90 else 0)))
    if apart_deg <= _YAWS_DISAGREE_DEG:
        return pose
    warnings.add(
        "heading_doubtful", "has a gimbal heading {:.0f}° from the aircraft's; one of them may be wrong", apart_deg
    )
    return replace(pose, yaw_uncertainty_deg=apart_deg / 2)
