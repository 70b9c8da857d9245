"""Files that arrive in pieces. The stored bytes are the truth, so whatever came before a break is kept."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import connection, transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.intake import drafts, uploads
from underfoot.inspections.models import Survey, Transfer
from underfoot.inspections.storage import unpacking

LOCK_CLASS = 7401  # tells these advisory locks from any others


class OutOfStep(InputError):
    """The sender must ask how much has arrived, and go on from there."""


def begin(
    survey: Survey, name: str, size_bytes: int, *, sha256: str = "", fingerprint: str = "", is_track: bool = False
) -> Transfer:
    """A file that is announced again with the same hash or fingerprint goes on. Any other of its name is replaced."""
    (name,) = uploads.distinct([name])
    facts = {"size_bytes": size_bytes, "sha256": sha256.lower(), "fingerprint": fingerprint}
    with drafts.editing(survey):
        if is_track and survey.track_name != name:
            survey.track_name = name
            drafts.reset_reading(survey)
        transfer = survey.transfers.filter(name=name, **facts).first() if sha256 or fingerprint else None
        if transfer is None:
            _require_room(survey, name, size_bytes)
            for namesake in survey.transfers.filter(name=name):
                _discard(namesake)
            drafts.reset_reading(survey)
            transfer = survey.transfers.create(name=name, **facts)
    resume(transfer)
    return transfer


def resume(transfer: Transfer) -> None:
    """Keep a file whose bytes are all there: it is empty, or the server stopped before it had checked them."""
    if transfer.source_id is None and transfer.offset == transfer.size_bytes:
        receive(transfer, transfer.size_bytes, None, 0)


def receive(transfer: Transfer, offset: int, stream: BinaryIO | None, length: int) -> None:
    """Append `length` bytes of the stream, or as many as it gives before it breaks."""
    if offset + length > transfer.size_bytes:
        raise RequestDataTooBig(
            f"{transfer.name} was declared as {transfer.size_bytes:,} bytes, and this goes past that."
        )
    with _alone(transfer):
        transfer.refresh_from_db()
        if offset != (arrived := transfer.offset):
            raise OutOfStep(f"{arrived:,} bytes of {transfer.name} have arrived, not {offset:,}.")
        if stream and length:
            Survey.objects.filter(pk=transfer.survey_id).update(touched_at=timezone.now())
            storage.backend.append(transfer.folder, offset, stream)
        if transfer.source_id is None and transfer.offset == transfer.size_bytes:
            _keep(transfer)


@contextmanager
def _alone(transfer: Transfer) -> Iterator[None]:
    """The lock is the database's, because the next piece may come to another web server."""
    key = [LOCK_CLASS, transfer.pk % 2**31]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s::integer, %s::integer)", key)
        if not cursor.fetchone()[0]:
            raise OutOfStep(f"{transfer.name} is still being written by an earlier request.")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s::integer, %s::integer)", key)


def remove(transfer: Transfer) -> None:
    with drafts.editing(survey := transfer.survey):
        survey.track_name = "" if survey.track_name == transfer.name else survey.track_name
        survey.expected_files = [name for name in survey.expected_files if name != transfer.name]
        drafts.reset_reading(survey)
        _discard(transfer)


def _require_room(survey: Survey, name: str, size_bytes: int) -> None:
    others = survey.transfers.exclude(name=name)
    held = others.aggregate(files=Count("id"), size_bytes=Sum("size_bytes", default=0))
    if held["size_bytes"] + size_bytes > settings.UPLOAD_MAX_BYTES:
        raise RequestDataTooBig(f"An upload may hold at most {settings.UPLOAD_MAX_BYTES / 1e9:g} GB.")
    if held["files"] >= settings.DATA_UPLOAD_MAX_NUMBER_FILES:
        raise RequestDataTooBig(f"An upload may hold at most {held['files']:,} files. Send them as a ZIP.")
    if size_bytes > shutil.disk_usage(settings.DATA_DIR).free:
        raise RequestDataTooBig(f"{name}: the server's disk has no room for it.")
    if others.filter(Q(name__in=map(str, PurePosixPath(name).parents)) | Q(name__startswith=f"{name}/")).exists():
        raise InputError(f"{name}: the upload has a file and a folder of the same name.")


def _keep(transfer: Transfer) -> None:
    source = uploads.new_source(transfer.survey, transfer.name)
    with storage.backend.gathered(transfer.folder) as whole:
        source.size_bytes, source.sha256 = whole.stat().st_size, storage.sha256_of(whole)
        if source.size_bytes != transfer.size_bytes or transfer.sha256 not in ("", source.sha256):
            storage.remove_folder(transfer.folder)
            raise InputError(f"{transfer.name} arrived with another SHA-256 than was declared. Send it again.")
        storage.store(source.stored_name, whole, is_ours=True)
    with transaction.atomic():
        if is_wanted := Transfer.objects.select_for_update().filter(pk=transfer.pk).exists():
            source.save()
            transfer.source = source
            transfer.save(update_fields=["source"])
    storage.remove_folder(transfer.folder)
    if not is_wanted:
        storage.remove(source.stored_name)
        raise InputError(f"{transfer.name} was taken out of the upload while it arrived.")


def _discard(transfer: Transfer) -> None:
    transaction.on_commit(partial(storage.remove_folder, transfer.folder))
    if source := transfer.source:
        transaction.on_commit(partial(unpacking.remove, source.stored_name))
    (source or transfer).delete()
