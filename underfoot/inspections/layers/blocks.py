"""A line's picks in the database, and their depths as the corrections and the cores make them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from io import BytesIO
from typing import cast

import numpy as np
from django.db.models import QuerySet

from underfoot.analyses.layers import LayerTracking
from underfoot.analyses.registry import MEASUREMENTS
from underfoot.arrays import FloatArray
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, RadarLine
from underfoot.inspections.models.layers import LineLayers, PickBlock
from underfoot.pipeline.layers import depths
from underfoot.pipeline.layers.cores import Tie, calibrated
from underfoot.pipeline.layers.picks import Correction, Picks
from underfoot.pipeline.layers.tracking import Tracked

STATIONS = 1024  # in a block


@dataclass(frozen=True, eq=False)
class PlacedPicks:
    """Some of a line's stations."""

    picks: Picks
    along_m: FloatArray
    offset_m: FloatArray
    layers: depths.LayerDepths
    measures: dict[str, FloatArray]


def analysis_for(asset: Asset) -> LayerTracking | None:
    kinds = (one for one in MEASUREMENTS.values() if isinstance(one, LayerTracking) and asset.kind in one.asset_kinds)
    return next(kinds, None)


def analysis_of(tracked: LineLayers) -> LayerTracking:
    return cast(LayerTracking, MEASUREMENTS[tracked.analysis])


def pack(*arrays: np.ndarray) -> bytes:
    packed = BytesIO()
    for array in arrays:
        np.save(packed, np.ascontiguousarray(array), allow_pickle=False)
    return zlib.compress(packed.getbuffer(), 0)  # The database compresses it. This adds a checksum.


def unpack(content: bytes) -> Iterator[np.ndarray]:
    packed = BytesIO(whole := zlib.decompress(content))
    while packed.tell() < len(whole):
        yield np.load(packed, allow_pickle=False)


def store(line: RadarLine, analysis: str, tracked: Tracked) -> None:
    """Replace a line's picks. They count once `update_layers` has run."""
    given = {"analysis": analysis, "scale": asdict(tracked.scale), "notes": list(tracked.notes), "placed_sha256": ""}
    row, _ = LineLayers.objects.update_or_create(line=line, defaults=given)
    bulk.delete(row.blocks.all())
    for start in range(0, len(tracked.picks.traces), 64 * STATIONS):
        some = tracked.picks[start : start + 64 * STATIONS]
        bulk.insert([_block(row, some[first : first + STATIONS]) for first in range(0, len(some.traces), STATIONS)])


def _block(row: LineLayers, picks: Picks) -> PickBlock:
    packed = pack(*(getattr(picks, one.name) for one in fields(Picks)))
    return PickBlock(layers=row, first_trace=float(picks.traces[0]), last_trace=float(picks.traces[-1]), picks=packed)


def ties_of(asset: Asset) -> list[Tie]:
    return [Tie(**tie) for tie in asset.cores.filter(tie__isnull=False).values_list("tie", flat=True)]


def read(
    tracked: LineLayers, chosen: QuerySet, ties: Sequence[Tie] = (), left_out: Sequence[tuple[float, float]] = ()
) -> PlacedPicks | None:
    """The stations of some of a line's blocks, or None. Those in a stretch that is left out have no place."""
    rows = list(chosen.values_list("picks", "places"))
    if not rows:
        return None
    parts = [Picks(*unpack(picks)) for picks, _ in rows]
    places = [
        next(unpack(packed)) if packed else np.full((2, len(part.traces)), np.nan)
        for part, (_, packed) in zip(parts, rows, strict=True)
    ]
    picks, (along_m, offset_m) = Picks.joined(parts), np.concatenate(places, axis=1)
    structure, scale = analysis_of(tracked).structure, depths.DepthSettings(**tracked.scale)
    entered = tracked.line.layer_corrections.filter(
        last_trace__gte=picks.traces[0], first_trace__lte=picks.traces[-1], measure__in=structure.depths
    )
    drawn = [
        Correction(structure.depths.index(one.measure), one.first_trace, one.last_trace, one.points) for one in entered
    ]
    picks = picks.corrected(drawn, scale.interval_ns) if drawn else picks
    if left_out:
        is_out = np.searchsorted(np.ravel(left_out), along_m) % 2 == 1
        picks.twt_ns[:, is_out], along_m[is_out] = np.nan, np.nan
    velocities = calibrated(along_m, *depths.velocities_of(picks, structure, scale), ties)
    layers = depths.layers_of(picks.twt_ns, *velocities, scale.separation_m)
    return PlacedPicks(
        picks, along_m, offset_m, layers, depths.measures_of(picks, layers.depth_m, structure, scale.step_m)
    )
