"""How the map and the strip chart draw each thing: the plan's own styles, and those of coverage."""

from django.db.models import CharField, Value
from django.db.models.functions import Concat

from underfoot.inspections.maps import deck_lanes
from underfoot.inspections.models import Change, Rating
from underfoot.inspections.models.assets import SEGMENT_CATEGORY
from underfoot.inspections.models.findings import CATEGORY
from underfoot.inspections.presentation import features, palette
from underfoot.inspections.presentation.features import Style
from underfoot.messages import phrase

_UNDER = {
    "cover assessed": Style(phrase("Assessed"), "halo", palette.TRACK, 17),
    "footprint visible": Style(phrase("Ground in a searched photo"), "area", palette.TRACK, 1),
    "footprint unsearched": Style(
        phrase("Ground in a photo that was not all searched"), "area", palette.REJECTED, 1, dashed=True
    ),
    "footprint thermal": Style(
        phrase("Ground in a thermal or multispectral frame"), "area", palette.STRUCTURE, 1, dashed=True
    ),
}
_OVER = {
    "cover missed": Style(phrase("Could not be assessed"), "line", palette.INK, 5, dashed=True),
    "photo visible": Style(phrase("Photo"), "pin", "#2f6b51", 7),
    "photo unsearched": Style(phrase("Photo, not all searched"), "pin", palette.REJECTED, 7),
    "photo thermal": Style(phrase("Thermal or multispectral, not searched"), "pin", palette.STRUCTURE, 7),
}
_FINDINGS = {key: style for key, style in features.STYLES.items() if key.startswith("finding")}
_GROUND = {key: style for key, style in features.STYLES.items() if key not in _FINDINGS | _UNDER | _OVER}

CHANGES = {
    f"change {change}": Style(Change(change).label, "dot", colour, 11)
    for change, colour in (
        (Change.REPAIRED, palette.TRACK),
        (Change.NOT_RESURVEYED, "#ffffff"),
        (Change.NOT_SEEN_AGAIN, palette.REJECTED),
        (Change.PERSISTING, palette.RATING_COLOURS[Rating.PLAN]),
        (Change.NEW, palette.RATING_COLOURS[Rating.VERIFY]),
        (Change.GROWN, palette.RATING_COLOURS[Rating.ACT_NOW]),
    )
}

# From the bottom of the drawing to its top.
STYLES = _UNDER | _GROUND | _OVER | _FINDINGS | CHANGES | deck_lanes.STYLES

SEGMENT_STYLE = Concat(Value("segment "), SEGMENT_CATEGORY, output_field=CharField())
DEFECT_STYLE = Concat(Value("finding "), CATEGORY, output_field=CharField())


def plain() -> dict[str, dict]:
    return {key: vars(style) | {"title": str(style.title)} for key, style in STYLES.items()}
