"""Derives all that follows from picks, corrections and cores: tiles, segments' figures and their ratings.

It opens no radar file, and works out only the ground round a change. Call with the asset locked.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import Any

import numpy as np
from django.db.models import TextField
from django.db.models.functions import MD5, Cast

from underfoot.analyses.definition import Measure
from underfoot.geo.alignment import Alignment
from underfoot.geo.records import from_json
from underfoot.geo.structures import KnownStructure, stretches_under
from underfoot.inspections import bulk
from underfoot.inspections.layers import blocks, tiles
from underfoot.inspections.layers.tiles import BIN_M, BINS, TILE_M, Bins
from underfoot.inspections.models import Asset, RadarLine, SegmentFigure, Survey
from underfoot.inspections.models.layers import LineLayers
from underfoot.inspections.placing import core_ties
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.rating import figures, ratings
from underfoot.inspections.shapes import Stretch, shape_of
from underfoot.pipeline.layers.cores import REACH_M, Tie
from underfoot.pipeline.layers.depths import ROUGHNESS_M, SOURCES

TILES_AT_ONCE = 32
PLACED_EVERY = 8  # stations. Those between are interpolated.
SAME_PASS_M = 25.0  # Files of one channel that overlap by less follow each other.


def update_layers(asset: Asset, changed: Sequence[tuple[int | None, Stretch]] = (), *, must_tie: bool = False) -> None:
    """`changed` holds stretches to derive again, each with its survey, or None for all.

    Lines that have moved are found here. `must_tie` is for when cores or surveys have come or gone.
    """
    found = LineLayers.objects.filter(line__survey__asset=asset).select_related("line__survey").order_by("pk")
    found = found.annotate(track_md5=MD5(Cast("line__track", TextField())))
    tracked = list(found.defer(*(f"line__{name}" for name in (*RadarLine.BULKY, "marks"))))
    if not (tracked or must_tie):
        return
    analysis, alignment = blocks.analysis_for(asset), shape_of(asset)
    if unsuited := [one for one in tracked if not analysis or one.analysis != analysis.key]:
        _forget(asset, unsuited, are_deleted=True)
        tracked = [one for one in tracked if one not in unsuited]
    if not analysis or not isinstance(alignment, Alignment):
        _forget(asset, [one for one in tracked if one.placed_sha256])
        asset.cores.update(tie=None, survey=None, readings={})
        return
    stale = [*changed, *_place(asset, alignment, tracked)]
    if stale or must_tie:
        stale += [(None, (at_m - REACH_M, at_m + REACH_M)) for at_m in core_ties.update(asset, alignment, tracked)]
    rated: set[int] = set()
    for survey in {one.line.survey for one in tracked} if stale else ():
        own = [one for one in tracked if one.line.survey_id == survey.pk]
        ends_m = (ends_m for pk, ends_m in stale if pk in (None, survey.pk))
        indexes = {index for from_m, to_m in ends_m for index in tiles.indexes_of(from_m, min(to_m, asset.length_m))}
        rated |= _derive(survey, own, sorted(indexes), alignment, analysis.measures, asset)
    if rated:
        ratings.rate(asset, ratings.Scope(set(), segments=rated))


def _forget(asset: Asset, tracked: Sequence[LineLayers], *, are_deleted: bool = False) -> None:
    """For an asset that has become one of another kind, or has lost its centre-line."""
    for survey, analysis in {one.line.survey: blocks.analysis_of(one) for one in tracked}.items():
        bulk.delete(survey.layer_tiles.all())
        rated = figures.replace(survey, [one.key for one in analysis.measures], [])
        ratings.rate(asset, ratings.Scope(set(), segments=rated))
    rows = LineLayers.objects.filter(pk__in=[one.pk for one in tracked])
    if are_deleted:
        rows.delete()
    else:
        rows.update(placed_sha256="", from_m=None, to_m=None)


def _place(asset: Asset, alignment: Alignment, tracked: Sequence[LineLayers]) -> Iterator[tuple[int, Stretch]]:
    """Place the lines that have moved, or whose ground has changed. Gives the stretches that they left and reached."""
    ground = [asset.geometry.hexewkb.decode(), asset.chainage, asset.segments.values_list("pk").first()]
    of_ground = _hash([*ground, list(asset.structures.values_list("record"))])
    before = {one.pk: (one.placed_sha256, one.lane, one.from_m, one.to_m) for one in tracked}
    for one in tracked:
        line = one.line
        inputs = _hash([of_ground, line.positioning, line.entered, line.length_m, one.track_md5])
        if one.placed_sha256 != inputs:
            one.placed_sha256 = inputs
            _place_blocks(one, alignment)
    _name_lanes(tracked)
    for one in tracked:
        if before[one.pk] != (one.placed_sha256, one.lane, one.from_m, one.to_m):
            one.save(update_fields=["placed_sha256", "lane", "from_m", "to_m"])
            for from_m, to_m in (before[one.pk][2:], (one.from_m, one.to_m)):
                if from_m is not None:
                    yield one.line.survey_id, (from_m - 1, to_m + 1)


def _hash(values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _place_blocks(tracked: LineLayers, alignment: Alignment) -> None:
    rows, placed = list(tracked.blocks.defer("picks", "places")), place_line(tracked.line, alignment)
    traces = [next(blocks.unpack(picks)) for picks in tracked.blocks.values_list("picks", flat=True).iterator(64)]
    knots = np.append(np.concatenate(traces)[::PLACED_EVERY], traces[-1][-1])
    at = placed.at(knots)
    for row, own in zip(rows, traces, strict=True):
        places = np.array([np.interp(own, knots, at.distance_m), np.interp(own, knots, at.offset_m)])
        known_m = places[0, np.isfinite(places[0])].tolist()
        row.places, row.from_m, row.to_m = blocks.pack(places), min(known_m, default=None), max(known_m, default=None)
    bulk.update(rows, ["places", "from_m", "to_m"])
    on_asset = [row for row in rows if row.from_m is not None]
    tracked.from_m = min((row.from_m for row in on_asset), default=None)
    tracked.to_m = max((row.to_m for row in on_asset), default=None)


def _name_lanes(tracked: Sequence[LineLayers]) -> None:
    """A lane is a channel, a side and a pass, as "0.left.1". Files that follow each other share one."""
    ends_m: dict[tuple[int, str], float] = {}
    for one in sorted(
        (one for one in tracked if one.from_m is not None), key=lambda one: (one.from_m // SAME_PASS_M, one.pk)
    ):
        overlap_m = min(SAME_PASS_M, (one.to_m - one.from_m) / 4)
        offset_m = one.line.positioning.get("offset_m")
        side = "centre" if not offset_m else "left" if offset_m < 0 else "right"
        lanes = ((one.line.survey_id, f"{one.line.channel}.{side}.{number}") for number in count(1))
        key = next(key for key in lanes if ends_m.get(key, -np.inf) - overlap_m <= one.from_m)
        one.lane, ends_m[key] = key[1], one.to_m


def _derive(
    survey: Survey,
    tracked: Sequence[LineLayers],
    indexes: Sequence[int],
    alignment: Alignment,
    measures: Sequence[Measure],
    asset: Asset,
) -> set[int]:
    """Make these tiles of a survey again, and the figures of their segments. Returns the segments."""
    known = from_json(list[KnownStructure], list(asset.structures.values_list("record", flat=True)))
    left_out, cores, rated = stretches_under(alignment, known), blocks.ties_of(asset), set()
    runs = [
        [index for _, index in run]
        for _, run in groupby(enumerate(indexes), lambda one: (one[1] - one[0], one[1] // TILES_AT_ONCE))
    ]
    for run in runs:
        tiles.write(survey, 0, run[0], len(run), _lanes(tracked, run, measures, cores, left_out))
    for run in runs:
        rated |= _store_figures(survey, asset, measures, run[0] * TILE_M, (run[-1] + 1) * TILE_M)
    tiles.summarise(survey, measures, indexes)
    return rated


def _lanes(
    tracked: Sequence[LineLayers],
    run: Sequence[int],
    measures: Sequence[Measure],
    cores: Sequence[Tie],
    left_out: Sequence[Stretch],
) -> dict[str, Bins]:
    from_m, to_m = run[0] * TILE_M, (run[-1] + 1) * TILE_M
    lanes: dict[str, Bins] = defaultdict(lambda: Bins.empty(len(measures), len(run) * BINS))
    first_m, last_m = from_m - 2 * ROUGHNESS_M, to_m + 2 * ROUGHNESS_M
    for one in (one for one in tracked if one.from_m is not None and one.from_m <= last_m and one.to_m >= first_m):
        if stretch := blocks.read(one, one.blocks.filter(from_m__lte=last_m, to_m__gte=first_m), cores, left_out):
            tiles.fill(lanes[one.lane], from_m, stretch, one.scale["step_m"], measures)
    return lanes


def _store_figures(survey: Survey, asset: Asset, measures: Sequence[Measure], from_m: float, to_m: float) -> set[int]:
    inside = asset.segments.filter(along_to_m__gt=from_m, along_from_m__lt=to_m)
    segments = list(inside.values_list("pk", "along_from_m", "along_to_m"))
    if not segments:
        return set()
    ends_m = min(start_m for _, start_m, _ in segments), max(end_m for *_, end_m in segments)
    first_m, lanes = tiles.between(survey.pk, measures, *ends_m)
    made: list[SegmentFigure] = []
    for lane, bins in lanes.items():
        for pk, start_m, end_m in segments:
            some = bins[round((start_m - first_m) / BIN_M) : round((end_m - first_m) / BIN_M)]
            made += _figures(pk, survey.pk, lane, some, measures)
    return figures.replace(survey, [one.key for one in measures], made, [pk for pk, *_ in segments])


def _figures(segment: int, survey: int, lane: str, bins: Bins, measures: Sequence[Measure]) -> Iterator[SegmentFigure]:
    for index, measure in enumerate(measures):
        if (is_known := bins.measured[index] > 0).any():
            more: dict[str, Any] = {"lane": lane}
            if index < 2:  # The depths come first.
                more["source"] = ",".join(SOURCES[one] for one in sorted(set(bins.sources[index, is_known].tolist())))
                more["corrected"] = np.count_nonzero(bins.is_corrected[index]) / len(is_known)
            values = bins.mean[index, is_known]
            yield figures.figure_of(segment, survey, measure.key, values, len(values) / len(is_known), **more)
