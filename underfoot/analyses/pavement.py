"""The thickness of a pavement's asphalt or slab and of its base, all along the line."""

from underfoot.analyses.definition import Measure, RuleDefinition
from underfoot.analyses.layers import LIMITS, LayerTracking
from underfoot.pipeline.layers.structures import PAVEMENT

ASPHALT = "asphalt_m"
PLAN, WATCH = "Confirm with a core, and plan an overlay", "Survey again and compare"

ANALYSIS = LayerTracking(
    key="pavement",
    title="Pavement",
    asset_kinds=("road",),
    structure=PAVEMENT,
    measures=(
        Measure(ASPHALT, "Asphalt or slab", "low", has_design=True),
        Measure("base_bottom_m", "Bottom of the base", "low", has_design=True),
    ),
    rules=(
        RuleDefinition((), "plan", PLAN, 365, from_share=0.3, measure=ASPHALT, design_share=0.8),
        RuleDefinition((), "monitor", WATCH, 365, from_share=0.3, measure=ASPHALT, design_share=0.9),
    ),
    limits=(
        *LIMITS,
        "The first interface is taken for the bottom of the asphalt. It may be a joint between two lifts.",
    ),
)
