"""The second step of signing in, setting it up, and single sign-on."""

import time
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from underfoot.errors import InputError
from underfoot.frontend.forms.sign_on import EnterCode, TurnOffSecondFactor, TurnOnSecondFactor
from underfoot.frontend.views.page import show
from underfoot.inspections.accounts import identities, provider, second_factor
from underfoot.inspections.accounts.signing_in import remember_browser

CODE_WAIT_S = 600
SESSION = timedelta(hours=12)  # after which the provider is asked again who the user is, and in which groups


def ask_for_code(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    """After the right password. Nobody is signed in until the code is right too."""
    request.session.cycle_key()
    until = time.time() + CODE_WAIT_S
    request.session["half_signed_in"] = [user.pk, user.get_session_auth_hash(), until, destination]
    return redirect("sign-in-code")


@never_cache
def enter_code(request: HttpRequest) -> HttpResponse:
    pk, password_mark, until, destination = request.session.get("half_signed_in") or [None, "", 0, ""]
    user = User.objects.filter(pk=pk, is_active=True).first()
    if not user or until < time.time() or password_mark != user.get_session_auth_hash():
        return redirect("sign-in")
    form = EnterCode(user, request)
    if form.attempt() is None:
        return render(request, "frontend/sign_in_code.html", {"form": form})
    del request.session["half_signed_in"]
    login(request, user)
    remember_browser(response := HttpResponseRedirect(destination), user)
    return response


@never_cache
@login_required
def set_second_factor(request: HttpRequest) -> HttpResponse:
    import segno

    context = {"recovery_codes": request.session.pop("recovery_codes", [])}
    if TurnOnSecondFactor.applies_to(request.user):
        secret = request.session.setdefault("secret", second_factor.new_secret())
        link = second_factor.app_link(request.user, secret)
        context |= {"secret": secret, "link": link, "qr_code": segno.make(link).svg_data_uri(scale=4, light="#fff")}
    return show(request, "second_factor", request.user, [TurnOnSecondFactor, TurnOffSecondFactor], **context)


def is_connecting(request: HttpRequest) -> bool:
    return request.user.is_authenticated and request.session.get("connect_until", 0) > time.time()


def _refused(request: HttpRequest, error: InputError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect("account" if request.user.is_authenticated else "sign-in")


@never_cache
def to_provider(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        return redirect("sign-in")
    wanted = request.GET.get("next", "")
    request.session["next"] = wanted if url_has_allowed_host_and_scheme(wanted, None) else ""
    try:
        return provider.send_there(request, reverse("sign-on-return"))
    except InputError as error:
        return _refused(request, error)


@never_cache
def from_provider(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        return redirect("sign-in")
    try:
        claims = provider.claims_of(request)
        if is_connecting(request):
            del request.session["connect_until"]
            identities.connect(request.user, claims)
            return redirect("account")
        user = identities.sign_in(claims)
    except InputError as error:
        return _refused(request, error)
    destination = request.session.pop("next", "") or reverse(settings.LOGIN_REDIRECT_URL)
    login(request, user)
    request.session.set_expiry(timezone.now() + SESSION)
    return HttpResponseRedirect(destination)


urlpatterns = [
    path("sign-in/code/", enter_code, name="sign-in-code"),
    path("sign-on/", to_provider, name="sign-on"),
    path("sign-on/return/", from_provider, name="sign-on-return"),
    path("account/second-factor/", set_second_factor, name="second-factor"),
]
