"""Keeps count of each asset's defects, so that no page has to."""

from collections.abc import Iterable

from django.db.models import Count, F, Q, QuerySet, Sum

from underfoot.inspections.models import Asset, Defect
from underfoot.inspections.models.tallies import Tally

BLOCK = 4096
_ALIKE = ("label", "state", "rating", "last_change", "last_seen_on", "due_on", "is_inventory", "is_possible")


def recount(asset_id: int, numbers: Iterable[int] | None = None) -> None:
    """Recount the defects of these numbers, or all, once they have changed. Call with the asset locked."""
    stale, defects = Tally.objects.filter(asset=asset_id), Defect.objects.current().filter(asset=asset_id)
    if numbers is not None:
        if not (blocks := sorted({number // BLOCK for number in numbers})):
            return
        spans = (Q(number__gte=block * BLOCK, number__lt=(block + 1) * BLOCK) for block in blocks)
        stale, defects = stale.filter(block__in=blocks), defects.filter(Q(*spans, _connector=Q.OR))
    stale.delete()
    alike = defects.order_by().values(*_ALIKE, block=F("number") / BLOCK, is_in_a_segment=Q(segment__isnull=False))
    Tally.objects.bulk_create(Tally(asset_id=asset_id, **row) for row in alike.annotate(count=Count("id")))


def total(tallies: QuerySet) -> int:
    return tallies.aggregate(total=Sum("count", default=0))["total"]


def labels(asset: Asset) -> list[str]:
    return list(asset.tallies.order_by("label").values_list("label", flat=True).distinct())
