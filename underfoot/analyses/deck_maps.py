"""Maps of cover and attenuation, from the bars that `deck_condition` picked."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from underfoot.analyses.definition import EVERY_KIND, Raster, RasterSet, SurveyRaster
from underfoot.analyses.inputs import MeasuredLine, Progress
from underfoot.messages import Message, phrase, shipped
from underfoot.pipeline.decks.detector import EVIDENCE, KEY
from underfoot.pipeline.decks.maps import write_map
from underfoot.pipeline.slices.lines import SurveyLine, group_lines
from underfoot.pipeline.slices.plan import NoAreaError, TooLargeError

NO_BARS = Message("no_bars", "No bars were picked.")


def make_maps(lines: Sequence[MeasuredLine], folder: Path, progress: Progress) -> RasterSet:
    """One raster for each kind of antenna. A line with no picks takes part, so that its ground stays blank."""
    measured = {SurveyLine.of(one.radargram, one.entered, one.signal, one.placed): one for one in lines}
    groups, faults = group_lines(list(measured))
    rasters, left_out = [], {measured[line]: fault for line, fault in faults}
    for group in groups:
        values, path = [measured[line].bars for line in group.lines], folder / f"deck-{group.antenna_mhz:.0f}MHz.tif"
        if not any(one.bars.is_assessed.any() for one in values):
            left_out |= {measured[line]: NO_BARS for line in group.lines}
            continue
        try:
            made, grid = write_map(group, values, path, progress)
        except (NoAreaError, TooLargeError) as error:
            left_out |= {measured[line]: error.message for line in group.lines}
            continue
        title = f"Cover and attenuation, {made.antenna_mhz:g} MHz"
        rasters.append(Raster(path, title, asdict(made) | {"grid": grid.as_json()}))
    return RasterSet(rasters, left_out)


ANALYSIS = SurveyRaster(
    key="deck_maps",
    title=phrase("Maps of a deck"),
    asset_kinds=EVERY_KIND,
    evidence=EVIDENCE,
    limits=(shipped("Between lines a map is interpolated. Where it is blank, the deck was not assessed."),),
    least_placed_lines=2,
    follows=KEY,
    run=make_maps,
)
