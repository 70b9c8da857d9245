"""A clock that a test moves."""

from datetime import date, timedelta

import pytest
from django.utils import timezone


class Calendar:
    def __init__(self):
        self.ahead = timedelta()

    def wait(self, days):
        self.ahead += timedelta(days)

    def day(self, days_from_today=0) -> date:
        return timezone.localdate() + timedelta(days_from_today)


@pytest.fixture
def calendar(monkeypatch):
    """For Django in this process. The database's own clock, which times only leases, stays."""
    moved, now = Calendar(), timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + moved.ahead)
    return moved
