"""A void or a length of mud that several channels or passes of one survey saw is one body."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import scipy
import shapely

from underfoot.arrays import FloatArray
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.positions import Position, from_alignment
from underfoot.inspections.models import State
from underfoot.inspections.placing.measuring import LineSighting
from underfoot.inspections.placing.positioning import TRACKS
from underfoot.pipeline.lines.corroboration import NEIGHBOUR_M, REACH_M
from underfoot.pipeline.lines.measurement import BODY_END_M, Placement

DEPTH_APART_M = 0.5
LEAST_WIDTH_M = 0.05


@dataclass(frozen=True)
class Body:
    placement: Placement
    length_m: float | None
    width_m: float | None  # between the outermost passes that saw it


def _ends(sighting: LineSighting) -> tuple[Hashable, FloatArray]:
    """A frame that other sightings may share, and the (2, 2) ends in it."""
    start, end, finding = sighting.placement.start, sighting.placement.end, sighting.finding
    for frame, axes in (("chainage", ("distance_m", "offset_m")), ("grid", ("x_m", "y_m"))):
        ends = np.array([[getattr(position, axis) for axis in axes] for position in (start, end)], dtype=float)
        if np.isfinite(ends).all():
            return frame, ends
    # With no position, only channels of one file are known to lie side by side.
    along = (finding.box[0], finding.box[2]) if finding.start_m is None else (finding.start_m, finding.end_m)
    return ("file", sighting.line.name), np.array([(at, sighting.line.offset_m) for at in along])


def pin_of(sighting: LineSighting) -> Hashable:
    """Findings that a reviewer joined are measured as one only while they share a frame."""
    return sighting.finding.pin and (sighting.finding.pin, _ends(sighting)[0])


def _direction(frame: Hashable, ends: FloatArray) -> FloatArray:
    step = ends[1] - ends[0]
    return step / np.hypot(*step) if frame == "grid" and step.any() else np.array([1.0, 0.0])


def overlapping(sightings: Sequence[LineSighting]) -> list[list[LineSighting]]:
    """Groups that are one body each. What a reviewer rejected never joins what they did not.

    Nor does a weak one that nothing corroborates join a finding, whose size and depth it would change.
    """
    kinds = defaultdict(list)
    for sighting in sightings:
        frame, ends = _ends(sighting)
        finding = sighting.finding
        kinds[frame, finding.label, finding.state == State.REJECTED, finding.is_unsupported].append((sighting, ends))
    groups: dict[Hashable, list[LineSighting]] = defaultdict(list)
    for kind, members in kinds.items():
        frame, label, *_ = kind
        lines = shapely.linestrings([ends for _, ends in members])
        near = shapely.STRtree(lines).query(lines, "dwithin", REACH_M.get(label, NEIGHBOUR_M))
        same = np.array([_same(frame, *members[one], *members[other]) for one, other in near.T], dtype=bool)
        graph = scipy.sparse.coo_array((np.ones(same.sum()), tuple(near[:, same])), shape=(len(members),) * 2)
        for (sighting, _), group in zip(
            members, scipy.sparse.csgraph.connected_components(graph, directed=False)[1], strict=True
        ):
            groups[kind, group].append(sighting)
    return list(groups.values())


def have_same_depth(one: Any, other: Any) -> bool:
    """Whether two depths agree, by the radar alone. A true depth follows the grouping, so it cannot decide it."""
    first_m, second_m = one.estimated_depth_m, other.estimated_depth_m
    return first_m is None or second_m is None or abs(first_m - second_m) <= DEPTH_APART_M


def _same(
    frame: Hashable, one: LineSighting, one_ends: FloatArray, other: LineSighting, other_ends: FloatArray
) -> bool:
    if one.line is other.line:
        return False
    if not have_same_depth(one.finding, other.finding):
        return False
    direction = _direction(frame, one_ends)
    one_m, other_m = one_ends @ direction, other_ends @ direction
    return bool(one_m.min() <= other_m.max() and other_m.min() <= one_m.max())


def body_of(group: Sequence[LineSighting], shape: Shape | None) -> Body:
    first = group[0]
    if first.finding.apex:
        return Body(first.placement, None, None)
    if len(group) == 1:
        return Body(first.placement, first.finding.length_m, None)
    frame = _ends(first)[0]
    ends = np.array([_ends(sighting)[1] for sighting in group])
    direction = _direction(frame, ends[0])
    along_m, across_m = ends.reshape(-1, 2) @ direction, ends.mean(axis=1) @ (-direction[1], direction[0])
    doubt_m = max(sighting.finding.uncertainty_m or 0 for sighting in group)
    if frame == "chainage" and isinstance(shape, Alignment):
        points = np.column_stack([np.linspace(along_m.min(), along_m.max(), 3), np.full(3, across_m.mean())])
        start, centre, end = from_alignment(shape, points, np.full(3, doubt_m))
    else:
        positions = [position for one in group for position in (one.placement.start, one.placement.end)]
        start, end = positions[along_m.argmin()], positions[along_m.argmax()]
        if frame == "grid":
            start, end = _on_the_middle_line(positions, ends.reshape(-1, 2), direction, (start, end))
        pairs = zip(astuple(start), astuple(end), strict=True)
        centre = Position(*(None if None in pair else sum(pair) / 2 for pair in pairs))
    # Two passes over the same ground lie apart by the error of their fixes, which is no width.
    by_fixes = len({one.line.name for one in group}) > 1 and any(
        one.line.positioning["kind"] in TRACKS for one in group
    )
    aside_m = max(doubt_m**2 - BODY_END_M**2, 0) ** 0.5  # The detector errs only along the line.
    width_m, least_m = float(np.ptp(across_m)), max(LEAST_WIDTH_M, 2 * aside_m if by_fixes else 0)
    return Body(
        Placement(centre, start, end),
        None if first.finding.length_m is None else float(np.ptp(along_m)),
        width_m if width_m > least_m else None,
    )


def _on_the_middle_line(
    positions: Sequence[Position], points_m: FloatArray, direction: FloatArray, ends: Sequence[Position]
) -> list[Position]:
    """A body's ends, moved sideways to the middle of its passes. `points_m` are the (n, 2) x and y of `positions`."""
    names = [name for name in ("x_m", "y_m", "lon", "lat") if all(getattr(one, name) is not None for one in positions)]
    values, middle_m = np.array([[getattr(one, name) for name in names] for one in positions]), points_m.mean(axis=0)
    per_m = np.linalg.lstsq(points_m - middle_m, values - values.mean(axis=0), rcond=1e-6)[0]
    moved = []
    for end in ends:
        along_m = (np.array([end.x_m, end.y_m]) - middle_m) @ direction
        there = values.mean(axis=0) + along_m * direction @ per_m
        moved.append(replace(end, **dict(zip(names, there.tolist(), strict=True))))
    return moved


def extents(placements: Sequence[Placement], shape: Shape | None) -> list[shapely.LineString | None]:
    """The line on the map from one end of each body to the other."""
    columns = ("lon", "lat", "distance_m", "offset_m")
    given = [[getattr(end, name) for name in columns] for one in placements for end in (one.start, one.end)]
    ends = np.array(given, dtype=float).reshape(-1, 2, 4)
    mapped, found = np.isfinite(ends[..., 0]).all(axis=1), np.full(len(ends), None)
    found[mapped] = shapely.linestrings(ends[mapped, :, :2])
    if isinstance(shape, Alignment) and (along := mapped & np.isfinite(ends[..., 2]).all(axis=1)).any():
        start, end = ends[along, 0, 2:], ends[along, 1, 2:]
        steps = 1 + ((end - start)[:, 0] / 5).astype(int).clip(0)  # so that a long one follows a curve
        body = np.repeat(np.arange(len(steps)), steps + 1)
        share = (np.arange(len(body)) - np.searchsorted(body, body)) / steps[body]
        points = start[body] + share[:, None] * (end - start)[body]
        found[along] = shapely.linestrings(shape.line.lonlat_at(*points.T), indices=body)
    return found.tolist()
