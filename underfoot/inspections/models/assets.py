"""What is inspected, and the pieces by which it is rated."""

from datetime import date, time
from typing import Any

from django.conf import settings
from django.contrib.gis.db import models
from django.utils.translation import gettext_lazy, pgettext_lazy

from underfoot.analyses.registry import PHOTO_SEARCHES
from underfoot.geo.notation import Notation
from underfoot.inspections.models.access import Project, ProjectRecord
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField
from underfoot.pipeline.decks.detector import DEFAULT_THRESHOLD_DB


def dated(day: date | None, at: time | None) -> str:
    return f"{day} {at:%H:%M}" if at else str(day or "")


class Rating(models.TextChoices):
    """Worst first."""

    ACT_NOW = labelled("act_now", gettext_lazy("Act now"))
    VERIFY = labelled("verify", gettext_lazy("Verify"))
    PLAN = labelled("plan", gettext_lazy("Plan"))
    MONITOR = labelled("monitor", gettext_lazy("Monitor"))
    NO_FINDING = labelled("no_finding", gettext_lazy("No finding"))
    NOT_ASSESSED = labelled("not_assessed", gettext_lazy("Not assessed"))


SEVERITY = models.Case(
    *(models.When(rating=rating, then=rank) for rank, rating in enumerate(Rating.values)), default=len(Rating.values)
)
# A segment as it is shown. Ground with possible findings that nobody has looked at must not read as having none.
HAS_ONLY_POSSIBLE = models.Q(rating=str(Rating.NO_FINDING), possible_count__gt=0)
SEGMENT_CATEGORY = models.Case(models.When(HAS_ONLY_POSSIBLE, then=models.Value("possible")), default="rating")
WORST_SEGMENTS = (SEVERITY, "due_on", "due_days", models.F("affected_m").desc(), "id")


class Rated(models.Model):
    rating = models.CharField(choices=Rating, blank=True, help_text="Blank for a defect that does not count")
    rule: Any = MessageField(blank=True, help_text="The rule that fired")
    action = models.CharField(blank=True)
    due_days = models.PositiveIntegerField(null=True)
    due_on = models.DateField(null=True, help_text="Of a segment, the earliest of its defects and spans")

    class Meta:
        abstract = True


class Asset(ProjectRecord):
    """A line geometry has chainage, and any other a grid. The JSON fields hold records of `underfoot.geo`."""

    project_path = "project"

    class Kind(models.TextChoices):
        RAILWAY = labelled("railway", gettext_lazy("Railway"))
        ROAD = labelled("road", gettext_lazy("Road"))
        EMBANKMENT = labelled("embankment", gettext_lazy("Embankment"))
        SUBSTATION = labelled("substation", gettext_lazy("Substation"))
        SITE = labelled("site", gettext_lazy("Site"))

    class Hand(models.TextChoices):
        LEFT = labelled("left", pgettext_lazy("hand", "Left"))
        RIGHT = labelled("right", pgettext_lazy("hand", "Right"))

    project = models.ForeignKey(Project, models.CASCADE, related_name="assets")
    name = models.CharField(max_length=200)
    kind = models.CharField(choices=Kind)
    geometry = models.GeometryField(null=True)
    chainage = models.JSONField(default=dict)
    grid = models.JSONField(default=dict)
    segment_size_m = models.FloatField(null=True, help_text="By default 100 m, or cells of 10 m")
    segment_table = models.JSONField(default=list)  # replaces the size
    design = models.JSONField(null=True)
    design_thickness = models.JSONField(default=dict, help_text="In metres, by measure, such as asphalt_m")
    minimum_cover_m = models.FloatField(null=True, help_text="A pipe, bar or conductor above this depth is a defect")
    deterioration_db = models.FloatField(
        default=DEFAULT_THRESHOLD_DB, help_text="The attenuation from which a deck counts as deteriorated"
    )
    water_side = models.CharField(choices=Hand, blank=True, help_text="Of an embankment, facing increasing chainage")
    imports: Any = JsonWithMessages(
        default=dict
    )  # for each part that came from a file: its warnings and datum accuracy
    last_defect_number = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    length_m = models.FloatField(null=True, help_text="Null unless it has a centre-line")
    warnings: Any = JsonWithMessages(default=list)
    last_analysed_on = models.DateField(null=True)  # the day of its latest survey that has been analysed
    # No observation has been longer, or less sure of its place. It bounds a search for those that reach a stretch.
    longest_m = models.FloatField(default=0)
    is_stale = models.BooleanField(default=False)  # A migration has asked for it to be placed again.

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def notation(self) -> Notation:
        return self.chainage.get("notation", "km")

    @property
    def datum_accuracy_m(self) -> float:
        return max(self.imports.get(part, {}).get("accuracy_m", 0.0) for part in ("geometry", "markers"))

    @property
    def is_linear(self) -> bool:
        return self.length_m is not None

    @property
    def is_patrolled(self) -> bool:
        """Whether photos of its kind are searched unasked."""
        return any(self.kind in search.asset_kinds for search in PHOTO_SEARCHES.values())


