"""Lines from their signal to placed and measured findings, as plain JSON values."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection, Point
from underfoot.pipeline.lines.corroboration import Pick, PickOrigin, corroborate, picks_of, traces_of
from underfoot.pipeline.lines.depths import Depth, measure_depths, resolve_setup
from underfoot.pipeline.lines.reach import SUREST, Reach, depth_scale, is_all_of, reach_of
from underfoot.pipeline.lines.searching import SearchedLine, search_line
from underfoot.pipeline.lines.shared_calibration import share
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

if TYPE_CHECKING:
    from underfoot.geo.positions import Position

Row = dict[str, Any]


@dataclass(frozen=True)
class _MeasuredLine:
    """Which of its weak candidates are findings depends on its neighbours."""

    candidates: list[Row]
    detections: list[Detection]
    weak: list[bool]
    picks: list[Pick | None]
    not_assessed: list[Row]
    line: Row
    reach: Callable[[float | None, float | None], Reach | None]  # given its findings' latest echo and greatest depth
    first_sample: int  # in the source's own numbers


def describe_line(
    line: Radargram,
    detectors: Sequence[Detector],
    entered: Setup,
    known_depths: Sequence[tuple[float, float]] = (),
    threshold: float | None = None,
) -> dict[str, list[Row]]:
    """As `describe_lines`, for a line that has no neighbour."""
    return describe_lines([search_line(line, detectors, entered, known_depths, threshold)])


def describe_lines(searched: Sequence[SearchedLine]) -> dict[str, list[Row]]:
    """The `findings`, the `possible` ones, the stretches `not_assessed` and the `lines` themselves."""
    result: dict[str, list[Row]] = {"findings": [], "possible": [], "not_assessed": [], "lines": []}
    measured = list(map(_measured, searched, share([one.recorded for one in searched])))
    agreements = iter(corroborate([pick for one in measured for pick in one.picks]))
    for one in measured:
        echoes, depths_m = [], []
        for row, detection, is_weak in zip(one.candidates, one.detections, one.weak, strict=True):
            is_corroborated = next(agreements).is_corroborated
            is_finding = is_corroborated or not is_weak
            result["findings" if is_finding else "possible"].append(row | {"corroborated": is_corroborated})
            if is_finding:
                echoes.append(detection.echo_sample)
                depths_m.append(row["depth_m"] or 0)
        reach = one.reach(max(echoes, default=None), max(depths_m, default=None))
        result["not_assessed"] += one.not_assessed
        result["lines"].append(one.line | {"reach": reach and _reach(reach, one.first_sample)})
    return result


def _measured(searched: SearchedLine, measured: Signal) -> _MeasuredLine:
    line, placed, along_m, found = searched.line, searched.placed, searched.along_m, searched.candidates
    detectors, results, entered = searched.detectors, searched.results, searched.recorded.entered
    detections, weak = [one.detection for one in found], [one.is_weak for one in found]
    depths = measure_depths(
        detections, line.setup, entered, measured, distance_m=searched.recorded.distance_m, known=searched.known
    )
    traces = traces_of(detections)
    at = placed.at(traces) if placed and found else None
    positions = list(at)[1::3] if at else [None] * len(found)
    file, length_m = line.files[0] if line.files else line.name, _metres(along_m, line.traces - 1)
    origin = PickOrigin(searched.fingerprint, file, line.channel, line.offset_m, length_m)
    traces_m = None if along_m is None else np.interp(traces, np.arange(line.traces), along_m)

    surest = sorted(zip(detections, depths, strict=True), key=lambda pair: -pair[0].score)[:SUREST]
    speeds = [(depth.velocity_m_per_ns, depth.velocity_source) for _, depth in surest if depth]
    scale = depth_scale(line.setup, entered, measured, line.samples, detectors[0].labels[0], speeds)
    assessing = [one for one in detectors if not is_all_of(results[one.key].not_assessed, line.traces)]
    setup, sources = resolve_setup(line.setup, entered, measured)
    source = {"source": line.name, "channel": line.channel, "simulated": line.simulated}
    warnings = list(placed.warnings) if placed else []
    return _MeasuredLine(
        candidates=[
            {**source, "detector": key, **_finding(line, detection, along_m), **_depth(depth), **_position(position)}
            for (detection, key, _), depth, position in zip(found, depths, positions, strict=True)
        ],
        detections=detections,
        weak=weak,
        picks=picks_of(origin, detections, depths, weak, traces_m, at),
        not_assessed=[
            {
                **source,
                "detector": key,
                "start_m": _metres(along_m, stretch.first_trace),
                "end_m": _metres(along_m, stretch.last_trace),
                "traces": [stretch.first_trace + line.origin[0], stretch.last_trace + line.origin[0]],
                "reason": stretch.reason,
            }
            for key, result in results.items()
            for stretch in result.not_assessed
        ],
        line={**source, "setup": asdict(setup), "setup_sources": sources, "warnings": warnings},
        reach=partial(reach_of, measured, line.samples, assessing, scale),
        first_sample=line.origin[1],
    )


def _reach(reach: Reach, first_sample: int) -> Row:
    rounded = {name: round(value, 4) for name, value in asdict(reach).items() if isinstance(value, float)}
    return asdict(reach) | rounded | {"sample": round(reach.sample + first_sample, 1)}


def _metres(along_m: FloatArray | None, trace: float) -> float | None:
    if along_m is None:
        return None
    whole = min(int(trace), len(along_m) - 1)
    here, after = along_m.item(whole), along_m.item(min(whole + 1, len(along_m) - 1))
    return round(here + (trace - whole) * (after - here) - along_m.item(0), 4)


def _finding(line: Radargram, detection: Detection, along_m: FloatArray | None) -> Row:
    def in_source(point: Point) -> list[float]:
        if not any(line.origin):
            return list(point)
        return [round(point[0] + line.origin[0], 2), round(point[1] + line.origin[1], 2)]

    x0, y0, x1, y1 = detection.box
    return {
        "label": detection.label,
        "score": detection.score,
        "box": in_source((x0, y0)) + in_source((x1, y1)),
        "apex": detection.apex and in_source(detection.apex),
        "keypoints": [in_source(point) for point in detection.keypoints],
        "trace": round(detection.trace + line.origin[0], 2),
        "start_m": _metres(along_m, x0),
        "end_m": _metres(along_m, x1),
        "position_m": _metres(along_m, detection.trace),
    }


def _depth(depth: Depth | None) -> Row:
    return {
        "depth_m": depth and round(depth.depth_m, 4),
        "depth_low_m": depth and round(depth.low_m, 4),
        "depth_high_m": depth and round(depth.high_m, 4),
        "velocity_m_per_ns": depth and round(depth.velocity_m_per_ns, 4),
        "permittivity": depth and round(depth.permittivity, 1),
        "velocity_source": depth and depth.velocity_source,
    }


def _position(position: "Position | None") -> Row:
    return {name: position and getattr(position, name) for name in ("lon", "lat", "uncertainty_m")}
