"""Depths that were dug or cored. Each belongs to the thing that was dug, and calibrates every line that saw it."""

from collections.abc import Sequence

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Defect, Finding, KnownDepth, RadarLine
from underfoot.inspections.placing import true_depths
from underfoot.inspections.placing.recompute import place_true_depths
from underfoot.inspections.shapes import locked
from underfoot.pipeline.lines.depths import is_impossible
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

DEEPEST_M = 1000


class DoubtedDepth(InputError):
    """A depth that is most likely mistyped. It is taken if it is given again with `is_sure`."""

    code = "depth_doubted"


def set_for_defect(defect: Defect, depth_m: float, *, is_sure: bool = False) -> None:
    """Set a defect's known depth, in place of any that it had."""
    with locked(defect.asset_id):
        defect.refresh_from_db()
        remove_for_defect(defect := defect.merged_into or defect)
        set_for_finding(defect.best_finding, depth_m, is_sure=is_sure)


def set_for_finding(finding: Finding, depth_m: float, *, is_sure: bool = False) -> None:
    """Other sightings of its defect take it too, unless they have one of their own."""
    with locked(finding.survey.asset_id) as asset:
        finding.refresh_from_db()
        enter(finding, depth_m, is_sure=is_sure)
        place_true_depths(asset)
    finding.refresh_from_db()


def set_for_line(line: RadarLine, depths: Sequence[dict[str, float]], *, is_sure: bool = False) -> None:
    """Replace those that were entered on it. Each has a `depth_m`, and is of the finding at its `trace`."""
    wanted = [(one["trace"], one["depth_m"]) for one in depths]
    if not all(0 <= trace < line.traces and 0 < depth_m < DEEPEST_M for trace, depth_m in wanted):
        raise InputError("A known depth needs a trace from 0 to {}, and a depth above zero.", line.traces - 1)
    with locked(line.survey.asset_id) as asset:
        present = {(one.trace, one.depth_m): one for one in line.known_depths.all()}
        KnownDepth.objects.filter(pk__in=[one.pk for key, one in present.items() if key not in wanted]).delete()
        dug_at = {one.trace: one.finding for one in present.values()}  # even if its box has moved since
        for trace, depth_m in (one for one in wanted if one not in present):
            if finding := dug_at.get(trace) or true_depths.finding_at(line, trace, depth_m):
                _store(finding, trace, depth_m, is_sure=is_sure)
            else:
                line.known_depths.create(trace=trace, depth_m=depth_m)
        audit.record("survey.corrected", line.survey, lines=[line.name], known_depths=list(depths))
        place_true_depths(asset)
    line.refresh_from_db()


def enter(finding: Finding, depth_m: float, *, is_sure: bool) -> None:
    """Store a finding's known depth, with the asset locked. It takes effect with `place_true_depths`."""
    if finding.line is None or not 0 < depth_m < DEEPEST_M:
        raise InputError("A known depth is of a finding on a radar line, and is above zero.")
    trace = finding.detection.trace
    _store(finding, trace, depth_m, is_sure=is_sure)
    entered = [{"trace": trace, "depth_m": depth_m}]
    audit.record("survey.corrected", finding.survey, lines=[finding.line.name], known_depths=entered)


def remove_for_defect(defect: Defect) -> None:
    """Remove a defect's known depths, with the asset locked. Field checks keep the depths that they recorded."""
    KnownDepth.objects.filter(finding__defect=defect).delete()


def _store(finding: Finding, trace: float, depth_m: float, *, is_sure: bool) -> None:
    line = finding.line
    recorded = Setup(**line.read), Setup(**line.entered), Signal(**line.measured)
    if not is_sure and is_impossible(depth_m, finding.detection, *recorded):
        raise DoubtedDepth(
            "No ground has the velocity that {} implies: the radar puts this echo at about {}. Check the depth "
            "and its unit.",
            wording.depth(depth_m),
            wording.depth(finding.estimated_depth_m),
        )
    finding.known_depths.all().delete()
    finding.known_depths.create(line=line, trace=trace, depth_m=depth_m)
