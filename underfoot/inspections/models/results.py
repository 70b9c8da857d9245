"""What an analysis that gives no findings measured: a profile along a line, or rasters of a survey."""

from typing import Any

from django.db import models

from underfoot.analyses.registry import MEASUREMENTS
from underfoot.inspections.models.jobs import Job, Queue
from underfoot.inspections.models.message_fields import JsonWithMessages
from underfoot.inspections.models.surveys import RadarLine, Survey


class AnalysisResult(Job):
    """Derived. When its inputs change it is replaced by a new one, so that it never shows an old position."""

    project_path = "survey__asset__project"
    survey_path = "survey"

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="results")
    line = models.ForeignKey(RadarLine, models.CASCADE, null=True, related_name="results", help_text="Of a profile")
    analysis = models.CharField()
    inputs_sha256 = models.CharField()  # of all that it is measured from
    profile = models.JSONField(null=True, help_text="`traces`, and `values` at them by name")
    rasters = models.JSONField(default=list)  # each with its title, metadata, stored_name, size_bytes and sha256
    assessed_cover = models.JSONField(default=dict, help_text="By line: the part of the asset that was assessed")
    not_assessed: Any = JsonWithMessages(default=list, help_text="Stretches of lines, each with the reason")

    class Meta:
        ordering = ["id"]

    @property
    def queue(self) -> str:
        is_of_photos = self.analysis in MEASUREMENTS and MEASUREMENTS[self.analysis].input == "flight"
        return Queue.FLIGHTS if is_of_photos else Queue.RADAR

    def stored_files(self) -> dict[str, str]:
        return {raster["stored_name"]: raster["sha256"] for raster in self.rasters}
