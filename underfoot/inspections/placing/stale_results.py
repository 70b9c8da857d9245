"""Queues a survey's profiles and rasters when they are missing, or when what they are measured from has changed."""

import math
from collections.abc import Sequence
from functools import partial

from django.db import transaction

from underfoot.analyses.layers import LayerTracking
from underfoot.analyses.registry import MEASUREMENTS
from underfoot.geo.records import sha256_of_json
from underfoot.inspections import storage
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import AnalysisResult, Asset, RadarLine, Stage, Survey
from underfoot.inspections.models.findings import IS_DUG

SNAKING = 1.8  # its length, against the diagonal of the box round it


def queue_results(survey: Survey, lines: Sequence[RadarLine], asset: Asset) -> None:
    """Replace the results that are out of date. Call with the asset locked, once the lines have been placed."""
    stale = {(one.analysis, one.line_id): one for one in survey.results.defer("profile", "assessed_cover")}
    if not stale and survey.stage != Stage.PLACING:  # Its first searches have not ended.
        return
    for key, inputs_sha256 in _wanted(survey, [line for line in lines if line.measured], asset).items():
        if key in stale and stale[key].inputs_sha256 == inputs_sha256:
            del stale[key]
        else:
            leases.announce(survey.results.create(analysis=key[0], line_id=key[1], inputs_sha256=inputs_sha256))
    AnalysisResult.objects.filter(pk__in=[one.pk for one in stale.values()]).delete()
    for result in stale.values():
        for name in result.stored_files():
            transaction.on_commit(partial(storage.remove, name), robust=True)


def _wanted(survey: Survey, lines: Sequence[RadarLine], asset: Asset) -> dict[tuple[str, int | None], str]:
    """By analysis and line, a hash of the inputs. A new run changes it too, so that a failed result is tried again."""
    inputs, run = {line.pk: _inputs(line) for line in lines}, survey.runs.latest().pk
    placed, flight = sum(map(_passes, lines)), _flight_inputs(survey)
    wanted: dict[tuple[str, int | None], str] = {}
    for key, analysis in MEASUREMENTS.items():
        if asset.kind not in analysis.asset_kinds or analysis.follows not in ("", *survey.detectors):
            continue
        if analysis.input == "flight":
            if flight:
                wanted[key, None] = sha256_of_json([analysis.version, run, flight])
        elif isinstance(analysis, LayerTracking):
            wanted |= {(key, one.pk): sha256_of_json([analysis.version, run, _tracking_inputs(one)]) for one in lines}
        elif lines and placed >= analysis.least_placed_lines:
            settings = _deck_inputs(survey, asset) if analysis.follows else []
            for line, own in inputs.items() if analysis.input == "line" else [(None, inputs)]:
                wanted[key, line] = sha256_of_json([analysis.version, run, own, *settings])
    return wanted


def _passes(line: RadarLine) -> int:
    """A line that snakes over an area counts as two."""
    is_snaking = line.track and line.track.length > SNAKING * math.dist(line.track.extent[:2], line.track.extent[2:])
    return line.is_placed + bool(is_snaking)


def _inputs(line: RadarLine) -> str:
    velocity = line.reach and line.reach["velocity_m_per_ns"]
    where = [line.positioning, line.track and line.track.hexewkb.decode(), line.surveyed_cover]
    return sha256_of_json([line.entered, line.measured, velocity, *where])


def _flight_inputs(survey: Survey) -> str | None:
    """None if no photo has a place on the ground."""
    placed = list(survey.photos.exclude(footprint=None).values_list("used", flat=True))
    return sha256_of_json([placed, survey.flight, survey.asset.project.datum_shift]) if placed else None


def _deck_inputs(survey: Survey, asset: Asset) -> list[object]:
    """One core sets the velocity of all of a deck."""
    dug = survey.findings.filter(IS_DUG).order_by("pk").values_list("velocity_m_per_ns", flat=True)
    return [asset.deterioration_db, list(dug)]


def _tracking_inputs(line: RadarLine) -> list[object]:
    """Layers are tracked in time, so a position matters only where it gives the line its distances."""
    return [line.entered, (line.read | line.entered).get("trace_spacing_m") or [line.positioning, line.length_m]]
