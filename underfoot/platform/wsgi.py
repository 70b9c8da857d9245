"""The web application."""

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from underfoot.inspections.storage.receiving import clear_incoming
from underfoot.platform.startup import load_django

load_django()
clear_incoming()
application = get_wsgi_application()
get_resolver().url_patterns  # noqa: B018 (imports the views now, before the server forks)
