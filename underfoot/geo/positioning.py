"""The ways in which a user can say where a radar line ran."""

from dataclasses import dataclass, field
from datetime import datetime
from math import copysign
from typing import Literal, TypeAlias, cast

from underfoot.errors import InputError
from underfoot.geo.fixes import Fixes
from underfoot.geo.plane import Plane, require_degrees
from underfoot.messages import Message, phrase

Keyed: TypeAlias = Literal["trace", "distance", "time", "nothing"]


@dataclass(frozen=True)
class Sampling:
    """What placing a line needs to know of it, so that the radar file can stay shut."""

    traces: int
    trace_spacing_m: float | None = None  # None for a time-triggered line
    trace_interval_s: float | None = None
    offset_m: float = 0.0  # of this channel, to the right of the direction of travel
    recorded_at: datetime | None = None  # by the instrument's clock
    marks: tuple[int, ...] = ()


@dataclass(frozen=True)
class Track:
    """Positions in the order travelled, in WGS 84 degrees."""

    lon: tuple[float, ...]
    lat: tuple[float, ...]
    keyed_by: Keyed = "nothing"
    keys: tuple[float, ...] = ()  # 0-based traces, metres from the first trace, or seconds
    accuracy_m: tuple[float, ...] = ()  # one standard deviation; empty if the source does not say
    started_at: datetime | None = None  # the time of second 0; None if seconds count from the first trace
    dropped: int = 0  # records that held no usable fix
    datum_accuracy_m: float = 0.0  # of the shift that brought it to WGS 84
    warnings: tuple[Message, ...] = field(default=(), compare=False)  # from reading its file

    def __post_init__(self) -> None:
        count = len(self.lon)
        keys = 0 if self.keyed_by == "nothing" else count
        if len(self.lat) != count or len(self.keys) != keys or len(self.accuracy_m) not in (0, count):
            raise InputError("A track needs as many latitudes, keys and accuracies as longitudes.")
        require_degrees(self.lon, self.lat, phrase("The track"))

    @classmethod
    def from_fixes(cls, fixes: Fixes) -> "Track":
        lon, lat, trace, accuracy_m = (
            tuple(values.astype(float).tolist()) for values in (fixes.lon, fixes.lat, fixes.trace, fixes.accuracy_m)
        )
        return cls(lon, lat, "trace", trace, accuracy_m, dropped=fixes.dropped)


@dataclass(frozen=True)
class ByTrack:
    """Positioning by satellite fixes from the radar's own side file, or by a track that the user supplies."""

    track: Track
    antenna_forward_m: float = 0.0  # the radar antenna is this far ahead of the GPS antenna
    antenna_right_m: float = 0.0  # and this far to its right
    accuracy_m: float | None = None  # replaces the track's own
    first_trace_at: datetime | None = None  # on the clock of a track that is keyed by time
    reverse: bool = False  # a track with no keys was drawn from the last trace to the first
    kind: Literal["track"] = "track"


@dataclass(frozen=True)
class ByChainage:
    """Positioning along the centre-line from a start chainage, by the wheel; or stretched to an end chainage."""

    start_m: float
    decreasing: bool = False  # ignored where there is an end
    offset_m: float = 0.0  # to the right, facing increasing chainage
    end_m: float | None = None
    occurrence: int | None = None  # from 1, where the start's label repeats
    kind: Literal["chainage"] = "chainage"


@dataclass(frozen=True)
class TiePoint:
    """One of trace, along_m and mark says where on the radar line; chainage, lon and lat, or x and y where on earth."""

    trace: float | None = None
    along_m: float | None = None  # from the first trace, by the wheel
    mark: int | None = None  # the operator's nth mark, from 1
    chainage_m: float | None = None
    offset_m: float = 0.0
    occurrence: int | None = None
    lon: float | None = None
    lat: float | None = None
    x_m: float | None = None
    y_m: float | None = None

    def __post_init__(self) -> None:
        if (self.trace, self.along_m, self.mark) == (None, None, None):
            raise InputError("A tie point needs a trace, a distance along the radar line or a mark.")
        if self.lon is not None and self.lat is not None:
            require_degrees(self.lon, self.lat, phrase("A tie point"))
        elif self.chainage_m is None and None in (self.x_m, self.y_m):
            raise InputError("A tie point needs a chainage, a longitude and latitude, or x and y.")


