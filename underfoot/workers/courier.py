"""Delivers alerts from threads of the sweeper, so that they take no process from a survey, and wait for none."""

import logging
from threading import Thread

from django.db import connection

from underfoot.inspections.alerts import deliveries, gathering, overdue

MOST_THREADS = 8

log = logging.getLogger(__name__)
_threads: dict[int | None, Thread] = {}


def send_alerts() -> None:
    """Each route has at most one thread, so a receiver that hangs holds up only its own messages."""
    for route in [route for route, thread in _threads.items() if not thread.is_alive()]:
        del _threads[route]
    try:
        gathering.gather()
    finally:
        idle = [route for route in deliveries.due_routes() if route not in _threads]
        for route in idle:
            if route is None or len(_threads) < MOST_THREADS:  # E-mail never waits for webhooks.
                _threads[route] = Thread(target=_deliver, args=(route,), daemon=True)
                _threads[route].start()


def _deliver(route: int | None) -> None:
    try:
        deliveries.deliver(route)
    except Exception:
        log.exception("A delivery stopped, and will be tried again")
    finally:
        connection.close()


def prepare_alerts() -> None:
    """Each hour."""
    overdue.record_overdue()
    gathering.open_digests()
    deliveries.clear_old()
