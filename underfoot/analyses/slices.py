"""Depth slices of any survey whose lines cover an area."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from underfoot.analyses.definition import EVERY_KIND, Raster, RasterSet, SurveyRaster
from underfoot.analyses.inputs import MeasuredLine, Progress
from underfoot.messages import phrase, shipped
from underfoot.pipeline.slices.lines import LineGroup, SurveyLine, group_lines
from underfoot.pipeline.slices.plan import NoAreaError, SlicePlan, TooLargeError, plan_slices
from underfoot.pipeline.slices.slicing import Slices, write_slices
from underfoot.pipeline.slices.velocity import FindingVelocity, Velocity, velocity_of


def make_slices(lines: Sequence[MeasuredLine], folder: Path, progress: Progress) -> RasterSet:
    """One raster for each kind of antenna."""
    measured = {SurveyLine.of(one.radargram, one.entered, one.signal, one.placed): one for one in lines}
    groups, faults = group_lines(list(measured))
    rasters, left_out = [], {measured[line]: fault for line, fault in faults}
    for group in groups:
        try:
            plan = plan_slices(group, _velocity(group, measured))
        except (NoAreaError, TooLargeError) as error:
            left_out |= {measured[line]: error.message for line in group.lines}
            continue
        path = folder / f"slices-{group.antenna_mhz:.0f}MHz.tif"
        slices = write_slices(plan, [measured[line].radargram for line in group.lines], path, progress)
        rasters.append(Raster(path, f"Depth slices, {slices.antenna_mhz:g} MHz", _metadata(plan, slices)))
    return RasterSet(rasters, left_out)


def _velocity(group: LineGroup, measured: dict[SurveyLine, MeasuredLine]) -> Velocity:
    findings = [FindingVelocity(line, *found) for line in group.lines for found in measured[line].depths]
    return velocity_of(group, findings, [speed for line in group.lines for speed in measured[line].dug_velocities])


def _metadata(plan: SlicePlan, slices: Slices) -> dict[str, Any]:
    lags_m = np.take(slices.zigzag_lag_m, plan.layout.line_directions).tolist()
    members = zip(plan.group.lines, lags_m, strict=True)
    listed = [{"name": line.name, "channel": line.channel, "lag_m": lag_m} for line, lag_m in members]
    return asdict(slices) | {"grid": plan.grid.as_json(), "members": listed}


ANALYSIS = SurveyRaster(
    key="slices",
    title=phrase("Depth slices"),
    asset_kinds=EVERY_KIND,
    evidence=shipped("tested on simulated pipes, and on one real slab with known bars"),
    limits=(
        shipped(
            "A dark patch is no strong echo, never proof that nothing is there. Between lines a slice is interpolated."
        ),
    ),
    least_placed_lines=2,
    run=make_slices,
)
