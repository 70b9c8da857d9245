"""How many attempts at jobs there have been, how they ended, and how long they took."""

import math

from django.db.models import F

from underfoot.inspections.models.jobs import JobCount

BOUNDS_S = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600, math.inf)
OUTCOMES = ("done", "failed", "postponed", "superseded", "lost")


def add(kind: str, outcome: str, seconds: float = 0) -> None:
    within_s = next(bound_s for bound_s in BOUNDS_S if seconds <= bound_s)
    which = {"kind": kind, "outcome": outcome, "within_s": within_s}
    while not JobCount.objects.filter(**which).update(count=F("count") + 1, seconds=F("seconds") + seconds):
        JobCount.objects.get_or_create(**which)
