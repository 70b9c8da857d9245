"""Which model each of a project's detectors runs."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import CATALOGUE, Entry
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import ModelVersion, Project, RunItem, Status, Survey
from underfoot.inspections.models.learning import Candidate, Promotion


def shipped_model(detector_key: str) -> ModelVersion:
    search = SEARCHES[detector_key]
    card = search.card
    details = {"evidence": card["evidence"], "card": card}
    return ModelVersion.objects.get_or_create(detector=detector_key, sha256=search.sha256, folder="", defaults=details)[
        0
    ]


def promotions(project: Project, detector_key: str) -> QuerySet:
    """The promotions that have not been rolled back, oldest first."""
    in_force = Promotion.objects.filter(rolled_back_at=None).select_related("candidate__model", "user")
    return in_force.filter(candidate__project=project, candidate__detector=detector_key)


def current_model(project: Project, detector_key: str) -> ModelVersion:
    last = promotions(project, detector_key).last()
    return last.candidate.model if last else shipped_model(detector_key)


def entry_of(model: ModelVersion) -> Entry:
    """The detector as the pipeline takes it, with the model's files on this machine."""
    shipped = CATALOGUE[model.detector]
    if not model.folder:
        _require_shipped(model)
        return shipped
    try:
        return replace(shipped, folder=storage.local_folder(model.folder))
    except FileNotFoundError as error:
        raise InputError("The files of the model {} are missing. Restore them, or roll it back.", model.name) from error


def detector_of(model: ModelVersion) -> Entry | None:
    """As `entry_of`; or None for a search that has no network."""
    if SEARCHES[model.detector].detector:
        return entry_of(model)
    _require_shipped(model)
    return None


def _require_shipped(model: ModelVersion) -> None:
    if model.sha256 != SEARCHES[model.detector].sha256:
        raise InputError("It was queued for the model of another release of Underfoot. Run it again.")


def lock(project: Project) -> None:
    """Lock a project, within a transaction. Changes to a project's models then come one at a time."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


@transaction.atomic
def promote(candidate: Candidate, user: User, *, anyway: bool = False) -> None:
    """New surveys run it. One that was not shown to be better than the model in use needs `anyway`."""
    lock(candidate.project)
    candidate.refresh_from_db()
    if candidate.status != Status.DONE:
        raise InputError("{} has failed." if candidate.is_finished else "{} is not ready yet.", candidate)
    current = current_model(candidate.project, candidate.detector)
    if current == candidate.model:
        raise InputError("{} is already in use.", candidate)
    if not (anyway or is_shown_better(candidate, current)):
        raise InputError(
            "{} has not been shown to be better than the model in use. Promote it anyway, if you mean to.", candidate
        )
    Promotion.objects.create(candidate=candidate, user=user)
    facts = {"detector": candidate.detector, "model": candidate.name, "verdict": candidate.comparison["verdict"]}
    audit.record("model.promoted", candidate.project, by=user, **facts)


def is_shown_better(candidate: Candidate, current: ModelVersion) -> bool:
    return candidate.baseline_id == current.pk and (candidate.comparison or {}).get("verdict") == "better"


@transaction.atomic
def roll_back(project: Project, detector_key: str, user: User) -> ModelVersion:
    """Go back to the earlier model, and return it. No finding changes until its survey is run again."""
    lock(project)
    if not (last := promotions(project, detector_key).last()):
        raise InputError("{} already runs the shipped {} model.", project, detector_key)
    Promotion.objects.filter(pk=last.pk).update(rolled_back_at=Now())
    audit.record("model.rolled_back", project, by=user, detector=detector_key, model=last.candidate.name)
    return current_model(project, detector_key)


def outdated_surveys(project: Project, detector_key: str) -> QuerySet:
    """Finished surveys whose last run of this detector was with another model than the one in use."""
    later = RunItem.objects.filter(run__survey=OuterRef("run__survey"), run__gt=OuterRef("run"))
    others = RunItem.objects.filter(~Exists(later), run__survey=OuterRef("pk"), model__detector=detector_key)
    others = others.exclude(model=current_model(project, detector_key))
    return Survey.objects.filter(Exists(others), asset__project=project, status=Status.DONE)
