"""What a detector saw, what one survey made of it, and the physical thing that it stands for."""

from functools import cached_property
from typing import Any, Self

import shapely
from django.conf import settings
from django.contrib.gis.db import models
from django.contrib.postgres.fields import BigIntegerRangeField
from django.contrib.postgres.indexes import GistIndex
from django.db.models import F, Q
from django.db.models.fields.json import KeyTransform
from django.db.models.functions import Cast
from django.utils.translation import gettext_lazy, pgettext_lazy

from underfoot.detectors.detection import Detection
from underfoot.inspections.models.access import ProjectRecord, VisibleQuerySet
from underfoot.inspections.models.assets import SEVERITY, Asset, Rated, Segment, Structure
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.photos import Photo
from underfoot.inspections.models.surveys import ModelVersion, RadarLine, Survey
from underfoot.inspections.models.tallies import Change, WithChange
from underfoot.inspections.models.verdicts import FieldCheck, Review, State
from underfoot.pipeline.lines.reach import is_below

DETECTED = ("label", "score", "box", "echo_sample", "apex", "keypoints", "curve")


def detection_of(label: str, score: float, box: Any, echo_sample: float, apex: Any, *points: Any) -> Detection:
    """A detection, from the stored values of the fields in DETECTED."""
    keypoints, curve = (tuple(map(tuple, some)) for some in points)
    return Detection(label, score, tuple(box), echo_sample, apex and tuple(apex), keypoints, curve)


IS_CURVED = ~Q(curve=[])
IS_DUG = Q(true_depth_m__isnull=False)
IS_LOCAL = Q(geometry=None, x_m__isnull=False)  # on a grid that is not tied to the map
IS_CLOSED = Q(state__in=[str(State.REJECTED), str(State.REPAIRED)])
IS_RATED = ~Q(rating="")
IS_WAITING = Q(merged_into=None, state=str(State.UNREVIEWED))
ACCEPTED_STATES = (str(State.CONFIRMED), str(State.REPAIRED))  # verdicts that make a possible finding a finding
IS_POSSIBLE = Q(is_unsupported=True) & ~Q(state__in=ACCEPTED_STATES)  # of a finding; a defect has `is_possible`
# Orders of defects. Each has an index.
IN_PLACE = ("along_from_m", "segment_id", "number")
_TIER = models.Case(models.When(IS_CLOSED, then=2), models.When(is_possible=True, then=1), default=0)
WORST_FIRST = (_TIER, SEVERITY, "due_on", "due_days", *IN_PLACE)
# In a flood, what is new or has grown since the last flight cannot wait. Only photos give a `placed_by`.
_CHANGED_FIRST = models.Case(models.When(~Q(placed_by=""), last_change__in=["new", "grown"], then=0), default=1)
IN_QUEUE = ("is_possible", "is_inventory", _CHANGED_FIRST, "due_days", F("score").desc(), "id")
# Its rating; or, where it has none, why not.
CATEGORY = models.Case(
    models.When(IS_CLOSED, then="state"),
    models.When(is_possible=True, then=models.Value("possible")),
    models.When(rating="", then=models.Value("inventory")),
    default="rating",
)
# The asset's id as a range, which a spatial index can hold beside the geometry with no extension.
OF_ASSET = models.Func("asset", F("asset") + 1, function="int8range", output_field=BigIntegerRangeField())

_FIRST_TRACE = KeyTransform("0", "box")
_TRACES = Cast(KeyTransform("2", "box"), models.FloatField()) - Cast(_FIRST_TRACE, models.FloatField())


def reference_of(asset_id: int, number: int) -> str:
    return f"D{asset_id}-{number:04d}"


class Side(models.TextChoices):
    LAND = labelled("land", pgettext_lazy("side", "Land"))
    WATER = labelled("water", pgettext_lazy("side", "Water"))
    UNCERTAIN = labelled("uncertain", pgettext_lazy("side", "Uncertain"))


