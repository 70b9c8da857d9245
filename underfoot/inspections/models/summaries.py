"""Each asset's ratings in one row, so that a page of many assets reads few segments; and that row on earlier days."""

from typing import Any

from django.contrib.gis.db import models

from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.assets import Asset, Rating

POSSIBLE = "possible"
# Worst first. Taken as a whole, ground with a part that was not assessed must not read as having no finding.
ASSET_CATEGORIES: tuple[Any, ...] = tuple(
    map(
        str,
        (Rating.ACT_NOW, Rating.VERIFY, Rating.PLAN, Rating.MONITOR, Rating.NOT_ASSESSED, POSSIBLE, Rating.NO_FINDING),
    )
)


class Figures(ProjectRecord):
    project_path = "asset__project"

    category = models.CharField(default=str(Rating.NOT_ASSESSED))  # the worst of its segments, defects and spans
    lengths_m = models.JSONField(default=dict)  # of a centre-line, by category
    cells = models.JSONField(default=dict)  # of a site: their number, by category
    coverage = models.FloatField(default=0)
    open_count = models.PositiveIntegerField(default=0)  # defects and spans that count in a rating

    class Meta:
        abstract = True

    @property
    def length_m(self) -> float:
        return sum(self.lengths_m.values())

    @property
    def unassessed_m(self) -> float:
        """Whatever rating a defect nearby gives it."""
        return self.length_m * (1 - self.coverage)


class AssetSummary(Figures):
    """Written whenever its asset is rated. An asset that has none counts as not assessed."""

    asset = models.OneToOneField(Asset, models.CASCADE, primary_key=True, related_name="summary")
    act_now_count = models.PositiveIntegerField(default=0)  # segments
    unreviewed_count = models.PositiveIntegerField(default=0)  # open defects
    possible_count = models.PositiveIntegerField(default=0)  # that nobody has looked at
    first_due_on = models.DateField(null=True)

    outline = models.GeometryField(null=True, spatial_index=False)  # simplified; null with no place on the globe
    lon = models.FloatField(null=True)  # of a point on it
    lat = models.FloatField(null=True)
    width_deg = models.FloatField(null=True)  # its longer side on a web map, in degrees of longitude


class DailySummary(Figures):
    """As an asset stood at the end of a day on which it was rated. Unlike ratings, it cannot be derived again."""

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="daily_summaries", db_index=False)
    day = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["asset", "day"], name="one_summary_of_a_day")]
