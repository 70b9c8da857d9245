"""The web application."""

import gc

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from underfoot.inspections.storage.receiving import clear_incoming
from underfoot.platform.admission import Admission
from underfoot.platform.startup import load_django

load_django()
clear_incoming()
settings.DATABASE_SESSION |= settings.WEB_TIME_LIMITS
application = Admission(get_wsgi_application())
get_resolver().url_patterns  # noqa: B018 (imports the views now, before the server forks)
gc.freeze()  # or the collector would copy the shared memory, by writing to it
