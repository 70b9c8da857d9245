"""What is not known of an asset: unread files, what has no position, and ground that was not assessed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext, ngettext

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import (
    Asset,
    RadarLine,
    Segment,
    SourceFile,
    Status,
)
from underfoot.inspections.presentation.rows import (
    lines,
    photos,
    segments,
    source_files,
)
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.rating.coverage import between_segments
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import about, phrase

_UNKNOWN_LENGTH_M = 10.0  # at which a stretch of a line with no distances is ranked
_UNDER_WAY = phrase("Its analysis has not finished.")
_UNFINISHED: dict[Any, str] = {
    Status.DRAFT: phrase("It is a draft, not yet started."),
    Status.CANCELLED: phrase("It was cancelled."),
}


@dataclass(frozen=True)
class Gap:
    """Ground of which nothing can be said."""

    kind: str
    where: str
    reason: str


def gaps_of_asset(asset: Asset, part: ReportScope = WHOLE) -> Iterator[Gap]:
    """What could not be read, then what could not be assessed, then what was never surveyed.

    What has no position may lie in any part of the asset, so it is listed for every part.
    """
    for survey in asset.surveys.exclude(status=Status.DONE):
        if survey.lines.exists() or not survey.files.exclude(error="").exists():  # Else its files say it all.
            yield Gap(gettext("Not analysed"), survey.name, survey.error or _UNFINISHED.get(survey.status, _UNDER_WAY))
    for file in source_files(asset).exclude(error=""):
        yield Gap(gettext("Could not be read"), f"{file.name}\n{file.survey}", f"{file.name}: {file.error}")
    for line in unplaced_lines(asset).select_related("survey").only("name", "channel", "survey__name"):
        yield Gap(
            gettext("No position"), f"{line}\n{line.survey}", gettext("It was searched, but where it ran is not known.")
        )
    yield from _photo_gaps(asset)
    for line, stretch in unassessed_stretches(asset, part):
        yield Gap(gettext("Could not be assessed"), stretch_place(line, stretch), stretch_reason(stretch))
    pieces = segments(asset, part).defer("geometry")
    for missed, run in groupby(pieces.iterator(), lambda one: one.assessment == Segment.Assessment.NOT_SURVEYED):
        if missed:
            yield Gap(
                gettext("Not surveyed"),
                _run_place(asset, list(run)),
                gettext("No positioned radar line or photo covers this."),
            )
    for gap in between_segments(asset, part.from_m, part.to_m):
        yield Gap(
            gettext("In no segment"),
            wording.stretch(gap.name),
            gettext("No rating speaks for it, and {share} was assessed.").format(share=wording.share(gap.coverage)),
        )
    for segment in pieces.filter(assessment=Segment.Assessment.PARTIAL).iterator():
        surveyed, assessed = wording.share(segment.surveyed), wording.share(segment.coverage)
        yield Gap(
            gettext("Partly assessed"),
            wording.stretch(segment.name),
            gettext("{surveyed} was surveyed, and {assessed} assessed.").format(surveyed=surveyed, assessed=assessed),
        )


def _photo_gaps(asset: Asset) -> Iterator[Gap]:
    """One row for all the photos of a survey that have the same reason."""
    unknown = gettext("Searched, but the ground that it shows is not known, so it adds no coverage.")
    for kind, some in (
        (gettext("No position"), unplaced_photos(asset)),
        (gettext("Not searched"), photos(asset).exclude(not_assessed="")),
    ):
        listed = some.order_by("survey", "not_assessed", "id").values_list("survey__name", "not_assessed", "name")
        for (survey, reason), group in groupby(listed, lambda row: row[:2]):
            first, *rest = (row[2] for row in group)
            named = (
                ngettext("{first} and {count:,} other photo", "{first} and {count:,} other photos", len(rest)).format(
                    first=first, count=len(rest)
                )
                if rest
                else first
            )
            yield Gap(kind, f"{named}\n{survey}", wording.sentence(reason) or unknown)


def unassessed_stretches(asset: Asset, part: ReportScope) -> Iterator[tuple[RadarLine, dict]]:
    """The stretches of lines that could not be assessed."""
    alignment = alignment_of(asset) if part.title and asset.is_linear else None
    for line in lines(asset).exclude(not_assessed=[]).only("name", "channel", "not_assessed").iterator():
        for stretch in line.not_assessed:
            labels = stretch["chainage_from"], stretch["chainage_to"]
            ends_m = [alignment.distances_of(alignment.parse(text)) for text in labels if alignment and text]
            if len(ends_m) < 2 or not all(ends_m) or part.overlaps(min(map(min, ends_m)), max(map(max, ends_m))):
                yield line, stretch


def chief_reasons(asset: Asset, part: ReportScope, count: int) -> list[str]:
    """Those for which the most line could not be assessed. Many specks must not hide one long stretch."""
    by_reason: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for _, stretch in unassessed_stretches(asset, part):
        length_m = _UNKNOWN_LENGTH_M if stretch["start_m"] is None else abs(stretch["end_m"] - stretch["start_m"])
        by_reason[wording.clause(stretch["reason"])][stretch["detector"]] += length_m
    longest = sorted(by_reason, key=lambda reason: -max(by_reason[reason].values()))[:count]
    return [_with_titles(by_reason[reason], reason) for reason in longest]


def _with_titles(detectors: Iterable[str], reason: str) -> str:
    titles = "; ".join(str(SEARCHES[key].title) for key in detectors)
    return gettext("{title}: {reason}").format(title=titles, reason=reason)


def other_warnings(warnings: Sequence[str], failed: Sequence[SourceFile]) -> list[str]:
    """Those that do not repeat the error of one of these files, or of a file inside one."""
    errors = {about(file.name, file.error, template) for file in failed for template in ("{}: {}", "{}/{}")}
    return [text for text in warnings if text not in errors]


def stretch_reason(stretch: dict) -> str:
    return _with_titles([stretch["detector"]], wording.clause(stretch["reason"]))


def stretch_place(line: RadarLine, stretch: dict) -> str:
    if stretch["chainage_from"]:
        return gettext("{start} to {end} on {line}").format(
            start=stretch["chainage_from"], end=stretch["chainage_to"], line=line
        )
    if stretch["start_m"] is not None:
        return gettext("{start} to {end} along {line}").format(
            start=wording.metres(stretch["start_m"]), end=wording.metres(stretch["end_m"]), line=line
        )
    return gettext("Traces {first:,} to {last:,} of {line}").format(
        first=stretch["first_trace"], last=stretch["last_trace"], line=line
    )


def _run_place(asset: Asset, run: list[Segment]) -> str:
    if not asset.is_linear:
        names = ", ".join(cell.name for cell in run)
        return gettext("Cells {names}").format(names=names) if run[1:] else gettext("Cell {names}").format(names=names)
    length = wording.metres(sum(segment.length_m or 0 for segment in run))
    return gettext("{start} to {end} ({length})").format(
        start=wording.chainage(asset, run[0].start_m), end=wording.chainage(asset, run[-1].end_m), length=length
    )


def unplaced_lines(asset: Asset) -> QuerySet:
    return lines(asset).filter(is_placed=False, survey__status=Status.DONE)


def unplaced_photos(asset: Asset) -> QuerySet:
    return photos(asset).filter(assessed=None, not_assessed="", survey__status=Status.DONE)
