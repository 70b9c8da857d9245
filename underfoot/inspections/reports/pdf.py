"""The maintenance report, section by section. Every segment, defect and span of its part of the asset is in it."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, RadarLine, Report
from underfoot.inspections.models.findings import IN_QUEUE
from underfoot.inspections.presentation import headline, reach_text, rows, tables
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.rating.work_lengths import WorkLength
from underfoot.inspections.reports import blocks, cover_pages, method, plans, sheets, slice_plans, strips
from underfoot.inspections.reports.typesetting import Block, typeset
from underfoot.inspections.reviewing import checks

MOST_UNRATED = 2_000  # of inventory, and of what was rejected or repaired. Neither calls for work.
MOST_POSSIBLE = 500
_URGENT_ROWS = 5


def render(report: Report, part: ReportScope) -> bytes:
    asset, work = report.asset, rows.work(report.asset, part)
    lines = reach_text.lines_in(asset, part)
    with TemporaryDirectory() as name:
        folder = Path(name)
        contents = chain(
            cover_pages.opening(report, part, "Maintenance report"),
            _first_page(asset, part, work, reach_text.summary(lines)),
            _figures(asset, part, folder),
            slice_plans.section(report, part, folder),
            _work(asset, part, work),
            _ratings(asset, part),
            _not_assessed(asset, part),
            _reaches(lines),
            _defects(asset, part),
            sheets.of_defects(asset, part, folder),
            _possible(asset, part),
            _field_checks(asset, part),
            _unrated(asset, part),
            sheets.of_inventory(asset, part, folder),
            method.sections(asset),
        )
        return typeset(cover_pages.head(report, part, "Maintenance report"), contents, folder)


def _first_page(asset: Asset, part: ReportScope, work: Sequence[WorkLength], reach: str) -> Iterator[Block]:
    summary, piece = rows.summary(asset, part), headline.piece(asset)
    urgent = rows.urgent_segments(asset, part).defer("geometry")
    yield {"kind": "verdict", "text": headline.verdict(asset, summary)}
    if any(summary.segments.values()):
        yield {
            "kind": "tiles",
            "caption": f"Number of {piece}s by rating, and the share that was assessed",
            "counts": [(rating, f"{count:,}") for rating, count in summary.categories.items()],
            "coverage": wording.share(summary.coverage),
        }
    # Work lengths are made of defects alone, so they would hide a segment that is rated for its spans.
    by_work = bool(work) and not summary.spans and (asset.is_linear or not urgent)
    columns, jobs, noun = (tables.WORK_LENGTHS, work, "work length") if by_work else (tables.SEGMENTS, urgent, piece)
    if jobs:
        yield blocks.heading("What to do first", 2)
        if len(jobs) > _URGENT_ROWS:
            yield blocks.aside(f"The first {_URGENT_ROWS} of {len(jobs):,} {noun}s. Their table has the rest.")
        yield blocks.table(columns, jobs[:_URGENT_ROWS])
    yield blocks.heading("What is known, and what is not", 2)
    yield blocks.bullets(filter(None, [*headline.remarks(asset, summary), reach, *headline.cautions(asset)]))


def _figures(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    drawn = chain([strips.overview(asset, part)] if asset.is_linear else [], plans.plans(asset, part))
    yield from (blocks.figure(figure, folder) for figure in drawn)
    if asset.surveys.exists():
        yield blocks.OFF_THE_FIRST_PAGE
    for index, figure in enumerate(strips.details(asset, part) if asset.is_linear else ()):
        if not index:
            yield blocks.heading("Strip chart in detail")
            if rows.segments(asset, part).filter(rows.UNVISITED).exists():
                yield blocks.aside("A stretch that was not surveyed at all has no strip.")
        yield blocks.figure(figure, folder)


def _work(asset: Asset, part: ReportScope, work: Sequence[WorkLength]) -> Iterator[Block]:
    note = (
        "Defects that lie together are one visit, rated by the worst of them. What is only to be monitored needs none."
    )
    note += " Priorities are those of the whole asset." if part.title else ""
    yield from blocks.section("Work lengths", note, blocks.table(tables.WORK_LENGTHS, work))


def _ratings(asset: Asset, part: ReportScope) -> Iterator[Block]:
    pieces = rows.segments(asset, part)
    days = pieces.exclude(assessed_on=None).order_by().values("assessed_on", "assessed_at").distinct().count()
    columns = tables.SEGMENTS if days < 2 else (*tables.SEGMENTS[:-1], tables.DATED_COVERAGE)
    yield from blocks.section(
        "Segments" if asset.is_linear else "Grid cells",
        "Each takes the rating of its worst open defect. Coverage is the share that was assessed."
        + (" A defect across a boundary counts on both sides." if asset.is_linear else ""),
        blocks.table(columns, rows.segments_in_runs(asset, part)),
    )
    yield from blocks.section(
        "Departures from the design",
        "What was not detected may still be there.",
        blocks.table(tables.spans(asset), rows.spans(asset, part).iterator(2000)),
    )
    yield from blocks.section(
        "Linked conductors, pipes and bars",
        "Each is made of picks that line up across neighbouring radar lines.",
        blocks.table(tables.linked_lines(asset), rows.linked_lines(asset, part).iterator(2000)),
    )
    if statistics := rows.statistics(asset):
        yield blocks.heading("Spacing and cover" + (", over the whole asset" if part.title else ""), 2)
        yield blocks.table(tables.STATISTICS, statistics)


def _not_assessed(asset: Asset, part: ReportScope) -> Iterator[Block]:
    yield blocks.heading("Not assessed")
    if gaps := list(rows.gaps(asset, part)):
        yield blocks.aside("Nothing can be said of what is listed here, unless another pass covers the same ground.")
        yield blocks.table(tables.GAPS, gaps)
    elif asset.surveys.exists():
        yield blocks.prose("Every file was read, and nothing in any of them had to be left out.")
    if not asset.surveys.exists():
        yield blocks.prose("No survey has been uploaded.")


def _reaches(lines: Sequence[RadarLine]) -> Iterator[Block]:
    note = "Nothing below these depths was assessed. Each is of a whole line, and parts of it may see less."
    if len(lines) > MOST_UNRATED:
        note += f" Only the first {MOST_UNRATED:,} of {len(lines):,} lines are listed."
    yield from blocks.section("How deep the radar saw", note, blocks.table(reach_text.COLUMNS, lines[:MOST_UNRATED]))


def _how_to_read(asset: Asset) -> str:
    sides = "Left and right face increasing chainage. " if asset.is_linear else ""
    return (
        f"Under each position is its uncertainty, about one standard deviation. {sides}"
        "The score ranks findings; it is not the chance that one is real."
    )


def _defects(asset: Asset, part: ReportScope) -> Iterator[Block]:
    listed = blocks.table(tables.FINDINGS, rows.defects(asset, part).filter(rows.OPEN).iterator(2000), 7)
    yield from blocks.section("Defects", _how_to_read(asset), listed)


def _possible(asset: Asset, part: ReportScope) -> Iterator[Block]:
    waiting = rows.with_possible(asset, part).filter(rows.UNSEEN)
    note = "Too weak to report, and nobody has looked at them. They set no rating, and they are not ruled out."
    if (total := waiting.count()) > MOST_POSSIBLE:
        note += f" Only the {MOST_POSSIBLE:,} likeliest of {total:,} are listed; the review queue holds them all."
        waiting = waiting.filter(pk__in=waiting.order_by(*IN_QUEUE).values("pk")[:MOST_POSSIBLE])
    columns = [column for column in tables.FINDINGS if column.kind != "rating"]
    yield from blocks.section("Possible findings", note, blocks.table(columns, waiting, 7))


def _field_checks(asset: Asset, part: ReportScope) -> Iterator[Block]:
    yield from blocks.section(
        "Field checks",
        "How often a finding that was checked here turned out to be what was reported. The checked are seldom a "
        "random sample, and this says nothing of defects that were missed.",
        blocks.table(tables.HIT_RATES, checks.hit_rates(rows.field_checks(asset, part))),
    )


def _unrated(asset: Asset, part: ReportScope) -> Iterator[Block]:
    unrated = [column for column in tables.FINDINGS if column.kind != "rating"]
    for title, note, columns, chosen in (
        ("Rejected or repaired", "These count in no rating.", (*unrated, tables.LAST_REVIEW), rows.CLOSED),
        ("Inventory", f"Pipes, bars and conductors that no rule rates. {_how_to_read(asset)}", unrated, rows.INVENTORY),
    ):
        some = rows.defects(asset, part).filter(chosen)
        if (total := some.count()) > MOST_UNRATED:
            note += f" Only the first {MOST_UNRATED:,} of {total:,} are listed here; the CSV of defects holds them all."
        yield from blocks.section(title, note, blocks.table(columns, some[:MOST_UNRATED].iterator(2000), 7))
