"""Before a survey is deleted, what people recorded on it passes to another sighting of the same defect."""

from collections.abc import Sequence
from contextlib import suppress

from django.db.models import Exists, OuterRef, Q, QuerySet

from underfoot.inspections import storage
from underfoot.inspections.models import Asset, Defect, FieldCheck, Finding, KnownDepth, Review, Survey
from underfoot.inspections.placing.recompute import place_findings


def findings_seen_elsewhere(survey: Survey) -> QuerySet:
    """A survey's findings whose defects another survey has seen too."""
    return survey.findings.filter(Exists(Finding.objects.filter(defect=OuterRef("defect")).exclude(survey=survey)))


def transfer_records(survey: Survey, asset: Asset) -> None:
    """Move reviews, checks and known depths to other surveys' findings. Call with the asset locked."""
    recorded = findings_seen_elsewhere(survey).filter(Q(version__gt=0) | Q(known_depths__isnull=False))
    judged: list[Finding] = []
    for defect in Defect.objects.filter(pk__in=recorded.values("defect")):
        going = survey.findings.filter(defect=defect)
        staying = defect.findings.exclude(survey=survey).select_related("survey")
        others = sorted(staying, key=lambda one: (one.survey.order, one.score), reverse=True)
        if going.filter(version__gt=0).exists():
            heirs = [one for one in others if one.survey_id == others[0].survey_id]
            _pass_reviews(defect, going, heirs)
            judged += heirs
        for check in FieldCheck.objects.filter(finding__in=going):
            _pass_check(check, others[0])
        for known in KnownDepth.objects.filter(finding__in=going):
            if heir := next((one for one in others if one.true_depth_m == known.depth_m), None):
                known.finding, known.line_id, known.trace = heir, heir.line_id, heir.detection.trace
                known.save()
    if judged:
        place_findings(judged, asset)


def _pass_reviews(defect: Defect, going: QuerySet, heirs: Sequence[Finding]) -> None:
    kept = Review.objects.filter(findings__in=defect.findings.exclude(pk__in=going))
    for review in Review.objects.filter(findings__in=going).exclude(pk__in=kept).distinct():
        review.findings.add(*heirs)
    as_it_stands = {"state": defect.state, "version": defect.version, "repaired_on": defect.repaired_on}
    Finding.objects.filter(pk__in=[one.pk for one in heirs]).update(**as_it_stands)


def _pass_check(check: FieldCheck, heir: Finding) -> None:
    """Move a check to another finding. Its photo is stored with that finding's survey."""
    old_name, check.finding = check.photo_name, heir
    if old_name and check.photo_name:
        with suppress(FileNotFoundError):  # `underfoot check` reports it.
            storage.store(check.photo_name, storage.local(old_name))
    FieldCheck.objects.filter(pk=check.pk).update(finding=heir)
