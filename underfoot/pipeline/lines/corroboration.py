"""A weak candidate becomes a finding when another line, pass or channel shows the same thing at the same place."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.depths import Depth
from underfoot.radar.radargram import Radargram

if TYPE_CHECKING:
    from underfoot.geo.positions import Positions

NEIGHBOUR_M = 1.5  # Passes farther apart than this may have seen different things.
REACH_M = {"mud_pumping": 4.0, "deterioration": 1.0}  # from one shoulder of a track to the other; to a deck's next line
POINT_APART_M = (0.03, 0.25)  # along the line: half of a point target's depth, within these bounds
DEPTH_SHARE = 0.2  # Two lines' velocities can differ by this much.
POINT_DEPTH_M, BODY_DEPTH_M = 0.02, 0.1  # and their picks by this
CHANCE = 0.05  # An agreement that stray picks would give more often than this is no evidence.
STRAY_WINDOWS, STRAYS_WITHIN_M = 20, 50.0  # Strays are counted this far to each side, whichever is less.
HEARD_M = 2 * STRAYS_WITHIN_M + 5  # No pick whose middle lies farther off has a say.
_UNKNOWN_SPACING_M = 0.05  # Channels of one file share their traces, so any usual spacing serves to compare them.
_EARTH_M = 6_371_000
_HASHED_TRACES = 32


class Pick(NamedTuple):
    """A detection on a flat plan, in metres."""

    recording: Hashable  # the same for a channel of a file and for any copy of it
    frame: Hashable  # Only picks with one frame can be compared.
    label: str
    x_m: float
    y_m: float
    heading: float  # of its line, in radians from x
    length_m: float  # 0 for a point target
    depth_m: float
    line_m: float  # the length of its line
    is_weak: bool
    is_rejected: bool = False


class Agreement(NamedTuple):
    lines: int = 0  # other lines that have a like pick at its place, rejected or not
    is_corroborated: bool = False


@dataclass(frozen=True)
class PickOrigin:
    """The line that picks come from."""

    fingerprint: str
    file: Hashable
    channel: int
    offset_m: float
    length_m: float | None


def fingerprint(line: Radargram) -> str:
    """A hash of its first, middle and last traces, which a copy shares under any name."""
    count, hashed = min(_HASHED_TRACES, line.traces), hashlib.sha256()
    for first in (0, (line.traces - count) // 2, line.traces - count):
        hashed.update(line.signal(first, first + count).tobytes())
    return hashed.hexdigest()


def traces_of(detections: Sequence[Detection]) -> FloatArray:
    """Three for each: where its box starts, its own trace, and where its box ends."""
    return np.ravel([(one.box[0], one.trace, one.box[2]) for one in detections])


def picks_of(
    source: PickOrigin,
    detections: Sequence[Detection],
    depths: Sequence[Depth | None],
    weak: Sequence[bool],
    along_m: FloatArray | None,
    positions: "Positions | None",
) -> list[Pick | None]:
    """`along_m` and `positions` are at `traces_of` the detections. One of unknown depth gives no pick."""
    along_m = traces_of(detections) * _UNKNOWN_SPACING_M if along_m is None else along_m
    # With no position, only channels of one file are known to lie side by side.
    points = np.column_stack([along_m, np.full(len(along_m), source.offset_m)]).reshape(-1, 3, 2)
    frames: list[Hashable] = [("file", source.file)] * len(detections)
    for frame, flat in _plans(positions).items() if positions else ():
        known = np.isfinite(flat).reshape(-1, 6).all(axis=1)
        points[known] = flat.reshape(-1, 3, 2)[known]
        frames = [frame if is_known else other for is_known, other in zip(np.ravel(known), frames, strict=True)]
    steps = points[:, 2] - points[:, 0]
    columns = np.column_stack([points[:, 1], np.arctan2(steps[:, 1], steps[:, 0]), np.hypot(*steps.T)]).tolist()
    recording, line_m = (source.fingerprint, source.channel), source.length_m or np.inf
    return [
        Pick(recording, frame, one.label, x, y, heading, 0 if one.apex else size, depth.depth_m, line_m, flag)
        if depth
        else None
        for one, depth, flag, frame, (x, y, heading, size) in zip(
            detections, depths, weak, frames, columns, strict=True
        )
    ]


def _plans(at: "Positions") -> dict[str, FloatArray]:
    """The frames that different files can share, the best last."""
    # Mercator's projection keeps angles. Scaled for the nearest whole degree of latitude, it is true to 1 or 2%.
    lon, lat = np.radians(at.lon), np.radians(at.lat)
    scale_m = _EARTH_M * np.cos(np.radians(at.lat[1::3].round())).repeat(3)
    return {
        "globe": scale_m[:, None] * np.column_stack([lon, np.arcsinh(np.tan(lat))]),
        "grid": np.column_stack([at.x_m, at.y_m]),
        "chainage": np.column_stack([at.distance_m, at.offset_m]),
    }


def corroborate(picks: Sequence[Pick | None]) -> list[Agreement]:
    """For each weak pick, whether it lines up with picks of other recordings more closely than chance would give.

    A rejected pick supports only another rejected one.
    """
    kinds = defaultdict(list)
    for index, pick in enumerate(picks):
        if pick:
            kinds[pick.frame, pick.label].append((index, pick))
    agreements = [Agreement()] * len(picks)
    for (_, label), members in kinds.items():
        indexes, alike = zip(*members, strict=True)
        if any(pick.is_weak for pick in alike) and len({pick.recording for pick in alike}) > 1:
            field = _Field(alike, REACH_M.get(label, NEIGHBOUR_M))
            for own in np.flatnonzero([pick.is_weak for pick in alike]).tolist():
                agreements[indexes[own]] = field.agreement(own)
    return agreements


class _Field:
    """Picks of one class in one frame."""

    def __init__(self, picks: Sequence[Pick], aside_m: float) -> None:
        from scipy.spatial import KDTree  # slow to load, and most runs of the command have one line

        numbers: dict[Hashable, int] = {}
        self.recording = np.array([numbers.setdefault(pick.recording, len(numbers)) for pick in picks])
        x_m, y_m, heading, self.length_m, self.depth_m, self.line_m = np.array([pick[3:9] for pick in picks]).T
        self.at_m, self.way = x_m + 1j * y_m, np.exp(1j * heading)
        self.is_rejected = np.array([pick.is_rejected for pick in picks])
        self.aside_m, self.tree = aside_m, KDTree(np.column_stack([x_m, y_m]))

    def agreement(self, own: int) -> Agreement:
        around = np.array(self.tree.query_ball_point(self.tree.data[own], self._radius_m(own)))
        others = around[self.recording[around] != self.recording[own]]
        if not len(partners := others[self._fits(own, others)]):
            return Agreement()
        supporting = partners[~self.is_rejected[partners] | self.is_rejected[own]]
        # Strays: like picks nearby on the other lines, that are not matched by exactly one on this line.
        like = others[self._are_alike(own, others) & (np.abs(self._apart_m(own, others).real) <= self._span_m(own))]
        beside = around[self.recording[around] == self.recording[own]]
        beside = beside[np.unique(self.at_m[beside], return_index=True)[1]]  # A copy of the line repeats them.
        strays = np.setdiff1d(like[self._fits(beside[:, None], like).sum(axis=0) != 1], partners)
        searched_m = np.minimum(2 * self._span_m(own), self.line_m[strays])
        expected = float(np.sum(2 * self._slack_m(own, strays) / searched_m))
        lines, supporters = (len(set(self.recording[some].tolist())) for some in (partners, supporting))
        return Agreement(lines, _at_least(supporters, expected) <= CHANCE)

    def _span_m(self, own: int) -> float:
        return min(STRAY_WINDOWS * 2 * float(self._slack_m(own, own)), STRAYS_WITHIN_M)

    def _radius_m(self, own: int) -> float:
        """As far as its strays, and what could match them."""
        return HEARD_M if self.length_m[own] else self._span_m(own) + 2 * self.aside_m

    def _apart_m(self, one: np.ndarray | int, other: np.ndarray | int) -> np.ndarray:
        """Along the first's line as the real part, and across it as the imaginary."""
        return (self.at_m[other] - self.at_m[one]) / self.way[one]

    def _slack_m(self, one: np.ndarray | int, other: np.ndarray | int) -> FloatArray:
        """How far apart two middles may lie along the line. Two bodies then share half of the shorter."""
        longer_m = np.maximum(self.length_m[one], self.length_m[other])
        return np.where(longer_m, longer_m / 2, np.clip((self.depth_m[one] + self.depth_m[other]) / 4, *POINT_APART_M))

    def _are_alike(self, one: np.ndarray | int, other: np.ndarray) -> BoolArray:
        """Whether picks are at a like depth, on lines that are neighbours."""
        first_m, second_m = self.depth_m[one], self.depth_m[other]
        spare_m = np.where(self.length_m[other], BODY_DEPTH_M, POINT_DEPTH_M)
        is_level = np.abs(first_m - second_m) <= spare_m + DEPTH_SHARE * np.maximum(first_m, second_m)
        return is_level & (np.abs(self._apart_m(one, other).imag) <= self.aside_m + 1e-6)

    def _fits(self, one: np.ndarray | int, other: np.ndarray) -> BoolArray:
        along_m = np.maximum(np.abs(self._apart_m(one, other).real), np.abs(self._apart_m(other, one).real))
        return self._are_alike(one, other) & (along_m <= self._slack_m(one, other))


def _at_least(count: int, expected: float) -> float:
    """The chance of so many, by Poisson's law."""
    fewer = np.cumprod([1.0, *(expected / number for number in range(1, count))])[:count]
    return float(1 - np.exp(-expected) * fewer.sum())
