"""A wrong position can make one defect of two things. Once they are parted, a rejection is of only one of them."""

from itertools import groupby

from django.db.models import Count, QuerySet

from underfoot.inspections.models import Asset, Finding, Review, State
from underfoot.inspections.placing.recompute import place_findings

# A split or an undoing also records "rejected", but only because the defect already was.
_JUDGEMENTS = (Review.Kind.VERDICT, Review.Kind.CLASS, Review.Kind.CHECK)


def take_back_rejections(moved: QuerySet, asset: Asset) -> None:
    """Unreject findings that are no longer one defect with the latest clear sighting, which the reviewer saw.

    Call with the asset locked, after placing the findings that have moved.
    """
    ties = Review.findings.through.objects
    rejections = ties.filter(finding__in=moved.filter(version__gt=0), review__verdict=State.REJECTED)
    rejections = rejections.filter(review__kind__in=_JUDGEMENTS).values("review")
    spread = {"defects": Count("finding__defect", distinct=True), "surveys": Count("finding__survey", distinct=True)}
    parted = ties.filter(review__in=rejections).values("review").annotate(**spread).filter(defects__gt=1, surveys__gt=1)
    rows = ties.filter(review__in=[row["review"] for row in parted]).select_related("review", "finding__survey")
    strays = []
    for review, some in groupby(rows.order_by("review_id"), lambda tie: tie.review):
        findings = [tie.finding for tie in some]
        shown = max(findings, key=lambda one: (not one.is_unsupported, one.survey.order)).survey_id
        kept = {one.defect_id for one in findings if one.survey_id == shown}
        for one in findings:
            if one.defect_id not in kept and one.state == State.REJECTED and one.version == review.pk:
                before = review.before.get(str(one.pk), {})
                Finding.objects.filter(pk=one.pk).update(**{"state": State.UNREVIEWED} | before)
                strays.append(one)
    if strays:
        place_findings(strays, asset)