class Placed(ProjectRecord):
    """Where something lies. All of it is derived, and what cannot be known is null."""

    geometry = models.PointField(null=True, spatial_index=False)
    uncertainty_m = models.FloatField(null=True, help_text="Of the position")
    chainage_m = models.FloatField(null=True)
    chainage = models.CharField(blank=True, help_text="In the asset's notation")
    chainage_from = models.CharField(blank=True)
    chainage_to = models.CharField(blank=True)
    along_from_m = models.FloatField(null=True, help_text="Continuous distance along the asset")
    along_to_m = models.FloatField(null=True)
    offset_m = models.FloatField(null=True, help_text="To the right, facing increasing chainage")
    x_m = models.FloatField(null=True, help_text="On the local grid")
    y_m = models.FloatField(null=True)
    length_m = models.FloatField(null=True, help_text="Along the line, or the longer side on a photo; null for a point")
    width_m = models.FloatField(null=True, help_text="Only where a photo or neighbouring passes show one")
    side = models.CharField(choices=Side, blank=True, help_text="Of an embankment whose water side is known")
    placed_by = models.CharField(blank=True, help_text="What put a photo's pixels on the ground")
    depth_m = models.FloatField(null=True, help_text="To the top")
    depth_low_m = models.FloatField(null=True)
    depth_high_m = models.FloatField(null=True)
    true_depth_m = models.FloatField(null=True, help_text="As measured on site, if it was. It is then the depth")
    estimated_depth_m = models.FloatField(null=True, help_text="By the radar alone, with no depth measured on site")
    velocity_m_per_ns = models.FloatField(null=True)
    velocity_source = models.CharField(blank=True, help_text="calibrated, entered, fitted, pooled or assumed")
    structure = models.ForeignKey(Structure, models.DO_NOTHING, null=True, related_name="+")

    class Meta:
        abstract = True


class FindingQuerySet(VisibleQuerySet):
    def over(self, line: RadarLine, first: float, last: float) -> Self:
        """The findings of a line whose boxes reach any of these traces."""
        widest = self.model.objects.filter(line=line).aggregate(traces=models.Max(_TRACES, default=0))["traces"]
        return self.filter(line=line, box__0__gte=first - widest - 1, box__0__lte=last, box__2__gte=first)


class Finding(Placed):
    """One detection, kept in its line's own traces and samples, or its photo's pixels."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="findings", db_index=False)
    line = models.ForeignKey(RadarLine, models.CASCADE, null=True, related_name="findings", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="findings")
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+", db_index=False)
    defect = models.ForeignKey("Defect", models.DO_NOTHING, null=True, related_name="findings")  # once placed
    observation = models.ForeignKey("Observation", models.DO_NOTHING, null=True, related_name="findings")
    label = models.CharField()
    score = models.FloatField()
    box = models.JSONField(help_text="First trace, first sample, last trace, last sample; or left, top, right, bottom")
    echo_sample = models.FloatField(null=True)
    apex = models.JSONField(null=True, help_text="Trace and sample")
    keypoints = models.JSONField(default=list)
    curve = models.JSONField(default=list)
    is_weak = models.BooleanField(default=False, help_text="Its score is under its model's threshold")
    lines_agreeing = models.PositiveIntegerField(default=0)  # if it is weak: others with a like pick at its place
    # It is weak, and no other line corroborates it; or, on a photo, there are doubts of it.
    is_unsupported = models.BooleanField(default=False)
    appearance = models.TextField(blank=True)  # on a photo, to compare it with others by
    doubts = models.JSONField(default=list, help_text="On a photo: the codes of what makes it only possible")
    state = models.CharField(choices=State, default=State.UNREVIEWED)  # by the last review that saw it
    version = models.BigIntegerField(default=0)  # the id of that review
    repaired_on = models.DateField(null=True)  # by a review that saw it
    original = models.JSONField(null=True, help_text="The detector's label and box, if a reviewer changed either")
    pin = models.UUIDField(null=True)  # Findings with one pin are one defect, and those with different pins never are.

    entered_m_per_ns = models.FloatField(null=True, help_text="A velocity that a reviewer gave this finding alone")

    position_m = models.FloatField(null=True, help_text="From the line's first trace")
    start_m = models.FloatField(null=True)
    end_m = models.FloatField(null=True)
    permittivity = models.FloatField(null=True)

    objects = FindingQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["survey", "id"], name="findings_by_survey"),
            models.Index(fields=["line", "-score", "id"], name="findings_by_score"),
            models.Index("line", _FIRST_TRACE, "id", name="findings_by_trace"),
            models.Index("line", _FIRST_TRACE, condition=IS_CURVED, name="curves_by_trace"),
            models.Index("line", _TRACES, name="findings_by_width"),
            models.Index("survey", "lines_agreeing", condition=Q(is_weak=True), name="weak_findings"),
            models.Index("survey", "line", condition=IS_DUG, name="dug_findings"),
        ]

    @property
    def source(self) -> RadarLine | Photo:
        return self.line or self.photo

    @property
    def is_possible(self) -> bool:
        return self.is_unsupported and self.state not in ACCEPTED_STATES

    @property
    def is_below_reach(self) -> bool:
        reach = self.line and self.line.reach
        return is_below(self.echo_sample, reach["sample"] if reach else None)

    @property
    def detection(self) -> Detection:
        return detection_of(*(getattr(self, name) for name in DETECTED))


class Measured(Placed):
    """The position, size and depth that are combined from the findings of one defect."""

    best_finding = models.ForeignKey(Finding, models.DO_NOTHING, related_name="+")
    segment = models.ForeignKey(Segment, models.DO_NOTHING, null=True, related_name="%(class)ss")  # at its middle
    label = models.CharField()
    score = models.FloatField()
    extent = models.LineStringField(null=True, spatial_index=False)  # of a body, from end to end
    cells_m = models.JSONField(null=True)  # of a body that reaches into several cells: its length in each, by their ids
    seen_in = models.PositiveIntegerField(default=1, help_text="Photos or passes of one survey")
    missed_in = models.PositiveIntegerField(default=0, help_text="Photos that searched its place and did not see it")

    class Meta:
        abstract = True


class Observation(Measured):
    """A defect as one survey saw it. Replaced whenever the survey is placed."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="observations", db_index=False)
    defect = models.ForeignKey("Defect", models.DO_NOTHING, null=True, related_name="observations")
    plan = models.JSONField(null=True)  # its two ends on the asset's plan, if it is on that
    plan_x_m = models.FloatField(null=True)  # the lesser x of those
    defect_from_m = models.FloatField(null=True)  # its defect's along_from_m, which a later survey may have moved
    pin = models.UUIDField(null=True)
    change = models.CharField(choices=Change, default=Change.NEW)
    is_unsupported = models.BooleanField(default=False, help_text="It is weak, and no other line corroborates it")

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["survey", "plan_x_m"], name="observations_by_place"),
            models.Index(fields=["survey", "defect_from_m"], name="observations_by_defect_place"),
        ]


