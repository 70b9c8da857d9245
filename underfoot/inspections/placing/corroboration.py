"""Says which of a survey's weak findings its other lines corroborate. The rest are only possible."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet

from underfoot.analyses.labels import family_of
from underfoot.inspections.models import Asset, Finding, Survey
from underfoot.inspections.placing.measuring import LineSighting
from underfoot.pipeline.lines.corroboration import NEIGHBOUR_M, REACH_M, Agreement, Pick, corroborate

FIELDS = ("lines_agreeing", "is_unsupported")
_BESIDE_M = max(NEIGHBOUR_M, *REACH_M.values())


def is_needed(survey: Survey) -> bool:
    """Whether it has a weak finding, and another line that could corroborate it."""
    return survey.findings.filter(is_weak=True).exists() and survey.lines.count() > 1


def near_weak_findings(asset: Asset, findings: Sequence[Finding]) -> list[Finding]:
    """The findings beside a weak one that lines up with another, so that a verdict on them could matter to it."""
    lined_up = Finding.objects.filter(is_weak=True, lines_agreeing__gt=0).order_by()
    surveys = {pk for pk in {one.survey_id for one in findings} if lined_up.filter(survey=pk).exists()}
    return [one for one in findings if one.survey_id in surveys and _round(one, lined_up, asset).exists()]


def _round(finding: Finding, others: QuerySet, asset: Asset) -> QuerySet:
    alike = others.filter(survey=finding.survey_id, label__in=family_of(finding.label))
    column, reach_m = "x_m" if finding.along_from_m is None else "along_from_m", asset.longest_m + _BESIDE_M
    at_m = getattr(finding, column)
    return alike if at_m is None else alike.filter(**{f"{column}__range": (at_m - reach_m, at_m + reach_m)})


def with_agreements(batches: Iterable[Sequence[LineSighting]]) -> Iterator[Sequence[LineSighting]]:
    """Yield the sightings with their `FIELDS` set. The weak ones come last, since they must wait for every line."""
    picks: list[Pick | None] = []
    weak: dict[int, LineSighting] = {}
    for batch in batches:
        weak |= {len(picks) + index: one for index, one in enumerate(batch) if one.finding.is_weak}
        picks += [one.pick for one in batch]
        yield [_with(one, Agreement()) for one in batch if not one.finding.is_weak]
    if weak:
        agreements = corroborate(picks)
        yield [_with(one, agreements[index]) for index, one in weak.items()]


def fields_of(finding: Finding) -> tuple[int, bool]:
    return finding.lines_agreeing, finding.is_unsupported


def _with(sighting: LineSighting, agreement: Agreement) -> LineSighting:
    finding = sighting.finding
    finding.lines_agreeing, finding.is_unsupported = agreement.lines, finding.is_weak and not agreement.is_corroborated
    return sighting
