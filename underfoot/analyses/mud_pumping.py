"""Mud that has risen into railway ballast."""

from underfoot.analyses.definition import Label, LineSearch, RuleDefinition, run_network
from underfoot.detectors.catalogue import DETECTORS
from underfoot.messages import phrase, shipped

MUD = ("mud_pumping",)
RENEW = shipped("Clean or renew the ballast, and restore drainage")
DRAIN = shipped("Plan ballast cleaning and drainage work")

ANALYSIS = LineSearch(
    key="mud_pumping",
    title=phrase("Mud pumping"),
    asset_kinds=("railway",),
    labels=(Label("mud_pumping", phrase("Mud pumping")),),
    rules=(
        RuleDefinition(MUD, "act_now", RENEW, 14, from_share=0.3),
        RuleDefinition(MUD, "act_now", RENEW, 14, shallower_than_m=0.25),
        RuleDefinition(MUD, "plan", DRAIN, 180, from_share=0.05),
        RuleDefinition(MUD, "plan", DRAIN, 180, shallower_than_m=0.4),
        RuleDefinition(MUD, "plan", DRAIN, 180, has_grown=True),
        RuleDefinition(MUD, "monitor", shipped("Survey again and compare"), 365),
    ),
    detector=DETECTORS["mud_pumping"],
    held_out_m=50,
    run=run_network,
)
