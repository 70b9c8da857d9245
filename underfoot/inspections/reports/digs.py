"""The dig list: the places to go to, most urgent first, for paper and for a GPS receiver."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import Element

from django.utils.translation import gettext, ngettext

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Rating, Report, Span
from underfoot.inspections.presentation import headline, rows, tables
from underfoot.inspections.presentation.features import STYLES
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.inspections.rating.segment_work import NEEDING_A_VISIT
from underfoot.inspections.rating.work_lengths import WorkLength
from underfoot.inspections.reports import blocks, cover_pages, plans
from underfoot.inspections.reports.geodata.layers import require_globe
from underfoot.inspections.reports.geodata.markup import child, document
from underfoot.inspections.reports.typesetting import Block, typeset
from underfoot.messages import phrase, reworded

_CAUTION = phrase("Locate buried services before any digging: this list does not show them.")


@dataclass(frozen=True)
class Dig:
    reference: str  # Only a defect has one.
    what: str
    where: str
    lonlat: tuple[float, float] | None
    depth: str
    rated: Any  # a Defect, a Span or a WorkLength

    @property
    def name(self) -> str:
        return self.reference or (f"Span {self.where}" if isinstance(self.rated, Span) else self.where)


def digs(asset: Asset, part: ReportScope) -> list[Dig]:
    where = tables.course(asset)
    found = [
        *map(_at_defect, rows.defects(asset, part).filter(rating__in=NEEDING_A_VISIT).iterator(2000)),
        *(
            _at_span(span, where(span))
            for span in rows.spans(asset, part).filter(rating__in=NEEDING_A_VISIT).iterator(2000)
        ),
        *(_at_segments(work, asset) for work in rows.work(asset, part) if work.segments),
    ]
    return sorted(found, key=lambda dig: (NEEDING_A_VISIT.index(dig.rated.rating), dig.rated.due_on or date.max))


def _at_defect(defect: Defect) -> Dig:
    depth = "" if defect.placed_by else lines(wording.depth(defect.depth_m), wording.depth_range(defect))
    what = lines(wording.label(defect.label), wording.size(defect))
    return Dig(defect.reference, what, tables.where(defect), defect.geometry and defect.geometry.coords, depth, defect)


def _at_span(span: Span, where: str) -> Dig:
    middle = span.geometry and span.geometry.interpolate_normalized(0.5).coords
    what = lines(STYLES[f"span {span.kind}"].title, wording.metres(span.length_m))
    depth = "" if span.depth_m is None else wording.depth(span.depth_m)
    return Dig("", what, where, middle, depth, span)


def _at_segments(work: WorkLength, asset: Asset) -> Dig:
    """Its position is the middle of its middle segment."""
    shape = work.segments[len(work.segments) // 2].geometry
    middle = shape and (shape.interpolate_normalized(0.5) if asset.is_linear else shape.centroid).coords
    return Dig("", lines(work.rule, tables.what_work(work)), work.name, middle, "", work)


_COLUMNS = (
    Column(phrase("Reference"), "whole", lambda dig: dig.reference),
    Column(phrase("Rating"), "rating", lambda dig: dig.rated.rating),
    Column(phrase("What"), "prose", lambda dig: dig.what),
    Column(phrase("Where"), "text", lambda dig: dig.where),
    Column(phrase("Latitude, longitude"), "whole", lambda dig: dig.lonlat and "{1:.6f}, {0:.6f}".format(*dig.lonlat)),
    Column(phrase("Depth to top"), "number", lambda dig: dig.depth),
    Column(phrase("Action"), "prose", lambda dig: lines(reworded(dig.rated.action), wording.due(dig.rated))),
    Column(phrase("Assignee"), "text", lambda dig: tables.assigned(dig.rated)),
    Column(phrase("Found, true depth, date and initials"), "blank", lambda _: " "),
)


def on_paper(report: Report, part: ReportScope) -> bytes:
    with TemporaryDirectory() as name:
        folder, head = Path(name), cover_pages.head(report, part, gettext("Dig list")) | {"is_landscape": True}
        return typeset(
            head,
            chain(cover_pages.opening(report, part, gettext("Dig list"), folder), _list(report.asset, part, folder)),
            folder,
        )


def _list(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    listed = digs(asset, part)
    yield blocks.bullets([_holds(asset, part, listed), *headline.cautions(asset), _CAUTION])
    if listed:
        yield blocks.table(_COLUMNS, listed, 8)
        yield from (blocks.figure(figure, folder) for figure in plans.plans(asset, part))


def _holds(asset: Asset, part: ReportScope, listed: list[Dig]) -> str:
    said = ngettext(
        "{count:,} place rated act now, verify or plan, most urgent first.",
        "{count:,} places rated act now, verify or plan, most urgent first.",
        len(listed),
    ).format(count=len(listed))
    if watched := rows.defects(asset, part).filter(rating=Rating.MONITOR).count():
        said += " " + ngettext(
            "Not listed: {count:,} defect only to be monitored.",
            "Not listed: {count:,} defects only to be monitored.",
            watched,
        ).format(count=watched)
    if possible := rows.with_possible(asset, part).filter(rows.UNSEEN).count():
        said += " " + ngettext(
            "Not listed: {count:,} possible finding that nobody has looked at.",
            "Not listed: {count:,} possible findings that nobody has looked at.",
            possible,
        ).format(count=possible)
    return said


def gpx(asset: Asset, part: ReportScope) -> bytes:
    require_globe(asset)
    listed = digs(asset, part)
    notes = [_holds(asset, part, listed), _CAUTION]
    if unplaced := [dig.name for dig in listed if not dig.lonlat]:
        notes.append(f"With no position, and so no waypoint: {'; '.join(unplaced)}.")
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="Underfoot")
    about = child(root, "metadata")
    child(about, "name", f"{headline.subject(asset, part)}: dig list")
    child(about, "desc", " ".join(notes))
    flag = "Simulated data" if rows.is_simulated(asset) else ""
    for dig in listed:
        if dig.lonlat:
            point = child(root, "wpt", lat=f"{dig.lonlat[1]:.8f}", lon=f"{dig.lonlat[0]:.8f}")
            rating = wording.category_title(dig.rated.rating)
            said = [flag, rating, dig.what, dig.where, dig.depth and f"Depth {dig.depth}", wording.action(dig.rated)]
            said.append(tables.assigned(dig.rated))
            child(point, "name", dig.name)
            for tag in ("cmt", "desc"):  # Receivers show one or the other.
                child(point, tag, ". ".join(filter(None, said)).replace("\n", ", "))
            child(point, "sym", "Flag, Red" if dig.rated.rating == Rating.ACT_NOW else "Flag, Blue")
            child(point, "type", rating)
    return document(root)
