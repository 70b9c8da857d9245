"""The switch at the foot of every page."""

from django.http import HttpRequest, HttpResponse
from django.views import View
from django.views.i18n import set_language

from underfoot.inspections.accounts import language
from underfoot.languages.catalogues import NAMES


class Switch(View):
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        """The choice is kept in a cookie, and with the user too if one is signed in."""
        if request.user.is_authenticated and request.POST.get("language") in NAMES:
            language.choose(request.user, request.POST["language"])
        return set_language(request)
