"""The ground that was assessed, and the ground that was passed over but could not be."""

from collections.abc import Iterator, Sequence

import shapely
from django.utils.translation import gettext

from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.records import from_json
from underfoot.geo.segments import Cover, merge_intervals
from underfoot.inspections.browsing.filters import DefectFilter, on_surveys
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps.styles import STYLES
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import rows
from underfoot.inspections.presentation.features import Feature, Frame

Interval = tuple[float, float]
_COVERS = ("surveyed_cover", "assessed_cover")
_HAIR_M = 0.02  # Less than this is rounding.


def covers(asset: Asset, chosen: DefectFilter) -> Iterator[tuple[str, Cover, Cover]]:
    """For each line and flight of the chosen surveys: its lane, what it passed over, and what of that was assessed."""
    lines = on_surveys(rows.lines(asset), chosen).order_by("channel")
    found = list(lines.values_list("channel", "positioning__kind", "positioning__offset_m", *_COVERS))
    # Centre and shoulders that come as a file each are told apart by the offsets that they were given.
    by_side = all(not channel and kind == "chainage" for channel, kind, *_ in found)
    for channel, _, offset_m, surveyed, assessed in sorted(found, key=lambda row: (row[2] or 0) if by_side else 0):
        side = gettext("Centre") if not offset_m else gettext("Left") if offset_m < 0 else gettext("Right")
        yield (
            side if by_side else gettext("Channel {channel}").format(channel=channel),
            from_json(Cover, surveyed),
            from_json(Cover, assessed),
        )
    flown = asset.surveys.exclude(covers={})
    surveys = chosen.surveys()
    for both in (flown if surveys is None else flown.filter(pk__in=surveys)).values_list("covers", flat=True):
        yield gettext("Photos"), from_json(Cover, both["surveyed_cover"]), from_json(Cover, both["assessed_cover"])


def stretches(found: Sequence[tuple[str, Cover, Cover]]) -> dict[str, list[Interval]]:
    """The assessed and missed stretches, by style. A stretch is missed only if none of these assessed it."""
    surveyed = merge_intervals(one for _, cover, _ in found for one in cover.intervals_m)
    assessed = merge_intervals(one for _, _, cover in found for one in cover.intervals_m)
    return {"cover assessed": assessed, "cover missed": list(_without(surveyed, assessed))}


def _without(whole: list[Interval], taken: list[Interval]) -> Iterator[Interval]:
    """Subtract intervals. Both lists are in order, with no overlaps."""
    index = 0
    for start_m, end_m in whole:
        while index < len(taken) and taken[index][0] < end_m:
            if taken[index][0] > start_m + _HAIR_M:
                yield start_m, taken[index][0]
            start_m = max(start_m, taken[index][1])
            if start_m > end_m:
                break
            index += 1
        if end_m > start_m + _HAIR_M:
            yield start_m, end_m


def drawn(asset: Asset, shape: Shape | None, chosen: DefectFilter, frame: Frame) -> Iterator[Feature]:
    """On a site the lines themselves show what was assessed, so only what they missed is added."""
    found = list(covers(asset, chosen))
    if isinstance(shape, Alignment) and frame == "globe":
        for style, intervals_m in stretches(found).items():
            for index, (start_m, end_m) in enumerate(intervals_m):
                ends = wording.from_to(*(shape.format(shape.chainage_at(at_m)) for at_m in (start_m, end_m)))
                geometry = shapely.LineString(shape.line.between(start_m, end_m))
                yield Feature(style, index, f"{STYLES[style].title}: {ends}", geometry)
    elif shape and not isinstance(shape, Alignment) and (frame == "globe") == bool(shape.plane):
        for index, (_, surveyed, assessed) in enumerate(row for row in found if row[1] != row[2]):
            passed, seen = (shapely.MultiLineString(cover.paths_m) for cover in (surveyed, assessed))
            if (missed := passed.difference(seen.buffer(_HAIR_M))).length:
                geometry = shapely.transform(missed, shape.plane.degrees) if shape.plane else missed
                yield Feature("cover missed", index, str(STYLES["cover missed"].title), geometry)
