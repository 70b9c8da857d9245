"""What would go with a survey if it were deleted."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, Sum
from django.template.defaultfilters import filesizeformat

from underfoot.inspections.formatting.wording import counted
from underfoot.inspections.models import Defect, FieldCheck, Finding, Review, State, Survey
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.reviewing.record_transfer import findings_seen_elsewhere


@dataclass(frozen=True)
class DeletionPreview:
    files: int
    size_bytes: int
    findings: int
    defects: int  # that no other survey has seen
    confirmed_defects: int  # among those
    reviews: int
    field_checks: int
    checked_stretches: int
    defects_kept: int  # that another survey has seen too

    @property
    def has_human_work(self) -> bool:
        """Whether reviews or checks would go. Unlike findings, they do not come back with another upload."""
        return bool(self.reviews or self.field_checks or self.checked_stretches)

    @property
    def summary(self) -> str:
        confirmed = f" ({self.confirmed_defects:,} confirmed)" if self.confirmed_defects else ""
        kept = f", and {counted(self.defects_kept, 'defect')} also seen in another survey" if self.defects_kept else ""
        marked = f" So does what was checked for training: {self.checked_stretches:,} of its stretches and photos."
        return (
            f"With it go {counted(self.files, 'file')} ({filesizeformat(self.size_bytes)}), "
            f"{counted(self.findings, 'finding')}, {counted(self.defects, 'defect')}{confirmed}, "
            f"{counted(self.reviews, 'review')} and {counted(self.field_checks, 'field check')}."
            f"{marked if self.checked_stretches else ''} Issued reports stay{kept}."
        )


def preview_deletion(survey: Survey) -> DeletionPreview:
    elsewhere = Finding.objects.exclude(survey=survey)
    seen = Defect.objects.reported().filter(asset=survey.asset_id, pk__in=survey.findings.values("defect"))
    shared = Q(pk__in=elsewhere.filter(survey__asset=survey.asset_id).exclude(defect=None).values("defect"))
    kept = seen.filter(shared)
    tallies = {"all": Count("pk"), "confirmed": Count("pk", filter=Q(state=State.CONFIRMED))}
    seen_tally, kept_tally = seen.aggregate(**tallies), kept.aggregate(**tallies)
    reviews = Review.objects.filter(pk__in=Review.objects.filter(findings__survey=survey))
    reviews = reviews.exclude(pk__in=Review.objects.filter(findings__in=findings_seen_elsewhere(survey)))
    return DeletionPreview(
        **survey.files.aggregate(files=Count("pk"), size_bytes=Sum("size_bytes", default=0)),
        findings=survey.findings.exclude(defect=None).exclude(IS_POSSIBLE).count(),
        defects=seen_tally["all"] - kept_tally["all"],
        confirmed_defects=seen_tally["confirmed"] - kept_tally["confirmed"],
        reviews=reviews.exclude(Exists(elsewhere.filter(reviews=OuterRef("pk")))).count(),
        field_checks=FieldCheck.objects.filter(finding__survey=survey)
        .exclude(finding__in=findings_seen_elsewhere(survey))
        .count(),
        checked_stretches=survey.checked_stretches.count(),
        defects_kept=kept_tally["all"],
    )
