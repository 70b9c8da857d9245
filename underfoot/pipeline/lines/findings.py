"""Lines from their signal to placed and measured findings, as plain JSON values."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import compress
from typing import Any

from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection, Point
from underfoot.messages import code_of, coded
from underfoot.pipeline.lines.corroboration import Pick, PickOrigin, corroborate
from underfoot.pipeline.lines.depths import measure_depths, resolve_setup
from underfoot.pipeline.lines.measurement import MeasuredFinding, measure_findings, measure_picks
from underfoot.pipeline.lines.reach import SUREST, Reach, depth_scale, is_all_of, is_below, reach_of
from underfoot.pipeline.lines.searching import SearchedLine, search_line
from underfoot.pipeline.lines.shared_calibration import share
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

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
        rows = [row | {"corroborated": next(agreements).is_corroborated} for row in one.candidates]
        counted = [row["corroborated"] or not is_weak for row, is_weak in zip(rows, one.weak, strict=True)]
        reach = one.reach(
            max((detection.echo_sample for detection in compress(one.detections, counted)), default=None),
            max((row["depth_m"] or 0 for row in compress(rows, counted)), default=None),
        )
        for row, detection, is_finding in zip(rows, one.detections, counted, strict=True):
            row["below_reach"] = is_below(detection.echo_sample, reach.sample if reach else None)
            result["findings" if is_finding else "possible"].append(row)
        result["not_assessed"] += one.not_assessed
        result["lines"].append(one.line | {"reach": reach and _reach(reach, one.first_sample)})
    return result


def _measured(searched: SearchedLine, measured: Signal) -> _MeasuredLine:
    line, placed, ruler, found = searched.line, searched.placed, searched.ruler, searched.candidates
    detectors, results, entered = searched.detectors, searched.results, searched.recorded.entered
    detections, weak = [one.detection for one in found], [one.is_weak for one in found]
    depths = measure_depths(
        detections, line.setup, entered, measured, distance_m=searched.recorded.distance_m, known=searched.known
    )
    file, (length_m,) = line.files[0] if line.files else line.name, ruler.at([line.traces - 1])
    origin = PickOrigin(searched.fingerprint, file, line.channel, line.offset_m, length_m)

    surest = sorted(zip(detections, depths, strict=True), key=lambda pair: -pair[0].score)[:SUREST]
    speeds = [(depth.velocity_m_per_ns, depth.velocity_source) for _, depth in surest if depth]
    scale = depth_scale(line.setup, entered, measured, line.samples, detectors[0].labels[0], speeds)
    assessing = [one for one in detectors if not is_all_of(results[one.key].not_assessed, line.traces)]
    setup, sources = resolve_setup(line.setup, entered, measured)
    source = {"source": line.name, "channel": line.channel, "simulated": line.simulated}
    warnings = list(placed.warnings) if placed else []
    return _MeasuredLine(
        candidates=[
            {**source, "detector": key, **_in_source(line, detection), **_rounded(finding.values), **_lonlat(finding)}
            for (detection, key, _), finding in zip(
                found, measure_findings(detections, depths, ruler, placed), strict=True
            )
        ],
        detections=detections,
        weak=weak,
        picks=measure_picks(origin, detections, depths, weak, ruler, placed),
        not_assessed=[
            {
                **source,
                "detector": key,
                **_rounded(
                    dict(zip(("start_m", "end_m"), ruler.at([stretch.first_trace, stretch.last_trace]), strict=True))
                ),
                "traces": [stretch.first_trace + line.origin[0], stretch.last_trace + line.origin[0]],
                "reason": stretch.reason,
                "code": code_of(stretch.reason),
            }
            for key, result in results.items()
            for stretch in result.not_assessed
        ],
        line={**source, "setup": asdict(setup), "setup_sources": sources, **coded(warnings)},
        reach=partial(reach_of, measured, line.samples, assessing, scale),
        first_sample=line.origin[1],
    )


def _reach(reach: Reach, first_sample: int) -> Row:
    return _rounded(asdict(reach)) | {"sample": round(reach.sample + first_sample, 1)}


def _rounded(values: Row) -> Row:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in values.items()}


def _in_source(line: Radargram, detection: Detection) -> Row:
    """In the file's own traces and samples, which differ from the line's where a picture's margins were trimmed."""

    def shifted(point: Point) -> list[float]:
        if not any(line.origin):
            return list(point)
        return [round(point[0] + line.origin[0], 2), round(point[1] + line.origin[1], 2)]

    x0, y0, x1, y1 = detection.box
    return {
        "label": detection.label,
        "score": detection.score,
        "box": shifted((x0, y0)) + shifted((x1, y1)),
        "apex": detection.apex and shifted(detection.apex),
        "keypoints": [shifted(point) for point in detection.keypoints],
        "trace": round(detection.trace + line.origin[0], 2),
    }


def _lonlat(finding: MeasuredFinding) -> Row:
    centre = finding.placement and finding.placement.centre
    return {"lon": centre and centre.lon, "lat": centre and centre.lat}
