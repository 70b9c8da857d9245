"""A page of a long list, at a cost that does not follow the length of the list."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext

MOST_COUNTED = 10_000
MOST_COUNTED_ON_A_PAGE = 2_000  # Someone is waiting for it, and will read no more.


class Listing:
    """A list for a paginator. Without a `total`, it is counted only to `most`, or to the end of the page."""

    def __init__(
        self, records: QuerySet, page: Any, page_size: int, total: int | None = None, most: int | None = None
    ) -> None:
        self.records, self.total = records, total
        last = page_size * int(page) if str(page).isdecimal() and len(str(page)) < 10 else 0
        self.most = max(most or MOST_COUNTED, last)

    @cached_property
    def _ids(self) -> list[int]:
        """The ids in the list's own order, so that counting them reads the index that the page needs anyway."""
        return list(self.records.values_list("pk", flat=True)[: self.most + 1])

    @property
    def _count(self) -> int:
        return len(self._ids) if self.total is None else self.total

    def count(self) -> int:
        """The length of the list, or `most` + 1 if it is longer."""
        return self._count

    @property
    def is_counted(self) -> bool:
        return self.total is not None or self._count <= self.most

    @property
    def told(self) -> str:
        return f"{self._count:,}" if self.is_counted else gettext("over {count:,}").format(count=self.most)

    def __getitem__(self, rows: slice) -> list[Any]:
        """The rows that are passed over are never joined to anything."""
        if self.total == 0:
            return []
        ids = self._ids if self.total is None else self.records.values_list("pk", flat=True)
        order = {pk: index for index, pk in enumerate(ids[rows])}
        return sorted(self.records.filter(pk__in=list(order)).order_by(), key=lambda record: order[record.pk])
