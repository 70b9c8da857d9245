"""Measures detections in metres, for the command and the server alike. It needs no radar file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from underfoot.arrays import FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.corroboration import Pick, PickOrigin, picks_of, traces_of
from underfoot.pipeline.lines.depths import Depth

if TYPE_CHECKING:
    from underfoot.geo.placing import PlacedLine
    from underfoot.geo.positions import Position

# A detector's error in where a body ends, as one standard deviation. It follows from the error measured for mud,
# and is assumed for voids and loosening.
BODY_END_M = 0.4


@dataclass(frozen=True)
class Placement:
    """A point target starts and ends at its centre. On a centre-line, the start is the end with less distance."""

    centre: "Position"
    start: "Position"
    end: "Position"


@dataclass(frozen=True, eq=False)
class Ruler:
    """Metres from a line's first trace: by the distance travelled at each trace, or else by an even spacing."""

    spacing_m: float | None
    travelled_m: FloatArray | None

    @property
    def has_scale(self) -> bool:
        return bool(self.spacing_m) or self.travelled_m is not None

    def at(self, traces: ArrayLike) -> list[Any]:
        """The distances, in the shape of `traces`. Each is None if the line has no scale."""
        traces = np.asarray(traces, dtype=float)
        if self.travelled_m is not None:
            return np.interp(traces, np.arange(len(self.travelled_m)), self.travelled_m).tolist()
        return (traces * self.spacing_m if self.spacing_m else np.full(traces.shape, None)).tolist()


class MeasuredFinding(NamedTuple):
    values: dict[str, Any]  # by the names that the command's output and the stored findings share
    placement: Placement | None


def measure_findings(
    detections: Sequence[Detection], depths: Sequence[Depth | None], ruler: Ruler, placed: "PlacedLine | None"
) -> list[MeasuredFinding]:
    """`start_m` and `end_m` are the ends of the box. For a point target they bound its echo, and it has no length."""
    placements = place_detections(placed, detections) if placed and detections else [None] * len(detections)
    distances_m = ruler.at(traces_of(detections).reshape(-1, 3))
    measured = []
    for detection, depth, (start_m, position_m, end_m), placement in zip(
        detections, depths, distances_m, placements, strict=True
    ):
        values = {
            "position_m": position_m,
            "start_m": start_m,
            "end_m": end_m,
            "length_m": None if detection.apex or start_m is None else end_m - start_m,
            "uncertainty_m": placement and placement.centre.uncertainty_m,
            "depth_m": depth and depth.depth_m,
            "depth_low_m": depth and depth.low_m,
            "depth_high_m": depth and depth.high_m,
            "velocity_m_per_ns": depth and depth.velocity_m_per_ns,
            "velocity_source": depth and depth.velocity_source,
            "permittivity": depth and depth.permittivity,
        }
        measured.append(MeasuredFinding(values, placement))
    return measured


def measure_picks(
    origin: PickOrigin,
    detections: Sequence[Detection],
    depths: Sequence[Depth | None],
    weak: Sequence[bool],
    ruler: Ruler,
    placed: "PlacedLine | None",
) -> list[Pick | None]:
    """The detections in the form in which they are compared with those of other lines."""
    traces = traces_of(detections)
    along_m = np.array(ruler.at(traces), dtype=float) if ruler.has_scale else None
    return picks_of(origin, detections, depths, weak, along_m, placed.at(traces) if placed and detections else None)


def place_detections(placed: "PlacedLine", detections: Sequence[Detection]) -> list[Placement]:
    at = placed.at(np.ravel([(detection.trace, *detection.extent) for detection in detections]))
    ends_m = np.repeat([0 if detection.apex else BODY_END_M for detection in detections], 3)
    positions = list(replace(at, uncertainty_m=np.hypot(at.uncertainty_m, ends_m)))
    return [
        Placement(centre, last, first) if _runs_back(first, last) else Placement(centre, first, last)
        for centre, first, last in zip(positions[::3], positions[1::3], positions[2::3], strict=True)
    ]


def _runs_back(first: "Position", last: "Position") -> bool:
    return first.distance_m is not None and last.distance_m is not None and last.distance_m < first.distance_m
