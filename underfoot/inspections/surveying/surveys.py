"""Renames or dates a survey, cancels it, runs it again, or removes it."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, timedelta

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES, SEARCHES, default_searches
from underfoot.errors import InputError
from underfoot.inspections import bulk, storage
from underfoot.inspections.accounts import audit
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Asset, RunItem, Stage, State, Status, Survey
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.placing import defects
from underfoot.inspections.placing.recompute import place_asset, place_surveys
from underfoot.inspections.placing.withdrawn_rejections import restore_look_alikes
from underfoot.inspections.reviewing.record_transfer import transfer_records
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import runs
from underfoot.inspections.surveying.deletion_preview import preview_deletion
from underfoot.messages import Message, any_of

FIRST_DAY = date(1970, 1, 1)


def checked_detectors(asset: Asset, chosen: Sequence[str] | None) -> list[str]:
    keys = list(dict.fromkeys(key for text in chosen or () for key in text.lower().replace(",", " ").split()))
    if unknown := [key for key in keys if key not in SEARCHES]:
        raise InputError("There is no detector named {}. Choose from {}.", unknown[0], ", ".join(SEARCHES))
    if not (keys := keys or default_searches(asset.kind)):
        raise InputError("No detector is the default for a {}. Choose from {}.", asset.kind, ", ".join(SEARCHES))
    return keys


def is_possible_day(day: date) -> bool:
    """Whether a survey can have this date. It may already be tomorrow where it was made."""
    return FIRST_DAY <= day <= timezone.localdate() + timedelta(days=1)


def checked_day(day: date | None) -> date | None:
    """A slip in the year would make a survey the latest for ever."""
    if day and not is_possible_day(day):
        raise InputError("A survey's date must be from {} to today, not {}.", FIRST_DAY.year, day)
    return day


def rerun(survey: Survey, detectors: Sequence[str] | None = None) -> Survey:
    """Detect again, with the settings as they are now. What is found again keeps its reference and its reviews."""
    with locked(survey.asset_id) as asset:
        survey.refresh_from_db()
        if not survey.is_finished:
            is_draft = survey.status == Status.DRAFT
            raise InputError("{} has not been started." if is_draft else "{} is still being processed.", survey.name)
        bulk.delete(survey.findings.filter(defect=None))  # echoes, and those of a run that failed
        RunItem.objects.filter(run__survey=survey, search__isnull=False).update(search=None)
        keys = checked_detectors(asset, detectors or survey.asked_detectors)
        _require_something_to_search(survey, keys)
        leases.requeue(survey, stage=Stage.READING, asked_detectors=keys, is_held=False, progress=0)
        audit.record("survey.rerun", survey, detectors=keys)
    survey.refresh_from_db()
    return survey


def _require_something_to_search(survey: Survey, keys: Sequence[str]) -> None:
    """A picture that was taken for a radargram may be meant as a photo."""
    has_lines, has_photos = survey.lines.exists(), survey.photos.exists()
    seeks_radar = bool(LINE_SEARCHES.keys() & keys)
    if has_lines and not (seeks_radar or has_photos or survey.lines.filter(is_picture=True).exists()):
        raise InputError("{} holds radar lines, so choose at least one radar detector.", survey.name)
    if has_photos and not (PHOTO_SEARCHES.keys() & keys or has_lines):
        titles = any_of(Message("", "{!l}", search.title) for search in PHOTO_SEARCHES.values())
        raise InputError("{} holds photos, so choose {} too.", survey.name, titles)


def set_details(survey: Survey, name: str, surveyed_on: date | None) -> None:
    """Surveys are matched in the order of their dates, so a new date can change every defect's history."""
    with locked(survey.asset_id) as asset:
        survey.refresh_from_db()
        is_moved = surveyed_on != survey.surveyed_on
        survey.name, survey.surveyed_on = name, checked_day(surveyed_on) if is_moved else surveyed_on
        survey.save(update_fields=["name", "surveyed_on"])
        audit.record("survey.corrected", survey, survey_name=name, surveyed_on=str(surveyed_on or ""))
        if is_moved:
            place_asset(asset)


def cancel(survey: Survey) -> Survey:
    """Stop a survey. Its files stay, and so does the work that is done, for a retry."""
    with locked(survey.asset_id) as asset:
        survey.refresh_from_db()
        if survey.status not in UNDER_WAY:
            raise InputError("{} is not being processed.", survey.name)
        audit.record("survey.cancelled", survey)
        stopped = {"attempt": F("attempt") + 1, "lease_until": None}
        row = Survey.objects.filter(pk=survey.pk)
        if survey.is_held:
            row.update(status=Status.DRAFT, stage=Stage.UPLOADING, **stopped)
        else:
            stopped |= {"status": Status.CANCELLED, "finished_at": Now()}
            row.update(**stopped)
            RunItem.objects.filter(run__survey=survey, status__in=UNDER_WAY).update(progress=0, **stopped)
            if survey.photos.exists():
                runs.show_photos(survey, asset)
    survey.refresh_from_db()
    return survey


def retry(survey: Survey) -> Survey:
    """Do what failed or was cancelled, and keep what was done."""
    with locked(survey.asset_id):
        survey.refresh_from_db()
        if not survey.is_finished or survey.stage == Stage.READING:
            return rerun(survey)
        run = survey.runs.latest()
        if items := list(run.items.exclude(status=Status.DONE)):
            Survey.objects.filter(pk=survey.pk).update(
                status=Status.RUNNING, stage=Stage.DETECTING, error="", finished_at=None
            )
            for item in items:
                leases.requeue(item, progress=0)
        elif survey.status == Status.DONE:
            raise InputError("Nothing in {} failed.", survey.name)
        else:
            leases.requeue(survey, stage=Stage.PLACING)
    survey.refresh_from_db()
    return survey


def delete_survey(survey: Survey, **details: str) -> None:
    """Delete a survey with its files, findings, and the defects that rest on it alone. Issued reports stay.

    The details go into the audit trail.
    """
    with locked(survey.asset_id) as asset:
        audit.record("survey.deleted", survey, **details, **asdict(preview_deletion(survey)))
        restore_look_alikes(asset, survey.findings.filter(state=State.REJECTED))
        transfer_records(survey, asset)
        defects.delete_findings(survey.findings.all())
        bulk.delete(survey.observations.all())
        # If the store is away the survey is deleted all the same, and `underfoot check` finds its files.
        transaction.on_commit(lambda: storage.remove_survey(survey.key), robust=True)
        survey.delete()
        place_surveys([], asset)
