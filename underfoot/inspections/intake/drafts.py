"""A survey that is put together file by file, and read before it is run, so that the user sees what was understood."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.intake import uploads
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Asset, SourceFile, Stage, Status, Survey
from underfoot.inspections.shapes import locked
from underfoot.messages import and_more

_READ_WITH = ("asked_detectors", "positioning", "entered", "flight", "track_crs")


def create_draft(asset: Asset, user: User, **options: Any) -> Survey:
    """The options are those of `uploads.enter`."""
    survey = Survey(asset=asset, uploaded_by=user, status=Status.DRAFT, stage=Stage.UPLOADING, is_held=True)
    uploads.enter(survey, **{"detectors": None} | options)
    survey.save()
    return survey


def change_draft(survey: Survey, **options: Any) -> Survey:
    with editing(survey):
        before = [getattr(survey, name) for name in _READ_WITH]
        asked = survey.asked_detectors, survey.detectors
        uploads.enter(survey, **options)
        if before == [getattr(survey, name) for name in _READ_WITH]:
            survey.asked_detectors, survey.detectors = asked
        else:
            reset_reading(survey)
    return survey


def read(survey: Survey) -> Survey:
    """Queue the reading of its files. It comes back as a draft that is ready."""
    return _queue(survey, is_held=True)


def start(survey: Survey) -> Survey:
    return _queue(survey, is_held=False)


@contextmanager
def editing(survey: Survey) -> Iterator[None]:
    """The draft is as it now is within this, and is saved after it."""
    with locked(survey.asset_id):
        survey.refresh_from_db()
        if survey.status != Status.DRAFT:
            raise InputError(
                f"{survey} is being read. Try again." if survey.is_held else f"{survey.name} has been started."
            )
        yield
        survey.touched_at = timezone.now()
        survey.save()


def reset_reading(survey: Survey) -> None:
    """Forget what was understood, because the files or the options have changed."""
    if survey.stage == Stage.READY or survey.fingerprint:
        survey.lines.all().delete()
        survey.photos.all().delete()
        survey.stage, survey.error, survey.fingerprint, survey.duplicate_of = str(Stage.UPLOADING), "", "", None
        survey.warnings, survey.read_warnings, survey.covers = [], [], {}


def _queue(survey: Survey, *, is_held: bool) -> Survey:
    with locked(survey.asset_id):
        with editing(survey):
            unkept = list(survey.transfers.filter(source=None))
            if waiting := next((one for one in unkept if one.offset < one.size_bytes), None):
                raise InputError("{} has not all arrived. Send the rest of it, or remove it.", waiting.name)
            if unsent := survey.unsent_files():
                raise InputError(
                    "Chosen, but never sent: {}. Choose the files again, or remove them.",
                    and_more(unsent[0], len(unsent) - 1),
                )
            # Until the reading has hashed a large file, it is like no other.
            to_come = (SourceFile(name=one.name, size_bytes=one.size_bytes, sha256=str(one.pk)) for one in unkept)
            if not (sources := [*survey.files.all(), *to_come]):
                raise InputError("Choose at least one file.")
            uploads.identify(survey, sources)
        leases.requeue(survey, stage=Stage.READING, is_held=is_held)
        if not is_held:
            if not unkept:
                survey.transfers.all().delete()
            audit.record("survey.uploaded", survey, **uploads.totals(sources))
    survey.refresh_from_db()
    return survey
