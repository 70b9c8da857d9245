"""Tells a page's user what the API would tell a program, when a request is too large or the server cannot take it."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from underfoot.inspections.api import errors

REFUSED = (OSError, OperationalError, RequestDataTooBig)


class Refusals(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        """Read a form before the CSRF check does, whose errors no middleware is told of."""
        if request.method == "POST" and not getattr(view, "csrf_exempt", False):
            try:
                request.POST  # noqa: B018
            except REFUSED as error:
                if (refusal := self.process_exception(request, error)) is None:
                    raise
                return refusal
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, REFUSED) or (answer := errors.handle(error, {})) is None:
            return None
        text, status = answer.data["detail"], answer.status_code
        if not request.accepts("text/html"):
            return JsonResponse({"faults": [{"text": text}]}, status=status)
        return HttpResponse(render_to_string("frontend/refused.html", {"reason": text}), status=status)
