"""The utility plan: each pipe, cable or bar as one record, and who has signed the plan off."""

from typing import Self

from django.contrib.gis.db import models
from django.db.models import Q
from django.utils.translation import pgettext_lazy

from underfoot.inspections.models.access import ProjectRecord, VisibleQuerySet
from underfoot.inspections.models.assets import Asset
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.verdicts import State, Statement

RUN_LABEL = "hyperbola"  # Linked lines of this class become runs. Conductors are checked against a design instead.
DETAILS = ("type", "owner", "note", "quality_level", "entered_depth_m")
IS_REMOVED = Q(is_deleted=True) | Q(state=State.REJECTED) | Q(joined_into__isnull=False)


class UtilityRunQuerySet(VisibleQuerySet):
    def current(self) -> Self:
        """Less those that are no longer detected, and that nobody ever changed."""
        return self.filter(Q(is_detected=True) | Q(version__gt=0))

    def on_plan(self) -> Self:
        return self.current().exclude(IS_REMOVED)


class UtilityRun(ProjectRecord):
    """A pipe, cable or bar, detected or drawn. Its number never changes, and is never used again on its asset."""

    project_path = "asset__project"

    class Type(models.TextChoices):
        GAS = labelled("gas", pgettext_lazy("utility", "Gas"))
        WATER = labelled("water", pgettext_lazy("utility", "Water"))
        POWER = labelled("power", pgettext_lazy("utility", "Power"))
        TELECOMS = labelled("telecoms", pgettext_lazy("utility", "Telecoms"))
        SEWER = labelled("sewer", pgettext_lazy("utility", "Sewer"))
        BAR = labelled("bar", pgettext_lazy("utility", "Bar"))
        TENDON = labelled("tendon", pgettext_lazy("utility", "Tendon"))
        UNKNOWN = labelled("unknown", pgettext_lazy("utility", "Unknown"))

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="utility_runs")
    number = models.PositiveIntegerField()

    # What people entered. No placement changes it.
    type = models.CharField(choices=Type, default=Type.UNKNOWN)
    owner = models.CharField(max_length=200, blank=True)
    note = models.TextField(max_length=2000, blank=True)
    quality_level = models.CharField(max_length=20, blank=True, help_text="As the user states it, on any scale")
    entered_depth_m = models.FloatField(null=True, help_text="To the top. It stands in place of the picks' depths")
    drawn_points = models.JSONField(null=True, help_text="Its course, if that was drawn; null if it follows its picks")
    drawn_frame = models.CharField(blank=True, help_text="Of those: grid for x and y, globe for longitude and latitude")
    state = models.CharField(choices=State, default=State.UNREVIEWED)
    is_deleted = models.BooleanField(default=False)
    joined_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    version = models.PositiveIntegerField(default=0, help_text="Raised by each change. Send it with the next")

    # Derived by placement. Once nothing is detected along it, a run keeps its last course and picks.
    is_detected = models.BooleanField(default=False, help_text="Linked picks lie along it")
    finding_ids = models.JSONField(default=list, help_text="Of its picks")
    plan = models.JSONField(help_text="Its course as x, y and depth in metres")
    geometry = models.LineStringField(null=True, spatial_index=False)
    length_m = models.FloatField()
    depth_m = models.FloatField(null=True, help_text="The median, to the top")
    least_depth_m = models.FloatField(null=True)

    objects = UtilityRunQuerySet.as_manager()

    class Meta:
        ordering = ["asset_id", "number"]
        constraints = [models.UniqueConstraint(fields=["asset", "number"], name="one_run_of_a_number")]

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        return f"U{self.number}"

    @property
    def is_removed(self) -> bool:
        return self.is_deleted or self.state == State.REJECTED or self.joined_into_id is not None


class PlanSignOff(Statement):
    """Someone stood by the plan as it then was."""

    project_path = "asset__project"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="sign_offs")
    name = models.CharField(max_length=200, help_text="Of the person, as it is to be printed")
    plan_sha256 = models.CharField(help_text="Of all that the plan showed")
