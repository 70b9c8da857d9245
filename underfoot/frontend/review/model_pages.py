"""A project's models, and each candidate beside the model that it was compared with."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext

from underfoot.analyses.registry import SEARCHES
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.frontend.review.model_forms import (
    CompareAgain,
    DiscardModel,
    Import,
    Promote,
    RerunOutdated,
    RollBack,
    Train,
)
from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections import model_versions
from underfoot.inspections.jobs import health
from underfoot.inspections.learning import candidates, comparison_text, overview
from underfoot.inspections.models import Project, Survey
from underfoot.inspections.models.learning import Candidate


@about(Project)
def models(request: HttpRequest, project: Project) -> HttpResponse:
    page = paged(request, project.candidates.select_related("requested_by", "model", "baseline"))
    chosen = Survey.objects.filter(asset__project=project).order_by().values_list("detectors", flat=True).distinct()
    used = {key for keys in chosen for key in keys} | set(project.candidates.values_list("detector", flat=True))
    statuses = [overview.detector_status(project, key) for key in CATALOGUE if key in used]
    in_use = [status.model for status in statuses]
    for one in page:
        one.title, one.is_in_use = SEARCHES[one.detector].title, one.model in in_use
        one.verdict = one.comparison and comparison_text.title(one.comparison)
    return show(
        request,
        "review/models",
        project,
        [Train, Import, RollBack, RerunOutdated],
        project=project,
        statuses=statuses,
        page=page,
        live=not all(one.is_finished for one in page),
        no_trainer="" if candidates.can_train() else candidates.NO_TRAINER,
    )


@about(Candidate)
def candidate(request: HttpRequest, candidate: Candidate) -> HttpResponse:
    current, comparison = model_versions.current_model(candidate.project, candidate.detector), candidate.comparison
    is_served = candidate.is_finished or health.is_served(candidate.queue)
    return show(
        request,
        "review/candidate",
        candidate,
        [Promote, CompareAgain, DiscardModel],
        project=candidate.project,
        candidate=candidate,
        title=SEARCHES[candidate.detector].title,
        current=current,
        is_better=model_versions.is_shown_better(candidate, current),
        summary=comparison_text.summary(candidate),
        table=comparison_text.table(candidate),
        sample=comparison and comparison_text.sample_in_words(comparison["sample"], candidate.detector),
        no_worker="" if is_served else gettext("No worker is running.") if candidate.model else candidates.NO_TRAINER,
    )