class DefectQuerySet(VisibleQuerySet):
    def current(self) -> Self:
        return self.filter(merged_into=None)

    def reported(self) -> Self:
        """The current defects, less the possible ones."""
        return self.current().filter(is_possible=False)

    def open(self) -> Self:
        """The defects that count in a rating."""
        return self.current().exclude(rating="")


class Defect(Measured, Rated):
    """The physical thing, as it was last seen. Its reference never changes, and is never used again."""

    project_path = "asset__project"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="defects", db_index=False)
    survey = models.ForeignKey(Survey, models.DO_NOTHING, related_name="defects", help_text="That last showed it")
    number = models.PositiveIntegerField()
    first_finding = models.ForeignKey(Finding, models.CASCADE, related_name="+")
    # Set while its first finding is part of another defect. It returns if a later placement parts them.
    merged_into = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+")
    state = models.CharField(choices=State, default=State.UNREVIEWED)
    version = models.BigIntegerField(default=0, help_text="Of its last review. Send it with the next")
    is_inventory = models.BooleanField(default=False, help_text="A pipe, bar or conductor that no rule makes a defect")
    is_possible = models.BooleanField(default=False, help_text="Only ever seen weakly, and not confirmed")
    carries_soil = models.BooleanField(null=True, help_text="By its last field check")
    repaired_on = models.DateField(null=True, help_text="Its last repair, even if it has been seen since")
    due_from = models.DateField(null=True, help_text="The day from which its deadline is counted")
    paused_deadlines = models.JSONField(null=True)  # by task: those that it takes up again if a verdict is taken back
    first_seen_on = models.DateField(null=True)
    last_seen_on = models.DateField(null=True)
    missed_by = models.JSONField(default=list, help_text="Later surveys that searched its place and did not see it")
    last_change = models.CharField(choices=Change, default=Change.NEW)  # by the last survey that searched its place
    would_be_act_now = models.BooleanField(default=False)  # if the worst were confirmed. An alert tells when it turns.
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False)
    order_number = models.CharField(max_length=50, blank=True, default="", help_text="In the owner's own system")

    objects = WithChange.from_queryset(DefectQuerySet)()

    class Meta:
        ordering = ["asset_id", "number"]
        constraints = [models.UniqueConstraint(fields=["asset", "number"], name="one_defect_of_a_number")]
        indexes = [
            GistIndex(OF_ASSET, "geometry", name="defects_on_the_map"),
            GistIndex(OF_ASSET, "extent", condition=Q(extent__isnull=False), name="bodies_on_the_map"),
            models.Index("asset", condition=IS_LOCAL, name="defects_on_local_grids"),
            models.Index("asset", "last_change", condition=~Q(last_change="new"), name="defects_by_change"),
            models.Index("asset", *IN_PLACE, name="defects_in_place"),
            models.Index("asset", *IN_PLACE, condition=Q(is_possible=True), name="possible_defects"),
            models.Index("assignee", condition=Q(assignee__isnull=False), name="assigned_defects"),
            models.Index("asset", CATEGORY, "along_from_m", name="defects_by_standing"),
            models.Index("asset", *WORST_FIRST, name="defects_worst_first"),
            models.Index(SEVERITY, F("id").desc(), condition=IS_RATED, name="open_defects_worst_first"),
            models.Index(F("id").desc(), condition=IS_RATED, name="open_defects_latest_first"),
            models.Index("asset", *IN_QUEUE, condition=IS_WAITING, name="defects_in_queue"),
            models.Index("asset", F("length_m").desc(nulls_last=True), F("number").desc(), name="defects_by_length"),
            *(
                models.Index(fields=["asset", name, "number"], name=f"defects_by_{name}")
                for name in ("label", "state", "score", "depth_m")
            ),
        ]

    @cached_property
    def change(self) -> str:
        """Its last change, or that a later survey went elsewhere. Rows from `objects` come with it."""
        return Defect.objects.values_list("change", flat=True).get(pk=self.pk) if self.pk else self.last_change

    def get_change_display(self) -> str:
        return str(Change(self.change).label)

    def refresh_from_db(self, using: Any = None, fields: Any = None, from_queryset: Any = None) -> None:
        if fields is None:
            self.__dict__.pop("change", None)
        super().refresh_from_db(using, fields, from_queryset)

    @property
    def reference(self) -> str:
        return reference_of(self.asset_id, self.number)

    def history(self) -> models.QuerySet:
        """Every review of any of its findings, oldest first."""
        return Review.objects.filter(findings__defect=self).distinct().select_related("user")

    def checks(self) -> models.QuerySet:
        return FieldCheck.objects.filter(finding__defect=self).select_related("user")


