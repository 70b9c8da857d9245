"""Asking for a project's own model, bringing one in, and sending one out."""

import hashlib
import uuid
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from django.contrib.auth.models import User
from django.db import transaction

from underfoot.detectors.card import CARD_FILE, FIELD_TESTED, Card
from underfoot.detectors.catalogue import CATALOGUE, DETECTORS
from underfoot.errors import InputError
from underfoot.inspections import model_versions, storage
from underfoot.inspections.accounts import audit
from underfoot.inspections.jobs import health, leases
from underfoot.inspections.learning import dataset
from underfoot.inspections.models import ModelVersion, Project, Queue, Survey
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.models.learning import Candidate, Split
from underfoot.inspections.storage.receiving import Upload, on_disk
from underfoot.inspections.surveying import surveys
from underfoot.messages import phrase
from underfoot.training import exchange
from underfoot.training.adapting import yolo
from underfoot.training.adapting.training_examples import Subset, TrainingExample, of_subset, sizes

STEPS, PHOTO_STEPS, MOST_STEPS = 600, 300, 20_000
FEWEST_VERDICTS = 5
NO_TRAINER = phrase(
    "No worker that can train is running. On a worker's machine, install the train extra "
    "(.venv/bin/pip install -e '.[train]'), and start Underfoot there again."
)


def can_train() -> bool:
    return health.is_served(str(Queue.TRAINING))


def default_steps(detector_key: str) -> int:
    return STEPS if detector_key in DETECTORS else PHOTO_STEPS


def request_training(
    project: Project, user: User, detector: str, name: str = "", steps: int | None = None, split: str = "stretch"
) -> Candidate:
    """Queue fine-tuning on all reviews. It starts from the outside model, never from an earlier fine-tuning."""
    if not can_train():
        raise InputError(NO_TRAINER)
    require_enough(dataset.examples_of(project, detector, split), split)
    with transaction.atomic():
        model_versions.lock(project)
        if busy := project.candidates.filter(detector=detector, status__in=UNDER_WAY).first():
            raise InputError("{} is still under way. Wait for it, or discard it.", busy)
        current = model_versions.current_model(project, detector)
        start = (current.folder and current.candidate.start) or current
        start = start if start.folder else model_versions.shipped_model(detector)
        facts = {"steps": steps or default_steps(detector), "split": split, "start": start}
        return _queued(project, user, detector, _free_name(project, detector, name, "adapted"), "training", **facts)


def require_enough(examples: list[TrainingExample], split: str) -> None:
    own, every = sizes(of_subset(examples, Subset.TRAIN)), sizes(examples)
    if (verdicts := own["confirmed"] + own["rejected"]) < FEWEST_VERDICTS:
        advice = (
            phrase("Review an earlier survey of other ground, or hold out stretches")
            if split == Split.SURVEY
            else phrase("Review more")
        )
        raise InputError(
            "Training needs {} reviewed findings outside the held-out ground, and there are {}, of {} in all. {}.",
            FEWEST_VERDICTS,
            verdicts,
            every["confirmed"] + every["rejected"],
            advice,
        )


def import_model(project: Project, user: User, upload: Upload) -> Candidate:
    """Import a model. Its card is unverified, so it is tried on held-out reviews before it can be promoted."""
    with on_disk(upload) as path, exchange.opened(path, upload.name) as folder, transaction.atomic():
        model_versions.lock(project)
        card = Card.load(folder)
        own = project.candidates.filter(model__sha256=card.sha256, model__card__threshold=card.threshold)
        if same := own.first():
            raise InputError("{}: {} already has this model, as {}.", upload.name, project, same)
        taken = {"shipped", *project.candidates.filter(detector=card.detector).values_list("name", flat=True)}
        name = _free_name(project, card.detector, "" if card.name in taken else card.name, "imported")
        fields = stored(folder, f"imported, and by its own card {card.evidence}", name)
        return _queued(project, user, card.detector, name, "imported", **fields)


def stored(folder: Path, evidence: str, name: str) -> dict[str, object]:
    """Keep a model's files, and give the fields by which a candidate owns them."""
    card, stored_folder = Card.load(folder), f"{storage.MODELS}/{uuid.uuid4()}"
    for file in (CARD_FILE, *card.files):
        storage.store(f"{stored_folder}/{file}", folder / file)
    if (shipped := CATALOGUE[card.detector].card.evidence) != FIELD_TESTED:
        evidence += f"; the shipped model was {shipped}"  # A few reviews do not lift that warning.
    details = {"evidence": evidence, "card": card.as_json() | {"name": name}, "folder": stored_folder}
    return {
        "model": ModelVersion.objects.create(detector=card.detector, sha256=card.sha256, **details),
        "card_sha256": hashlib.sha256((folder / CARD_FILE).read_bytes()).hexdigest(),
    }


def _free_name(project: Project, detector: str, given: str, stem: str) -> str:
    taken = {"shipped", *project.candidates.filter(detector=detector).values_list("name", flat=True)}
    if (given := " ".join(given.split())) in taken:
        raise InputError("There is already a model named {}.", given)
    if len(given) > exchange.LONGEST_NAME or not given.isprintable():
        raise InputError("A name is a line of at most {} characters.", exchange.LONGEST_NAME)
    return given or next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def _queued(project: Project, user: User, detector: str, name: str, action: str, **facts: object) -> Candidate:
    candidate = Candidate.objects.create(project=project, requested_by=user, detector=detector, name=name, **facts)
    audit.record(f"model.{action}", project, by=user, detector=detector, model=name)
    leases.announce(candidate)
    return candidate


@transaction.atomic
def compare_again(candidate: Candidate) -> None:
    """Compare a candidate with today's model, on today's reviews. One that has no weights is trained."""
    model_versions.lock(candidate.project)
    candidate.refresh_from_db()
    if not candidate.is_finished:
        raise InputError("{} is still under way.", candidate)
    if not candidate.model and not can_train():
        raise InputError(NO_TRAINER)
    leases.requeue(candidate, progress=0)


@transaction.atomic
def discard(candidate: Candidate) -> None:
    """Training that is under way stops. A model that has been in use stays, since findings and reports name it."""
    model_versions.lock(candidate.project)
    candidate = Candidate.objects.select_for_update().get(pk=candidate.pk)
    model = candidate.model
    if candidate.promotions.exists():
        raise InputError("{} has been in use, so it is kept.", candidate)
    candidate.delete()
    if model:
        transaction.on_commit(partial(storage.remove_folder, model.folder))
        model.delete()


@transaction.atomic
def rerun_outdated(project: Project, detector: str) -> list[Survey]:
    return [
        surveys.rerun(survey) for survey in model_versions.outdated_surveys(project, detector).order_by("asset", "pk")
    ]


def packed(candidate: Candidate) -> tuple[IO[bytes], str]:
    """A ZIP that another installation can import, and a name for it."""
    if not candidate.model:
        raise InputError("{} has no weights yet.", candidate)
    file = TemporaryFile()  # noqa: SIM115  The response closes it.
    exchange.pack(model_versions.entry_of(candidate.model).model_folder, file)
    file.seek(0)
    return file, storage.plain(f"{candidate.detector}-{candidate.name.replace('/', '_')}.zip")


def yolo_data_set(project: Project, detector: str, split: str = "stretch") -> Iterator[bytes]:
    if not (examples := dataset.examples_of(project, detector, split)):
        raise InputError("Nothing that the {} detector looks for has been reviewed in {}.", detector, project)
    return yolo.zipped(CATALOGUE[detector], examples)
