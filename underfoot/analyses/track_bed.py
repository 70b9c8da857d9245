"""The depth and the state of railway ballast, all along the line."""

from underfoot.analyses.definition import Measure, RuleDefinition
from underfoot.analyses.layers import LIMITS, LayerTracking, SampleKind
from underfoot.messages import phrase, shipped
from underfoot.pipeline.layers.structures import TRACK_BED

CLEAN = "clean_ballast_m"
PLAN, WATCH = shipped("Confirm with a trial pit, and plan ballast cleaning"), shipped("Survey again and compare")

ANALYSIS = LayerTracking(
    key="track_bed",
    title=phrase("Track bed"),
    asset_kinds=("railway",),
    structure=TRACK_BED,
    measures=(
        Measure(CLEAN, phrase("Clean ballast"), "low", has_design=True),
        Measure("ballast_bottom_m", phrase("Bottom of the ballast"), "low", has_design=True),
        Measure("fouling_index", phrase("Fouling (relative)"), "high"),
        Measure("moisture_index", phrase("Moisture (relative)"), "high"),
        Measure("roughness_m", phrase("Roughness of the formation"), "high"),
    ),
    sample_kinds=(
        SampleKind("fouling_percent", "fouling_index", phrase("Fouling"), phrase("Fouling (calibrated on samples)")),
        SampleKind(
            "moisture_percent", "moisture_index", phrase("Moisture"), phrase("Moisture (calibrated on samples)"), 7
        ),
    ),
    rules=(
        RuleDefinition((), "plan", PLAN, 365, from_share=0.3, measure=CLEAN, limit=0.2),
        RuleDefinition((), "monitor", WATCH, 365, from_share=0.3, measure=CLEAN, design_share=0.8),
        RuleDefinition((), "monitor", WATCH, 365, from_share=0.1, measure=CLEAN, limit=0.2),
    ),
    limits=(
        *LIMITS,
        shipped(
            "Depths are below the top of the ballast, not below the sleepers. Fouling that thickens gradually, with no "
            "interface, is not seen. The indices compare places in one survey, and follow no standard."
        ),
        shipped("Concrete sleepers often hide fouling that has risen between them. Look into every gap there."),
    ),
)
