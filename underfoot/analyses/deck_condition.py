"""Deterioration in a reinforced deck or slab. Each line is picked by itself, and then all are judged together."""

from dataclasses import dataclass

from underfoot.analyses.definition import Label, LineSearch, Measure, RuleDefinition
from underfoot.analyses.inputs import LineToSearch
from underfoot.messages import phrase, shipped
from underfoot.pipeline.decks.bars import Bars, pick_bars
from underfoot.pipeline.decks.detector import EVIDENCE, KEY, LABEL, VERSION
from underfoot.pipeline.lines.detection import LineResult

BAD, TEST = (LABEL,), shipped("Sound it, and test for chloride and corrosion, to plan a repair")


@dataclass(frozen=True, kw_only=True)
class PickedLine(LineResult):
    """It has no findings until `assess_deck` has seen the survey's other lines."""

    bars: Bars


def run(line: LineToSearch) -> PickedLine:
    bars, result = pick_bars(line.radargram, line.entered, line.placed.travelled_m(), line.progress)
    return PickedLine(**vars(result), bars=bars)


ANALYSIS = LineSearch(
    key=KEY,
    title=phrase("Deterioration of a deck or slab"),
    asset_kinds=(),
    labels=(Label(LABEL, phrase("Deterioration"), stands_alone=True),),
    measures=(
        Measure("cover_m", phrase("Cover over the bars"), "low"),
        Measure("attenuation_db", phrase("Attenuation"), "high"),
    ),
    rules=(
        RuleDefinition(BAD, "plan", TEST, 180, from_share=0.1),
        RuleDefinition(BAD, "plan", TEST, 180, from_length_m=1),
        RuleDefinition(BAD, "plan", TEST, 180, has_grown=True),
        RuleDefinition(BAD, "monitor", shipped("Survey again and compare"), 730),
    ),
    version=VERSION,
    evidence=EVIDENCE,
    limits=(
        shipped(
            "Attenuation is relative to the survey's strongest bars, so a deck that is equally bad all over shows none."
        ),
        shipped(
            "It shows wet and salty concrete, in which bars corrode. It does not show corrosion or delamination itself."
        ),
        shipped("Thinner bars, a patch, standing water and a change of surfacing also weaken the echoes."),
        shipped("The depth of a finding is that of its bars. Cover reads too thick in wet and salty concrete."),
    ),
    run=run,
    leaves_holes=True,
)
