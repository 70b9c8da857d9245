"""Turns what the services refuse into answers."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import DatabaseError, DataError, OperationalError, connection
from django.http import Http404, UnreadablePostError
from django.utils.translation import gettext
from rest_framework.exceptions import NotFound
from rest_framework.response import Response
from rest_framework.views import exception_handler

from underfoot.archives import NO_ROOM
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.accounts import language
from underfoot.inspections.accounts.signing_in import TooManyTries
from underfoot.inspections.intake.transfers import OutOfStep
from underfoot.inspections.jobs.failure_messages import BUSY, TOO_SLOW, reason_for
from underfoot.inspections.reviewing.reviews import Conflict
from underfoot.inspections.storage.receiving import TooLarge
from underfoot.languages.speaking import speaking
from underfoot.messages import Message, code_of, phrase

NO_ROOM_LEFT = Message(
    "disk_full", "The server's disk has no room for it. Delete surveys, or tell whoever runs this server."
)


def handle(error: Exception, context: Any) -> Response | None:
    """A page's script shows a refusal as it is, so it gets the reader's language. Codes never change."""
    if "request" not in context or isinstance(error, DatabaseError) or connection.needs_rollback:
        return _answer(error, context)  # A page has its language already, and a failed database cannot be asked.
    with speaking(language.of_script(context["request"])):
        return _answer(error, context)


def _answer(error: Exception, context: Any) -> Response | None:
    if isinstance(error, Conflict | OutOfStep):
        return Response({"detail": str(error), "code": "conflict"}, 409)
    if isinstance(error, TooManyTries):
        return Response({"detail": str(error), "code": "throttled"}, 429, headers={"Retry-After": error.seconds})
    if isinstance(error, InputError):
        return Response({"detail": str(error), "code": error.code}, 400)
    if isinstance(error, UnreadablePostError):
        return Response({"detail": gettext("The request was cut off.")}, 400)
    if isinstance(error, DataError):
        return Response({"detail": gettext("It holds a value that cannot be stored, such as a null character.")}, 400)
    if isinstance(error, TooLarge):
        return Response({"detail": str(error)}, 413)
    if isinstance(error, RequestDataTooBig):
        said = phrase("A request may hold at most {:g} MB, besides its files. Send large geodata as a file.")
        return Response(
            {"detail": str(Message("request_too_large", said, settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 1e6))}, 413
        )
    if isinstance(error, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return Response(
            {"detail": str(Message("", "An upload may hold at most {:,} files. Send them as a ZIP.", most))}, 413
        )
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return Response({"detail": str(NO_ROOM_LEFT), "code": NO_ROOM_LEFT.code}, 507)
    if isinstance(error, OperationalError) and (reason := reason_for(error)) in (BUSY, TOO_SLOW):
        logging.getLogger(__name__).warning("A request ran out of time: %s", error)
        return Response({"detail": str(reason), "code": code_of(reason)}, 503, headers={"Retry-After": 5})
    if isinstance(error, storage.Unavailable | OperationalError):
        logging.getLogger(__name__).error("A request was not served", exc_info=error)
        cause = error.strerror if isinstance(error, OSError) else phrase("The database is away")
        return Response({"detail": str(Message("", "{}. Try again.", cause))}, 503)
    return exception_handler(NotFound() if isinstance(error, Http404) else error, context)
