"""All of a project's assets in figures, and how those have changed since a day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.browsing import overview
from underfoot.inspections.models import Asset, Change, Defect, Project, State, Survey
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.findings import IS_RATED
from underfoot.inspections.models.summaries import ASSET_CATEGORIES, AssetSummary, DailySummary, Figures

USUAL_DAYS = 30


@dataclass(frozen=True)
class AssetRow:
    asset: Asset  # as `overview.assets` gives it
    now: AssetSummary
    before: Figures | None  # None if nothing had been recorded of it
    is_added: bool  # to the project, since the day
    is_simulated: bool
    new: int = 0  # defects
    grown: int = 0
    repaired: int = 0

    @property
    def trend(self) -> str:
        """Of its rating. Ground that becomes known, or unknown, is neither better nor worse for it."""
        if self.before is None:
            return "added" if self.is_added else "not_recorded"
        categories = self.before.category, self.now.category
        if categories[0] == categories[1]:
            return "same"
        before, now = map(ASSET_CATEGORIES.index, categories)
        if "not_assessed" in categories and min(before, now) == ASSET_CATEGORIES.index("not_assessed"):
            return "assessed" if now > before else "no_longer_assessed"
        return "worse" if now < before else "better"

    @property
    def has_changed(self) -> bool:
        is_resized = self.before and (self.before.lengths_m, self.before.cells) != (self.now.lengths_m, self.now.cells)
        return bool(is_resized or self.new or self.grown or self.repaired or self.trend not in ("same", "not_recorded"))


@dataclass(frozen=True)
class CategoryTotal:
    category: str
    assets: int  # whose worst it is
    length_m: float
    cells: int
    change_m: float | None  # None unless every asset's past is known
    change_cells: int | None


@dataclass(frozen=True)
class ProjectSummary:
    project: Project
    since: date
    rows: Sequence[AssetRow]  # worst first

    @cached_property
    def unrecorded(self) -> int:
        """Assets that existed on the day, but whose ratings were not yet being recorded."""
        return sum(row.trend == "not_recorded" for row in self.rows)

    @cached_property
    def totals(self) -> list[CategoryTotal]:
        now, before = [row.now for row in self.rows], [row.before for row in self.rows if row.before]
        assets = Counter(one.category for one in now)

        def total(figures: Sequence[Figures], name: str, category: str) -> Any:
            return sum(getattr(one, name).get(category, 0) for one in figures)

        def change(name: str, category: str) -> Any:
            return None if self.unrecorded else total(now, name, category) - total(before, name, category)

        return [
            CategoryTotal(
                key,
                assets[key],
                total(now, "lengths_m", key),
                total(now, "cells", key),
                change("lengths_m", key),
                change("cells", key),
            )
            for key in ASSET_CATEGORIES
        ]

    def overdue_defects(self) -> QuerySet:
        late = Defect.objects.current().filter(IS_RATED, asset__project=self.project, due_on__lt=timezone.localdate())
        return late.order_by(SEVERITY, "due_on", "id")


def summary_of(project: Project, user: Any, since: date | None = None) -> ProjectSummary:
    """The change is from the start of the day `since`. Defects go by the dates of their surveys and repairs."""
    today = timezone.localdate()
    if (since := since or today - timedelta(USUAL_DAYS)) > today:
        raise InputError("The change can be given since today or an earlier day, and {} is yet to come.", since)
    now = AssetSummary.objects.filter(asset__project=project).defer("outline").in_bulk()
    past = DailySummary.objects.filter(asset__project=project, day__lt=since).order_by("asset_id", "-day")
    before = {one.asset_id: one for one in past.distinct("asset_id")}
    shown = Survey.objects.started().filter(asset__project=project)
    simulated = set(shown.filter(is_simulated=True).values_list("asset", flat=True))
    counts = {row.pop("asset"): row for row in _defect_changes(project, since)}
    rows = [
        AssetRow(
            asset,
            now.get(asset.pk) or AssetSummary(),
            before.get(asset.pk),
            is_added=timezone.localdate(asset.created_at) >= since,
            is_simulated=asset.pk in simulated,
            **counts.get(asset.pk, {}),
        )
        for asset in overview.assets(user).filter(project=project)
    ]
    return ProjectSummary(project, since, rows)


def _defect_changes(project: Project, since: date) -> QuerySet:
    defects = Defect.objects.reported().filter(asset__project=project, is_inventory=False)
    by_asset = defects.exclude(state=State.REJECTED).order_by().values("asset")
    return by_asset.annotate(
        new=Count("id", filter=Q(first_seen_on__gte=since)),
        grown=Count("id", filter=Q(last_change=Change.GROWN, last_seen_on__gte=since)),
        repaired=Count("id", filter=Q(state=State.REPAIRED, repaired_on__gte=since)),
    )
