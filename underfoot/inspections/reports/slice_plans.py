"""Depth slices in a PDF: each a plan to scale, with the findings at its depth on top."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import shapely
from django.db.models import QuerySet
from django.utils.translation import gettext
from PIL import Image, ImageColor

from underfoot.analyses.slices import ANALYSIS
from underfoot.geo.plane import Plane
from underfoot.geo.raster_layers import RasterGrid
from underfoot.geo.site import Site
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Report
from underfoot.inspections.presentation import features, slices
from underfoot.inspections.presentation.features import Style
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.presentation.slices import SliceSet
from underfoot.inspections.reports import blocks, drawing
from underfoot.inspections.reports.canvas import Figure
from underfoot.inspections.reports.drawing import Drawing, Underlay
from underfoot.inspections.reports.typesetting import Block
from underfoot.inspections.shapes import shape_of
from underfoot.messages import phrase, reworded

MOST_SETS = 4  # of the latest surveys
UNASKED_DEPTHS = 2
MOST_PIXELS = 2000
MOST_DRAWN = 5000
_PALETTE = slices.PALETTES["heat"]
_KEY = [Style(phrase("Weak echo"), "band", _PALETTE[0], 9), Style(phrase("Strong echo"), "band", _PALETTE[-1], 9)]


def section(report: Report, part: ReportScope, folder: Path) -> Iterator[Block]:
    """The slices that were chosen; or, for the whole of a site, the most telling of its latest survey."""
    asset, chosen = report.asset, report.slice_depths_m
    if chosen == [] or (chosen is None and (asset.kind != "site" or part.title)):
        return
    results = slices.results_of(asset)
    sets, is_waiting = SliceSet.all_of(results), any(not one.is_finished for one in results)
    if sets or chosen:
        yield blocks.heading(gettext("Depth slices"))
        yield blocks.aside(" ".join(map(reworded, ANALYSIS.limits)) if sets else gettext("There are none."))
    if is_waiting and (sets or chosen):
        yield blocks.notice(
            gettext("Not all here."), gettext("Some slices were still being made when this report was issued.")
        )
    for one in sets[: MOST_SETS if chosen else 1]:
        yield blocks.aside(gettext("{title}. {notes}").format(title=one.title, notes=" ".join(one.notes())))
        for top_m, bottom_m in chosen or [(depth_m, depth_m) for depth_m in sorted(one.busiest_depths(UNASKED_DEPTHS))]:
            if bands := bands_between(one, top_m, bottom_m):
                yield blocks.figure(plan(one, bands), folder)
            else:
                deepest = wording.depth(one.facts["depths_m"][-1])
                yield blocks.prose(
                    gettext("There is no slice at {depth}: these end at {deepest}.").format(
                        depth=wording.depth(top_m), deepest=deepest
                    )
                )
    if chosen and len(sets) > MOST_SETS:
        yield blocks.prose(
            gettext("Only the latest {shown} of {total} sets of slices are shown.").format(
                shown=MOST_SETS, total=len(sets)
            )
        )


def bands_between(one: SliceSet, top_m: float, bottom_m: float) -> list[int]:
    """Those whose middles lie between two depths, or else the nearest. None below the last."""
    depths_m = np.array(one.facts["depths_m"])
    if top_m > depths_m[-1] + one.facts["thickness_m"]:
        return []
    inside = np.flatnonzero((depths_m >= top_m - 1e-6) & (depths_m <= bottom_m + 1e-6))
    return inside.tolist() or [int(np.abs(depths_m - (top_m + bottom_m) / 2).argmin())]


def level_for_paper(grid: RasterGrid) -> int:
    return max(math.ceil(math.log2(max(grid.width, grid.height) / MOST_PIXELS)), 0)


def picture(one: SliceSet, bands: Sequence[int]) -> bytes:
    """The strongest echo in these slices, as a PNG."""
    levels = one.levels(level_for_paper(one.grid), bands=bands).max(axis=0)
    shares = slices.HEADROOM * ((np.arange(256) - 1) / 254) ** 2
    stops = np.transpose([ImageColor.getrgb(colour) for colour in _PALETTE])
    colours = [np.interp(shares, np.linspace(0, 1, len(_PALETTE)), channel) for channel in stops]
    table = np.column_stack([*colours, 255 * (np.arange(256) > 0)]).astype(np.uint8)
    Image.fromarray(table[levels]).save(png := BytesIO(), "PNG")
    return png.getvalue()


def plan(one: SliceSet, bands: Sequence[int]) -> Figure:
    asset, half_m = one.result.survey.asset, one.facts["thickness_m"] / 2
    top_m, bottom_m = one.facts["depths_m"][bands[0]] - half_m, one.facts["depths_m"][bands[-1]] + half_m
    at_depth = [pk for pk, at_m in one.finding_depths.items() if top_m - one.blur_m <= at_m <= bottom_m + one.blur_m]
    defects = features.drawable(asset, one.frame).filter(pk__in=at_depth)
    title = gettext("{top} to {bottom} deep").format(top=wording.depth(top_m, bottom_m), bottom=wording.depth(bottom_m))
    if top_m > one.facts["reach_m"]:
        title = gettext("{title}, where the signal has sunk into noise").format(title=title)
    figure = plan_over(picture(one, bands), one.grid, asset, defects, title)
    return replace(figure, legend=[*_KEY, *figure.legend])


def plan_over(png: bytes, grid: RasterGrid, asset: Asset, defects: QuerySet, title: str) -> Figure:
    """A picture of a whole raster, to scale, with some defects on top."""
    drawn, plane, shape = list(features.findings(defects[:MOST_DRAWN])), None, shape_of(asset)
    site_plane = shape.plane if isinstance(shape, Site) else None
    if grid.epsg:
        plane = site_plane or Plane(*grid.corners().mean(axis=0))
        drawn = [drawing.in_metres(feature, plane) for feature in drawn]
    underlay = Underlay(png, plane.metres(grid.corners()) if plane else grid.corners())
    bounds_m = shapely.multipoints(underlay.corners_m).bounds
    sheet = Drawing(
        bounds_m, -plane.bearing_deg if plane else None, has_axes=plane is site_plane or not plane, underlay=underlay
    )
    return sheet.plan(title, drawn)
