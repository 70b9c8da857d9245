"""Removes uploads that were begun and then left. A survey that was started is never touched, whatever became of it."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from underfoot.inspections.jobs import log_fields
from underfoot.inspections.models import Status, Survey
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import surveys

log = logging.getLogger(__name__)


def clear() -> None:
    """Delete abandoned drafts. Any number of workers may call it at once."""
    for pk, asset_id in _abandoned().values_list("pk", "asset"):
        with locked(asset_id), log_fields.about(survey=pk):
            # Asked again with the row locked: it may have been started, or have taken more bytes, since.
            if draft := _abandoned().select_for_update().filter(pk=pk).first():
                surveys.delete_survey(draft, why=f"a draft that was left for {settings.DRAFT_DAYS:g} days")
                log.info("An abandoned draft was cleared")


def _abandoned() -> QuerySet:
    before = Now() - timedelta(days=settings.DRAFT_DAYS)
    return Survey.objects.filter(status=Status.DRAFT, is_held=True, touched_at__lt=before)
