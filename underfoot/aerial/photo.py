"""What is known of one picture of the ground. These records hold no pixels, and go to JSON and back unchanged.

Pixels are (column, row) in the picture as a viewer shows it, upright; (0, 0) is the middle of the top left one.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

from underfoot.messages import Message

GNSS_ACCURACY_M = 2.0  # of an aircraft that states none
FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)

Kind = Literal["visible", "thermal", "multispectral"]


@dataclass(frozen=True)
class Lens:
    """A pinhole with Brown's distortion, in pixels of the picture as it is stored."""

    focal_px: tuple[float, float]
    source: str
    uncertainty: float  # of the focal length, as a share of it
    centre_px: tuple[float, float] = (0.0, 0.0)  # from the middle of the picture
    distortion: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)  # k1, k2, p1, p2, k3

    @classmethod
    def equivalent_to(cls, focal_35mm: float, size: tuple[int, int], source: str = "35 mm focal length") -> "Lens":
        """The figure holds for the diagonal of the whole sensor, of which a wide frame is only a band."""
        long, short = max(size), min(size)
        diagonal_px = math.hypot(long, short if long / short < 1.6 else long * 3 / 4)
        focal_px = focal_35mm / FULL_FRAME_DIAGONAL_MM * diagonal_px
        return cls((focal_px, focal_px), source, 0.05)


@dataclass(frozen=True)
class Pose:
    """Where a camera was and how it pointed. None is unknown."""

    lon: float
    lat: float
    accuracy_m: float = GNSS_ACCURACY_M
    height_m: float | None = None  # above take-off
    altitude_m: float | None = None  # above a datum that makers do not state reliably
    yaw_deg: float | None = None  # clockwise from north
    pitch_deg: float | None = None  # 0 at the horizon, -90 straight down
    roll_deg: float = 0.0
    in_belly: bool = False  # the angles are the aircraft's, and the camera looks down from it, top forward
    range_m: float | None = None  # by laser, to what the middle of the picture shows
    yaw_uncertainty_deg: float = 3.0
    tilt_uncertainty_deg: float = 1.0
    relief_m: float = 0.0  # the root mean square height of the ground over its assumed level, where matches show it


@dataclass(frozen=True)
class MosaicWindow:
    """A part of an orthomosaic, and how it lies on the map."""

    origin: tuple[int, int]  # its first column and row in the mosaic
    lon: float  # of its middle
    lat: float
    column_m: tuple[float, float]  # one step along a row, east and north
    row_m: tuple[float, float]
    datum_accuracy_m: float = 0.0  # of the shift that brought it to WGS 84


@dataclass(frozen=True)
class Entered:
    """What the user knows of a flight. It fills in what a photo does not state, and overrides nothing."""

    pitch_deg: float | None = None
    height_m: float | None = None
    focal_35mm: float | None = None


@dataclass(frozen=True)
class AerialImage:
    """A still, a frame of a video, or a window of an orthomosaic."""

    file: str
    width: int
    height: int
    kind: Kind = "visible"
    pose: Pose | None = None
    lens: Lens | None = None
    taken_at: str | None = None  # ISO 8601, by the camera's clock; with an offset only if the camera states one
    camera: str = ""
    quarter_turns: int = 0  # clockwise, from the stored picture to the upright one
    at_s: float | None = None  # of a frame
    window: MosaicWindow | None = None
    simulated: bool = False
    warnings: tuple[Message, ...] = ()  # each follows "name: "

    @property
    def name(self) -> str:
        """Unique within a flight."""
        if self.window:
            return "{} from pixel {},{}".format(self.file, *self.window.origin)
        return self.file if self.at_s is None else f"{self.file} at {self.at_s:.2f} s"

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)

    def filled(self, entered: Entered) -> "AerialImage":
        photo, pose = self, self.pose
        if pose and pose.pitch_deg is None and entered.pitch_deg is not None:
            pose = replace(pose, pitch_deg=entered.pitch_deg, tilt_uncertainty_deg=3.0)
        if pose and pose.height_m is None:
            pose = replace(pose, height_m=entered.height_m)
        if entered.focal_35mm and not (self.lens or self.window):
            photo = replace(self, lens=Lens.equivalent_to(entered.focal_35mm, self.stored_size, "entered"))
        return replace(photo, pose=pose)


def is_fix(lon: float, lat: float) -> bool:
    """A receiver with no fix writes zeros."""
    return abs(lon) <= 180 and abs(lat) <= 90 and bool(lon or lat)


def turn_between(from_deg: float, to_deg: float) -> float:
    """The turn from one heading to another, from -180 to 180."""
    return (to_deg - from_deg + 180) % 360 - 180
