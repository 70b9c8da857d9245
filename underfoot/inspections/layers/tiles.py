"""A lane's values in even bins along the asset, at several scales, so that every stretch is quick to read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from math import ceil, floor
from typing import Self

import numpy as np

from underfoot.analyses.definition import Measure
from underfoot.arrays import ByteArray, FloatArray
from underfoot.inspections import bulk
from underfoot.inspections.layers.blocks import PlacedPicks, pack, unpack
from underfoot.inspections.models import Survey
from underfoot.inspections.models.layers import LayerTile
from underfoot.pipeline.layers.picks import PICTURE_ROWS

BIN_M, BINS, GROWTH, LEVELS = 0.5, 1024, 4, 7
TILE_M = BIN_M * BINS


@dataclass(frozen=True, eq=False)
class Bins:
    """The last axis is that of the bins. The first is the measure, where there is one. NaN is a gap."""

    mean: FloatArray
    worst: FloatArray  # A short bad length must not vanish from afar.
    measured: FloatArray  # the share of the bin that has a value
    confidence: FloatArray  # of each interface
    sources: ByteArray  # of each interface: the weakest source of its velocity
    is_corrected: ByteArray  # likewise
    is_surveyed: ByteArray  # and not on a known structure
    picture: ByteArray

    @classmethod
    def empty(cls, measures: int, count: int) -> Self:
        gaps = (np.full((measures, count), np.nan, np.float32) for _ in range(2))
        shares = (np.zeros((rows, count), np.float32) for rows in (measures, 2))
        marks = (np.zeros((rows, count), np.uint8) for rows in (2, 2, 1, PICTURE_ROWS))
        arrays: list[np.ndarray] = [*gaps, *shares, *marks]
        return cls(*arrays)

    @property
    def arrays(self) -> list[np.ndarray]:
        return [getattr(self, one.name) for one in fields(self)]

    def __getitem__(self, some: slice) -> Self:
        return type(self)(*(array[:, some] for array in self.arrays))

    def __setitem__(self, some: slice, other: Self) -> None:
        for array, given in zip(self.arrays, other.arrays, strict=True):
            array[:, some] = given

    def coarser(self, by: int, measures: Sequence[Measure]) -> Self:
        """With so many bins in each."""
        starts = np.arange(0, self.mean.shape[1], by)

        def reduced(how: np.ufunc, values: np.ndarray) -> np.ndarray:
            return how.reduceat(values, starts, axis=1)

        def weighted(values: np.ndarray, weights: np.ndarray) -> FloatArray:
            total = reduced(np.add, weights.astype(np.float32))
            return reduced(np.add, np.nan_to_num(values) * weights.astype(np.float32)) / np.where(total, total, np.nan)

        signs = signs_of(measures)
        return type(self)(
            weighted(self.mean, self.measured),
            signs * reduced(np.fmax, signs * self.worst),
            reduced(np.add, self.measured) / by,
            np.nan_to_num(weighted(self.confidence, self.measured[:2])),
            reduced(np.minimum, np.where(self.measured[:2] > 0, self.sources, np.uint8(255))),
            reduced(np.maximum, self.is_corrected),
            reduced(np.maximum, self.is_surveyed),
            np.nan_to_num(weighted(self.picture, self.is_surveyed)).astype(np.uint8),
        )


def signs_of(measures: Sequence[Measure]) -> FloatArray:
    """(measures, 1). A value times its sign is higher where it is worse."""
    return np.array([[1 if one.worse == "high" else -1] for one in measures], np.float32)


def fill(bins: Bins, from_m: float, stretch: PlacedPicks, step_m: float, measures: Sequence[Measure]) -> None:
    """Give each of the finest bins, which start at `from_m`, the values of a station in or beside it."""
    order = np.flatnonzero(np.isfinite(stretch.along_m))
    if not len(order):
        return
    order = order[np.argsort(stretch.along_m[order], kind="stable")]
    along_m, middles_m = stretch.along_m[order], from_m + BIN_M * (np.arange(bins.mean.shape[1]) + 0.5)
    nearest = np.searchsorted((along_m[1:] + along_m[:-1]) / 2, middles_m - 1e-4)  # so that rounding settles no tie
    is_near = np.abs(along_m[nearest] - middles_m) <= 0.75 * step_m
    stations, picks = order[nearest[is_near]], stretch.picks
    values = np.array([stretch.measures[one.key][stations] for one in measures])
    bins.mean[:, is_near], bins.worst[:, is_near], bins.measured[:, is_near] = values, values, np.isfinite(values)
    bins.confidence[:, is_near], bins.sources[:, is_near] = (
        picks.confidence[:, stations],
        stretch.layers.sources[:, stations],
    )
    bins.is_corrected[:, is_near], bins.is_surveyed[:, is_near] = picks.is_corrected[:, stations], 1
    bins.picture[:, is_near] = picks.picture[:, stations]


def lane_order(lane: str) -> tuple[int, ...]:
    channel, side, number = lane.split(".")
    return int(channel), ("left", "centre", "right").index(side), int(number)


def bin_m(level: int) -> float:
    return BIN_M * GROWTH**level


def indexes_of(from_m: float, to_m: float) -> range:
    """Of the finest tiles."""
    return range(max(floor(from_m / TILE_M), 0), max(floor(to_m / TILE_M) + 1, 0))


def read(survey: int, measures: Sequence[Measure], level: int, first: int, stop: int) -> dict[str, Bins]:
    """By lane, the bins from `first` up to `stop`."""
    lanes: dict[str, Bins] = defaultdict(lambda: Bins.empty(len(measures), stop - first))
    found = LayerTile.objects.filter(survey=survey, level=level, index__range=(first // BINS, (stop - 1) // BINS))
    for lane, index, values in found.values_list("lane", "index", "values"):
        start, end = max(first, index * BINS), min(stop, (index + 1) * BINS)
        lanes[lane][start - first : end - first] = Bins(*unpack(values))[start - index * BINS : end - index * BINS]
    return {lane: lanes[lane] for lane in sorted(lanes, key=lane_order)}


def between(
    survey: int, measures: Sequence[Measure], from_m: float, to_m: float, level: int = 0
) -> tuple[float, dict[str, Bins]]:
    """Where the first bin starts, and the lanes."""
    first = floor(from_m / bin_m(level) + 1e-6)
    return first * bin_m(level), read(survey, measures, level, first, max(ceil(to_m / bin_m(level) - 1e-6), first + 1))


def write(survey: Survey, level: int, index: int, count: int, lanes: dict[str, Bins]) -> None:
    """Replace so many tiles, from this one on."""
    bulk.delete(survey.layer_tiles.filter(level=level, index__range=(index, index + count - 1)))
    parts = ((lane, n, bins[n * BINS : (n + 1) * BINS]) for lane, bins in lanes.items() for n in range(count))
    bulk.insert(
        [
            LayerTile(survey=survey, lane=lane, level=level, index=index + n, values=pack(*part.arrays))
            for lane, n, part in parts
            if part.is_surveyed.any()
        ]
    )


def summarise(survey: Survey, measures: Sequence[Measure], changed: Collection[int]) -> None:
    """Make the coarser tiles over these finest ones."""
    indexes: Iterable[int] = changed
    for level in range(1, LEVELS):
        indexes = {index // GROWTH for index in indexes}
        for index in indexes:
            finer = read(survey.pk, measures, level - 1, index * GROWTH * BINS, (index + 1) * GROWTH * BINS)
            write(survey, level, index, 1, {lane: bins.coarser(GROWTH, measures) for lane, bins in finer.items()})
