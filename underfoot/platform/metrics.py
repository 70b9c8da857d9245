"""The queues, the jobs and the disks, for Prometheus. They come from the database, so any web server gives all."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from underfoot.inspections.jobs.counts import BOUNDS_S, OUTCOMES
from underfoot.inspections.jobs.kinds import JOBS
from underfoot.inspections.jobs.workload import workload
from underfoot.inspections.models.jobs import JobCount


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Everything()), CONTENT_TYPE_PLAIN_0_0_4)


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _load()
        yield from _jobs()


def _load() -> Iterator[Metric]:
    load, now = workload(), timezone.now()
    yield GaugeMetricFamily("underfoot_broker_up", "Whether the broker answers.", load.broker)
    queues, disks = {one.name: one for one in load.queues}, {one.machine: one.disk for one in load.disks}
    ages_s = {name: (now - (one.oldest_at or now)).total_seconds() for name, one in queues.items()}
    yield _gauge("queue_oldest_seconds", "The age of the oldest job that waits.", "queue", ages_s)
    for field, text in (("waiting", "Jobs that wait."), ("running", "Jobs that run."), ("processes", "Living ones.")):
        yield _gauge(f"queue_{field}", text, "queue", {name: getattr(one, field) for name, one in queues.items()})
    for field, text in (("free_bytes", "Of the data folder's disk."), ("room_bytes", "Free, less the reserve.")):
        yield _gauge(f"disk_{field}", text, "machine", {name: getattr(one, field) for name, one in disks.items()})


def _gauge(name: str, text: str, label: str, values: dict[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"underfoot_{name}", text, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _jobs() -> Iterator[Metric]:
    """Every series is there from the start, so that the first failure shows as a rise."""
    ended, within, seconds = Counter[Any](), Counter[Any](), defaultdict[str, float](float)
    for one in JobCount.objects.all():
        ended[one.kind, one.outcome] += one.count
        if one.outcome == "done":
            within[one.kind, one.within_s] += one.count
            seconds[one.kind] += one.seconds
    attempts = CounterMetricFamily("underfoot_job_attempts", "Attempts that have ended.", labels=["kind", "outcome"])
    times = HistogramMetricFamily("underfoot_job_seconds", "How long jobs that were done took.", labels=["kind"])
    for kind in JOBS:
        for outcome in OUTCOMES:
            attempts.add_metric([kind, outcome], ended[kind, outcome])
        counts = accumulate(within[kind, bound_s] for bound_s in BOUNDS_S)
        times.add_metric([kind], list(zip(map(floatToGoString, BOUNDS_S), counts, strict=True)), seconds[kind])
    yield from (attempts, times)
