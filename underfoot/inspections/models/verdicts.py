"""What people made of defects, at a desk and on site. Append-only: a change of mind is a new record."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy, pgettext_lazy

from underfoot.inspections import storage
from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.choices import labelled


class State(models.TextChoices):
    UNREVIEWED = labelled("unreviewed", gettext_lazy("Unreviewed"))
    CONFIRMED = labelled("confirmed", gettext_lazy("Confirmed"))
    REJECTED = labelled("rejected", gettext_lazy("Rejected"))
    REPAIRED = labelled("repaired", gettext_lazy("Repaired"))


class Reason(models.TextChoices):
    """The reason for a rejection."""

    STRUCTURE = labelled("structure", gettext_lazy("Manhole, bridge or other structure"))
    UTILITY = labelled("utility", gettext_lazy("Pipe or cable"))
    NOISE = labelled("noise", gettext_lazy("Noise or interference"))
    GROUND = labelled("ground", gettext_lazy("Ordinary ground"))
    SHADOW = labelled("shadow", gettext_lazy("Shadow or vegetation"))
    WATER = labelled("water", gettext_lazy("Rain or standing water"))
    DUPLICATE = labelled("duplicate", gettext_lazy("Duplicate"))
    OTHER = labelled("other", gettext_lazy("Other"))


class Statement(ProjectRecord):
    project_path = "defect__asset__project"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["id"]

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} cannot be changed.")
        super().save(**options)


class Review(Statement):
    class Kind(models.TextChoices):
        VERDICT = labelled("verdict", gettext_lazy("Verdict"))
        CLASS = labelled("class", gettext_lazy("Changed the class"))
        BOX = labelled("box", gettext_lazy("Adjusted the box"))
        VELOCITY = labelled("velocity", gettext_lazy("Set the velocity"))
        ADDED = labelled("added", pgettext_lazy("done", "Added"))
        CHECK = labelled("check", gettext_lazy("Checked on site"))
        SPLIT = labelled("split", pgettext_lazy("done", "Split"))
        MERGE = labelled("merge", gettext_lazy("Merged"))
        UNDO = labelled("undo", gettext_lazy("Undone"))

    defect = models.ForeignKey("Defect", models.CASCADE, related_name="reviews")
    findings = models.ManyToManyField("Finding", related_name="reviews")  # what the reviewer was shown
    kind = models.CharField(choices=Kind, default=Kind.VERDICT)
    verdict = models.CharField(choices=State)
    reason = models.CharField(choices=Reason, blank=True)
    label = models.CharField(blank=True, help_text="The class that it was changed to")
    repaired_on = models.DateField(null=True, help_text="The day of the work, if this review records a repair")
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undone_by")
    before = models.JSONField(default=dict)  # by finding, the values that it replaced


class FieldCheck(Statement):
    """What was found on site. It stays with the finding that was checked, whichever defect that is later part of."""

    project_path = "finding__survey__asset__project"

    class Found(models.TextChoices):
        AS_REPORTED = labelled("as_reported", pgettext_lazy("found", "What was reported"))
        SOMETHING_ELSE = labelled("something_else", pgettext_lazy("found", "Something else"))
        NOTHING = labelled("nothing", pgettext_lazy("found", "Nothing"))

    finding = models.ForeignKey("Finding", models.CASCADE, related_name="checks")
    label = models.CharField(help_text="What had been reported")
    found = models.CharField(choices=Found)
    depth_m = models.FloatField(null=True, help_text="The true depth to its top")
    reported_depth_m = models.FloatField(null=True, help_text="As estimated before the check")
    carries_soil = models.BooleanField(null=True, help_text="Of the water of a boil or a leak")
    repair_holds = models.BooleanField(default=False, help_text="It had been repaired, and was not found again")
    photo_sha256 = models.CharField(blank=True)
    key = models.CharField(blank=True, help_text="Chosen by the sender, so that a check that is sent again is known")

    @property
    def photo_name(self) -> str | None:
        """The stored name of its photo. It is a JPEG, upright."""
        return f"{storage.CHECKS}/{self.finding.survey.key}/{self.photo_sha256}.jpg" if self.photo_sha256 else None

    def stored_files(self) -> dict[str, str]:
        return {name: self.photo_sha256} if (name := self.photo_name) else {}


class KnownDepth(ProjectRecord):
    """A depth that was dug or cored. It is of its finding, and through that of every sighting of the same defect."""

    project_path = "line__survey__asset__project"

    line = models.ForeignKey("RadarLine", models.CASCADE, related_name="known_depths")
    trace = models.FloatField(help_text="At which it was entered")
    finding = models.ForeignKey("Finding", models.CASCADE, null=True, related_name="known_depths")  # once one is there
    depth_m = models.FloatField(help_text="To the top")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]


class SpanReview(Statement):
    """A verdict on a span. Spans are made anew by every placement, so it holds what the span is known again by."""

    project_path = "asset__project"

    asset = models.ForeignKey("Asset", models.CASCADE, related_name="span_reviews")
    survey = models.ForeignKey("Survey", models.SET_NULL, null=True, related_name="+")
    kind = models.CharField()
    plan = models.JSONField()
    is_tied = models.BooleanField()
    defect_ids = models.JSONField()  # of its picks
    verdict = models.CharField(choices=State)
    on_site = models.BooleanField(default=False, help_text="By a dig, a core or a test, and not from a desk")
    repaired_on = models.DateField(null=True, help_text="The day of the work")
