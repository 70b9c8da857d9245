"""Signing in, a user's own page, and the administrator's page of users."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from underfoot.frontend.forms.accounts import ChangePassword, IssueToken, RevokeToken, SignInForm
from underfoot.frontend.forms.sign_on import Connect, Disconnect
from underfoot.frontend.forms.users import CreateUser, RemoveSecondFactor, ResetPassword, SetActive, SetAdministrator
from underfoot.frontend.views.page import paged, show
from underfoot.frontend.views.sign_on import ask_for_code, is_connecting
from underfoot.inspections.accounts.signing_in import remember_browser


class SignInPage(LoginView):
    template_name, form_class = "frontend/sign_in.html", SignInForm

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        provider = settings.OIDC_ISSUER and settings.OIDC_NAME
        return super().get_context_data(provider=provider, has_mail=bool(settings.EMAIL_HOST), **given)

    def form_valid(self, form: SignInForm) -> HttpResponse:
        if form.needs_code:
            return ask_for_code(self.request, form.get_user(), self.get_success_url())
        response = super().form_valid(form)
        remember_browser(response, form.get_user())
        return response

    def form_invalid(self, form: SignInForm) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    actions = ChangePassword, IssueToken, RevokeToken, Connect, Disconnect
    return show(
        request,
        "account",
        request.user,
        actions,
        new_token=request.session.pop("new_token", ""),
        connecting_to=is_connecting(request) and settings.OIDC_NAME,
    )


@never_cache
@login_required
def users(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise Http404
    actions = CreateUser, ResetPassword, RemoveSecondFactor, SetActive, SetAdministrator
    listed = User.objects.select_related("second_factor", "identity").order_by("username")
    return show(request, "users", request.user, actions, page=paged(request, listed))
