"""The layers of a track bed or a pavement: what was tracked, what people entered, and what follows along the asset."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy

from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.assets import Asset
from underfoot.inspections.models.choices import labelled
from underfoot.inspections.models.message_fields import JsonWithMessages
from underfoot.inspections.models.surveys import RadarLine, Survey


class LineLayers(models.Model):
    """The latest tracking of a line. Its picks are in its blocks."""

    line = models.OneToOneField(RadarLine, models.CASCADE, primary_key=True, related_name="layers")
    analysis = models.CharField()
    scale = models.JSONField()
    notes: Any = JsonWithMessages(default=list)

    placed_sha256 = models.CharField(blank=True)  # of all that the rest was derived from
    lane = models.CharField(blank=True)
    from_m = models.FloatField(null=True)  # along the asset; null if the line is not on it
    to_m = models.FloatField(null=True)


class PickBlock(models.Model):
    """The picks at some hundreds of a line's stations."""

    layers = models.ForeignKey(LineLayers, models.CASCADE, related_name="blocks")
    first_trace = models.FloatField()
    last_trace = models.FloatField()
    picks = models.BinaryField()

    places = models.BinaryField(default=b"")  # derived: each station's distance along the asset, and its offset
    from_m = models.FloatField(null=True)
    to_m = models.FloatField(null=True)

    class Meta:
        ordering = ["layers_id", "first_trace"]


class LayerCorrection(ProjectRecord):
    """A reviewer's course for an interface. It is in the line's own traces and samples, so it outlives every run."""

    project_path = "line__survey__asset__project"

    class Kind(models.TextChoices):
        DRAWN = labelled("drawn", gettext_lazy("Redrawn"))
        RETRACKED = labelled("retracked", gettext_lazy("Re-tracked"))
        ERASED = labelled("erased", gettext_lazy("Erased"))

    line = models.ForeignKey(RadarLine, models.CASCADE, related_name="layer_corrections")
    measure = models.CharField(help_text="The interface's depth, such as asphalt_m")
    kind = models.CharField(choices=Kind)
    first_trace = models.FloatField()
    last_trace = models.FloatField()
    points = models.JSONField(default=list, help_text="Each a trace and a sample. A null sample is a gap")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Core(ProjectRecord):
    """A core or a trial pit."""

    project_path = "asset__project"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="cores")
    name = models.CharField(max_length=200)
    chainage_m = models.FloatField()
    occurrence = models.PositiveSmallIntegerField(null=True, help_text="From 1, where the chainage repeats")
    offset_m = models.FloatField(null=True, help_text="To the right, facing increasing chainage")
    depths_m = models.JSONField(help_text="Below the surface, by measure, such as asphalt_m")
    samples = models.JSONField(default=dict, help_text="Percentages measured in a sample, such as fouling_percent")
    taken_on = models.DateField(help_text="It is compared with the survey that is nearest to this day")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    tie = models.JSONField(null=True)  # derived: a `Tie` to the nearest pass; null if none is near enough
    survey = models.ForeignKey(Survey, models.SET_NULL, null=True, related_name="+", help_text="Of that pass")
    readings = models.JSONField(default=dict)  # derived: for each index that it samples, what the nearest pass gave

    class Meta:
        ordering = ["chainage_m", "id"]

    def __str__(self) -> str:
        return self.name


class LayerTile(models.Model):
    """Derived: a lane's values in even bins along the asset. Each level's bins are longer than those of the last."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="layer_tiles", db_index=False)
    lane = models.CharField()
    level = models.PositiveSmallIntegerField()
    index = models.IntegerField()
    values = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["survey", "level", "index", "lane"], name="one_layer_tile")]
