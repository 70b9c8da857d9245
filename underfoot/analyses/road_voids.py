"""Voids and loosened ground under a pavement."""

from underfoot.analyses.definition import Label, LineSearch, RuleDefinition, run_network
from underfoot.detectors.catalogue import DETECTORS
from underfoot.messages import phrase, shipped

VOID, LOOSE = ("void",), ("loosening",)
FILL, COMPACT, WATCH = (
    shipped("Fill at the next works"),
    shipped("Compact or grout at the next works"),
    shipped("Survey again and compare"),
)

ANALYSIS = LineSearch(
    key="road_voids",
    title=phrase("Voids and loosening"),
    asset_kinds=("road", "embankment"),
    labels=(Label("void", phrase("Void")), Label("loosening", phrase("Loosening"))),
    rules=(
        RuleDefinition(VOID, "act_now", shipped("Close off and repair"), 1, shallower_than_m=0.2),
        RuleDefinition(VOID, "plan", FILL, 30, shallower_than_m=0.3),
        RuleDefinition(VOID, "plan", FILL, 30, from_length_m=1.5),
        RuleDefinition(VOID, "plan", FILL, 30, has_grown=True),
        RuleDefinition(VOID, "plan", FILL, 180, from_length_m=0.8),
        RuleDefinition(VOID, "monitor", WATCH, 180),
        RuleDefinition(LOOSE, "plan", COMPACT, 180, shallower_than_m=0.3),
        RuleDefinition(LOOSE, "plan", COMPACT, 180, from_length_m=3),
        RuleDefinition(LOOSE, "plan", COMPACT, 180, has_grown=True),
        RuleDefinition(LOOSE, "monitor", WATCH, 365),
    ),
    detector=DETECTORS["road_voids"],
    held_out_m=24,
    run=run_network,
)
