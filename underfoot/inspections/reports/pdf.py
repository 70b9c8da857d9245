"""The maintenance report, section by section. Every segment, defect and span of its part of the asset is in it."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation import gettext

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, RadarLine, Report
from underfoot.inspections.presentation import asset_totals, headline, reach_text, rows, run_rows, tables
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.rating.work_lengths import WorkLength
from underfoot.inspections.reports import (
    blocks,
    cover_pages,
    deck_plans,
    layer_charts,
    method,
    plans,
    sections,
    sheets,
    slice_plans,
    strips,
)
from underfoot.inspections.reports.typesetting import Block, typeset

_URGENT_ROWS = 5


def render(report: Report, part: ReportScope) -> bytes:
    asset, work = report.asset, rows.work(report.asset, part)
    lines = reach_text.lines_in(asset, part)
    with TemporaryDirectory() as name:
        folder = Path(name)
        contents = chain(
            cover_pages.opening(report, part, gettext("Maintenance report"), folder),
            _first_page(asset, part, work, reach_text.summary(lines)),
            _figures(asset, part, folder),
            deck_plans.section(asset, part, folder),
            slice_plans.section(report, part, folder),
            _work(part, work),
            sections.ratings(asset, part),
            layer_charts.section(asset, part, folder),
            sections.runs(asset, run_rows.on_plan(asset, part)),
            sections.linked_lines(asset, part),
            sections.not_assessed(asset, part),
            _reaches(lines),
            sections.defects(asset, part),
            sheets.of_defects(asset, part, folder),
            sections.possible(asset, part),
            sections.field_checks(asset, part),
            sections.unrated(asset, part),
            sheets.of_inventory(asset, part, folder),
            [blocks.NEW_PAGE] if rows.surveys(asset).exists() else [],
            method.sections(asset),
        )
        return typeset(cover_pages.head(report, part, gettext("Maintenance report")), contents, folder)


def _first_page(asset: Asset, part: ReportScope, work: Sequence[WorkLength], reach: str) -> Iterator[Block]:
    summary = asset_totals.summary(asset, part)
    urgent = rows.urgent_segments(asset, part).defer("geometry")
    yield {"kind": "verdict", "text": headline.verdict(asset, summary)}
    if any(summary.segments.values()):
        yield {
            "kind": "tiles",
            "caption": gettext("Number of segments by rating, and the share that was assessed")
            if asset.is_linear
            else gettext("Number of cells by rating, and the share that was assessed"),
            "counts": [(rating, f"{count:,}") for rating, count in summary.categories.items()],
            "coverage": wording.share(summary.coverage),
        }
    # Work lengths hold no spans, so they would hide a segment that is rated for those.
    by_work = bool(work) and not summary.spans and (asset.is_linear or not urgent)
    columns, jobs = (tables.WORK_LENGTHS, work) if by_work else (tables.SEGMENTS, urgent)
    if jobs:
        yield blocks.heading(gettext("What to do first"), 2)
        if len(jobs) > _URGENT_ROWS:
            yield blocks.aside(_only_the_first(asset, len(jobs), by_work=by_work))
        yield blocks.table(columns, jobs[:_URGENT_ROWS])
    yield blocks.heading(gettext("What is known, and what is not"), 2)
    yield blocks.bullets(filter(None, [*headline.remarks(asset, summary), reach, *headline.cautions(asset)]))


def _only_the_first(asset: Asset, total: int, *, by_work: bool) -> str:
    if by_work:
        return gettext("The first {shown} of {total:,} work lengths. Their table has the rest.").format(
            shown=_URGENT_ROWS, total=total
        )
    if asset.is_linear:
        return gettext("The first {shown} of {total:,} segments. Their table has the rest.").format(
            shown=_URGENT_ROWS, total=total
        )
    return gettext("The first {shown} of {total:,} cells. Their table has the rest.").format(
        shown=_URGENT_ROWS, total=total
    )


def _figures(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    drawn = chain([strips.overview(asset, part)] if asset.is_linear else [], plans.plans(asset, part))
    yield from (blocks.figure(figure, folder) for figure in drawn)
    if asset.surveys.exists():
        yield blocks.OFF_THE_FIRST_PAGE
    for index, figure in enumerate(strips.details(asset, part) if asset.is_linear else ()):
        if not index:
            yield blocks.heading(gettext("Strip chart in detail"))
            if rows.segments(asset, part).filter(rows.UNVISITED).exists():
                yield blocks.aside(gettext("A stretch that was not surveyed at all has no strip."))
        yield blocks.figure(figure, folder)


def _work(part: ReportScope, work: Sequence[WorkLength]) -> Iterator[Block]:
    note = gettext(
        "Defects that lie together are one visit, rated by the worst of them. What is only to be monitored needs none."
    )
    note += " " + gettext("Priorities are those of the whole asset.") if part.title else ""
    yield from blocks.section(gettext("Work lengths"), note, blocks.table(tables.WORK_LENGTHS, work))


def _reaches(lines: Sequence[RadarLine]) -> Iterator[Block]:
    note = str(sections.BELOW_REACH)
    if len(lines) > sections.MOST_UNRATED:
        note += " " + gettext("Only the first {shown:,} of {total:,} lines are listed.").format(
            shown=sections.MOST_UNRATED, total=len(lines)
        )
    yield from blocks.section(
        gettext("How deep the radar saw"), note, blocks.table(reach_text.COLUMNS, lines[: sections.MOST_UNRATED])
    )
