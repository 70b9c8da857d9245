"""What would go with a survey if it were deleted."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, Sum
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext, ngettext

from underfoot.inspections.models import Defect, FieldCheck, Finding, Review, State, Survey
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.models.layers import LayerCorrection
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
    layer_corrections: int
    defects_kept: int  # that another survey has seen too

    @property
    def has_human_work(self) -> bool:
        """Whether any work of a reviewer would go. Unlike findings, it does not come back with another upload."""
        return bool(self.reviews or self.field_checks or self.checked_stretches or self.layer_corrections)

    @property
    def summary(self) -> str:
        counts = {
            "files": ngettext("{:,} file", "{:,} files", self.files).format(self.files),
            "findings": ngettext("{:,} finding", "{:,} findings", self.findings).format(self.findings),
            "defects": ngettext("{:,} defect", "{:,} defects", self.defects).format(self.defects),
            "reviews": ngettext("{:,} review", "{:,} reviews", self.reviews).format(self.reviews),
            "checks": ngettext("{:,} field check", "{:,} field checks", self.field_checks).format(self.field_checks),
        }
        if self.confirmed_defects:
            counts["defects"] = gettext("{} ({:,} confirmed)").format(counts["defects"], self.confirmed_defects)
        going = gettext("With it go {files} ({size}), {findings}, {defects}, {reviews} and {checks}.")
        said = [going.format(size=filesizeformat(self.size_bytes), **counts)]
        if self.checked_stretches:
            marked = gettext("So does what was checked for training: {count:,} of its stretches and photos.")
            said.append(marked.format(count=self.checked_stretches))
        if self.layer_corrections:
            corrected = ngettext(
                "{count:,} correction to its layers goes too.",
                "{count:,} corrections to its layers go too.",
                self.layer_corrections,
            )
            said.append(corrected.format(count=self.layer_corrections))
        kept = ngettext(
            "Issued reports stay, and {count:,} defect also seen in another survey.",
            "Issued reports stay, and {count:,} defects also seen in another survey.",
            self.defects_kept,
        )
        said.append(kept.format(count=self.defects_kept) if self.defects_kept else gettext("Issued reports stay."))
        return " ".join(said)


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
        layer_corrections=LayerCorrection.objects.filter(line__survey=survey).count(),
        defects_kept=kept_tally["all"],
    )
