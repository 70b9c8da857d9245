"""Which language a reader gets. Pages follow the reader. The API is in English, whatever a client asks for."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers
from django.utils.translation import get_language, get_language_from_request

from underfoot.inspections.models.preferences import LanguagePreference
from underfoot.languages.catalogues import ENGLISH
from underfoot.languages.speaking import speaking, worded

View = Callable[..., HttpResponse]


class Backend(ModelBackend):
    """Reads a session's user and their language in one query, since every page needs both."""

    def get_user(self, user_id: int) -> Any:
        user = get_user_model().objects.select_related("language_preference").filter(pk=user_id).first()
        return user if user and self.user_can_authenticate(user) else None


def _preference_of(user: Any) -> LanguagePreference:
    return getattr(user, "language_preference", None) or LanguagePreference(language=ENGLISH)


def of_user(user: Any) -> str:
    return LanguagePreference.objects.filter(user=user).values_list("language", flat=True).first() or ENGLISH


def choose(user: Any, language: str) -> None:
    LanguagePreference.objects.update_or_create(user=user, defaults={"language": language, "is_chosen": True})


def of_page(request: HttpRequest) -> str:
    asked = get_language_from_request(request)  # by the switch's cookie, or else by Accept-Language
    if not request.user.is_authenticated:
        return asked
    kept = _preference_of(request.user)
    if kept.is_chosen:
        return kept.language
    if kept.language != asked:
        LanguagePreference.objects.update_or_create(user=request.user, defaults={"language": asked})
    return asked


def of_script(request: Any) -> str:
    """For a call to the API: the reader's language if a page's script made it, and English for any program."""
    request = getattr(request, "_request", request)  # REST framework's own would authenticate again.
    is_of_page = "Authorization" not in request.headers and request.user.is_authenticated
    return _preference_of(request.user).language if is_of_page else ENGLISH


def for_pages(view: View) -> View:
    """Marks a route of the API whose answer holds captions for a page's script to show."""

    @wraps(view)
    def translated(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with speaking(of_script(request)):
            response = view(request, *args, **kwargs)
            if hasattr(response, "data") and get_language() != ENGLISH:
                response.data = worded(response.data)  # It is rendered after the view has returned.
            return response

    return translated


def middleware(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(("/api/", "/healthz", "/metrics")):
            return get_response(request)
        try:
            language = of_page(request)
        except OperationalError:  # The view meets it too, and its fault is the one that is explained to the reader.
            language = get_language_from_request(request)
        with speaking(language):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language", "Cookie"])
        return response

    return respond