@dataclass(frozen=True)
class ByTiePoints:
    points: tuple[TiePoint, ...]
    kind: Literal["tie_points"] = "tie_points"
    datum_accuracy_m: float = 0.0  # of the shift that brought their coordinates to WGS 84
    warnings: tuple[Message, ...] = field(default=(), compare=False)  # from reading their file

    def __post_init__(self) -> None:
        if len(self.points) < 2:
            raise InputError("At least two tie points are needed. With one, give a start chainage and a direction.")


Heading: TypeAlias = Literal["+x", "-x", "+y", "-y"]


@dataclass(frozen=True)
class OnGrid:
    """A straight line on a local grid, by the wheel; or stretched to a length."""

    x_m: float
    y_m: float
    heading: Heading
    length_m: float | None = None
    origin: Plane | None = None  # ties the grid to the map; without it, the site's own grid is meant
    kind: Literal["grid"] = "grid"

    def __post_init__(self) -> None:
        if self.length_m is not None and self.length_m <= 0:
            raise InputError("The length of a grid line must be above zero.")


@dataclass(frozen=True)
class Unplaced:
    kind: Literal["none"] = "none"


Positioning: TypeAlias = ByTrack | ByChainage | ByTiePoints | OnGrid | Unplaced


@dataclass(frozen=True)
class GridLayout:
    """Parallel lines of a grid; and after them, perhaps, cross lines that start from the same corner."""

    along: Literal["x", "y"]  # the axis that the lines follow
    spacing_m: float  # from each line to the next; negative to step down the other axis
    length_m: float | None = None  # from one baseline to the other
    zigzag: bool = False  # every second line starts from the far baseline
    x_m: float = 0.0  # where the first line starts
    y_m: float = 0.0
    origin: Plane | None = None
    turn_after: int | None = None  # how many lines there are before the cross lines
    cross_spacing_m: float | None = None  # by default, as far apart as the first lines
    cross_length_m: float | None = None  # by default, from the first of those to the last

    def __post_init__(self) -> None:
        if 0 in (self.spacing_m, self.cross_spacing_m):
            raise InputError("The distance between a grid's lines cannot be 0.")
        if self.turn_after is not None and self.turn_after < (1 if self.cross_length_m else 2):
            raise InputError("Cross lines come after at least two lines in the first direction.")
        if self.turn_after is None and (self.cross_spacing_m or self.cross_length_m):
            raise InputError("Say how many lines there are before the cross lines.")
        if self.zigzag and not self.length_m:
            raise InputError("Zig-zag lines need the grid's length, because every second one starts at its far side.")

    def line(self, index: int, sampling: Sampling) -> OnGrid:
        """The nth line, from 0. A line with a wheel keeps its measured length; one without fills the grid's."""
        axis, way, spacing_m, length_m = self.along, 1.0, self.spacing_m, self.length_m
        if self.turn_after is not None and index >= self.turn_after:
            axis, way, index = "y" if axis == "x" else "x", copysign(1, spacing_m), index - self.turn_after
            length_m = self.cross_length_m or (self.turn_after - 1) * abs(spacing_m)
            spacing_m = abs(self.cross_spacing_m or spacing_m)
        back = self.zigzag and index % 2 == 1
        along_m, across_m = way * length_m if back and length_m else 0.0, index * spacing_m
        x_m, y_m = (along_m, across_m) if axis == "x" else (across_m, along_m)
        heading = cast(Heading, f"{'-' if back != (way < 0) else '+'}{axis}")
        stretched_m = None if sampling.trace_spacing_m else length_m
        return OnGrid(self.x_m + x_m, self.y_m + y_m, heading, stretched_m, self.origin)
