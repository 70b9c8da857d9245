"""Accepts an upload as a survey: the originals are put in their place, and a job is queued."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.accounts import audit, language
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Asset, SourceFile, Status, Survey
from underfoot.inspections.storage.receiving import NAME_BYTES, Upload
from underfoot.inspections.surveying import flights
from underfoot.inspections.surveying.corrections import checked_positioning, checked_setup
from underfoot.inspections.surveying.surveys import checked_day, checked_detectors
from underfoot.languages.speaking import speaking
from underfoot.messages import Message

DEEPEST_FOLDER = 20


def create_survey(
    asset: Asset,
    user: User,
    files: Sequence[Upload],
    *,
    paths: Sequence[str] = (),
    track: Upload | None = None,
    **options: Any,
) -> Survey:
    """`paths` are the files' names with their folders, in the same order. The options are those of `enter`."""
    if not files:
        raise InputError("Choose at least one file.")
    if paths and len(paths) != len(files):
        raise InputError("There are {} files, but {} paths.", len(files), len(paths))
    uploads = [*files, *([track] if track else [])]
    names = distinct([*(paths or (file.name for file in files)), *([track.name] if track else [])])
    survey = Survey(asset=asset, uploaded_by=user, track_name=names[-1] if track else "")
    enter(survey, **{"detectors": None} | options)
    try:
        sources = [new_source(survey, name) for name in names]
        with ThreadPoolExecutor(storage.AT_ONCE) as threads:
            list(threads.map(_keep, uploads, sources))
        with transaction.atomic():
            identify(survey, sources)
            survey.save()
            SourceFile.objects.bulk_create(sources)
            audit.record("survey.uploaded", survey, by=user, **totals(sources))
            leases.announce(survey)
    except BaseException:
        if survey.pk is None:
            with suppress(OSError):
                storage.remove_survey(survey.key)
        raise
    return survey


def enter(survey: Survey, **options: Any) -> None:
    """Check and set any of name, detectors, positioning, setup, flight, crs, surveyed_on, is_simulated and expected."""
    for option, value in options.items():
        match option:
            case "name":
                survey.name = (value or "")[:200]
            case "detectors":
                survey.detectors = survey.asked_detectors = checked_detectors(survey.asset, value)
            case "positioning" if value and "track" in value:
                raise InputError("With an upload, send the track as a file.")
            case "positioning":
                survey.positioning = checked_positioning(survey.asset, value) if value else {}
            case "setup":
                survey.entered = _known(checked_setup(value or {}))
            case "flight":
                survey.flight = _known(checked_setup(value or {}, flights.RANGES))
            case "crs":  # of a table: a track, or the poses of photos
                survey.track_crs = value or ""
            case "expected":  # the names of the files that a draft is to be sent
                survey.expected_files = distinct(value)
            case "surveyed_on":
                survey.surveyed_on = checked_day(value)
            case "is_simulated":
                survey.is_simulated = value
            case _:
                raise TypeError(f"A survey has no {option} to enter.")


def identify(survey: Survey, sources: Sequence[SourceFile]) -> None:
    """Name it if it has no name, and note an earlier survey of the asset that has the same files, under any names."""
    names = [source.name for source in sources]
    if not survey.name:
        with speaking(language.of_user(survey.uploaded_by)):
            survey.name = _default_name([name for name in names if name != survey.track_name] or names)[:200]
    survey.fingerprint = hashlib.sha256("".join(sorted(source.sha256 for source in sources)).encode()).hexdigest()
    same = survey.asset.surveys.filter(fingerprint=survey.fingerprint, is_held=False).exclude(pk=survey.pk)
    survey.duplicate_of = same.exclude(status=Status.FAILED).last()


def _known(values: dict[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in values.items() if value is not None}


def _default_name(names: Sequence[str]) -> str:
    first = PurePosixPath(min(names))
    if len(first.parts) > 1:
        return first.parts[0]
    others = len({PurePosixPath(name).stem.lower() for name in names}) - 1
    return str(Message("", "{} and {:,} more", first.stem, others)) if others else first.stem


def distinct(given: Sequence[str]) -> list[str]:
    """The second file of a name goes in a folder `2`, and so on, so that data and side files stay in their pairs."""
    seen: Counter[str] = Counter()
    names = []
    for text in given:
        path = PurePosixPath(text.replace("\\", "/").lstrip("/"))
        if not 0 < len(path.parts) <= DEEPEST_FOLDER or ".." in path.parts or "\0" in text:
            raise InputError("{} cannot be used as the name of a file.", repr(text))
        if len(str(path).encode()) > 4 * NAME_BYTES or any(len(part.encode()) > NAME_BYTES for part in path.parts):
            raise InputError("{}: the name is too long.", text)
        seen[str(path)] += 1
        names.append(str(path) if seen[str(path)] == 1 else f"{seen[str(path)]}/{path}")
    folders = {str(parent) for name in names for parent in PurePosixPath(name).parents}
    if clashing := [name for name, count in Counter(names).items() if count > 1 or name in folders]:
        raise InputError("{}: the upload has two things of this name.", clashing[0])
    return names


def totals(sources: Sequence[SourceFile]) -> dict[str, Any]:
    return {"files": len(sources), "bytes": sum(source.size_bytes for source in sources)}


def new_source(survey: Survey, name: str) -> SourceFile:
    return SourceFile(survey=survey, name=name, stored_name=storage.new_name(f"{storage.ORIGINALS}/{survey.key}", name))


def _keep(upload: Upload, source: SourceFile) -> None:
    path = upload if isinstance(upload, Path) else Path(upload.temporary_file_path())
    source.size_bytes, source.sha256 = path.stat().st_size, getattr(upload, "sha256", None) or storage.sha256_of(path)
    storage.store(source.stored_name, path, is_ours=path is not upload)
