"""Which plans a report holds: the whole asset, and a closer look where the survey is small beside it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import dist

import numpy as np
import shapely
from django.db.models import QuerySet
from django.utils.translation import gettext, pgettext

from underfoot.geo.alignment import Alignment
from underfoot.geo.plane import Plane
from underfoot.geo.site import Site
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import features, rows
from underfoot.inspections.presentation.features import STYLES, Feature, Frame
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import drawing
from underfoot.inspections.reports.canvas import Figure
from underfoot.inspections.reports.drawing import Caption, Drawing
from underfoot.inspections.shapes import shape_of

MOST_DRAWN = 10_000
_NEAR_M = 1000
_SMALL = 0.3  # of the whole plan's diagonal


def plans(
    asset: Asset, part: ReportScope, sheet: Callable[..., Drawing] = Drawing, among: QuerySet | None = None
) -> Iterator[Figure]:
    """They show the defects that are reported, unless `among` chooses others."""
    for frame in features.frames(asset):
        yield from _plans_in(asset, part, frame, sheet, features.drawable(asset, frame, part, among))


def _plans_in(
    asset: Asset, part: ReportScope, frame: Frame, sheet: Callable[..., Drawing], defects: QuerySet
) -> Iterator[Figure]:
    drawn = [*features.ground(asset, frame, part), *features.findings(defects[:MOST_DRAWN])]
    # Lines and structures run on beyond a part of the asset, so they do not decide its frame.
    framing = ("segment", "finding") if part.title else tuple(key.split()[0] for key in STYLES)
    if not any(one.kind in framing for one in drawn):
        return
    shape, north_deg, title = shape_of(asset), None, gettext("Local grid, which is not tied to the map")
    captions: list[Caption] = []
    if frame == "globe":
        if isinstance(shape, Alignment):
            ends_m = max(part.from_m, 0), min(part.to_m, shape.length_m)
            plane = drawing.lengthwise(*map(shape.lonlat_at, ends_m))
            captions = _chainages(asset, part, shape, ends_m, plane)
        else:
            plane = (shape.plane if shape else None) or Plane(*drawn[0].geometry.centroid.coords[0])
        drawn, north_deg, title = (
            [drawing.in_metres(one, plane) for one in drawn],
            -plane.bearing_deg,
            pgettext("noun", "Plan"),
        )
        drawn = _near_the_asset(drawn)
    if asset.water_side == "left" and frame == "globe":
        title = gettext("{title}, with the water on the left as chainage increases").format(title=title)
    elif asset.water_side and frame == "globe":
        title = gettext("{title}, with the water on the right as chainage increases").format(title=title)
    if (total := defects.count()) > MOST_DRAWN:
        title = gettext("{title}, showing the worst {shown:,} of {total:,} findings").format(
            title=title, shown=MOST_DRAWN, total=total
        )
    whole = drawing.bounds_of([one for one in drawn if one.kind in framing])
    has_axes = frame == "grid" or bool(isinstance(shape, Site) and shape.plane)
    yield sheet(whole, north_deg, has_axes=has_axes).plan(title, drawn, captions)
    if not part.title and (surveyed := [one for one in drawn if one.kind in ("track", "searched", "run", "finding")]):
        close = drawing.bounds_of(surveyed)
        if dist(close[:2], close[2:]) < _SMALL * dist(whole[:2], whole[2:]):
            if isinstance(shape, Alignment) and frame == "globe":
                located = defects.exclude(chainage="").order_by("along_from_m")[:100]
                captions += [_caption(one.chainage, one.geometry.coords, plane) for one in located]
            yield sheet(close, north_deg, has_axes=has_axes).plan(
                gettext("The surveyed part, enlarged"), drawn, captions
            )


def _near_the_asset(drawn: list[Feature]) -> list[Feature]:
    """One photo from another place would shrink the asset to a dot."""
    if not (segments := [one for one in drawn if one.kind == "segment"]):
        return drawn
    around = np.add(drawing.bounds_of(segments), [-_NEAR_M, -_NEAR_M, _NEAR_M, _NEAR_M])
    cut = shapely.clip_by_rect([one.geometry for one in drawn], *around)
    return [replace(one, geometry=part) for one, part in zip(drawn, cut, strict=True) if not part.is_empty]


def _chainages(
    asset: Asset, part: ReportScope, alignment: Alignment, ends_m: tuple[float, float], plane: Plane
) -> list[Caption]:
    """The ends, then the start of every nth segment."""
    starts = list(rows.segments(asset, part).values_list("along_from_m", "start_m"))
    step = next(n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000) if len(starts) <= 10 * n)
    ends = [(at_m, alignment.chainage_at(at_m)) for at_m in ends_m]
    return [
        _caption(wording.chainage(asset, chainage_m), alignment.lonlat_at(at_m), plane)
        for at_m, chainage_m in [*ends, *starts[::step]]
    ]


def _caption(text: str, lonlat: tuple[float, float], plane: Plane) -> Caption:
    return Caption(text, shapely.transform(shapely.Point(lonlat), plane.metres))
