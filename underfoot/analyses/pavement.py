"""The thickness of a pavement's asphalt or slab and of its base, all along the line."""

from underfoot.analyses.definition import Measure, RuleDefinition
from underfoot.analyses.layers import LIMITS, LayerTracking
from underfoot.messages import phrase, shipped
from underfoot.pipeline.layers.structures import PAVEMENT

ASPHALT = "asphalt_m"
PLAN, WATCH = shipped("Confirm with a core, and plan an overlay"), shipped("Survey again and compare")

ANALYSIS = LayerTracking(
    key="pavement",
    title=phrase("Pavement"),
    asset_kinds=("road",),
    structure=PAVEMENT,
    measures=(
        Measure(ASPHALT, phrase("Asphalt or slab"), "low", has_design=True),
        Measure("base_bottom_m", phrase("Bottom of the base"), "low", has_design=True),
    ),
    rules=(
        RuleDefinition((), "plan", PLAN, 365, from_share=0.3, measure=ASPHALT, design_share=0.8),
        RuleDefinition((), "monitor", WATCH, 365, from_share=0.3, measure=ASPHALT, design_share=0.9),
    ),
    limits=(
        *LIMITS,
        shipped("The first interface is taken for the bottom of the asphalt. It may be a joint between two lifts."),
    ),
)
