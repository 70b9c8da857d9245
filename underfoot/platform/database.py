"""Sets up each new connection to the database. It uses a statement, since poolers refuse start-up options."""

from itertools import chain
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.backends.signals import connection_created


def configure(connection: Any, **_: Any) -> None:
    calls = ", ".join("set_config(%s, %s, false)" for _ in settings.DATABASE_SESSION)
    with connection.wrap_database_errors:
        connection.connection.execute(f"SELECT {calls}", list(chain(*settings.DATABASE_SESSION.items())))


class Sessions(AppConfig):
    name = "underfoot.platform"

    def ready(self) -> None:
        connection_created.connect(configure)
