"""Who has the work on a span or a segment. Those are made anew at times, so each of these holds its own place.

A defect lasts, and keeps its assignment itself. Where several fit one place, the latest holds.
"""

from django.conf import settings
from django.db import models

from underfoot.inspections.models.access import ProjectRecord


class Assignment(ProjectRecord):
    project_path = "asset__project"

    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    order_number = models.CharField(max_length=50, blank=True, default="")

    class Meta:
        abstract = True
        ordering = ["id"]


class SegmentAssignment(Assignment):
    """Of the work that a rule on a measure calls for. It holds for the segments whose middles lie in its box."""

    asset = models.ForeignKey("Asset", models.CASCADE, related_name="segment_assignments")
    box_m = models.JSONField()  # as a cell's `bounds_m`. On a centre-line, x is the distance along it.


class SpanAssignment(Assignment):
    """Its span is known again as that of a `SpanReview` is."""

    asset = models.ForeignKey("Asset", models.CASCADE, related_name="span_assignments")
    survey = models.ForeignKey("Survey", models.SET_NULL, null=True, related_name="+")
    kind = models.CharField()
    plan = models.JSONField()
    is_tied = models.BooleanField()
    defect_ids = models.JSONField()  # of its picks
