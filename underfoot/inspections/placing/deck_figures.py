"""Gives each segment or cell the figures of the deck under it: its cover and its attenuation."""

from collections.abc import Sequence

import numpy as np

from underfoot.geo import segments as geo
from underfoot.geo.assets import Shape
from underfoot.geo.placing import PlacedLine
from underfoot.inspections.models import RadarLine, Survey
from underfoot.inspections.models.decks import bar_values
from underfoot.inspections.placing.reaches import gaps_of
from underfoot.inspections.rating import figures
from underfoot.inspections.shapes import piece_of
from underfoot.pipeline.decks.detector import KEY
from underfoot.pipeline.decks.figures import MEASURES
from underfoot.pipeline.lines.georeferencing import assessed_cover


def measure(survey: Survey, lines: Sequence[RadarLine], placed: Sequence[PlacedLine], shape: Shape | None) -> None:
    """Call once the lines have been described, and rate their segments afterwards."""
    values = bar_values(survey) if KEY in survey.detectors else {}
    picked = [(line, at, values[line.pk]) for line, at in zip(lines, placed, strict=True) if line.pk in values]
    made = []
    if picked and shape:
        segments = list(survey.asset.segments.defer("geometry"))
        pieces = list(map(piece_of, segments))
        under = np.concatenate([geo.segment_indexes(shape, pieces, at.at(one.bars.trace)) for _, at, one in picked])
        measured = np.vstack([one.at(one.bars.trace) for _, _, one in picked])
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
