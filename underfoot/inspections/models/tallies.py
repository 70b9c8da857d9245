"""How a defect stands, and how many of an asset's stand alike."""

from typing import Any

from django.db import models
from django.utils.translation import pgettext_lazy

from underfoot.inspections.models.access import ProjectRecord, VisibleQuerySet
from underfoot.inspections.models.assets import Asset
from underfoot.inspections.models.choices import labelled


class Change(models.TextChoices):
    NEW = labelled("new", pgettext_lazy("change", "New"))
    PERSISTING = labelled("persisting", pgettext_lazy("change", "Persisting"))
    GROWN = labelled("grown", pgettext_lazy("change", "Grown"))
    NOT_SEEN_AGAIN = labelled("not_seen_again", pgettext_lazy("change", "Not seen again"))
    NOT_RESURVEYED = labelled("not_resurveyed", pgettext_lazy("change", "Not resurveyed"))
    REPAIRED = labelled("repaired", pgettext_lazy("change", "Repaired"))


class _Change(models.Func):
    """Worked out as it is read. If it were stored, a survey of one metre would change every defect of its asset."""

    output_field = models.CharField(choices=Change)

    def __init__(self) -> None:
        super().__init__("last_change", "last_seen_on", "asset")

    def as_sql(self, compiler: Any, *_: Any, **__: Any) -> tuple[str, list[str]]:
        last, seen_on, asset = (compiler.compile(column)[0] for column in self.source_expressions)
        latest = f"SELECT last_analysed_on FROM {Asset._meta.db_table} latest WHERE latest.id = {asset}"
        sql = f"CASE WHEN {last} NOT IN (%s, %s) AND {seen_on} < ({latest}) THEN %s ELSE {last} END"
        return sql, list(map(str, (Change.REPAIRED, Change.NOT_SEEN_AGAIN, Change.NOT_RESURVEYED)))


class WithChange(models.Manager):
    """Gives each row its `change`, by which it can be filtered too."""

    def get_queryset(self) -> models.QuerySet:
        return super().get_queryset().annotate(change=_Change())


class Tally(ProjectRecord):
    """Counts current defects. Its fields have the names of theirs, so one filter suits both."""

    project_path = "asset__project"

    asset = models.ForeignKey(Asset, models.CASCADE, related_name="tallies", db_index=False)
    block = models.PositiveIntegerField()  # of defects' numbers, so that a review recounts few
    label = models.CharField()
    state = models.CharField()
    rating = models.CharField(blank=True)
    last_change = models.CharField()
    last_seen_on = models.DateField(null=True)
    due_on = models.DateField(null=True)
    is_inventory = models.BooleanField()
    is_possible = models.BooleanField(default=False)
    is_in_a_segment = models.BooleanField()
    count = models.PositiveIntegerField()

    objects = WithChange.from_queryset(VisibleQuerySet)()

    class Meta:
        indexes = [models.Index(fields=["asset", "block"], name="tallies_by_block")]
