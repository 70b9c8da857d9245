"""The conductors of a substation's grounding grid."""

from underfoot.analyses.definition import Label, LineSearch, run_network
from underfoot.detectors.catalogue import DETECTORS
from underfoot.messages import phrase

ANALYSIS = LineSearch(
    key="grounding_lines",
    title=phrase("Grounding lines"),
    asset_kinds=("substation",),
    labels=(Label("grounding_line", phrase("Grounding conductor"), is_point=True),),
    detector=DETECTORS["grounding_lines"],
    held_out_m=5,
    run=run_network,
)
