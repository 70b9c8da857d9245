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
from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.fixes import Fixes
from underfoot.geo.placing import PlacedLine
from underfoot.inspections import storage
from underfoot.inspections.browsing.tiers import of_tier
from underfoot.inspections.line_files import line_in
from underfoot.inspections.models import Finding, RadarLine
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.placing import reaches
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.shapes import shape_of
from underfoot.pipeline.lines.depths import resolve_setup, surface_time
from underfoot.pipeline.lines.display import Migration, Processing
from underfoot.pipeline.lines.tiles import Tiles
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal, measure_signal
from underfoot.units import CHAIN_M, FOOT_M, MILE_M, YARD_M

STATIONS = 901
MOST_FINDINGS, MOST_ELEVATIONS = 2000, 5000
_LOCKS = [Lock() for _ in range(16)]
_TICK_UNITS_M = {"km": 1, "miles_chains": CHAIN_M, "miles_yards": YARD_M, "station": FOOT_M, "milepost": MILE_M}


def _lock_of(line: RadarLine) -> AbstractContextManager:
    """A viewer asks for several things at once, and only one of them should pay for opening the line."""
    return _LOCKS[line.pk % len(_LOCKS)]


def tiles_of(line: RadarLine) -> Tiles:
    return _opened(line)[0]


def elevations(line: RadarLine) -> dict[str, list[float]] | None:
    """At evenly spaced traces, if its own GPS side file has heights."""
    return _opened(line)[1]


def _opened(line: RadarLine) -> tuple[Tiles, dict[str, list[float]] | None]:
    with _lock_of(line):
        return _open(line, str(line.survey.key), json.dumps(line.measured))


@lru_cache(maxsize=8)
def _open(line: RadarLine, *version: str) -> tuple[Tiles, dict[str, list[float]] | None]:
    """Its tiles and elevations. Cached, because opening a line parses its side files, and originals never change."""
    scratch = storage.Scratch()
    whole = line_in(scratch.path, line)
    radargram = replace(whole, fixes=None)
    weakref.finalize(radargram, scratch.remove)
    signal = Signal(**line.measured) if line.measured else measure_signal(radargram, radargram.setup)
    return Tiles(radargram, signal), _elevations(whole.fixes, line.traces)


def _elevations(fixes: Fixes | None, traces: int) -> dict[str, list[float]] | None:
    if not fixes or fixes.elevation_m is None:
        return None
    known = np.isfinite(fixes.elevation_m) & (fixes.trace < traces)
    if known.sum() < 2 or not fixes.elevation_m[known].any():  # Some instruments write 0 for none.
        return None
    at = np.linspace(fixes.trace[known][0], fixes.trace[known][-1], min(known.sum(), MOST_ELEVATIONS))
    elevation_m = np.interp(at, fixes.trace[known], fixes.elevation_m[known])
    return {"trace": at.round(2).tolist(), "elevation_m": elevation_m.round(3).tolist()}


def geometry(line: RadarLine) -> dict[str, float] | None:
    """What the shape of a hyperbola depends on, beside the velocity. None without both of its scales."""
    signal = tiles_of(line).signal
    setup, sources = resolve_setup(Setup(**line.read), Setup(**line.entered), signal)
    if not (setup.sample_interval_ns and line.length_m and line.traces > 1):
        return None
    surface_ns, separation_m = surface_time(setup, sources, signal, over_ballast=False)
    surface = {"surface_sample": surface_ns / setup.sample_interval_ns, "separation_m": separation_m}
    return surface | {"trace_m": line.length_m / (line.traces - 1), "interval_ns": setup.sample_interval_ns}


def processing_of(
    line: RadarLine,
    low_mhz: float | None = None,
    high_mhz: float | None = None,
    migrate_m_per_ns: float | None = None,
    **switches: bool,
) -> Processing:
    """With one corner of the band, the other is open."""
    band = migration = None
    if low_mhz or high_mhz:
        if not (interval_ns := (line.read | line.entered).get("sample_interval_ns")):
            raise InputError("A band in MHz needs the line's time window.")
        if low_mhz and high_mhz and low_mhz >= high_mhz:
            raise InputError("The band's low corner must lie below its high one.")
        band = (low_mhz or 0) * interval_ns / 1000, high_mhz * interval_ns / 1000 if high_mhz else np.inf
    if migrate_m_per_ns:
        if not (known := geometry(line)):
            raise InputError("Migration needs the line's time window and its length.")
        migration = Migration(sample_m=known.pop("interval_ns") * migrate_m_per_ns / 2, **known)
    return Processing(band, migration=migration, **switches)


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
    own = ("line", "score", "box", "keypoints", "curve", "apex", "velocity_m_per_ns", "state", "is_unsupported")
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
