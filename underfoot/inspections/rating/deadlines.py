"""When a defect is due. A deadline runs from the day on which it arose, and one that has passed never moves later.

A defect has two tasks, each with its own deadline: to be verified, and the work that its rule then asks for. The one
that is not running is kept, so that no verdict that is taken back starts it afresh.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet

from underfoot.geo.records import from_json, to_json
from underfoot.inspections import bulk
from underfoot.inspections.models import Defect, Rating

VERIFY, WORK = "verify", "work"
WRITTEN = ("due_from", "paused_deadlines")
READ = (*WRITTEN, "rating", "due_days", "due_on", "last_seen_on", "repaired_on")


@dataclass(frozen=True)
class Deadline:
    rating: str
    since: date
    days: int
    due_on: date
    last_seen_on: date  # of its defect

    @property
    def task(self) -> str:
        return _task(self.rating)


def pause(defects: QuerySet) -> dict[int, list[Deadline]]:
    """Keep the deadlines of defects that lose their ratings. Returns absorbed ones', by the defect that goes on."""
    handed, rows = defaultdict(list), list(defects.only("merged_into", *READ))
    for defect in rows:
        running = _running(defect)
        _keep(defect, _paused(defect) | {running.task: running})
        if defect.merged_into_id:
            handed[defect.merged_into_id].append(running)
    bulk.update(rows, ["paused_deadlines"])
    return handed


def due_date(
    defect: Defect, rating: str, days: int, today: date, absorbed: Sequence[Deadline] = (), *, by_new_rules: bool
) -> date:
    """The day on which it is due, once it has this rating. Sets only the fields in WRITTEN."""
    if (defect.rating, defect.due_days) == (rating, days) and not absorbed:
        return defect.due_on
    task, deadlines = _task(rating), _paused(defect)
    if defect.rating:
        deadlines[_task(defect.rating)] = _running(defect)
    since, limits = today, []
    if before := deadlines.pop(task, None):
        # What has become more pressing has its new time from today. A rule that is shortened counts from the start.
        if days >= before.days or (by_new_rules and rating == before.rating):
            since = before.since
        if days <= before.days or before.due_on < today:
            limits.append(before.due_on)
    # Work that is due is not put off by a call to verify it again.
    limits += [one.due_on for one in (*deadlines.values(), *absorbed) if one.task in (task, WORK)]
    defect.due_from = since
    _keep(defect, deadlines)
    return min([since + timedelta(days), *limits])


def _task(rating: str) -> str:
    return VERIFY if rating == Rating.VERIFY else WORK


def _running(defect: Defect) -> Deadline:
    since = defect.due_from or defect.due_on - timedelta(defect.due_days)
    return Deadline(defect.rating, since, defect.due_days, defect.due_on, defect.last_seen_on)


def _paused(defect: Defect) -> dict[str, Deadline]:
    """A new sighting calls for a new look, and what comes back after a repair for new work."""
    kept = from_json(dict[str, Deadline], defect.paused_deadlines) if defect.paused_deadlines else {}
    for task in [task for task, one in kept.items() if one.last_seen_on != defect.last_seen_on]:
        if task == VERIFY or kept[task].last_seen_on <= (defect.repaired_on or date.min) <= defect.last_seen_on:
            del kept[task]
    return kept


def _keep(defect: Defect, deadlines: dict[str, Deadline]) -> None:
    defect.paused_deadlines = to_json(deadlines) if deadlines else None
