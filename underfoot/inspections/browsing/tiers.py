"""Whether a list holds possible findings. Unless it is asked to, it does not."""

from django.db import models
from django.db.models import Q, QuerySet
from django.utils.translation import pgettext_lazy

HELP = "Possible findings are too doubtful to report. They are left out, unless this is `include` or `only`"


class Possible(models.TextChoices):
    EXCLUDE = "exclude", pgettext_lazy("filter", "Left out")
    INCLUDE = "include", pgettext_lazy("filter", "Included")
    ONLY = "only", pgettext_lazy("filter", "Only these")


def of_tier(records: QuerySet, possible: str | None, is_possible: Q) -> QuerySet:
    if possible == Possible.INCLUDE:
        return records
    return records.filter(is_possible if possible == Possible.ONLY else ~is_possible)
