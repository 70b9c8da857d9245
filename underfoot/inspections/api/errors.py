"""Turns what the services refuse into answers."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import DataError, OperationalError
from django.http import Http404, UnreadablePostError
from rest_framework.exceptions import NotFound
from rest_framework.response import Response
from rest_framework.views import exception_handler

from underfoot.archives import NO_ROOM
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.accounts.signing_in import TooManyTries
from underfoot.inspections.intake.transfers import OutOfStep
from underfoot.inspections.reviewing.reviews import Conflict


def handle(error: Exception, context: Any) -> Response | None:
    if isinstance(error, Conflict | OutOfStep):
        return Response({"detail": str(error), "code": "conflict"}, 409)
    if isinstance(error, TooManyTries):
        return Response({"detail": str(error), "code": "throttled"}, 429, headers={"Retry-After": error.seconds})
    if isinstance(error, InputError):
        return Response({"detail": str(error), "code": error.code}, 400)
    if isinstance(error, UnreadablePostError):
        return Response({"detail": "The request was cut off."}, 400)
    if isinstance(error, DataError):
        return Response({"detail": "It holds a value that cannot be stored, such as a null character."}, 400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": str(error)}, 413)
    if isinstance(error, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return Response({"detail": f"An upload may hold at most {most:,} files. Send them as a ZIP."}, 413)
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return Response({"detail": "The server's disk is full, so nothing was kept."}, 507)
    if isinstance(error, storage.Unavailable | OperationalError):
        logging.getLogger(__name__).error("A request was not served", exc_info=error)
        cause = error.strerror if isinstance(error, OSError) else "The database is away"
        return Response({"detail": f"{cause}. Try again."}, 503)
    return exception_handler(NotFound() if isinstance(error, Http404) else error, context)
