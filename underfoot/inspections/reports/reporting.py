"""Asks for a report, which a worker then issues."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from underfoot.errors import InputError
from underfoot.geo.alignment import Alignment
from underfoot.geo.datums import parse_crs
from underfoot.geo.files.crs import is_on_earth
from underfoot.geo.segments import segment_between
from underfoot.inspections.accounts import audit
from underfoot.inspections.accounts.language import of_user
from underfoot.inspections.jobs import leases
from underfoot.inspections.models import Asset, Report, Segment
from underfoot.inspections.presentation import decks
from underfoot.inspections.reports.layer_rows import checked_step
from underfoot.inspections.shapes import alignment_of
from underfoot.languages import catalogues

WITH_A_CRS = ("geojson", "gpkg", "dxf")
MOST_SLICES, DEEPEST_SLICE_M = 24, 10_000


@transaction.atomic
def request_report(
    asset: Asset,
    user: User,
    format: str,
    *,
    start: str = "",
    end: str = "",
    segment: Segment | None = None,
    crs: str = "",
    step_m: float | None = None,
    language: str = "",
    slice_depths_m: Sequence[Sequence[float]] | None = None,
) -> Report:
    """Queue a report of the whole asset, of a range between chainages in its notation, or of one segment."""
    if format not in Report.Format.values:
        raise InputError("A report's format is one of {}.", ", ".join(Report.Format.values))
    if format == Report.Format.BARS_CSV and not decks.surveys_of(asset):
        raise InputError("{} has no bar picks. Run a survey with “Deterioration of a deck or slab”.", asset.name)
    if segment and (start or end):
        raise InputError("Give a range or a segment, not both.")
    report = Report(asset=asset, requested_by=user, format=format, crs=_checked_crs(crs, format) if crs else "")
    if language and language not in catalogues.NAMES:
        raise InputError("A report's language is one of {}.", ", ".join(catalogues.NAMES))
    if format in Report.ON_PAPER:
        report.language = language or of_user(user)
    if slice_depths_m is not None:
        report.slice_depths_m = _checked_depths(slice_depths_m, format)
    if format == Report.Format.LAYERS_CSV:
        report.step_m = checked_step(asset, step_m)
    elif step_m is not None:
        raise InputError("A step can be chosen only for a CSV of layers.")
    if segment:
        if segment.asset_id != asset.pk:
            raise InputError("That segment is not of {}.", asset.name)
        report.scope = report.segment_name = segment.name
        report.along_from_m, report.along_to_m = segment.along_from_m, segment.along_to_m
    elif start or end:
        _limit(report, alignment_of(asset), start, end)
    report.save()
    audit.record(
        "report.requested", asset, by=user, report=report.pk, format=format, of=report.scope or "the whole asset"
    )
    leases.announce(report)
    return report


def _limit(report: Report, alignment: Alignment, start: str, end: str) -> None:
    """An end that is left out is the asset's own. Where a chainage occurs twice, the range takes in both places."""
    ends_m = []
    for text, otherwise_m in ((start, 0.0), (end, alignment.length_m)):
        chainage_m = alignment.parse(text) if text else None
        ends_m += (
            [otherwise_m]
            if chainage_m is None
            else alignment.distances_of(chainage_m) or [alignment.distance_of(chainage_m)]
        )
    from_m, to_m = max(min(ends_m), 0.0), min(max(ends_m), alignment.length_m)
    if to_m <= from_m:
        first, last = (alignment.format(alignment.chainage_at(at_m)) for at_m in (0, alignment.length_m))
        raise InputError("That range holds none of {}, which runs from {} to {}.", report.asset.name, first, last)
    report.along_from_m, report.along_to_m = from_m, to_m
    report.scope = segment_between(alignment, from_m, to_m).name


def _checked_depths(ranges_m: Sequence[Sequence[float]], format: str) -> list[list[float]]:
    """Each is one depth, or a top and a bottom."""
    if format != Report.Format.PDF:
        raise InputError("Depth slices can be chosen only for a PDF.")
    if len(ranges_m) > MOST_SLICES:
        raise InputError("A report holds up to {} depth slices.", MOST_SLICES)
    if not all(len(ends) in (1, 2) and all(0 <= end <= DEEPEST_SLICE_M for end in ends) for ends in ranges_m):
        raise InputError("A depth slice is one depth below the surface, or a top and a bottom.")
    return sorted([min(ends), max(ends)] for ends in ranges_m)


def _checked_crs(text: str, format: str) -> str:
    if format not in WITH_A_CRS:
        raise InputError("A coordinate system can be chosen only for {}.", ", ".join(WITH_A_CRS))
    if not is_on_earth(crs := parse_crs(text)):
        raise InputError("{} is not a horizontal coordinate system.", crs.name)
    return crs.to_string()
