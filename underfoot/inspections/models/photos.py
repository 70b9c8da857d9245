"""The pictures of a flight. The JSON fields hold records of `underfoot.aerial`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from django.contrib.gis.db import models

from underfoot.aerial import photo as aerial
from underfoot.geo.records import from_json
from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField
from underfoot.inspections.storage import unpacking


@dataclass(frozen=True)
class PhotoCoverage:
    """What one search of a photo covered."""

    pixels: dict[str, Any] | None = None  # as GeoJSON
    not_assessed: str = ""  # why the rest were left out
    flight: dict[str, float] | None = None  # as then entered, which set its scale. None if the job failed.
    hints: Sequence[Sequence[float]] = ()  # boxes round what is worth a look in other photos


class Photo(ProjectRecord):
    """A still, a frame of a video, or a window of an orthomosaic."""

    project_path = "survey__asset__project"

    survey = models.ForeignKey("Survey", models.CASCADE, related_name="photos")
    name = models.TextField()
    file = models.TextField(help_text="With the folders and archives that it is in")
    stored_name = models.TextField(default="")  # of that file
    kind = models.CharField(help_text="visible, thermal or multispectral")
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    taken_at = models.CharField(blank=True, help_text="By the camera's clock")
    read: Any = JsonWithMessages()
    search: Any = JsonWithMessages(null=True)  # by analysis, the PhotoCoverage of the search whose sightings are shown

    # The rest is derived, whenever the flight is placed.
    searched = models.JSONField(null=True)  # the pixels in which all of those could have seen a hazard
    not_assessed: Any = MessageField(blank=True, help_text="Why some or all of it was not searched")
    used: Any = JsonWithMessages(help_text="As read, with what was entered, and with its heading checked")
    position = models.PointField(null=True, spatial_index=False, help_text="Of the camera")
    footprint = models.GeometryField(null=True, help_text="The ground that it shows")
    assessed = models.GeometryField(null=True, spatial_index=False, help_text="The ground that was searched")
    placed_by = models.CharField(blank=True)
    warnings: Any = JsonWithMessages(default=list)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["survey", "name"], name="one_photo_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return unpacking.local(self.stored_name)

    @property
    def is_shared(self) -> bool:
        """Whether some of its ground was left to other photos, though it could have been searched here."""
        if self.not_assessed or not self.searched or self.record.window:
            return False
        return round(shapely.geometry.shape(self.searched).area) < self.width * self.height

    @property
    def record(self) -> aerial.AerialImage:
        return from_json(aerial.AerialImage, self.used)


class PhotoLandmarks(models.Model):
    """A photo's landmarks. They are long, so they are kept out of its row."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="landmarks")
    record = models.JSONField(null=True)


class PhotoPair(models.Model):
    """Neighbours, which are laid on each other once both have been scanned."""

    first = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    second = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    is_tried = models.BooleanField(default=False)
    link = models.JSONField(null=True)
