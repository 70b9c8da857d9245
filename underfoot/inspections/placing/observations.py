"""Stores what one survey saw: each group of its findings that is one thing becomes an observation."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from underfoot.inspections import bulk
from underfoot.inspections.models import Finding
from underfoot.inspections.models.findings import Placed
from underfoot.inspections.placing import corroboration
from underfoot.inspections.placing.bodies import body_of, extents, overlapping, pin_of
from underfoot.inspections.placing.columns import ObservationColumns
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.measuring import BATCH, LineSighting
from underfoot.inspections.shapes import ewkb
from underfoot.pipeline.lines.measurement import Placement

Member = TypeVar("Member")

PLACED = [field.attname for field in Placed._meta.fields]
OF_FINDING = [*PLACED, "position_m", "start_m", "end_m", "permittivity", "observation", *corroboration.FIELDS]


@dataclass(frozen=True)
class Group:
    findings: Sequence[Finding]  # the clearest first
    placement: Placement
    measures: dict[str, Any]  # where the whole differs from its shallowest finding


def as_pinned(groups: Sequence[Sequence[Member]], pinned_by: Callable[[Member], Hashable]) -> list[list[Member]]:
    """Parted and joined as reviewers have said. What has no pin stays with the first of its group that has one."""
    regrouped: dict[Hashable, list[Member]] = defaultdict(list)
    for index, group in enumerate(groups):
        pins = [pinned_by(member) for member in group]
        for member, pin in zip(group, pins, strict=True):
            regrouped[pin or next(filter(None, pins), index)].append(member)
    return list(regrouped.values())


def on_lines(together: Sequence[Sequence[LineSighting]], ground: AssetGround) -> list[Group]:
    bodies = [body_of(sightings, ground.shape) for sightings in together]
    long = [index for index, (first, *_) in enumerate(together) if not first.finding.apex]
    lines = extents([bodies[index].placement for index in long], ground.shape)
    extent = dict(zip(long, ewkb(np.array(lines, dtype=object)), strict=True))
    groups = []
    for index, (sightings, body) in enumerate(zip(together, bodies, strict=True)):
        findings = sorted((one.finding for one in sightings), key=lambda finding: -finding.score)
        size = {"length_m": body.length_m, "width_m": body.width_m, "extent": extent.get(index)}
        size["cells_m"] = ground.lengths_in_cells([one.placement for one in sightings]) if index in extent else None
        groups.append(Group(findings, body.placement, size | {"seen_in": len({one.line.pk for one in sightings})}))
    return groups


def store(groups: Sequence[Group], ground: AssetGround) -> list[int]:
    """Store the groups as observations, and return their ids. Their findings are saved too."""
    placements = [group.placement for group in groups]
    joined = iter(ground.fields_of([group.placement for group in groups if group.findings[1:]]))
    rows = []
    for group, segment, plan in zip(groups, ground.segments_of(placements), ground.plans_of(placements), strict=True):
        findings, best = group.findings, group.findings[0]
        shallowest = min(findings, key=lambda finding: (finding.depth_m is None, finding.depth_m))
        # Read past the model's descriptors, which would parse each geometry.
        values = {name: vars(shallowest)[name] for name in PLACED} | {"label": best.label, "score": best.score}
        values |= (next(joined) if findings[1:] else {}) | group.measures
        row = ObservationColumns(
            survey_id=best.survey_id, best_finding_id=best.pk, segment_id=segment, plan=plan, **values
        )
        row.pin = next((one.pin for one in findings if one.pin), None)
        estimates_m = (one.estimated_depth_m for one in findings if one.estimated_depth_m is not None)
        row.estimated_depth_m = min(estimates_m, default=None)
        # A class that a reviewer gave is not outvoted by photos that come in later.
        changed = (one.label for one in findings if one.original and one.original["label"] != one.label)
        row.label = next(changed, row.label)
        row.is_unsupported = all(one.is_unsupported for one in findings)
        rows.append(row)
        if plan:
            row.plan_x_m = min(x_m for x_m, _ in plan)
        along_m = row.along_from_m is not None and row.along_to_m - row.along_from_m
        sizes_m = plan and abs(plan[1][0] - plan[0][0]), along_m, row.length_m, row.uncertainty_m
        ground.asset.longest_m = max(ground.asset.longest_m, *(size_m or 0 for size_m in sizes_m))
    bulk.insert(rows)
    for group, row in zip(groups, rows, strict=True):
        for finding in group.findings:
            finding.observation_id = row.pk
    bulk.update([finding for group in groups for finding in group.findings], OF_FINDING)
    return [row.pk for row in rows]


def store_sightings(batches: Iterable[Sequence[LineSighting]], ground: AssetGround) -> list[int]:
    """Stores sightings on lines as observations, and gives their ids."""
    stored, bodies, pinned, alone = [], [], [], []
    for batch in batches:
        # A point target is a thing of its own, so only bodies need wait for the other lines.
        points = [one for one in batch if one.finding.apex]
        bodies += [one for one in batch if not one.finding.apex]
        pinned += [[one] for one in points if one.finding.pin]
        alone += [[one] for one in points if not one.finding.pin]
        if len(alone) >= BATCH:  # Each write takes some queries, so short lines share one.
            stored += store(on_lines(alone, ground), ground)
            alone = []
    stored += store(on_lines(alone, ground), ground)
    groups = as_pinned([*overlapping(bodies), *pinned], pin_of)
    return stored + store(on_lines(groups, ground), ground)
