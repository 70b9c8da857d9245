"""Files that arrive in pieces. The stored bytes are the truth, so whatever came before a break is kept.

No lock is held while the sender is waited for. A request that resumes a file takes it over at once, and the earlier
one, which may only be silent, can then write no more.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.intake import drafts, uploads
from underfoot.inspections.models import Survey, Transfer
from underfoot.inspections.storage import space, unpacking
from underfoot.inspections.storage.backend import Readable
from underfoot.inspections.storage.receiving import TooLarge
from underfoot.messages import Message

LOCK_CLASS = 7401  # tells these advisory locks from any others


class OutOfStep(InputError):
    """The sender must ask how much has arrived, and go on from there."""


class Damaged(InputError):
    """What arrived is not the file that was announced, and has been dropped."""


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
    _keep_if_small(transfer)  # It may be empty.
    return transfer


def receive(transfer: Transfer, offset: int, stream: Readable | None, length: int = 0) -> None:
    """Append what the stream gives before it ends or breaks. `length` is how much that should be, if it is known."""
    _require_within(transfer, offset + length)
    with _alone(transfer):
        _refresh(transfer)
        if offset != (arrived := transfer.offset):
            raise OutOfStep("{:,} bytes of {} have arrived, not {:,}.", arrived, transfer.name, offset)
        transfer.attempt += 1
        Transfer.objects.filter(pk=transfer.pk).update(attempt=transfer.attempt)
    if stream:
        Survey.objects.filter(pk=transfer.survey_id).update(touched_at=timezone.now())
        storage.backend.append(
            transfer.folder, offset, _Arriving(transfer, offset, stream), partial(_writing, transfer)
        )
    _keep_if_small(transfer)


def keep_all(survey: Survey) -> None:
    """Make sources of the files that have arrived and are not yet kept. It may take minutes."""
    if not (waiting := list(survey.transfers.filter(source=None))):
        return
    for transfer in waiting:
        if not _keep(transfer):
            raise Damaged("{} has not all arrived. Send the rest of it, or remove it.", transfer.name)
    uploads.identify(survey, list(survey.files.all()))
    survey.save(update_fields=["fingerprint", "duplicate_of"])


class _Arriving:
    """The sender's stream, held to the declared size and to the room on the disk."""

    def __init__(self, transfer: Transfer, offset: int, stream: Readable) -> None:
        self._transfer, self._offset, self._stream = transfer, offset, stream

    def read(self, size: int) -> bytes:
        block = self._stream.read(size)
        self._offset += len(block)
        _require_within(self._transfer, self._offset)
        space.require_for_upload(len(block))
        return block


def _require_within(transfer: Transfer, end: int) -> None:
    if end > transfer.size_bytes:
        raise TooLarge(
            Message(
                "too_large",
                "{} was declared as {:,} bytes, and this goes past that.",
                transfer.name,
                transfer.size_bytes,
            )
        )


@contextmanager
def _alone(transfer: Transfer) -> Iterator[None]:
    """The lock is the database's, because the next piece may come to another web server."""
    key = [LOCK_CLASS, transfer.pk % 2**31]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s::integer, %s::integer)", key)
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s::integer, %s::integer)", key)


@contextmanager
def _writing(transfer: Transfer) -> Iterator[None]:
    with _alone(transfer):
        if not Transfer.objects.filter(pk=transfer.pk, attempt=transfer.attempt).exists():
            raise OutOfStep("{} has been taken over by a later request, or taken out of the upload.", transfer.name)
        yield


def _refresh(transfer: Transfer) -> None:
    try:
        transfer.refresh_from_db(fields=["attempt", "source"])
    except Transfer.DoesNotExist:
        raise _taken_out(transfer) from None


def _taken_out(transfer: Transfer) -> InputError:
    return InputError("{} was taken out of the upload while it arrived.", transfer.name)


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
        raise TooLarge(
            Message("too_large", "An upload may hold at most {:g} GB.", settings.UPLOAD_MAX_BYTES / 1000000000.0)
        )
    if held["files"] >= settings.DATA_UPLOAD_MAX_NUMBER_FILES:
        raise TooLarge(
            Message("too_large", "An upload may hold at most {:,} files. Send them as a ZIP.", held["files"])
        )
    space.require_for_upload(size_bytes if storage.backend.is_local else min(size_bytes, storage.backend.quick_bytes))
    if others.filter(Q(name__in=map(str, PurePosixPath(name).parents)) | Q(name__startswith=f"{name}/")).exists():
        raise InputError("{}: the upload has a file and a folder of the same name.", name)


def _keep_if_small(transfer: Transfer) -> None:
    """A larger one is kept when its survey is read, since that could outlast a proxy's patience."""
    if transfer.size_bytes <= storage.backend.quick_bytes:
        _keep(transfer)


def _keep(transfer: Transfer) -> bool:
    """Make it a source, if all of it has arrived. Whether it now is one."""
    with _alone(transfer):
        _refresh(transfer)
        if transfer.source_id is None and transfer.offset == transfer.size_bytes:
            _make_source(transfer)
    return transfer.source_id is not None


def _make_source(transfer: Transfer) -> None:
    source = uploads.new_source(transfer.survey, transfer.name)
    with storage.backend.gathered(transfer.folder) as whole:
        source.size_bytes, source.sha256 = whole.stat().st_size, storage.sha256_of(whole)
        if source.size_bytes != transfer.size_bytes or transfer.sha256 not in ("", source.sha256):
            storage.remove_folder(transfer.folder)
            raise Damaged("{} arrived with another SHA-256 than was declared. Send it again.", transfer.name)
        storage.store(source.stored_name, whole, is_ours=True)
    with transaction.atomic():
        if is_wanted := Transfer.objects.select_for_update().filter(pk=transfer.pk).exists():
            source.save()
            transfer.source = source
            transfer.save(update_fields=["source"])
    try:
        storage.remove_folder(transfer.folder)
    except storage.Unavailable as error:  # The file is safe, and its pieces go with its survey.
        logging.getLogger(__name__).warning("%s", error.strerror)
    if not is_wanted:
        storage.remove(source.stored_name)
        raise _taken_out(transfer)


def _discard(transfer: Transfer) -> None:
    transaction.on_commit(partial(storage.remove_folder, transfer.folder))
    if source := transfer.source:
        transaction.on_commit(partial(unpacking.remove, source.stored_name))
    (source or transfer).delete()
