"""Utility runs with their picks, as the rows and columns that pages, reports and exports share."""

from dataclasses import dataclass

from django.utils.translation import gettext, ngettext, pgettext, pgettext_lazy

from underfoot.analyses import hyperbola
from underfoot.inspections import bulk
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Finding, State, UtilityRun
from underfoot.inspections.presentation import rows, tables
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.pipeline.conductors.survey_grid import run_one_way

_PICK_FIELDS = (
    "asset", "number", "state", "rating", "rule", "action", "due_on", "is_possible", "depth_m", "depth_low_m",
    "depth_high_m", "uncertainty_m", "velocity_source",
)  # fmt: skip


@dataclass(frozen=True)
class RunRow:
    run: UtilityRun
    picks: list[Defect]  # none, unless it is detected

    @property
    def rated(self) -> list[Defect]:
        """Worst first, and then shallowest."""
        rated = [pick for pick in self.picks if pick.rating]
        return sorted(rated, key=lambda pick: (rows.NEEDING_WORK.index(pick.rating), pick.depth_m or 0))

    @property
    def rating(self) -> str:
        return next((pick.rating for pick in self.rated), "")

    @property
    def basis(self) -> str:
        run, count = self.run, len(self.picks)
        if run.drawn_points:
            return (
                ngettext("Drawn, over {count:,} pick", "Drawn, over {count:,} picks", count).format(count=count)
                if run.is_detected
                else gettext("Drawn")
            )
        return (
            ngettext("{count:,} pick", "{count:,} picks", count).format(count=count)
            if run.is_detected
            else gettext("No longer detected; as last seen")
        )

    @property
    def depth_source(self) -> str:
        if self.run.entered_depth_m is not None:
            return wording.term("entered")
        sources = sorted({pick.velocity_source for pick in self.picks} - {""})
        source = pgettext("between alternatives", " or ").join(map(wording.term, sources))
        return gettext("{source} velocity").format(source=source) if sources else ""

    @property
    def depth_range(self) -> str:
        """From the least that any pick may be, to the greatest."""
        lows_m = [pick.depth_low_m for pick in self.picks if pick.depth_low_m is not None]
        highs_m = [pick.depth_high_m for pick in self.picks if pick.depth_high_m is not None]
        if self.run.entered_depth_m is not None or not (lows_m and highs_m):
            return ""
        return wording.range_of_depths(self.run.depth_m, min(lows_m), max(highs_m))

    @property
    def uncertainty(self) -> str:
        """Of the position of its least certain pick. That of a drawn course is not known."""
        if self.run.drawn_points or not self.picks:
            return ""
        return wording.uncertainty(max(self.picks, key=lambda pick: pick.uncertainty_m or 0))


def expects_runs(asset: Asset) -> bool:
    """Whether its pages offer a utility plan before any run is found."""
    return not asset.is_linear or asset.kind in hyperbola.ANALYSIS.asset_kinds


def blind_direction(asset: Asset) -> str:
    """A caution if the lines that looked for pipes all ran one way, or else blank."""
    searched = rows.lines(asset).values_list(f"assessed_paths__{hyperbola.ANALYSIS.key}", flat=True)
    if not run_one_way([path for paths in searched for path in paths or ()]):
        return ""
    return gettext("The radar lines all ran one way, so a pipe or bar that runs along them gives no pick.")


def on_plan(asset: Asset, part: ReportScope = WHOLE) -> list[RunRow]:
    return with_picks(list(rows.utility_runs(asset, part)))


def with_picks(runs: list[UtilityRun]) -> list[RunRow]:
    ids = bulk.ids(pk for run in runs if run.is_detected for pk in run.finding_ids)
    defect_of = dict(Finding.objects.filter(pk__in=ids).exclude(defect=None).values_list("pk", "defect"))
    picks = {one.pk: one for one in Defect.objects.filter(pk__in=bulk.ids(defect_of.values())).only(*_PICK_FIELDS)}

    def picks_of(run: UtilityRun) -> list[Defect]:
        own = {defect_of[pk] for pk in run.finding_ids if pk in defect_of and run.is_detected}
        return sorted((picks[pk] for pk in own if pk in picks), key=lambda pick: pick.number)

    return [RunRow(run, picks_of(run)) for run in runs]


def status(run: UtilityRun) -> str:
    if run.joined_into:
        return gettext("Joined to {reference}").format(reference=run.joined_into.reference)
    return gettext("Deleted") if run.is_deleted else str(State(run.state).label)


def columns(asset: Asset) -> tuple[Column, ...]:
    where = tables.course(asset)
    return (
        Column(pgettext_lazy("utility", "Run"), "whole", lambda row: row.run.reference),
        Column(gettext("Type"), "text", lambda row: lines(row.run.get_type_display(), row.run.owner)),
        Column(gettext("Depth to top"), "number", lambda row: lines(wording.depth(row.run.depth_m), row.depth_range)),
        Column(gettext("Where"), "prose", lambda row: lines(where(row.run), row.uncertainty)),
        Column(gettext("Length"), "number", lambda row: wording.metres(row.run.length_m)),
        Column(
            gettext("Rests on"),
            "prose",
            lambda row: lines(
                row.basis, row.depth_source and gettext("Depth: {source}").format(source=row.depth_source)
            ),
        ),
        Column(gettext("Quality"), "text", lambda row: row.run.quality_level),
        Column(gettext("Rating"), "rating", lambda row: row.rating),
        Column(gettext("Review"), "whole", lambda row: status(row.run)),
        Column(gettext("Note"), "prose", lambda row: " ".join(row.run.note.split())),
    )
