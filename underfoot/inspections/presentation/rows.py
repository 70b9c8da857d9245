"""The rows behind every table. Ratings, coverage and positions are stored, so nothing here works them out again."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import ngettext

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
from underfoot.inspections.models.assets import SEVERITY, WORST_SEGMENTS
from underfoot.inspections.models.findings import DETECTED, IN_PLACE, IS_CLOSED, IS_RATED, WORST_FIRST
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.rating.work_lengths import WorkLength, work_lengths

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
    return found.select_related(*_BULKY, "assignee").defer(*bulky).prefetch_related("best_finding__model")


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
    pieces = set(urgent_segments(asset, part).values_list("pk", flat=True))
    return [
        length
        for length in work_lengths(asset)
        if any(one.pk in inside for one in length.defects) or any(one.pk in pieces for one in length.segments)
    ]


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
    current = Span.objects.filter(survey__asset=asset, is_superseded=False).select_related("assignee")
    return part.crossed_by(current).order_by(SEVERITY, "id")


def source_files(asset: Asset) -> QuerySet:
    files = SourceFile.objects.filter(survey__in=surveys(asset)).select_related("survey")
    return files.only("name", "size_bytes", "sha256", "error", "survey__name").order_by("survey_id", "name")


def models(asset: Asset) -> QuerySet:
    ran = RunItem.objects.filter(run__survey__asset=asset, status=Status.DONE)
    return ModelVersion.objects.filter(pk__in=ran.values("model")).order_by("detector", "id")


def is_simulated(asset: Asset) -> bool:
    return surveys(asset).filter(is_simulated=True).exists()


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
