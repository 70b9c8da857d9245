"""One line's findings in metres, and how much of the line was assessed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any, cast

from django.db.models import QuerySet

from underfoot.analyses.labels import INVENTORY
from underfoot.analyses.registry import LINE_SEARCHES
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.geo.placing import PlacedLine
from underfoot.geo.records import to_json
from underfoot.inspections.models import RadarLine, RunItem, State
from underfoot.inspections.models.findings import DETECTED, detection_of
from underfoot.inspections.placing import line_parts
from underfoot.inspections.placing.columns import FindingColumns
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.shapes import stored
from underfoot.messages import Message, code_of
from underfoot.pipeline.conductors.plan import assessed_paths
from underfoot.pipeline.lines.corroboration import Pick, PickOrigin
from underfoot.pipeline.lines.depths import Depth, measure_depths, resolve_setup
from underfoot.pipeline.lines.georeferencing import assessed_cover
from underfoot.pipeline.lines.measurement import Placement, Ruler, measure_findings, measure_picks
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

DERIVED = (
    *("used", "sources", "is_placed", "length_m", "track"),
    *("warnings", "not_assessed", "surveyed_cover", "assessed_cover", "assessed_paths"),
)
BATCH = 2000
_KEPT = (
    "id",
    "state",
    "version",
    "pin",
    "is_weak",
    "lines_agreeing",
    "is_unsupported",
    "true_depth_m",
    "entered_m_per_ns",
)
UNPLACED = Message(
    "not_placed",
    "It has no position, so it is on no map and counts in no segment. Give it a start, a track or tie points.",
)


@dataclass(frozen=True)
class LineSighting:
    finding: Any  # FindingColumns
    placement: Placement
    line: RadarLine
    pick: Pick | None = None  # if it is to be compared with those of other lines


def measure(
    line: RadarLine,
    placed: PlacedLine,
    findings: QuerySet,
    ground: AssetGround,
    only: set[int] | None = None,
    *,
    with_picks: bool = False,
) -> Iterator[list[LineSighting]]:
    """Sets the derived fields of the line, and yields its findings with theirs, a batch at a time. Saves nothing.

    With `only`, the line is left as it is, and the other findings just inform the depths of these.
    """
    ruler = Ruler(placed.sampling.trace_spacing_m, placed.travelled_m())
    if only is None:
        _describe(line, placed, ruler, ground)
    known, detections = [], []
    # Not by id, because the parts of a long line finish in any order.
    rows = findings.order_by("box__0", "box__1", "label", "id").values_list(*_KEPT, *DETECTED)
    for row in rows.iterator():
        known.append(dict(zip(_KEPT, row, strict=False)))
        detections.append(detection_of(*row[len(_KEPT) :]))
    # Of all at once, because they share their velocities.
    speeds = {index: row["entered_m_per_ns"] for index, row in enumerate(known) if row["entered_m_per_ns"]}
    estimates = depths = _depths(line, detections, ruler, speeds)
    if dug := {index: row["true_depth_m"] for index, row in enumerate(known) if row["true_depth_m"]}:
        depths = _depths(line, detections, ruler, speeds, dug)
    if only is not None:
        wanted = [row["id"] in only for row in known]
        known, detections = list(compress(known, wanted)), list(compress(detections, wanted))
        estimates, depths = list(compress(estimates, wanted)), list(compress(depths, wanted))
    for first in range(0, len(detections), BATCH):
        some = slice(first, first + BATCH)
        measured = measure_findings(detections[some], depths[some], ruler, placed)
        placements, batch = [cast(Placement, one.placement) for one in measured], []
        derived = zip(
            known[some], detections[some], measured, ground.fields_of(placements), estimates[some], strict=True
        )
        for kept, detection, (values, _), where, estimate in derived:
            finding = FindingColumns(
                line_id=line.pk, survey_id=line.survey_id, **kept, **vars(detection), **values | where
            )
            finding.depth_m = finding.true_depth_m or finding.depth_m  # even on a picture with no time scale
            finding.estimated_depth_m = estimate and estimate.depth_m
            finding.velocity_source = finding.velocity_source or ""
            batch.append(finding)
        picks: Sequence[Pick | None] = [None] * len(batch)
        if with_picks:
            origin = PickOrigin(line.fingerprint, line.name, line.channel, line.offset_m, line.length_m)
            picks = measure_picks(
                origin, detections[some], estimates[some], [one.is_weak for one in batch], ruler, placed
            )
        yield [
            LineSighting(one, where, line, pick and pick._replace(is_rejected=one.state == State.REJECTED))
            for one, where, pick in zip(batch, placements, picks, strict=True)
        ]


def _depths(
    line: RadarLine,
    detections: Sequence[Detection],
    ruler: Ruler,
    speeds: dict[int, float],
    known: dict[int, float] | None = None,
) -> Sequence[Depth | None]:
    if not detections:
        return []
    setups = Setup(**line.read), Setup(**line.entered)
    return measure_depths(
        detections, *setups, Signal(**line.measured), distance_m=ruler.travelled_m, known=known, velocities=speeds
    )


def _describe(line: RadarLine, placed: PlacedLine, ruler: Ruler, ground: AssetGround) -> None:
    if line.measured:
        used, line.sources = resolve_setup(Setup(**line.read), Setup(**line.entered), Signal(**line.measured))
        line.used = asdict(used)
    else:
        line.used = asdict(Setup(**line.read | line.entered))
        line.sources = (
            dict.fromkeys(line.used, "unknown")
            | dict.fromkeys(line.read, "read")
            | dict.fromkeys(line.entered, "entered")
        )
    line.is_placed = placed.route is not None
    line.length_m = ruler.at([line.traces - 1])[0]
    line.track = stored(placed.geometry())

    words = line_parts.gaps_by_detector(line)
    items, gaps = list(words), [(item, gap) for item, some in words.items() for gap in some]
    line.not_assessed = [_stretch(item, gap, placed, ruler, ground) for item, gap in gaps]
    line.warnings = [*line.read_warnings, *placed.warnings, *_gap_warnings(line)]
    if line.positioning["kind"] == "none":
        line.warnings.append(UNPLACED)

    # Where a detector of defects was asked for, finding only pipes and bars does not clear the ground.
    deciding = [item for item in items if ground.asset.minimum_cover_m or not _seeks_inventory(item)] or items
    unassessed = [gap for item, gap in gaps if item in deciding]
    is_complete = 0 < len(items) == sum(key in LINE_SEARCHES for key in line.survey.detectors)
    line.surveyed_cover = to_json(placed.cover()) if is_complete else {}
    has_gaps = is_complete and unassessed
    holes = [gap for item, gap in gaps if LINE_SEARCHES[item.model.detector].leaves_holes]
    line.assessed_cover = to_json(assessed_cover(placed, unassessed, holes)) if has_gaps else line.surveyed_cover
    paths = {item.model.detector: assessed_paths(placed, words[item]) for item in items}
    line.assessed_paths = {detector: stretches for detector, stretches in paths.items() if stretches}


def _seeks_inventory(item: RunItem) -> bool:
    return set(item.model.card["labels"]) <= set(INVENTORY)


def _stretch(item: RunItem, gap: NotAssessed, placed: PlacedLine, ruler: Ruler, ground: AssetGround) -> dict[str, Any]:
    traces = [gap.first_trace, gap.last_trace]
    start_m, end_m = ruler.at(traces)
    first, last = map(ground.label, placed.at(traces))
    where = {"start_m": start_m, "end_m": end_m, "chainage_from": first, "chainage_to": last}
    return asdict(gap) | where | {"detector": item.model.detector, "code": code_of(gap.reason)}


def _gap_warnings(line: RadarLine) -> list[str]:
    traces: dict[tuple[str, str], int] = {}
    for gap in line.not_assessed:
        key = gap["detector"], gap["reason"]
        traces[key] = traces.get(key, 0) + gap["last_trace"] - gap["first_trace"] + 1
    return [
        Message(
            "not_assessed",
            "{:.0%} could not be assessed by {}: {}",
            min(max(count / line.traces, 0.01), 1),
            detector,
            reason,
        )
        for (detector, reason), count in traces.items()
    ]
