"""What a patrol sees and no detector looks for. A person marks it on a photo."""

from underfoot.analyses.definition import Label, RuleDefinition
from underfoot.messages import phrase, shipped

LABELS = (
    Label("crack", phrase("Crack")),
    Label("slide", phrase("Slide")),
    Label("erosion", phrase("Erosion")),
    Label("burrow", phrase("Burrow")),
)
_ALERT, _ASSESS = shipped("Alert the flood engineer"), shipped("Have an engineer assess it on site")
RULES = (
    RuleDefinition(("slide",), "act_now", shipped("Alert the flood engineer, and keep people and loads off it"), 0),
    RuleDefinition(("crack", "erosion", "burrow"), "act_now", _ALERT, 0, carries_soil=True),
    RuleDefinition(("crack", "erosion", "burrow"), "verify", _ASSESS, 0, has_grown=True),
    RuleDefinition(("crack", "erosion"), "verify", _ASSESS, 1),
    RuleDefinition(("burrow",), "plan", shipped("Dig it out, and backfill it"), 30),
)
# For a class that a project defines, until one of the project's rules fits.
OWN_RULES = (
    RuleDefinition(
        (),
        "act_now",
        _ALERT,
        0,
        carries_soil=True,
        text=shipped("Any class of the project's own, if its water carries soil"),
    ),
    RuleDefinition((), "verify", _ASSESS, 7, text=shipped("Any class of the project's own")),
)
