"""What a viewer needs of a line: its tiles, its depth scale, and where on the ground its traces lie."""

import json
import weakref
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import lru_cache
from math import isnan
from threading import Lock
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from underfoot.arrays import FloatArray
from underfoot.geo.alignment import Alignment
from underfoot.geo.placing import PlacedLine
from underfoot.inspections import storage
from underfoot.inspections.browsing.tiers import of_tier
from underfoot.inspections.models import Finding, RadarLine
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.placing import reaches
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.shapes import shape_of
from underfoot.inspections.surveying.originals import line_in
from underfoot.pipeline.lines.tiles import Tiles
from underfoot.radar.signal import Signal, measure_signal
from underfoot.units import CHAIN_M, FOOT_M, MILE_M, YARD_M

STATIONS = 901
MOST_FINDINGS = 2000
_LOCKS = [Lock() for _ in range(16)]
_TICK_UNITS_M = {"km": 1, "miles_chains": CHAIN_M, "miles_yards": YARD_M, "station": FOOT_M, "milepost": MILE_M}


def _lock_of(line: RadarLine) -> AbstractContextManager:
    """A viewer asks for several things at once, and only one of them should pay for opening the line."""
    return _LOCKS[line.pk % len(_LOCKS)]


def tiles_of(line: RadarLine) -> Tiles:
    with _lock_of(line):
        return _tiles(line, str(line.survey.key), json.dumps(line.measured))


@lru_cache(maxsize=8)
def _tiles(line: RadarLine, *version: str) -> Tiles:
    """A line's tiles. Cached, because opening a line parses its side files, and originals never change."""
    scratch = storage.Scratch()
    radargram = replace(line_in(scratch.path, line), fixes=None)
    weakref.finalize(radargram, scratch.remove)
    return Tiles(radargram, Signal(**line.measured) if line.measured else measure_signal(radargram, radargram.setup))


def channels_of(line: RadarLine) -> list[RadarLine]:
    """A line and those recorded with it, trace for trace: in its own file, or else in a file for each channel."""
    alike = line.survey.lines.filter(traces=line.traces).defer("track", "surveyed_cover", "assessed_cover")
    together = list(alike.filter(name=line.name))
    if len(together) == 1:
        others = alike.filter(recorded_at=line.recorded_at, positioning=line.positioning)
        if len({(one.channel, one.offset_m) for one in others}) == len(others):
            together = list(others)
    return sorted(together, key=lambda one: (one.offset_m, one.channel))


def depth_scale(line: RadarLine) -> dict[str, Any] | None:
    """Depths at evenly spaced samples, at the middle velocity of its findings. None with no time scale."""
    scale = reaches.scale_of(line, tiles_of(line).signal)
    return asdict(scale) if scale else None


def findings_between(line: RadarLine, first: float, last: float, possible: str) -> QuerySet:
    """Highest score first."""
    inside = of_tier(Finding.objects.over(line, first, last).exclude(defect=None), possible, IS_POSSIBLE)
    of_defect = (f"defect__{name}" for name in ("asset", "number", "label", "state"))
    own = ("line", "score", "box", "keypoints", "curve", "state", "is_unsupported")
    drawn = inside.select_related("defect").only(*own, *of_defect)
    return drawn.order_by("-score", "id")


def neighbour(line: RadarLine, trace: float, finding: int, *, back: bool, possible: str) -> Finding | None:
    """The next on any of its channels, in the order of their boxes' first traces and then of their ids."""
    beyond, way = ("lt", "-") if back else ("gt", "")
    later = Q(**{f"box__0__{beyond}": trace}) | Q(box__0=trace, **{f"id__{beyond}": finding})
    found = Finding.objects.filter(later, **{f"box__0__{beyond}e": trace}).exclude(defect=None)  # enters the index
    found = of_tier(found, possible, IS_POSSIBLE)
    nearest = [found.filter(line=one).order_by(f"{way}box__0", f"{way}id").first() for one in channels_of(line)]
    return (max if back else min)(filter(None, nearest), key=lambda one: (one.box[0], one.pk), default=None)


def ruler(line: RadarLine, first: float, last: float, ticks: int) -> dict[str, Any]:
    """Evenly spaced stations between two traces, and about `ticks` round chainages among them."""
    asset = line.survey.asset
    shapes = [one and hash(bytes(one.wkb)) for one in (line.track, asset.geometry)]
    settings = [line.positioning, line.entered, line.length_m, asset.chainage, asset.grid, shapes]
    with _lock_of(line):
        placed, travelled_m = _placed(line, str(line.survey.key), json.dumps(settings))
    traces = np.linspace(min(first, line.traces - 1), min(last, line.traces - 1), STATIONS)
    at = placed.at(traces)
    if travelled_m is None:
        position_m = traces * (placed.sampling.trace_spacing_m or np.nan)
    else:
        position_m = np.interp(traces, np.arange(line.traces), travelled_m)
    columns = {"trace": traces, "position_m": position_m, "lon": at.lon, "lat": at.lat, "x_m": at.x_m, "y_m": at.y_m}
    stations = {name: [None if isnan(x) else x for x in values.round(8).tolist()] for name, values in columns.items()}
    if not isinstance(shape := placed.shape, Alignment):
        return {"stations": stations | {"chainage": [None] * STATIONS}, "ticks": []}
    labels = [None if isnan(value) else shape.format(value) for value in at.chainage_m.tolist()]
    marks = _round_chainages(traces, at.chainage_m, _TICK_UNITS_M[shape.notation], ticks)
    return {
        "stations": stations | {"chainage": labels},
        "ticks": [{"trace": trace, "chainage": shape.format(chainage_m)} for trace, chainage_m in marks],
    }


@lru_cache(maxsize=4)
def _placed(line: RadarLine, *version: str) -> tuple[PlacedLine, FloatArray | None]:
    placed = place_line(line, shape_of(line.survey.asset))
    return placed, placed.travelled_m()


def _round_chainages(traces: FloatArray, chainage_m: FloatArray, unit_m: float, most: int) -> list[tuple[float, float]]:
    """Wherever the line passes one, whichever way it runs. The leap at an equation passes none."""
    moves_m = np.abs(np.diff(chainage_m))
    if not (moving_m := moves_m[moves_m > 0]).size:
        return []
    steady = moves_m <= 20 * np.percentile(moving_m, 90)
    least = max(moves_m[steady].sum() / most, 0.01) / unit_m
    step_m = unit_m * next(size for size in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if size >= least)
    whole = np.floor(chainage_m / step_m + 1e-9)
    marks = []
    for i in np.flatnonzero(steady & (whole[:-1] != whole[1:])):
        round_m = max(whole[i], whole[i + 1]) * step_m
        share = (round_m - chainage_m[i]) / (chainage_m[i + 1] - chainage_m[i])
        marks.append((float(traces[i] + share * (traces[i + 1] - traces[i])), float(round_m)))
    return marks
