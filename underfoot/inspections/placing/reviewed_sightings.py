"""What a project's reviewers have made of earlier flights, against which a new flight's suspects are compared."""

from underfoot.inspections.models import Finding, Review, State, Survey
from underfoot.inspections.models.verdicts import Reason
from underfoot.pipeline.photos.doubts import Reviewed
from underfoot.pipeline.photos.projection import Spot

LATEST = 5000
# A puddle of rain looks just like a leak, and a duplicate is a hazard.
_IGNORED_REASONS = (Reason.WATER, Reason.DUPLICATE)


def reviewed_before(survey: Survey) -> list[Reviewed]:
    """The verdicts that still stand of those given before its latest run. A later one never lowers what it reported."""
    if not (run := survey.runs.order_by("id").last()):
        return []
    verdicts = Review.objects.filter(defect__asset__project=survey.asset.project_id, created_at__lt=run.created_at)
    findings = (
        Finding.objects.filter(
            photo__isnull=False, version__in=verdicts.exclude(reason__in=_IGNORED_REASONS).values("pk")
        )
        .exclude(survey=survey)
        .exclude(appearance="")
        .exclude(state=State.UNREVIEWED)
        .order_by("-version")
    )
    return [
        Reviewed(appearance, state == State.REJECTED, Spot(at.x, at.y, placed_by=placed_by) if at else Spot())
        for appearance, state, at, placed_by in findings.values_list("appearance", "state", "geometry", "placed_by")[
            :LATEST
        ]
    ]
