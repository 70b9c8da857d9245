"""Notices work that has become overdue. Only time causes this event, so it is looked for."""

from collections import Counter, defaultdict
from datetime import date

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from underfoot.inspections import events
from underfoot.inspections.alerts.gathering import try_lock
from underfoot.inspections.browsing.overview import rated_by_figures
from underfoot.inspections.models import Defect, Span
from underfoot.inspections.models.alerts import Event
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.tallies import Tally


@transaction.atomic
def record_overdue() -> None:
    """An event keeps how much was overdue from each day. The next tells only of the days from which there is more."""
    if not try_lock("overdue"):
        return
    for asset_id, by_day in _overdue(timezone.localdate()).items():
        last = Event.objects.filter(asset=asset_id, kind=Event.Kind.WORK_OVERDUE).last()
        if days := list(by_day - Counter(last.values["overdue_by_day"] if last else {})):
            values = events.of_defects(Defect.objects.open().filter(asset=asset_id, due_on__in=days))
            values["span_count"] = Span.objects.filter(survey__asset=asset_id, due_on__in=days).count()
            segments = rated_by_figures().filter(asset=asset_id, due_on__in=days).order_by(SEVERITY, "pk")
            values["segments"] = list(segments.values("name", "rating")[: events.MOST_LISTED])
            values["segment_count"] = segments.count()
            events.record(Event.Kind.WORK_OVERDUE, asset_id, **values, overdue_by_day=dict(by_day))


def _overdue(today: date) -> dict[int, Counter[str]]:
    defects = Tally.objects.filter(due_on__lt=today).values_list("asset", "due_on").annotate(all=Sum("count"))
    spans = Span.objects.filter(due_on__lt=today).values_list("survey__asset", "due_on").annotate(all=Count("pk"))
    segments = rated_by_figures().filter(due_on__lt=today).values_list("asset", "due_on").annotate(all=Count("pk"))
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for asset_id, day, count in (*defects.order_by(), *spans.order_by(), *segments.order_by()):
        found[asset_id][str(day)] += count
    return found
