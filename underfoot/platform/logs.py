"""Log lines: one JSON object each for a program to read, or plain text for a person. Neither shows a secret."""

import logging
import logging.config
import os
import re
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.functional import empty
from pythonjsonlogger.json import JsonFormatter

from underfoot.inspections.jobs import log_fields

HIDDEN = "***"
SHORTEST_SECRET = 12  # A shorter value may be an ordinary word, and hiding that everywhere would give it away.
_SECRET_VARIABLE = re.compile("SECRET|PASSWORD|TOKEN")
_SECRET_TEXTS = [
    re.compile(r"(://[^\s/:@]*:)[^\s/]+(?=@)"),
    re.compile(r"(\b(?:Token|Bearer) )[\w.~+/=-]{16,}"),
    re.compile(r"((?:password|token|secret|signature|credential|sessionid)=)[^\s&;'\"]+", re.IGNORECASE),
]
_SURVEY_PATH = re.compile(r"/surveys/([0-9]{1,18})/")

log = logging.getLogger("underfoot.requests")


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    logging.captureWarnings(True)


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= SHORTEST_SECRET and _SECRET_VARIABLE.search(name):
            text = text.replace(value, HIDDEN)
    for pattern in _SECRET_TEXTS:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def _line(formatter: logging.Formatter, record: logging.LogRecord) -> dict[str, Any]:
    """A library's own extras are left out: Django's hold the request with its query, and Celery's the arguments."""
    line: dict[str, Any] = {"level": record.levelname.lower(), "logger": record.name, "message": record.getMessage()}
    line |= log_fields.current()
    if record.exc_info:
        line["traceback"] = formatter.formatException(record.exc_info)
    return {name: without_secrets(value) if isinstance(value, str) else value for name, value in line.items()}


class JsonLines(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return self.jsonify_log_record({"time": when, **_line(self, record), "pid": record.process})


class PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = _line(self, record)
        start = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {line.pop('level').upper()} {line.pop('logger')}:"
        message, traceback = line.pop("message"), line.pop("traceback", "")
        first = " ".join([start, message, *(f"{name}={value}" for name, value in line.items())])
        # A user's text may hold line breaks and terminal escapes. Only a line of ours starts at the margin.
        return "\n    ".join(_printable(text) for text in [first, *traceback.splitlines()])


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


class RequestLog:
    """Middleware that names each request, in its answer and in all that is logged while it runs."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        name, started = secrets.token_hex(8), time.monotonic()
        survey = int(found[1]) if (found := _SURVEY_PATH.search(request.path)) else None
        with log_fields.about(request=name, method=request.method, path=request.path, survey=survey):
            response = self.get_response(request)
            status, duration_ms = response.status_code, round(1000 * (time.monotonic() - started))
            log_fields.add(status=status, duration_ms=duration_ms, user=_user_id(request))
            is_routine = status < 400 and (request.method in ("GET", "HEAD") or "Upload-Offset" in request.headers)
            log.log(logging.DEBUG if is_routine or request.path == "/healthz" else logging.INFO, "Answered")
        response["X-Request-ID"] = name
        return response


def _user_id(request: HttpRequest) -> int | None:
    """The user's id, if the view looked the user up, so that logging never needs the database."""
    user = getattr(request, "user", None)
    return None if user is None or getattr(user, "_wrapped", None) is empty else user.pk
