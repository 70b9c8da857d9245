"""Where a project stands with each detector: the model in use, and what there is to learn from."""

from dataclasses import dataclass

from django.db.models import Count, Q

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections import model_versions
from underfoot.inspections.learning import dataset, stretches
from underfoot.inspections.models import ModelVersion, Project, State


@dataclass(frozen=True)
class DetectorStatus:
    detector: str
    title: str
    model: ModelVersion
    earlier: str | None  # the name of the model that rolling back returns to
    confirmed: int
    rejected: int
    checked: int  # stretches or photos
    random_checks: dict[str, int]
    outdated_surveys: int

    @property
    def reads_photos(self) -> bool:
        return SEARCHES[self.detector].input == "photo"


def detector_status(project: Project, key: str) -> DetectorStatus:
    names = ["shipped", *(one.candidate.name for one in model_versions.promotions(project, key))]
    is_rejected = Q(state=State.REJECTED)
    verdicts = dataset.reviewed(project, key).aggregate(
        confirmed=Count("pk", filter=~is_rejected), rejected=Count("pk", filter=is_rejected)
    )
    return DetectorStatus(
        key,
        SEARCHES[key].title,
        model_versions.current_model(project, key),
        names[-2] if names[1:] else None,
        checked=stretches.in_project(project, key).count(),
        random_checks=stretches.random_checks(project, key),
        outdated_surveys=model_versions.outdated_surveys(project, key).count(),
        **verdicts,
    )
