"""A site's survey report: a plan to scale, and then what was found, by pipe or bar.

A pick on a run is counted in that run's row. Every other finding, and every rated pick, is listed by its reference.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext, ngettext, pgettext, pgettext_lazy

from underfoot.analyses.labels import INVENTORY
from underfoot.inspections import bulk
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, RadarLine, Report, State, UtilityRun
from underfoot.inspections.models.utility_runs import IS_REMOVED
from underfoot.inspections.presentation import asset_totals, headline, reach_text, rows, run_rows
from underfoot.inspections.presentation.run_rows import RunRow
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.presentation.sign_off_state import sign_off_text
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.inspections.reports import blocks, cover_pages, deck_plans, method, plans, sections, sheets, slice_plans
from underfoot.inspections.reports.scale_plan import ScalePlan
from underfoot.inspections.reports.typesetting import Block, typeset
from underfoot.messages import phrase

TITLE = phrase("Survey report")
_CAUTION = phrase("Not a clearance to dig or drill: what is not shown may still be there.")
_RATED = (
    Column(pgettext_lazy("utility", "Run"), "whole", lambda group: group[0].reference),
    Column(phrase("Rating"), "rating", lambda group: group[1][0].rating),
    Column(
        phrase("Rule that fired, and action"),
        "prose",
        lambda group: lines(group[1][0].rule, wording.action(group[1][0])),
    ),
    Column(phrase("Least depth"), "number", lambda group: wording.depth(group[1][0].depth_m)),
    Column(phrase("Picks"), "prose", lambda group: ", ".join(sorted(pick.reference for pick in group[1]))),
)
_REACHES = (
    Column(phrase("Lines"), "prose", lambda some: lines(", ".join(map(str, some)), some[0].survey.name)),
    Column(phrase("Assessed down to"), "number", lambda some: reach_text.level(some[0])),
    Column(pgettext_lazy("of reach", "Limit"), "prose", lambda some: wording.sentence(reach_text.limit(some[0]))),
)


def render(report: Report, part: ReportScope) -> bytes:
    asset, runs = report.asset, run_rows.on_plan(report.asset, part)
    radar_lines = reach_text.lines_in(asset, part)
    on_runs = Q(pk__in=bulk.ids(pick.pk for row in runs for pick in row.picks))
    with TemporaryDirectory() as name:
        folder = Path(name)
        contents = chain(
            _plan_sheet(report, part, runs, reach_text.summary(radar_lines), folder),
            _summary(asset, part, runs, on_runs),
            deck_plans.section(asset, part, folder),
            sections.runs(asset, runs),
            _removed(asset, part),
            sections.linked_lines(asset, part),
            _rated(asset, part, runs, on_runs),
            sections.ratings(asset, part),
            sections.unrated(asset, part, on_runs),
            sections.possible(asset, part),
            sections.not_assessed(asset, part),
            _reaches(radar_lines),
            slice_plans.section(report, part, folder),
            _evidence(asset, part, folder),
            sections.field_checks(asset, part),
            method.sections(asset),
        )
        return typeset(cover_pages.head(report, part, TITLE), contents, folder)


def _plan_sheet(report: Report, part: ReportScope, runs: Sequence[RunRow], reach: str, folder: Path) -> Iterator[Block]:
    asset = report.asset
    on_runs = {pick.pk for row in runs for pick in row.picks}
    apart = rows.INVENTORY & ~Q(pk__in=bulk.ids(on_runs))
    among = asset.defects.current().filter(rows.OPEN | rows.UNSEEN | apart)
    figures = sorted(plans.plans(asset, part, partial(ScalePlan, unnamed=on_runs), among), key=lambda one: one.ratio)
    yield from cover_pages.title(report, part, TITLE, folder)
    if figures:
        yield blocks.figure(figures[0], folder)
    else:
        yield blocks.notice(gettext("No plan."), gettext("Nothing of this site has a position yet."))
    waiting = sum(row.run.state == State.UNREVIEWED for row in runs)
    status = sign_off_text(asset)
    if waiting:
        status = ngettext(
            "{status}. {count:,} run not yet reviewed, marked “?”",
            "{status}. {count:,} runs not yet reviewed, marked “?”",
            waiting,
        ).format(status=status, count=waiting)
    cells = [
        (gettext("Client"), asset.project.client, 2),
        (gettext("Job number"), asset.project.job_number, 1),
        (gettext("Report"), gettext("{number}, of {day}").format(number=report.pk, day=timezone.localdate()), 1),
        (
            gettext("Scale"),
            gettext("1:{ratio:,g} on A4, at full size").format(ratio=figures[0].ratio) if figures else "",
            1,
        ),
        (gettext("Depth reached"), reach or gettext("No radar line has been analysed."), 3),
        (gettext("Status"), status, 2),
        (gettext("Caution"), _CAUTION, 2),
    ]
    yield {"kind": "title_block", "cells": cells}
    yield from (blocks.SIGNATURES, blocks.NEW_PAGE)
    yield from (blocks.figure(figure, folder) for figure in figures[1:])


def _summary(asset: Asset, part: ReportScope, runs: Sequence[RunRow], on_runs: Q) -> Iterator[Block]:
    summary = asset_totals.summary(asset, part)
    apart = rows.defects(asset, part).exclude(on_runs).order_by()
    counts = apart.aggregate(
        defects=Count("pk", filter=rows.OPEN),
        unreviewed=Count("pk", filter=rows.OPEN & Q(state=State.UNREVIEWED)),
        inventory=Count("pk", filter=rows.INVENTORY),
    )
    types = Counter(row.run.get_type_display().lower() for row in runs).most_common()
    kinds = pgettext("between items", ", ").join(f"{count:,} {kind}" for kind, count in types)
    found = (
        [
            ngettext("{count:,} run on the plan: {kinds}.", "{count:,} runs on the plan: {kinds}.", len(runs)).format(
                count=len(runs), kinds=kinds
            )
        ]
        if runs
        else []
    )
    yield {"kind": "verdict", "text": " ".join([*found, headline.verdict(asset, summary)])}
    said = []
    if rated := [row for row in runs if row.rated]:
        count = sum(len(row.rated) for row in rated)
        picks = ngettext("{count:,} pick", "{count:,} picks", count).format(count=count)
        said.append(
            ngettext(
                "A rule rates {picks}, on {count:,} run. Other counts leave them out.",
                "A rule rates {picks}, on {count:,} runs. Other counts leave them out.",
                len(rated),
            ).format(picks=picks, count=len(rated))
        )
    if loose := counts.pop("inventory"):
        said.append(
            ngettext(
                "{count:,} pick on no run: a stone, or a pipe or bar that was not followed.",
                "{count:,} picks on no run: a stone, or a pipe or bar that was not followed.",
                loose,
            ).format(count=loose)
        )
    remarks = headline.remarks(asset, replace(summary, inventory=0, **counts))
    yield blocks.bullets(filter(None, [*said, *remarks, run_rows.blind_direction(asset), *headline.cautions(asset)]))


def _removed(asset: Asset, part: ReportScope) -> Iterator[Block]:
    removed = part.crossed_by(asset.utility_runs.filter(IS_REMOVED)).select_related("joined_into")
    if said := [f"{run.reference} ({run_rows.status(run)})" for run in removed]:
        yield blocks.prose(gettext("Taken off the plan: {runs}.").format(runs=", ".join(said)))


def _rated(asset: Asset, part: ReportScope, runs: Sequence[RunRow], on_runs: Q) -> Iterator[Block]:
    groups: list[tuple[UtilityRun, list[Defect]]] = []
    for row in runs:
        alike = defaultdict(list)
        for pick in row.rated:
            alike[pick.rating, str(pick.rule), pick.due_on].append(pick)
        groups += [(row.run, picks) for picks in alike.values()]
    note = gettext("Where a rule, such as the minimum cover, rates the picks of a run. The CSV of defects places each.")
    yield from blocks.section(gettext("Rated runs"), note, blocks.table(_RATED, groups, 7))
    yield from sections.defects(asset, part, on_runs)


def _reaches(radar_lines: Sequence[RadarLine]) -> Iterator[Block]:
    def alike(line: RadarLine) -> tuple[int, str, str]:
        return line.survey_id, reach_text.level(line), str(reach_text.limit(line))

    groups = [list(some) for _, some in groupby(sorted(radar_lines, key=alike), alike)]
    groups.sort(key=lambda some: (some[0].survey_id, (some[0].reach or {}).get("depth_m") or 0))
    yield from blocks.section(
        gettext("How deep the radar saw"), sections.BELOW_REACH, blocks.table(_REACHES, groups, 7)
    )


def _evidence(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    found = rows.defects(asset, part)
    picks = found.filter(~rows.CLOSED, label__in=INVENTORY)
    shallowest = list(picks.order_by("depth_m", "pk").values_list("pk", flat=True)[:1])
    checked = Q(pk__in=rows.field_checks(asset, part).values("finding__defect"))
    shown = found.filter((rows.OPEN & ~Q(label__in=INVENTORY)) | Q(pk__in=shallowest) | checked)
    note = gettext("The shallowest pick, whatever was checked on site, and each defect that is not a pipe or a bar.")
    yield from sheets.of_these(gettext("Evidence"), note, rows.worst_first(shown), folder)
