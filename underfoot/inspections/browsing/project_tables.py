"""The sentences and tables of a project's summary, which its page and its PDF share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch
from django.utils.translation import gettext, pgettext_lazy

from underfoot.inspections.browsing.project_summary import AssetRow, ProjectSummary
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.messages import phrase, reworded

MOST_OVERDUE = 300
_TRENDS = {
    "worse": phrase("Worse"),
    "better": phrase("Better"),
    "same": phrase("The same"),
    "assessed": phrase("Now assessed"),
    "no_longer_assessed": phrase("No longer all assessed"),
    "added": pgettext_lazy("change", "New asset"),
    "not_recorded": phrase("Not recorded"),
}


@dataclass(frozen=True)
class SummaryTable:
    key: str
    title: str
    note: str
    columns: Sequence[Column]
    records: Sequence[Any]


def facts(summary: ProjectSummary) -> list[tuple[str, str]]:
    """A figure that is nil is left out, unless its absence could be misread."""
    rows = summary.rows
    length_m, unassessed_m = (sum(getattr(row.now, name) for row in rows) for name in ("length_m", "unassessed_m"))
    missed = gettext("{missed} of {length}").format(
        missed=wording.metres(unassessed_m), length=wording.metres(length_m)
    )
    known = [
        (gettext("Assets"), f"{len(rows):,}"),
        (gettext("Assets with nothing assessed"), f"{sum(not row.now.coverage for row in rows):,}"),
        (gettext("Assets with no geometry"), _count(sum(not _has_ground(row) for row in rows))),
        (gettext("Centre-line not assessed"), missed if length_m else ""),
        (gettext("Open defects and spans"), f"{sum(row.now.open_count for row in rows):,}"),
        (gettext("Overdue"), f"{sum(row.asset.overdue for row in rows):,}"),
        (gettext("Defects not yet reviewed"), _count(sum(row.now.unreviewed_count for row in rows))),
        (gettext("Possible findings not looked at"), _count(sum(row.now.possible_count for row in rows))),
        (gettext("Surveys that failed"), _count(sum(row.asset.failed for row in rows))),
    ]
    changes = [
        (gettext("Defects first seen since {day}"), sum(row.new for row in rows)),
        (gettext("Defects grown since {day}"), sum(row.grown for row in rows)),
        (gettext("Defects repaired since {day}"), sum(row.repaired for row in rows)),
    ]
    known += [(title.format(day=summary.since), f"{count:,}") for title, count in changes]
    return [(title, text) for title, text in known if text]


def sections(summary: ProjectSummary) -> list[SummaryTable]:
    """Those that have rows."""
    rows = summary.rows
    named = Prefetch("asset", Asset.objects.only("name"))
    late = list(summary.overdue_defects().prefetch_related(named)[: MOST_OVERDUE + 1])
    late_note = gettext("The worst come first, and then the longest overdue.")
    if late[MOST_OVERDUE:]:
        late_note = gettext("Only the worst {count:,} are listed. Each asset's own report has the rest.").format(
            count=MOST_OVERDUE
        )
    every = [
        SummaryTable(
            "totals",
            gettext("Length by rating"),
            _totals_note(summary),
            _totals(summary),
            summary.totals if rows else [],
        ),
        SummaryTable(
            "overdue",
            gettext("Overdue work"),
            gettext("Defects, spans and other work whose action is past its date."),
            _OVERDUE,
            [row for row in rows if row.asset.overdue],
        ),
        SummaryTable("defects", gettext("Overdue defects"), late_note, _LATE_DEFECTS, late[:MOST_OVERDUE]),
        SummaryTable(
            "unassessed",
            gettext("Ground not assessed"),
            gettext("Not assessed does not mean healthy. This counts all such ground, whatever its segment's rating."),
            _UNASSESSED,
            sorted((row for row in rows if row.now.coverage < 1), key=lambda row: row.now.coverage),
        ),
        SummaryTable(
            "changes",
            gettext("Change since {day}").format(day=summary.since),
            gettext(
                "Ratings are as they stood when that day began. Defects go by the dates of their surveys and repairs."
            ),
            _CHANGES,
            [row for row in rows if row.has_changed],
        ),
        SummaryTable(
            "assets",
            gettext("All assets"),
            gettext("Each has the worst rating of its segments, defects and spans."),
            _ASSETS,
            rows,
        ),
    ]
    return [section for section in every if section.records]


def _totals_note(summary: ProjectSummary) -> str:
    if summary.unrecorded:
        return gettext(
            "No change is given, since some assets' ratings were not yet being recorded on {day}. Choose a later day."
        ).format(day=summary.since)
    return gettext(
        "Centre-lines are measured, and sites are counted in cells. The change includes assets that were added."
    )


def _totals(summary: ProjectSummary) -> list[Column]:
    columns = [
        Column(gettext("Rating"), "rating", lambda total: total.category),
        Column(gettext("Assets with this as their worst"), "number", lambda total: f"{total.assets:,}"),
    ]
    if any(row.now.lengths_m for row in summary.rows):
        columns += [
            Column(gettext("Length"), "number", lambda total: wording.metres(total.length_m)),
            Column(
                gettext("Change in length since {day}").format(day=summary.since),
                "number",
                lambda total: _more_m(total.change_m),
            ),
        ]
    if any(row.now.cells for row in summary.rows):
        columns += [
            Column(gettext("Cells"), "number", lambda total: f"{total.cells:,}"),
            Column(
                gettext("Change in cells since {day}").format(day=summary.since),
                "number",
                lambda total: _more(total.change_cells),
            ),
        ]
    return columns


def _has_ground(row: AssetRow) -> bool:
    return bool(row.now.lengths_m or row.now.cells)


def _count(count: int) -> str:
    return f"{count:,}" if count else ""


def _more(count: int | None) -> str:
    return "" if count is None else f"{count:+,}" if count else "0"


def _more_m(length_m: float | None) -> str:
    if length_m is None:
        return ""
    length_m = round(length_m, 2) + 0
    return ("+" if length_m > 0 else "") + wording.metres(length_m)


_ASSET = Column(phrase("Asset"), "prose", lambda row: wording.marked_if_simulated(row.asset.name, row.is_simulated))
_RATING = Column(phrase("Worst rating"), "rating", lambda row: row.now.category)
_LENGTH = Column(phrase("Length"), "number", lambda row: wording.metres(row.now.length_m) if row.now.lengths_m else "")
_CELLS = Column(phrase("Cells"), "number", lambda row: _count(sum(row.now.cells.values())))
_COVERAGE = Column(
    phrase("Coverage"),
    "number",
    lambda row: wording.share(row.now.coverage) if _has_ground(row) else gettext("No geometry"),
)
_SURVEYED = Column(phrase("Last surveyed"), "whole", lambda row: str(row.asset.last_surveyed_on or gettext("Not yet")))
_ASSETS = (
    *(_ASSET, _RATING, _LENGTH, _CELLS, _COVERAGE),
    Column(phrase("Open"), "number", lambda row: _count(row.now.open_count)),
    Column(phrase("To review"), "number", lambda row: _count(row.now.unreviewed_count)),
    Column(phrase("Possible"), "number", lambda row: _count(row.now.possible_count)),
    _SURVEYED,
)
_OVERDUE = (
    *(_ASSET, _RATING),
    Column(phrase("Overdue"), "number", lambda row: _count(row.asset.overdue)),
    Column(phrase("Earliest due"), "whole", lambda row: str(row.now.first_due_on or "")),
)
_LATE_DEFECTS = (
    Column(phrase("Reference"), "whole", lambda defect: defect.reference),
    Column(phrase("Asset"), "prose", lambda defect: lines(defect.asset.name, defect.chainage)),
    Column(phrase("Kind"), "text", lambda defect: wording.label(defect.label)),
    Column(phrase("Rating"), "rating", lambda defect: defect.rating),
    Column(phrase("Action"), "prose", lambda defect: reworded(defect.action)),
    Column(phrase("Due"), "whole", lambda defect: str(defect.due_on)),
)
_UNASSESSED = (
    *(_ASSET, _LENGTH, _CELLS),
    Column(
        phrase("Not assessed"), "number", lambda row: wording.metres(row.now.unassessed_m) if row.now.lengths_m else ""
    ),
    *(_COVERAGE, _SURVEYED),
)
_CHANGES = (
    _ASSET,
    Column(phrase("Rating then"), "rating", lambda row: row.before and row.before.category),
    Column(phrase("Rating now"), "rating", lambda row: row.now.category),
    Column(phrase("Change"), "whole", lambda row: str(_TRENDS[row.trend])),
    Column(phrase("Coverage then"), "number", lambda row: row.before and wording.share(row.before.coverage)),
    Column(phrase("Coverage now"), "number", lambda row: wording.share(row.now.coverage)),
    Column(phrase("New"), "number", lambda row: _count(row.new)),
    Column(phrase("Grown"), "number", lambda row: _count(row.grown)),
    Column(phrase("Repaired"), "number", lambda row: _count(row.repaired)),
)
