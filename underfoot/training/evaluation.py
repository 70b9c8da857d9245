"""How well a model does, through the same pipeline that users run. It needs no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from underfoot.detectors.catalogue import Detector, Entry
from underfoot.detectors.detection import Detection
from underfoot.detectors.merging import overlap
from underfoot.pipeline.lines.depths import Depth, measure_depths
from underfoot.pipeline.lines.detection import detect_line
from underfoot.radar.setup import Setup
from underfoot.training.cases import Case
from underfoot.training.examples import UNSURE, Mark

LOWEST_SCORE = 0.1
THRESHOLDS = tuple(round(0.1 + 0.02 * step, 2) for step in range(44))
OVERLAPS = tuple(round(0.5 + 0.05 * step, 2) for step in range(10))  # the papers' AP50 and AP50-95
RADAR_MISS_COST = 4  # in false alarms: a missed pipe or void costs far more than a review
MOST_FALSE_ALARMS_PER_KM = 1.0
MOST_POSSIBLE_PER_KM = 10.0  # half a minute of review
LEAST_POSSIBLE_PRECISION = 0.6  # of findings and possible ones together, on real ground
PHOTO_MARGIN = 0.7  # of the limit, since a few photos measure so low a rate only roughly
MOST_FALSE_ALARMS_PER_PHOTO = 0.25


@dataclass
class MatchCounts:
    """Every finding that counts, with whether it was right."""

    lines: int = 0
    lines_not_assessed: int = 0
    length_km: float = 0.0
    photos: int = 0
    targets: int = 0
    scores: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    overlaps: list[float] = field(default_factory=list)  # of each hit's box with the true one
    depths: list[tuple[float, float, bool]] = field(default_factory=list)  # score, relative error, truth in the range

    def at(self, threshold: float) -> dict[str, Any]:
        kept = np.array(self.hits, bool)[np.array(self.scores) >= threshold]
        found, false = int(kept.sum()), int((~kept).sum())
        figures: dict[str, Any] = {
            "threshold": threshold,
            "found": found,
            "missed": self.targets - found,
            "false": false,
        }
        if self.targets:
            figures |= {
                "precision": found / max(len(kept), 1),
                "recall": found / self.targets,
                "f1": 2 * found / (len(kept) + self.targets),
            }
        elif self.length_km:
            figures["false_alarms_per_km"] = false / self.length_km
        elif self.photos:
            figures["false_alarms_per_photo"] = false / self.photos
        return figures

    def figures(self, threshold: float) -> dict[str, Any]:
        lines = {"lines": self.lines, "lines_not_assessed": self.lines_not_assessed, "km": self.length_km}
        figures = {**({"photos": self.photos} if self.photos else lines), **self.at(threshold)}
        if self.targets:
            by_overlap = [self._average_precision(np.array(self.overlaps) >= least) for least in OVERLAPS]
            figures |= {
                "ap": self._average_precision(np.array(self.hits)),
                "ap50": by_overlap[0],
                "ap50_95": float(np.mean(by_overlap)),
            }
        if depths := [(error, held) for score, error, held in self.depths if score >= threshold]:
            errors, held = np.array(depths).T
            figures |= {
                "depth_error": np.median(np.abs(errors)),
                "depth_bias": np.median(errors),
                "depth_in_range": held.mean(),
            }
        return {name: round(float(value), 3) if isinstance(value, float) else value for name, value in figures.items()}

    def _average_precision(self, right: np.ndarray) -> float:
        right = right[np.argsort(self.scores)[::-1]].astype(bool)
        precision = np.cumsum(right) / np.arange(1, len(right) + 1)
        return float(np.maximum.accumulate(precision[::-1])[::-1][right].sum() / self.targets)


def evaluate(detector: Detector, cases: Iterable[Case]) -> MatchCounts:
    tally = MatchCounts()
    for case in cases:
        result = detect_line(case.line, detector, threshold=LOWEST_SCORE)
        blind = sum(stretch.last_trace - stretch.first_trace for stretch in result.not_assessed) / (
            case.line.traces - 1
        )
        tally.lines += 1
        tally.lines_not_assessed += blind >= 1
        tally.length_km += case.length_km * (1 - blind)
        found = result.detections
        if case.holds_target is None:
            depths = dict(zip(found, measure_depths(found, case.line.setup, Setup(), result.measured), strict=True))
            _count(tally, case, found, depths, detector)
        else:
            _count_picture(tally, case.holds_target, found)
    return tally


def best_threshold(real: Sequence[MatchCounts], simulated: Sequence[MatchCounts], detector: Entry) -> float | None:
    """The threshold that does best on real data, among those that keep false alarms rare on healthy ground.

    With no real targets it is judged on simulated ones.
    """
    tallies = [*real, *simulated]
    if isinstance(detector, Detector):
        rate, most = "false_alarms_per_km", np.inf if detector.finds_points else MOST_FALSE_ALARMS_PER_KM
        judges, miss_cost = [tally for tally in real if tally.targets], RADAR_MISS_COST
    else:
        rate, most = "false_alarms_per_photo", PHOTO_MARGIN * MOST_FALSE_ALARMS_PER_PHOTO
        judges, miss_cost = [tally for tally in tallies if tally.targets], 1
    if not (judges := judges or [tally for tally in simulated if tally.targets]):
        return None
    quiet = _quiet(tallies, rate, most)

    def merit(tally: MatchCounts, threshold: float) -> float:
        """F1, or F2 where a miss costs 4."""
        figures = tally.at(threshold)
        found = (1 + miss_cost) * figures["found"]
        return float(found / (found + miss_cost * figures["missed"] + figures["false"]))

    merits = np.array([np.mean([merit(tally, each) for tally in judges]) for each in quiet])
    return quiet[int(np.convolve(np.pad(merits, 3, mode="edge"), [1, 2, 3, 4, 3, 2, 1], "valid").argmax())]


def possible_threshold(real: Sequence[MatchCounts], simulated: Sequence[MatchCounts], threshold: float) -> float:
    """The lowest score at which candidates are still few enough, and right often enough, to be worth a look."""
    judges = [tally for tally in real if tally.targets] or [tally for tally in simulated if tally.targets]
    worthwhile = (
        each
        for each in _quiet(simulated, "false_alarms_per_km", MOST_POSSIBLE_PER_KM)
        if all(tally.at(each)["precision"] >= LEAST_POSSIBLE_PRECISION for tally in judges)
    )
    return round(min(max(next(worthwhile, 1), threshold / 3), 0.6 * threshold), 2)


def _quiet(tallies: Sequence[MatchCounts], rate: str, most: float) -> list[float]:
    rates = {each: max((tally.at(each).get(rate, 0) for tally in tallies), default=0) for each in THRESHOLDS}
    return [each for each in THRESHOLDS if rates[each] <= max(most, min(rates.values()))]


def _count(
    tally: MatchCounts,
    case: Case,
    found: Sequence[Detection],
    depths: dict[Detection, Depth | None],
    detector: Detector,
) -> None:
    left = [mark for mark in case.marks if mark.kind != UNSURE]
    tally.targets += len(left)
    for detection in sorted(found, key=lambda each: -each.score):
        mark = next((mark for mark in left if _matches(detection, mark, case.exact, detector)), None)
        if mark:
            left.remove(mark)
            if mark.depth_m and (depth := depths.get(detection)):
                tally.depths.append(
                    (detection.score, depth.depth_m / mark.depth_m - 1, depth.low_m <= mark.depth_m <= depth.high_m)
                )
        elif _excused(detection, case):
            continue
        tally.scores.append(detection.score)
        tally.hits.append(mark is not None)
        tally.overlaps.append(float(overlap(np.array([detection.box]), np.array([mark.box]))[0, 0]) if mark else 0.0)


def _count_picture(tally: MatchCounts, holds_target: bool, found: Sequence[Detection]) -> None:
    """With a class and no box, a picture is one case: flagged by its best finding, or not at all."""
    tally.targets += holds_target
    if found:
        tally.scores.append(max(detection.score for detection in found))
        tally.hits.append(holds_target)
        tally.overlaps.append(0.0)


def _point(detection: Detection) -> tuple[float, float]:
    return detection.apex or (detection.trace, (detection.box[1] + detection.box[3]) / 2)


def _inside(detection: Detection, mark: Mark) -> bool:
    (x, y), (x0, y0, x1, y1) = _point(detection), mark.box
    return x0 <= x <= x1 and y0 - (y1 - y0) / 4 <= y <= y1 + (y1 - y0) / 4


def _matches(detection: Detection, mark: Mark, exact: bool, detector: Detector) -> bool:
    if not exact:
        return _inside(detection, mark)
    x0, _, x1, _ = mark.box
    if detector.finds_points:
        return _inside(detection, mark) and abs(detection.trace - (x0 + x1) / 2) <= (x1 - x0) / 4
    first, last = detection.extent
    return (
        detection.label == detector.labels[mark.kind]
        and min(last, x1) - max(first, x0) >= (max(last, x1) - min(first, x0)) / 2
    )


def _excused(detection: Detection, case: Case) -> bool:
    """On ground that nobody labelled, or on a doubtful target; or a second hyperbola in a loose, tall box."""
    unsure = any(_inside(detection, mark) for mark in case.marks if mark.kind == UNSURE)
    loose = not case.exact and np.isinf(case.unlabelled_below) and any(_inside(detection, mark) for mark in case.marks)
    return unsure or bool(loose) or _point(detection)[1] > case.unlabelled_below
