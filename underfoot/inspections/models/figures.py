"""What was measured all along a segment, or all over a cell, such as the thickness of a layer."""

import numpy as np
from django.db import models

from underfoot.inspections.models.access import ProjectRecord
from underfoot.inspections.models.assets import Segment
from underfoot.inspections.models.surveys import Survey

QUANTILES = 100


class SegmentFigure(ProjectRecord):
    """One measure, in one lane of one survey. Derived, by `rating.figures`."""

    project_path = "survey__asset__project"

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="figures")
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="figures")
    measure = models.CharField()
    lane = models.CharField(blank=True, help_text="The channel or pass; blank if the survey is taken as a whole")
    measured = models.FloatField(help_text="The share of the segment that has a value, 0 to 1")
    median = models.FloatField()
    worst_tenth = models.FloatField(help_text="A tenth of the values are worse than this")
    quantiles = models.BinaryField()  # the middle value of each hundredth, rising, as little-endian float32
    source = models.CharField(blank=True, help_text="Where the velocity came from. Several are parted by commas")
    corrected = models.FloatField(default=0, help_text="The share of the segment that a reviewer corrected")

    class Meta:
        ordering = ["segment_id", "id"]

    def share_beyond(self, limit: float, worse: str) -> float:
        """The share of the values that are worse than a limit, to the nearest hundredth."""
        values, edge = np.frombuffer(self.quantiles, "<f4"), np.float32(limit)
        return int(np.count_nonzero(values < edge if worse == "low" else values > edge)) / len(values)
