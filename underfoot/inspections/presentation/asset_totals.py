"""An asset, or a part of it, in counts and shares: what a report and an asset's page open with."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, Sum, Value
from django.utils import timezone

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.models import (
    Asset,
    Rating,
    Segment,
    State,
    Status,
)
from underfoot.inspections.models.assets import HAS_ONLY_POSSIBLE
from underfoot.inspections.presentation.gaps import (
    chief_reasons,
    unplaced_lines,
    unplaced_photos,
)
from underfoot.inspections.presentation.rows import (
    CLOSED,
    INVENTORY,
    NEEDING_WORK,
    OPEN,
    UNSEEN,
    photos,
    segments,
    source_files,
    spans,
)
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.rating.coverage import between_segments
from underfoot.inspections.rating.summaries import segment_size
from underfoot.inspections.rating.tallies import total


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
    reasons: list[str]  # for which the most line could not be assessed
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
        unplaced=unplaced_lines(asset).count(),
        unplaced_photos=unplaced_photos(asset).count(),
        unsearched_photos=photos(asset).exclude(not_assessed="").count(),
        unread=source_files(asset).exclude(error="").count(),
        reasons=chief_reasons(asset, part, 2),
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
