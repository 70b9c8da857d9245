"""What the map asks of depth slices: which there are, a tile of all depths at once, and the line under a click."""

import gzip
from typing import Any

import numpy as np

from underfoot.errors import InputError
from underfoot.geo.raster_layers import Window, projected
from underfoot.inspections.models import Asset, RadarLine, Status
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.presentation import slices
from underfoot.inspections.presentation.slices import SliceSet
from underfoot.inspections.shapes import shape_of
from underfoot.pipeline.slices.lines import SurveyLine
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

_POINTS_TO_A_LINE = 20_000


def listing(asset: Asset) -> dict[str, Any]:
    results = slices.results_of(asset)
    return {
        "sets": [_listed(one) for one in SliceSet.all_of(results)],
        "waiting": [one.survey_id for one in results if not one.is_finished],
        "failed": [f"{one.survey.name}: {one.error}" for one in results if one.status == Status.FAILED],
        "palettes": slices.PALETTES,
        "headroom": slices.HEADROOM,
    }


def _listed(one: SliceSet) -> dict[str, Any]:
    return {
        "result": one.result.pk,
        **one.for_the_map(),
        "survey": one.result.survey_id,
        "title": one.title,
        "frame": one.frame,
        **{name: one.facts[name] for name in ("depths_m", "thickness_m", "reach_m")},
    }


def overlay(one: SliceSet) -> dict[str, Any]:
    return {
        "finding": one.finding_depths,
        "linked": one.linked_depths(),
        "blur_m": one.blur_m,
        "opening_depth_m": one.busiest_depths(1)[0],
        "notes": one.notes(),
    }


def tile(one: SliceSet, level: int, window: Window) -> bytes:
    """Its levels, gzipped."""
    return gzip.compress(one.levels(level, window).tobytes(), 1)


def nearest_trace(one: SliceSet, x: float, y: float, depth_m: float) -> dict[str, float]:
    """The line, trace and sample that a place in the slices is most drawn from."""
    lags_m = {(member["name"], member["channel"]): member["lag_m"] for member in one.facts["members"]}
    survey, epsg = one.result.survey, one.grid.epsg
    place_m, shape, found = projected(np.array([[x, y]]), epsg) if epsg else [x, y], shape_of(survey.asset), []
    for row in survey.lines.defer(*RadarLine.BULKY):
        if (lag_m := lags_m.get((row.name, row.channel))) is None:
            continue
        line = _survey_line(row, shape)
        along_m = np.linspace(0, line.length_m, min(row.traces, _POINTS_TO_A_LINE))
        away_m = np.hypot(*(line.xy_m(along_m, epsg) - place_m).T)
        if np.isfinite(away_m).any():
            found.append((np.nanmin(away_m), row.pk, along_m[np.nanargmin(away_m)] - lag_m, line))
    if not found:
        raise InputError("No line is near that place.")
    _, pk, at_m, line = min(found)
    sample = line.samples_at(np.array(depth_m), one.facts["velocity_m_per_ns"]).clip(0, line.samples - 1)
    return {"line": pk, "trace": round(float(line.traces_at(at_m)), 1), "sample": round(float(sample), 1)}


def _survey_line(row: RadarLine, shape: Any) -> SurveyLine:
    setups = Setup(**row.read), Setup(**row.entered)
    return SurveyLine(row.name, row.channel, row.samples, *setups, Signal(**row.measured), place_line(row, shape))
