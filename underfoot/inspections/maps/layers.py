"""Layers for the strip chart, the map and the radargram viewer. A longer stretch gives no larger answer."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from underfoot import units
from underfoot.analyses.definition import Measure
from underfoot.arrays import with_nulls
from underfoot.errors import InputError
from underfoot.inspections.layers import blocks, tiles
from underfoot.inspections.layers.tiles import Bins
from underfoot.inspections.models import Asset, RadarLine
from underfoot.inspections.models.layers import LineLayers
from underfoot.inspections.presentation import figures as shown
from underfoot.inspections.presentation import layers
from underfoot.inspections.rating import figures
from underfoot.pipeline.layers.depths import SOURCES

MOST_BINS, MOST_LANES = 1000, 16
MOST_BLOCKS, MOST_STATIONS = 24, 4000  # in the viewer


def level_for(length_m: float) -> int:
    return next((one for one in range(tiles.LEVELS) if length_m <= MOST_BINS * tiles.bin_m(one)), tiles.LEVELS - 1)


def strip_of(
    asset: Asset, from_m: float = 0, to_m: float | None = None, survey: int | None = None, earlier: int | None = None
) -> dict[str, Any]:
    """The latest values, or those of one survey. `earlier` adds that survey's, and the change since."""
    analysis = blocks.analysis_for(asset)
    if not (analysis and asset.is_linear):
        raise InputError("Layers are charted along the centre-line of a railway or a road.")
    to_m = min(asset.length_m if to_m is None else to_m, asset.length_m)
    if not to_m - from_m >= 0.01:
        raise InputError("A strip chart needs a stretch of the asset at least 1 cm long.")
    surveys, level, measures = layers.surveys_with_layers(asset), level_for(to_m - from_m), analysis.measures
    first_m, lanes = layers.latest([one for one in surveys if survey in (None, one.pk)], measures, from_m, to_m, level)
    _, before = layers.latest([one for one in surveys if one.pk == earlier], measures, from_m, to_m, level)
    limits, drawn = figures.limits(asset), [*lanes.values(), *before.values()]
    cores = asset.cores.filter(tie__along_m__gte=from_m, tie__along_m__lte=to_m)
    return {
        "from_m": first_m,
        "bin_m": tiles.bin_m(level),
        "measures": [
            {"key": one.key, "title": str(one.title), "worse": one.worse, "is_length": units.is_length(one.key)}
            | {"limit": limits.get(one.key)}
            | {
                "most": layers.scale_of(
                    [bins.worst[index] for bins in drawn] + [bins.mean[index] for bins in drawn],
                    limits.get(one.key),
                )
            }
            for index, one in enumerate(measures)
        ],
        "sources": {key: str(shown.SOURCES[key]) for key in SOURCES},
        "lanes": [_lane(lane, bins, before.get(lane), measures) for lane, bins in list(lanes.items())[:MOST_LANES]],
        "cores": [
            {"name": one.name, "at_m": one.tie["along_m"], "lane": one.tie.get("lane"), "depths_m": one.depths_m}
            for one in cores
        ],
    }


def _lane(lane: str, bins: Bins, before: Bins | None, measures: Sequence[Measure]) -> dict[str, Any]:
    def by_measure(values: np.ndarray) -> dict[str, list]:
        return {one.key: row for one, row in zip(measures, with_nulls(values, 3), strict=False)}

    sources = np.where(bins.measured[:2] > 0, np.take(SOURCES, bins.sources, mode="clip"), np.array(None)).tolist()
    return {
        "lane": lane,
        "title": shown.lane_title(lane),
        "mean": by_measure(bins.mean),
        "worst": by_measure(bins.worst),
        "measured": by_measure(bins.measured),
        "sources": {one.key: row for one, row in zip(measures, sources, strict=False)},
        "earlier": before and by_measure(before.mean),
        "change": before and by_measure(bins.mean - before.mean),
        "picture": b64encode(layers.picture_of(bins)).decode(),
    }


def window_of(line: RadarLine, first: float = 0, last: float | None = None) -> dict[str, Any]:
    """The interfaces between two traces. In a very long window there are none, and `is_too_long` says so."""
    tracked = LineLayers.objects.filter(line=line).first()
    answer: dict[str, Any] = {"traces": [], "interfaces": [], "notes": [], "corrections": [], "is_too_long": False}
    if tracked is None:
        return answer
    last = line.traces if last is None else last
    inside = {"last_trace__gte": first, "first_trace__lte": last}
    answer["notes"] = list(map(str, tracked.notes))
    answer["corrections"] = list(
        line.layer_corrections.filter(**inside).values("id", "measure", "kind", "first_trace", "last_trace")
    )
    answer["is_too_long"] = tracked.blocks.filter(**inside).count() > MOST_BLOCKS
    ties = blocks.ties_of(line.survey.asset)
    if answer["is_too_long"] or not (stretch := blocks.read(tracked, tracked.blocks.filter(**inside), ties)):
        return answer
    picks, found = stretch.picks, stretch.layers
    start, stop = np.searchsorted(picks.traces, [first, last])
    some = slice(max(start - 1, 0), stop + 1, max(-(-(stop - start) // MOST_STATIONS), 1))
    samples = picks.surface_sample + picks.twt_ns / (tracked.scale["interval_ns"] or 1)
    answer["traces"] = with_nulls(picks.traces[some], 1)
    answer["interfaces"] = [
        {
            "measure": measure.key,
            "title": str(measure.title),
            "samples": with_nulls(samples[index, some], 2),
            "depth_m": with_nulls(found.depth_m[index, some], 3),
            "confidence": with_nulls(picks.confidence[index, some], 2),
            "velocity_m_per_ns": with_nulls(found.velocity_m_per_ns[index, some], 4),
            "sources": np.take(SOURCES, found.sources[index, some]).tolist(),
            "is_corrected": picks.is_corrected[index, some].tolist(),
        }
        for index, measure in enumerate(blocks.analysis_of(tracked).measures[:2])
    ]
    return answer | {"sources": {key: str(shown.SOURCES[key]) for key in SOURCES}}
