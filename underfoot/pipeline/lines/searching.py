"""All that is read from one line's file, for a program with no server. Measuring it waits for its neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from underfoot.detectors.catalogue import Detector
from underfoot.detectors.detection import Detection
from underfoot.errors import InputError
from underfoot.pipeline.lines.corroboration import fingerprint
from underfoot.pipeline.lines.depths import is_impossible
from underfoot.pipeline.lines.detection import LineResult, detect_line
from underfoot.pipeline.lines.echoes import is_echo_of_body
from underfoot.pipeline.lines.measurement import Ruler
from underfoot.pipeline.lines.shared_calibration import Recorded
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

if TYPE_CHECKING:
    from underfoot.geo.placing import PlacedLine

NEAR_A_DIG_M = 0.5


class ScoredDetection(NamedTuple):
    detection: Detection
    detector: str
    is_weak: bool


@dataclass(frozen=True, eq=False)
class SearchedLine:
    line: Radargram  # whose file may have been closed
    fingerprint: str
    recorded: Recorded
    placed: "PlacedLine | None"
    ruler: Ruler
    detectors: Sequence[Detector]
    results: dict[str, LineResult]
    candidates: list[ScoredDetection]
    known: dict[int, float]  # true depths, by the index of the candidate


def search_line(
    line: Radargram,
    detectors: Sequence[Detector],
    entered: Setup,
    known_depths: Sequence[tuple[float, float]] = (),
    threshold: float | None = None,
    *,
    done: Mapping[str, LineResult] | None = None,
) -> SearchedLine:
    """Known depths are (position_m, depth_m). `done` holds, by their keys, the results of detectors that have run."""
    placed = placed_by_fixes(line, entered)
    spacing_m = line.setup.overridden_by(entered).trace_spacing_m
    travelled_m = placed.travelled_m() if placed else None
    ruler = Ruler(spacing_m, travelled_m)

    results: dict[str, LineResult] = {}
    signal = None
    for one in detectors:
        results[one.key] = (done or {}).get(one.key) or detect_line(
            line, one, entered, travelled_m, threshold=threshold, measured=signal
        )
        signal = results[one.key].measured
    found, measured = _candidates(results), results[detectors[0].key].measured
    known = {_dug(found, ruler, position_m): depth_m for position_m, depth_m in known_depths}
    detections = [one.detection for one in found]
    for index, depth_m in known.items():
        if is_impossible(depth_m, detections[index], line.setup, entered, measured):
            raise InputError("a known depth of {:g} m gives a velocity that no ground has; check it", depth_m)
    recorded = Recorded(
        detections, line.setup, entered, measured, line.samples, line.channel, line.recorded_at, travelled_m
    )
    return SearchedLine(line, fingerprint(line), recorded, placed, ruler, detectors, results, found, known)


def placed_by_fixes(line: Radargram, entered: Setup) -> "PlacedLine | None":
    if not line.fixes:
        return None
    from underfoot.geo.placing import place  # coordinate systems take long to load, and most lines have no fixes
    from underfoot.pipeline.lines.georeferencing import own_positioning, sampling_of

    return place(sampling_of(line, entered, with_marks=False), own_positioning(line))


def _candidates(results: dict[str, LineResult]) -> list[ScoredDetection]:
    """Every detector's detections, in order along the line, less the echoes of bodies."""
    found = [
        ScoredDetection(detection, key, is_weak)
        for key, result in results.items()
        for is_weak, some in ((False, result.detections), (True, result.possible))
        for detection in some
    ]
    found.sort(key=lambda one: one.detection.trace)
    echoes = is_echo_of_body([one.detection for one in found], [one.is_weak for one in found])
    return [one for one, is_echo in zip(found, echoes, strict=True) if not is_echo]


def _dug(found: Sequence[ScoredDetection], ruler: Ruler, position_m: float) -> int:
    """The index of the nearest finding; or, if none is near, of the nearest possible one."""
    if not ruler.has_scale:
        raise InputError("a known depth needs distances along the line; give its trace spacing or its length")
    along_m = ruler.at([one.detection.trace for one in found])
    for is_weak in (False, True):
        some = [index for index, one in enumerate(found) if one.is_weak == is_weak]
        for index in sorted(some, key=lambda i: abs(along_m[i] - position_m))[:1]:
            first, last = ruler.at(found[index].detection.extent)
            if first - NEAR_A_DIG_M <= position_m <= last + NEAR_A_DIG_M:
                return index
    raise InputError("there is no finding within {} m of the known depth at {:g} m", NEAR_A_DIG_M, position_m)
