"""Sand boils and leaks beside a levee, in photos."""

from underfoot.aerial.landmarks import Landmarks
from underfoot.analyses.definition import Label, PhotoSearch, RuleDefinition
from underfoot.analyses.inputs import PhotoToSearch
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.messages import phrase, shipped
from underfoot.pipeline.photos.scanning import Scan, scan_photo

BOIL, LEAK = ("piping",), ("leakage",)
RING, PATROL = (
    shipped("Alert the flood engineer, and ring or filter it"),
    shipped("Mark it, and check it on every patrol"),
)
LOOK = shipped("Check on site at once whether the water carries soil")


def run(photo: PhotoToSearch) -> tuple[Scan, Landmarks | None]:
    folder = (photo.detector or EMBANKMENT).folder
    return scan_photo(photo.path, photo.image, photo.terrain, folder=folder, share=photo.share)


ANALYSIS = PhotoSearch(
    key="embankment",
    title=phrase("Piping and leakage"),
    asset_kinds=("embankment",),
    labels=(Label("piping", phrase("Piping")), Label("leakage", phrase("Leakage"))),
    rules=(
        RuleDefinition(BOIL + LEAK, "act_now", RING, 0, carries_soil=True),
        RuleDefinition(BOIL + LEAK, "verify", LOOK, 0, has_grown=True),
        RuleDefinition(BOIL, "monitor", PATROL, 1, carries_soil=False),
        RuleDefinition(BOIL, "verify", LOOK, 0),
        RuleDefinition(LEAK, "monitor", PATROL, 1, carries_soil=False),
        RuleDefinition(LEAK, "verify", shipped("Check on site whether it carries soil"), 1),
    ),
    detector=EMBANKMENT,
    held_out_m=100,
    run=run,
    takes_shares=True,
)
