"""The rows behind every table. Ratings, coverage and positions are stored, so nothing here works them out again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum, Value
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import (
    Asset,
    Defect,
    FieldCheck,
    LinkedLine,
    ModelVersion,
    Photo,
    RadarLine,
    Rating,
    RunItem,
    Segment,
    SourceFile,
    Span,
    State,
    Status,
)
from underfoot.inspections.models.assets import HAS_ONLY_POSSIBLE, SEVERITY, WORST_SEGMENTS
from underfoot.inspections.models.findings import DETECTED, IN_PLACE, IS_CLOSED, IS_RATED, WORST_FIRST
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.rating.coverage import between_segments
from underfoot.inspections.rating.summaries import segment_size
from underfoot.inspections.rating.tallies import total
from underfoot.inspections.rating.work_lengths import WorkLength, work_lengths
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import about, phrase

NEEDING_WORK: tuple[Any, ...] = (Rating.ACT_NOW, Rating.VERIFY, Rating.PLAN, Rating.MONITOR)
# Every defect that is reported is one of these three.
OPEN = IS_RATED
CLOSED = IS_CLOSED
INVENTORY = ~OPEN & ~CLOSED & Q(is_possible=False)
UNSEEN = Q(is_possible=True, state=State.UNREVIEWED)  # possible findings that nobody has looked at
# Segments of which there is nothing to say but that no survey has been there.
UNVISITED = Q(
    assessment=Segment.Assessment.NOT_SURVEYED, rating=Rating.NOT_ASSESSED, inventory_count=0, possible_count=0
)
_BULKY = {
    "best_finding__line": "track surveyed_cover assessed_cover assessed_paths marks not_assessed positioning",
    "best_finding__photo": "read search searched footprint assessed",
    "best_finding__survey": "covers warnings read_warnings statistics positioning",
    "structure": "geometry",
    "segment": "geometry",
}


def segments(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return asset.segments.filter(part.segments)


def segments_in_runs(asset: Asset, part: ReportScope = WHOLE) -> Iterator[Segment]:
    """Along a centre-line, neighbours that no survey has visited are given as one, with a name for them all."""
    pieces = segments(asset, part).defer("geometry").annotate(is_unvisited=UNVISITED).iterator(2000)
    for is_unvisited, group in groupby(pieces, lambda one: asset.is_linear and one.is_unvisited):
        if not is_unvisited:
            yield from group
            continue
        first, *rest = group
        if rest:
            ends = (wording.chainage(asset, at_m) for at_m in (first.start_m, rest[-1].end_m))
            first.name = "\n".join(
                [
                    wording.from_to(*ends),
                    ngettext("{count:,} segment", "{count:,} segments", len(rest) + 1).format(count=len(rest) + 1),
                ]
            )
        yield first


def defects(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    """The reported defects, in the order met on the ground, with those of no position last."""
    return with_possible(asset, part).filter(is_possible=False)


def with_possible(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return with_sources(asset.defects.current().filter(part.defects)).order_by(*IN_PLACE)


def with_sources(found: QuerySet) -> QuerySet:
    """Defects, with the records that their values name."""
    bulky = [f"{record}__{name}" for record, names in _BULKY.items() for name in names.split()]
    return found.select_related(*_BULKY).defer(*bulky).prefetch_related("best_finding__model")


def listed_defects(asset: Asset) -> QuerySet:
    """The defects with the possible ones, and with no more of other records than their table shows."""
    own = [field.name for field in Defect._meta.concrete_fields if field.name not in ("extent", "missed_by")]
    of_finding = (*DETECTED, "position_m", "line__name", "line__channel", "photo__name")
    found = asset.defects.current().select_related("best_finding__line", "best_finding__photo", "structure")
    return found.only(*own, "structure__name", *(f"best_finding__{name}" for name in of_finding)).order_by(*IN_PLACE)


def worst_first(found: QuerySet) -> QuerySet:
    """Defects by rating, then inventory, then possible findings, then what was rejected or repaired."""
    return found.order_by(*WORST_FIRST)


def urgent_segments(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return segments(asset, part).filter(rating__in=NEEDING_WORK).order_by(*WORST_SEGMENTS)


def work(asset: Asset, part: ReportScope = WHOLE) -> list[WorkLength]:
    """Whole, and with their priority on the whole asset, even where they run on beyond the part."""
    inside = set(asset.defects.filter(OPEN, part.defects).values_list("pk", flat=True))
    return [length for length in work_lengths(asset) if any(defect.pk in inside for defect in length.defects)]


def field_checks(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return FieldCheck.objects.filter(finding__defect__in=asset.defects.current().filter(part.defects))


def surveys(asset: Asset) -> QuerySet:
    """The surveys, less the drafts."""
    return asset.surveys.started()


def lines(asset: Asset) -> QuerySet:
    return RadarLine.objects.filter(survey__in=surveys(asset))


def photos(asset: Asset) -> QuerySet:
    return Photo.objects.filter(survey__in=surveys(asset))


def linked_lines(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return part.crossed_by(LinkedLine.objects.filter(survey__asset=asset, is_superseded=False))


def utility_runs(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return part.crossed_by(asset.utility_runs.on_plan())


def spans(asset: Asset, part: ReportScope = WHOLE) -> QuerySet:
    return part.crossed_by(Span.objects.filter(survey__asset=asset, is_superseded=False)).order_by(SEVERITY, "id")


def source_files(asset: Asset) -> QuerySet:
    files = SourceFile.objects.filter(survey__in=surveys(asset)).select_related("survey")
    return files.only("name", "size_bytes", "sha256", "error", "survey__name").order_by("survey_id", "name")


def models(asset: Asset) -> QuerySet:
    ran = RunItem.objects.filter(run__survey__asset=asset, status=Status.DONE)
    return ModelVersion.objects.filter(pk__in=ran.values("model")).order_by("detector", "id")


def _unplaced(asset: Asset) -> QuerySet:
    return lines(asset).filter(is_placed=False, survey__status=Status.DONE)


def _unplaced_photos(asset: Asset) -> QuerySet:
    return photos(asset).filter(assessed=None, not_assessed="", survey__status=Status.DONE)


def is_simulated(asset: Asset) -> bool:
    return surveys(asset).filter(is_simulated=True).exists()


@dataclass(frozen=True)
class Summary:
    title: str  # of the part; blank for the whole asset
    segments: dict[Any, int]  # by rating, worst first
    unassessed: int  # of those, whatever a defect in them makes their rating
    between_m: float  # of centre-line that a table of segments leaves out
    coverage: float  # 0 to 1, of that too
    affected_m: float
    defects: int  # that are open
    unreviewed: int  # of those defects
    overdue: int  # likewise
    changes: dict[Any, int]  # likewise, by what the last survey made of them; empty until there are two surveys
    spans: int  # that are shallow or were not detected
    inventory: int
    possible: int  # that nobody has looked at
    only_possible: int  # of the segments with no finding, those that hold some
    rejected: int
    repaired: int
    unsegmented: int  # defects and inventory that lie in no segment, so that no rating shows them, and may lie here
    unsegmented_urgent: int  # of those, rated act now
    unread: int  # files
    unplaced: int  # radar lines
    unplaced_photos: int
    unsearched_photos: int  # in whole or in part
    reasons: list[str]  # the commonest for which stretches of lines could not be assessed
    not_sought: list[str]  # titles of the asset's usual detectors that no survey ran

    @property
    def has_ground(self) -> bool:
        return bool(self.between_m) or any(self.segments.values())

    @property
    def categories(self) -> dict[Any, int]:
        """The segments as they are shown: "no finding" is not said of those that hold possible findings."""
        apart = {"possible": self.only_possible} if self.only_possible else {}
        clear = {Rating.NO_FINDING: self.segments[Rating.NO_FINDING] - self.only_possible}
        return {rating: self.segments[rating] for rating in NEEDING_WORK} | apart | self.segments | clear


def summary(asset: Asset, part: ReportScope = WHOLE) -> Summary:
    pieces = segments(asset, part).order_by()
    found = asset.defects.current().filter(part.defects).annotate(count=Value(1)) if part.title else asset.tallies.all()
    unsegmented = asset.tallies.filter(is_in_a_segment=False, is_possible=False)
    between = between_segments(asset, part.from_m, part.to_m)
    between_m = sum(gap.length_m for gap in between)
    if part.title and asset.is_linear and asset.segment_table:  # Those in the gaps of other ranges are not its own.
        here = part.defects | Q(along_from_m=None)
        unsegmented = asset.defects.reported().filter(here, segment=None).annotate(count=Value(1))
    by_rating = dict(pieces.values_list("rating").annotate(Count("id")))
    size = segment_size(asset)
    sums = pieces.aggregate(
        assessed=Sum(F("coverage") * size, default=0),
        whole=Sum(size, default=0),
        hit_m=Sum("affected_m", default=0),
        only_possible=Count("id", filter=HAS_ONLY_POSSIBLE),
        unassessed=Count("id", filter=~Q(assessment=Segment.Assessment.ASSESSED)),
    )
    done = list(asset.surveys.filter(status=Status.DONE).values_list("detectors", flat=True))
    ran = {key for keys in done for key in keys}
    reasons = Counter(_reason(stretch) for _, stretch in _stretches(asset, part))
    return Summary(
        segments={rating: by_rating.get(rating, 0) for rating in Rating.values},
        title=part.title,
        unassessed=sums["unassessed"],
        between_m=between_m,
        coverage=round(
            (sums["assessed"] + sum(gap.length_m * gap.coverage for gap in between)) / (sums["whole"] + between_m or 1),
            6,
        ),
        affected_m=sums["hit_m"],
        only_possible=sums["only_possible"],
        changes=dict(found.filter(OPEN).order_by().values_list("change").annotate(Sum("count"))) if done[1:] else {},
        unsegmented=total(unsegmented.filter(~CLOSED)),
        unsegmented_urgent=total(unsegmented.filter(rating=Rating.ACT_NOW)),
        unplaced=_unplaced(asset).count(),
        unplaced_photos=_unplaced_photos(asset).count(),
        unsearched_photos=photos(asset).exclude(not_assessed="").count(),
        unread=source_files(asset).exclude(error="").count(),
        reasons=[reason for reason, _ in reasons.most_common(2)],
        not_sought=[
            one.title for key, one in SEARCHES.items() if ran and asset.kind in one.asset_kinds and key not in ran
        ],
        spans=spans(asset, part).filter(OPEN).count(),
        **found.aggregate(
            defects=Sum("count", default=0, filter=OPEN),
            unreviewed=Sum("count", default=0, filter=OPEN & Q(state=State.UNREVIEWED)),
            overdue=Sum("count", default=0, filter=OPEN & Q(due_on__lt=timezone.localdate())),
            inventory=Sum("count", default=0, filter=INVENTORY),
            possible=Sum("count", default=0, filter=UNSEEN),
            rejected=Sum("count", default=0, filter=Q(state=State.REJECTED, is_possible=False)),
            repaired=Sum("count", default=0, filter=Q(state=State.REPAIRED)),
        ),
    )


@dataclass(frozen=True)
class Gap:
    """Ground of which nothing can be said."""

    kind: str
    where: str
    reason: str


def gaps(asset: Asset, part: ReportScope = WHOLE) -> Iterator[Gap]:
    """What could not be read, then what could not be assessed, then what was never surveyed.

    What has no position may lie in any part of the asset, so it is listed for every part.
    """
    for survey in asset.surveys.exclude(status=Status.DONE):
        if survey.lines.exists() or not survey.files.exclude(error="").exists():  # Else its files say it all.
            yield Gap(gettext("Not analysed"), survey.name, survey.error or _UNFINISHED.get(survey.status, _UNDER_WAY))
    for file in source_files(asset).exclude(error=""):
        yield Gap(gettext("Could not be read"), f"{file.name}\n{file.survey}", f"{file.name}: {file.error}")
    for line in _unplaced(asset).select_related("survey").only("name", "channel", "survey__name"):
        yield Gap(
            gettext("No position"), f"{line}\n{line.survey}", gettext("It was searched, but where it ran is not known.")
        )
    yield from _photo_gaps(asset)
    for line, stretch in _stretches(asset, part):
        yield Gap(gettext("Could not be assessed"), stretch_place(line, stretch), _reason(stretch))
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


_UNDER_WAY = phrase("Its analysis has not finished.")
_UNFINISHED: dict[Any, str] = {
    Status.DRAFT: phrase("It is a draft, not yet started."),
    Status.CANCELLED: phrase("It was cancelled."),
}


def _photo_gaps(asset: Asset) -> Iterator[Gap]:
    """One row for all the photos of a survey that have the same reason."""
    unknown = gettext("Searched, but the ground that it shows is not known, so it adds no coverage.")
    for kind, some in (
        (gettext("No position"), _unplaced_photos(asset)),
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


def _stretches(asset: Asset, part: ReportScope) -> Iterator[tuple[RadarLine, dict]]:
    """The stretches of lines that could not be assessed."""
    alignment = alignment_of(asset) if part.title and asset.is_linear else None
    for line in lines(asset).exclude(not_assessed=[]).only("name", "channel", "not_assessed").iterator():
        for stretch in line.not_assessed:
            labels = stretch["chainage_from"], stretch["chainage_to"]
            ends_m = [alignment.distances_of(alignment.parse(text)) for text in labels if alignment and text]
            if len(ends_m) < 2 or not all(ends_m) or part.overlaps(min(map(min, ends_m)), max(map(max, ends_m))):
                yield line, stretch


def other_warnings(warnings: Sequence[str], failed: Sequence[SourceFile]) -> list[str]:
    """Those that do not repeat the error of one of these files, or of a file inside one."""
    errors = {about(file.name, file.error, template) for file in failed for template in ("{}: {}", "{}/{}")}
    return [text for text in warnings if text not in errors]


def _reason(stretch: dict) -> str:
    return gettext("{title}: {reason}").format(
        title=SEARCHES[stretch["detector"]].title, reason=wording.clause(stretch["reason"])
    )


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


def statistics(asset: Asset) -> list[dict]:
    """Spacing and cover of each survey's linked lines, for each direction in which they run."""
    return [
        family | {"label": label, "survey": survey.name, "on_centreline": asset.is_linear}
        for survey in asset.surveys.order_by("id")
        for label, families in survey.statistics.items()
        for family in families
    ]


def within(segment: Segment) -> Q:
    """Defects with their middle in a segment, and bodies that reach into it."""
    if segment.length_m is None:
        return Q(segment=segment) | Q(cells_m__has_key=str(segment.pk))
    earliest_m = segment.along_from_m - segment.asset.longest_m - 1
    reaching = Q(along_from_m__lt=segment.along_to_m, along_to_m__gt=segment.along_from_m)
    return Q(along_from_m__range=(earliest_m, segment.along_to_m + 1)) & (Q(segment=segment) | reaching)
