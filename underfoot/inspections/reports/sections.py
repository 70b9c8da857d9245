"""The tables that a maintenance report and a site's survey report share."""

from collections.abc import Iterator, Sequence

from django.db.models import Q
from django.utils.translation import gettext

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.models.findings import IN_QUEUE
from underfoot.inspections.models.utility_runs import RUN_LABEL
from underfoot.inspections.presentation import rows, run_rows, tables
from underfoot.inspections.presentation.gaps import gaps_of_asset
from underfoot.inspections.presentation.run_rows import RunRow
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import blocks
from underfoot.inspections.reports.typesetting import Block
from underfoot.inspections.reviewing import checks
from underfoot.messages import phrase

MOST_UNRATED = 2_000  # of inventory, and of what was rejected or repaired. Neither calls for work.
MOST_POSSIBLE = 500
BELOW_REACH = phrase("Nothing below these depths was assessed. Each is of a whole line, and parts of it may see less.")
_NONE = Q(pk__in=[])
_RUNS = phrase(
    "A depth is the median along the run, over the range that its picks allow. Radar does not tell one "
    "service from another: types, owners and quality levels are as a user stated them, and no standard "
    "is claimed."
)


def ratings(asset: Asset, part: ReportScope) -> Iterator[Block]:
    pieces = rows.segments(asset, part)
    days = pieces.exclude(assessed_on=None).order_by().values("assessed_on", "assessed_at").distinct().count()
    columns = tables.SEGMENTS if days < 2 else (*tables.SEGMENTS[:-1], tables.DATED_COVERAGE)
    yield from blocks.section(
        gettext("Segments") if asset.is_linear else gettext("Grid cells"),
        gettext(
            "Each takes the rating of its worst open defect, or of a rule on what was measured in it. Coverage "
            "is the share that was assessed."
        )
        + (" " + gettext("A defect across a boundary counts on both sides.") if asset.is_linear else ""),
        blocks.table(columns, rows.segments_in_runs(asset, part)),
    )
    yield from blocks.section(
        gettext("Departures from the design"),
        gettext("What was not detected may still be there."),
        blocks.table(tables.spans(asset), rows.spans(asset, part).iterator(2000)),
    )


def runs(asset: Asset, listed: Sequence[RunRow]) -> Iterator[Block]:
    yield from blocks.section(
        gettext("Pipes, cables and bars"), _RUNS, blocks.table(run_rows.columns(asset), listed, 7)
    )


def linked_lines(asset: Asset, part: ReportScope) -> Iterator[Block]:
    """Those that do not become utility runs; and the spacing and cover of all."""
    yield from blocks.section(
        gettext("Linked conductors"),
        gettext("Each is made of picks that line up across neighbouring radar lines."),
        blocks.table(
            tables.linked_lines(asset), rows.linked_lines(asset, part).exclude(label=RUN_LABEL).iterator(2000)
        ),
    )
    if statistics := rows.statistics(asset):
        yield blocks.heading(
            gettext("Spacing and cover, over the whole asset") if part.title else gettext("Spacing and cover"), 2
        )
        yield blocks.table(tables.STATISTICS, statistics)


def not_assessed(asset: Asset, part: ReportScope) -> Iterator[Block]:
    yield blocks.heading(gettext("Not assessed"))
    if gaps := list(gaps_of_asset(asset, part)):
        yield blocks.aside(
            gettext("Nothing can be said of what is listed here, unless another pass covers the same ground.")
        )
        yield blocks.table(tables.GAPS, gaps)
    elif asset.surveys.exists():
        yield blocks.prose(gettext("Every file was read, and nothing in any of them had to be left out."))
    if not asset.surveys.exists():
        yield blocks.prose(gettext("No survey has been uploaded."))


def _how_to_read(asset: Asset) -> str:
    said = [
        gettext("Under each position is its uncertainty, about one standard deviation."),
        gettext("Left and right face increasing chainage.") if asset.is_linear else "",
        gettext("The score ranks findings; it is not the chance that one is real."),
    ]
    return " ".join(filter(None, said))


def defects(asset: Asset, part: ReportScope, on_runs: Q = _NONE) -> Iterator[Block]:
    listed = blocks.table(tables.FINDINGS, rows.defects(asset, part).filter(rows.OPEN, ~on_runs).iterator(2000), 7)
    yield from blocks.section(gettext("Defects"), _how_to_read(asset), listed)


def possible(asset: Asset, part: ReportScope) -> Iterator[Block]:
    waiting = rows.with_possible(asset, part).filter(rows.UNSEEN)
    note = gettext(
        "Too doubtful to report, and nobody has looked at them. They set no rating, and they are not ruled out."
    )
    if (total := waiting.count()) > MOST_POSSIBLE:
        note += " " + gettext(
            "Only the {shown:,} likeliest of {total:,} are listed; the review queue holds them all."
        ).format(shown=MOST_POSSIBLE, total=total)
        waiting = waiting.filter(pk__in=waiting.order_by(*IN_QUEUE).values("pk")[:MOST_POSSIBLE])
    columns = [column for column in tables.FINDINGS if column.kind != "rating"]
    columns.append(tables.Column(gettext("Only possible because"), "prose", wording.doubts))
    yield from blocks.section(gettext("Possible findings"), note, blocks.table(columns, waiting, 7))


def field_checks(asset: Asset, part: ReportScope) -> Iterator[Block]:
    yield from blocks.section(
        gettext("Field checks"),
        gettext(
            "How often a finding that was checked here turned out to be what was reported. The checked are "
            "seldom a random sample, and this says nothing of defects that were missed."
        ),
        blocks.table(tables.HIT_RATES, checks.hit_rates(rows.field_checks(asset, part))),
    )


def unrated(asset: Asset, part: ReportScope, on_runs: Q = _NONE) -> Iterator[Block]:
    no_rating = [column for column in tables.FINDINGS if column.kind != "rating"]
    for title, note, columns, chosen in (
        (
            gettext("Rejected or repaired"),
            gettext("These count in no rating."),
            (*no_rating, tables.LAST_REVIEW),
            rows.CLOSED,
        ),
        (
            gettext("Inventory"),
            gettext("Pipes, bars and conductors that no rule rates.") + " " + _how_to_read(asset),
            no_rating,
            rows.INVENTORY & ~on_runs,
        ),
    ):
        some = rows.defects(asset, part).filter(chosen)
        if (total := some.count()) > MOST_UNRATED:
            note += " " + gettext(
                "Only the first {shown:,} of {total:,} are listed here; the CSV of defects holds them all."
            ).format(shown=MOST_UNRATED, total=total)
        yield from blocks.section(title, note, blocks.table(columns, some[:MOST_UNRATED].iterator(2000), 7))
