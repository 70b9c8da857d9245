"""Gives each segment or cell the figures of the deck under it: its cover and its attenuation."""

from collections.abc import Sequence

import numpy as np

from underfoot.analyses import registry
from underfoot.arrays import FloatArray
from underfoot.geo import segments as geo
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.placing import PlacedLine
from underfoot.inspections import bulk
from underfoot.inspections.models import DeckStation, RadarLine, Survey
from underfoot.inspections.models.decks import bar_values
from underfoot.inspections.placing.reaches import gaps_of
from underfoot.inspections.rating import figures
from underfoot.inspections.shapes import piece_of
from underfoot.pipeline.decks.detector import KEY
from underfoot.pipeline.decks.figures import MEASURES
from underfoot.pipeline.lines.georeferencing import assessed_cover

STATION_M = 0.5  # the widest pitch of bars, so that a line along a sound mat has a bar in each


def measure(survey: Survey, lines: Sequence[RadarLine], placed: Sequence[PlacedLine], shape: Shape | None) -> None:
    """Call once the lines have been described, and rate their segments afterwards."""
    values = bar_values(survey) if KEY in survey.detectors else {}
    picked = [(line, at, values[line.pk]) for line, at in zip(lines, placed, strict=True) if line.pk in values]
    made = []
    bulk.delete(survey.deck_stations.all())
    if picked and shape:
        segments = list(survey.asset.segments.defer("geometry"))
        pieces = list(map(piece_of, segments))
        positions = [at.at(one.bars.trace) for _, at, one in picked]
        under = np.concatenate([geo.segment_indexes(shape, pieces, some) for some in positions])
        measured = np.vstack([one.at(one.bars.trace) for _, _, one in picked])
        if isinstance(shape, Alignment):
            bulk.insert(_stations(survey, np.concatenate([some.distance_m for some in positions]), measured))
        gaps = [(at, gaps_of(line, KEY)) for line, at, _ in picked]
        shares = geo.coverage(shape, pieces, [assessed_cover(at, some, holes=some) for at, some in gaps])
        source = ",".join(sorted({one.velocity_source for _, _, one in picked}))
        for index in np.unique(under[under >= 0]):
            for key, column in zip(MEASURES, measured[under == index].T, strict=True):
                if len(known := column[np.isfinite(column)]):
                    of_velocity = {"source": source} if key == "cover_m" else {}
                    made.append(
                        figures.figure_of(segments[index].pk, survey.pk, key, known, shares[index], **of_velocity)
                    )
    figures.replace(survey, MEASURES, made)


def _stations(survey: Survey, along_m: FloatArray, measured: FloatArray) -> list[DeckStation]:
    """`measured` is (bars, MEASURES). Where no bar has a value there is no station."""
    rows = np.flatnonzero(np.isfinite(along_m) & np.isfinite(measured).any(axis=1))
    rows = rows[np.argsort(along_m[rows])]
    numbers, firsts = np.unique(along_m[rows] // STATION_M, return_index=True)
    return [
        DeckStation(
            survey=survey,
            along_from_m=number * STATION_M,
            along_to_m=(number + 1) * STATION_M,
            **{key: _worst_tenth(key, column) for key, column in zip(MEASURES, some.T, strict=True)},
        )
        for number, some in zip(numbers.tolist(), np.split(measured[rows], firsts[1:]), strict=False)
    ]


def _worst_tenth(key: str, values: FloatArray) -> float | None:
    rising = np.sort(values[np.isfinite(values)])
    worst_first = rising if registry.MEASURES[key].worse == "low" else rising[::-1]
    return round(float(worst_first[(len(rising) - 1) // 10]), 4) if len(rising) else None
