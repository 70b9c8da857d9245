"""The job that measures a profile along a line, or the rasters of a survey."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

from underfoot.analyses.definition import FlightRaster, LineProfile, Raster, RasterSet, SurveyRaster
from underfoot.analyses.inputs import MeasuredLine
from underfoot.analyses.layers import LayerTracking
from underfoot.analyses.registry import MEASUREMENTS
from underfoot.arrays import with_nulls
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.geo.records import to_json
from underfoot.inspections import storage
from underfoot.inspections.jobs import leases
from underfoot.inspections.layers import blocks
from underfoot.inspections.line_files import open_line
from underfoot.inspections.models import AnalysisResult, RadarLine, Survey
from underfoot.inspections.models.decks import bar_values
from underfoot.inspections.models.findings import DETECTED, IS_DUG, detection_of
from underfoot.inspections.placing import reaches
from underfoot.inspections.placing.layers import update_layers
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.shapes import locked, shape_of
from underfoot.inspections.surveying.placed_flights import placed_flight
from underfoot.messages import Message, code_of
from underfoot.pipeline.lines.depths import Depth
from underfoot.pipeline.lines.georeferencing import assessed_cover
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

MOST_DEPTHS = 200
UNSEARCHED = Message("not_searched_yet", "its search failed, so its signal has not been measured")


def measure(lease: leases.Lease) -> None:
    result: AnalysisResult = lease.job
    analysis = MEASUREMENTS[result.analysis]
    with ExitStack() as opened:
        if isinstance(analysis, LineProfile):
            _measure_profile(lease, analysis, _open(result.line, opened))
        elif isinstance(analysis, LayerTracking):
            _track_layers(lease, analysis, opened)
        elif isinstance(analysis, SurveyRaster):
            _measure_rasters(lease, analysis, opened)
        elif isinstance(analysis, FlightRaster):
            folder = opened.enter_context(storage.Scratch())
            _finish_with(lease, analysis.run(placed_flight(result.survey), folder, lease.report))


def _measure_profile(lease: leases.Lease, analysis: LineProfile, line: MeasuredLine) -> None:
    profile, pk = analysis.run(line, lease.report), lease.job.line_id
    values = {name: with_nulls(values) for name, values in profile.values.items()}
    coverage = _coverage({pk: line}, {pk: profile.not_assessed})
    lease.finish(profile={"traces": profile.traces.tolist(), "values": values}, **coverage)


def _track_layers(lease: leases.Lease, analysis: LayerTracking, opened: ExitStack) -> None:
    line = lease.job.line
    plate = opened.enter_context(open_line(RadarLine(channel=line.channel, **line.plate))) if line.plate else None
    tracked = analysis.run(_open(line, opened), plate, lease.report)
    with locked(line.survey.asset_id) as asset, lease.settling():
        blocks.store(line, analysis.key, tracked)
        update_layers(asset)


def _measure_rasters(lease: leases.Lease, analysis: SurveyRaster, opened: ExitStack) -> None:
    survey, gaps = lease.job.survey, {}
    rows = list(survey.lines.defer(*RadarLine.BULKY))
    lines = {row.pk: _open(row, opened) for row in rows if row.measured}
    if analysis.follows:
        lines |= {pk: replace(lines[pk], bars=bars) for pk, bars in bar_values(survey).items()}
    made = analysis.run(list(lines.values()), opened.enter_context(storage.Scratch()), lease.report)
    for row in rows:
        if reason := made.left_out.get(lines[row.pk]) if row.measured else UNSEARCHED:
            gaps[row.pk] = [NotAssessed(0, row.traces - 1, reason)]
    _finish_with(lease, made, **_coverage(lines, gaps))


def _finish_with(lease: leases.Lease, made: RasterSet, **coverage: Any) -> None:
    with ExitStack() as unless_finished:
        rasters = [_store(raster, lease.job.survey, unless_finished) for raster in made.rasters]
        lease.finish(rasters=rasters, **coverage)
        unless_finished.pop_all()


def _open(line: RadarLine, opened: ExitStack) -> MeasuredLine:
    radargram, placed = opened.enter_context(open_line(line)), place_line(line, shape_of(line.survey.asset))
    signal, velocities = Signal(**line.measured), reaches.velocities_of(line)
    dug = line.findings.filter(IS_DUG, velocity_source="calibrated").values_list("velocity_m_per_ns", flat=True)
    return MeasuredLine(radargram, Setup(**line.entered), placed, signal, velocities, _depths(line), list(dug))


def _depths(line: RadarLine) -> list[tuple[Detection, Depth]]:
    surest = line.findings.exclude(velocity_m_per_ns=None).order_by("-score", "id")[:MOST_DEPTHS]
    rows = surest.values_list(
        "depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "velocity_source", *DETECTED
    )
    return [(detection_of(*row[5:]), Depth(*row[:5])) for row in rows]


def _coverage(lines: Mapping[int, MeasuredLine], gaps: Mapping[int, Sequence[NotAssessed]]) -> dict[str, Any]:
    return {
        "assessed_cover": {pk: to_json(assessed_cover(line.placed, gaps.get(pk, ()))) for pk, line in lines.items()},
        "not_assessed": [
            asdict(gap) | {"line": pk, "code": code_of(gap.reason)} for pk, some in gaps.items() for gap in some
        ],
    }


def _store(raster: Raster, survey: Survey, cleanup: ExitStack) -> dict[str, Any]:
    name = storage.new_name(f"{storage.RASTERS}/{survey.key}", raster.path.name)
    storage.store(name, raster.path, is_ours=True)
    cleanup.callback(storage.remove, name)
    file = {"stored_name": name, "size_bytes": raster.path.stat().st_size, "sha256": storage.sha256_of(raster.path)}
    return {"title": raster.title, "name": raster.path.name, "metadata": dict(raster.metadata)} | file
