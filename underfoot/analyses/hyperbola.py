"""Point targets in soil or concrete."""

from underfoot.analyses.definition import Label, LineSearch, run_network
from underfoot.detectors.catalogue import DETECTORS
from underfoot.messages import phrase

ANALYSIS = LineSearch(
    key="hyperbola",
    title=phrase("Pipes, bars and other point targets"),
    asset_kinds=("site", "road"),
    labels=(Label("hyperbola", phrase("Pipe, bar or object"), is_point=True),),
    detector=DETECTORS["hyperbola"],
    held_out_m=5,
    run=run_network,
)