class LinkedLine(ProjectRecord):
    """A conductor, pipe or bar, made of picks that line up across a survey's lines."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="linked_lines")
    label = models.CharField()
    geometry = models.LineStringField(null=True)
    plan = models.JSONField(help_text="Its picks as x, y and depth in metres")
    finding_ids = models.JSONField()
    length_m = models.FloatField()
    depth_m = models.FloatField(null=True, help_text="The median")
    least_depth_m = models.FloatField(null=True)
    is_superseded = models.BooleanField(default=False, help_text="A later survey has followed the same course")

    class Meta:
        ordering = ["id"]


class Span(ProjectRecord, Rated):
    """A length that departs from the asset's design. One that is not detected may still be there."""

    project_path = "survey__asset__project"

    class Kind(models.TextChoices):
        SHALLOW = labelled("shallow", gettext_lazy("Shallow"))
        NOT_DETECTED = labelled("not_detected", gettext_lazy("Not Detected"))
        NOT_SURVEYED = labelled("not_surveyed", gettext_lazy("Not Surveyed"))
        NOT_ON_THE_DRAWING = labelled("not_on_the_drawing", gettext_lazy("Not On The Drawing"))

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="spans")
    kind = models.CharField(choices=Kind)
    geometry = models.LineStringField(null=True)
    plan = models.JSONField(help_text="Its course as x and y in metres")
    is_tied = models.BooleanField(default=True, help_text="False if x and y are of a grid that is not the asset's")
    finding_ids = models.JSONField(default=list)
    length_m = models.FloatField()
    depth_m = models.FloatField(null=True, help_text="The least")
    state = models.CharField(choices=State, default=State.UNREVIEWED)  # by its own reviews, and those of its picks
    version = models.BigIntegerField(default=0, help_text="Of its last review. Send it with the next")
    is_superseded = models.BooleanField(default=False, help_text="A later survey has followed the same course")
    # Both are derived, from the asset's `span_assignments`.
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    order_number = models.CharField(max_length=50, blank=True, default="", help_text="In the owner's own system")

    class Meta:
        ordering = ["id"]

    def crossed_by(self) -> list[RadarLine]:
        """The lines of its survey that cut across it where they were assessed."""
        course = shapely.LineString(self.plan)
        return [
            line
            for line in self.survey.lines.only("survey", "name", "channel", "assessed_paths")
            if any(course.crosses(shapely.MultiLineString(paths)) for paths in line.assessed_paths.values())
        ]