class RuleSet(ProjectRecord):
    """One version of a project's rules for one kind of asset. Version 0, which has no row, is the defaults."""

    project_path = "project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rule_sets")
    kind = models.CharField(choices=Asset.Kind)
    version = models.PositiveIntegerField()
    rules = models.JSONField()
    note = models.TextField(blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-version", "id"]
        constraints = [models.UniqueConstraint(fields=["project", "kind", "version"], name="one_set_of_a_version")]


class Segment(ProjectRecord, Rated):
    """A length of a centre-line or a cell of a grid. Replaced whenever the asset is cut anew."""

    project_path = "asset__project"

    class Assessment(models.TextChoices):
        ASSESSED = labelled("assessed", gettext_lazy("Assessed"))
        PARTIAL = labelled("partly_assessed", gettext_lazy("Partly assessed"))
        IMPOSSIBLE = labelled("could_not_be_assessed", gettext_lazy("Could not be assessed"))
        NOT_SURVEYED = labelled("not_surveyed", gettext_lazy("Not surveyed"))

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="segments", db_index=False)
    name = models.CharField()
    geometry = models.GeometryField(null=True)
    start_m = models.FloatField(null=True, help_text="Chainage; null for a cell")
    end_m = models.FloatField(null=True)
    along_from_m = models.FloatField(null=True, help_text="Continuous distance along the asset")
    along_to_m = models.FloatField(null=True)
    bounds_m = models.JSONField(null=True, help_text="Of a cell: least x, least y, greatest x, greatest y")

    surveyed = models.FloatField(default=0, help_text="The share that a radar or a camera passed over, 0 to 1")
    coverage = models.FloatField(default=0, help_text="The share that was assessed, 0 to 1")
    assessment = models.CharField(choices=Assessment, default=Assessment.NOT_SURVEYED)
    assessed_on = models.DateField(null=True, help_text="All that counts as assessed was seen on this day or since")
    assessed_at = models.TimeField(null=True, help_text="And at this time, if it was by a flight")
    affected_m = models.FloatField(default=0, help_text="With overlaps counted once")
    defect_count = models.PositiveIntegerField(default=0)
    span_count = models.PositiveIntegerField(default=0, help_text="Shallow, or not detected")
    inventory_count = models.PositiveIntegerField(default=0)
    possible_count = models.PositiveIntegerField(default=0, help_text="Possible findings that nobody has looked at")

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["asset", "id"], name="segments_in_order"),
            models.Index(fields=["asset", "along_from_m", "along_to_m"], name="segments_by_place"),
            models.Index(fields=["asset", "rating", "due_on"], name="segments_by_rating"),
            models.Index("asset", *WORST_SEGMENTS, name="segments_worst_first"),
        ]

    @property
    def category(self) -> str:
        return "possible" if self.rating == Rating.NO_FINDING and self.possible_count else self.rating

    @property
    def last_seen(self) -> str:
        return dated(self.assessed_on, self.assessed_at)

    def __str__(self) -> str:
        return self.name

    @property
    def length_m(self) -> float | None:
        return None if self.along_from_m is None else self.along_to_m - self.along_from_m


class Structure(ProjectRecord):
    """A bridge, switch, manhole or the like. Findings on it are tagged, not hidden."""

    project_path = "asset__project"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="structures")
    name = models.CharField()
    kind = models.CharField(blank=True)
    start_m = models.FloatField(null=True, help_text="Chainage")
    end_m = models.FloatField(null=True)
    geometry = models.GeometryField(null=True)
    record = models.JSONField()  # all of it, as `underfoot.geo` reads it

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name
