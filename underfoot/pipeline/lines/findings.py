"""Lines from their signal to placed and measured findings, as plain JSON values."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection, Point
from underfoot.errors import InputError
from underfoot.pipeline.lines.corroboration import Pick, Source, corroborate, fingerprint, picks_of, traces_of
from underfoot.pipeline.lines.depths import Depth, KnownDepth, measure_depths, resolve_setup
from underfoot.pipeline.lines.detection import LineResult, detect_line
from underfoot.pipeline.lines.echoes import is_echo_of_body
from underfoot.pipeline.lines.reach import SUREST, Reach, depth_scale, is_all_of, reach_of
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

if TYPE_CHECKING:
    from underfoot.geo.positions import Position

Row = dict[str, Any]
NEAR_A_DIG_M = 0.5


class _Candidate(NamedTuple):
    detection: Detection
    detector: str
    is_weak: bool


@dataclass(frozen=True)
class SearchedLine:
    """What was made of one line by itself. Which of its weak candidates are findings depends on its neighbours."""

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
    agreements = iter(corroborate([pick for one in searched for pick in one.picks]))
    for one in searched:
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


def search_line(
    line: Radargram,
    detectors: Sequence[Detector],
    entered: Setup,
    known_depths: Sequence[tuple[float, float]] = (),
    threshold: float | None = None,
) -> SearchedLine:
    """Known depths are (position_m, depth_m)."""
    placed = None
    if line.fixes:
        from underfoot.geo.placing import place  # coordinate systems take long to load, and most lines have no fixes
        from underfoot.pipeline.lines.placement import own_positioning, sampling_of

        placed = place(sampling_of(line, entered, with_marks=False), own_positioning(line))
    spacing_m = line.setup.overridden_by(entered).trace_spacing_m
    travelled_m = placed.travelled_m() if placed and not spacing_m else None
    along_m = np.arange(line.traces) * spacing_m if spacing_m else travelled_m

    results = {
        detector.key: detect_line(line, detector, entered, travelled_m, threshold=threshold) for detector in detectors
    }
    found, measured = _candidates(results), results[detectors[0].key].measured
    detections, weak = [one.detection for one in found], [one.is_weak for one in found]
    known = [_known(found, along_m, *dig) for dig in known_depths]
    depths = measure_depths(detections, line.setup, entered, measured, distance_m=travelled_m, known=known)
    traces = traces_of(detections)
    at = placed.at(traces) if placed and found else None
    positions = list(at)[1::3] if at else [None] * len(found)
    file, length_m = line.files[0] if line.files else line.name, _metres(along_m, line.traces - 1)
    origin = Source(fingerprint(line), file, line.channel, line.offset_m, length_m)
    traces_m = None if along_m is None else np.interp(traces, np.arange(line.traces), along_m)

    surest = sorted(zip(detections, depths, strict=True), key=lambda pair: -pair[0].score)[:SUREST]
    speeds = [(depth.velocity_m_per_ns, depth.velocity_source) for _, depth in surest if depth]
    scale = depth_scale(line.setup, entered, measured, line.samples, detectors[0].labels[0], speeds)
    assessing = [one for one in detectors if not is_all_of(results[one.key].not_assessed, line.traces)]
    setup, sources = resolve_setup(line.setup, entered, measured)
    source = {"source": line.name, "channel": line.channel, "simulated": line.simulated}
    warnings = list(placed.warnings) if placed else []
    return SearchedLine(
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


def _candidates(results: dict[str, LineResult]) -> list[_Candidate]:
    """Of every detector, in order along the line, less the echoes of bodies."""
    found = [
        _Candidate(detection, key, is_weak)
        for key, result in results.items()
        for is_weak, some in ((False, result.detections), (True, result.possible))
        for detection in some
    ]
    found.sort(key=lambda one: one.detection.trace)
    echoes = is_echo_of_body([one.detection for one in found], [one.is_weak for one in found])
    return [one for one, is_echo in zip(found, echoes, strict=True) if not is_echo]


def _known(found: Sequence[_Candidate], along_m: FloatArray | None, position_m: float, depth_m: float) -> KnownDepth:
    """It is of the nearest finding; or, if none is near, of the nearest possible one."""
    if along_m is None:
        raise InputError("a known depth needs distances along the line; give its trace spacing or its length")
    for is_weak in (False, True):
        some = [one.detection for one in found if one.is_weak == is_weak]
        for detection in sorted(some, key=lambda one: abs(along_m[round(one.trace)] - position_m))[:1]:
            first, last = (along_m[round(trace)] for trace in detection.extent)
            if first - NEAR_A_DIG_M <= position_m <= last + NEAR_A_DIG_M:
                return KnownDepth(detection.trace, depth_m)
    raise InputError(f"there is no finding within {NEAR_A_DIG_M} m of the known depth at {position_m:g} m")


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
