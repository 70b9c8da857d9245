"""Says which of a survey's weak findings its other lines corroborate. The rest are only possible."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np

from underfoot.analyses.labels import family_of
from underfoot.inspections.models import Asset, Finding, Survey
from underfoot.inspections.placing.measuring import LineSighting
from underfoot.inspections.shapes import starting_in
from underfoot.pipeline.lines.corroboration import NEIGHBOUR_M, REACH_M, Agreement, Pick, corroborate

FIELDS = ("lines_agreeing", "is_unsupported")
_BESIDE_M = max(NEIGHBOUR_M, *REACH_M.values())


def is_needed(survey: Survey) -> bool:
    """Whether it has a weak finding, and another line that could corroborate it."""
    return survey.findings.filter(is_weak=True).exists() and survey.lines.count() > 1


def near_weak_findings(asset: Asset, findings: Sequence[Finding]) -> list[Finding]:
    """The findings beside a weak one that lines up with another, so that a verdict on them could matter to it."""
    reach_m, groups, near = asset.longest_m + _BESIDE_M, defaultdict(list), []
    for one in findings:
        column = "along_from_m" if one.along_from_m is not None else "x_m" if one.x_m is not None else None
        groups[one.survey_id, family_of(one.label), column].append(one)
    for (survey, labels, column), some in groups.items():
        lined_up = Finding.objects.filter(survey=survey, label__in=labels, is_weak=True, lines_agreeing__gt=0)
        if column is None:
            near += some if lined_up.exists() else []
            continue
        at_m = np.array([getattr(one, column) for one in some])
        around = starting_in(column, zip(at_m.tolist(), at_m.tolist(), strict=True), reach_m, reach_m)
        weak_m = np.array(lined_up.filter(around).order_by(column).values_list(column, flat=True), float)
        near += compress(some, weak_m.searchsorted(at_m - reach_m) < weak_m.searchsorted(at_m + reach_m, "right"))
    return near


def with_agreements(batches: Iterable[Sequence[LineSighting]]) -> Iterator[Sequence[LineSighting]]:
    """Yield the sightings with their `FIELDS` set. The weak ones come last, since they must wait for every line."""
    picks: list[Pick | None] = []
    weak: dict[int, LineSighting] = {}
    for batch in batches:
        weak |= {len(picks) + index: one for index, one in enumerate(batch) if one.finding.is_weak}
        picks += [one.pick for one in batch]
        yield [_with(one, Agreement()) for one in batch if not one.finding.is_weak]
    if weak:
        agreements = corroborate(picks)
        yield [_with(one, agreements[index]) for index, one in weak.items()]


def fields_of(finding: Finding) -> tuple[int, bool]:
    return finding.lines_agreeing, finding.is_unsupported


def _with(sighting: LineSighting, agreement: Agreement) -> LineSighting:
    finding = sighting.finding
    finding.lines_agreeing, finding.is_unsupported = agreement.lines, finding.is_weak and not agreement.is_corroborated
    return sighting
