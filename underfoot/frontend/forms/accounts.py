"""Signing in, and a user's own password and tokens."""

from typing import Any

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.action import Action, day, text, tick
from underfoot.inspections.accounts import access, second_factor, signing_in


def password_field(label: str, autocomplete: str, help_text: str = "") -> forms.Field:
    return text(
        label, help_text, required=True, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete})
    )


def code_field(label: str, help_text: str = "") -> forms.Field:
    return text(label, help_text, required=True, widget=forms.TextInput({"autocomplete": "one-time-code"}))


class Confirmed(Action):
    """A change to how its subject signs in. It asks again for their password, and for their code if they have one."""

    def prepare(self) -> None:
        self.fields["password"] = password_field(gettext("Your password"), "current-password")
        if second_factor.is_on(self.subject):
            self.fields["code"] = code_field(gettext("Code of your second factor"))

    def save(self) -> str:
        signing_in.confirm(self.request, self.cleaned_data["password"], self.cleaned_data.get("code", ""))
        return self.save_confirmed()

    def save_confirmed(self) -> str:
        raise NotImplementedError


class SignInForm(AuthenticationForm):
    needs_code = False

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.user_cache = signing_in.sign_in(self.request, **self.cleaned_data)
            except signing_in.CodeNeeded as needed:
                self.user_cache, self.needs_code = needed.user, True
            except InputError as error:
                code = "throttled" if isinstance(error, signing_in.TooManyTries) else "wrong"
                raise forms.ValidationError(str(error), code) from None
        return self.cleaned_data


class ChangePassword(Action):
    key, title, button = "password", _("Password"), _("Change password")

    old_password = password_field(_("Present password"), "current-password")
    new_password1 = password_field(_("New password"), "new-password", _("At least 8 characters."))
    new_password2 = password_field(_("New password again"), "new-password")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.has_usable_password()

    def save(self) -> str:
        values = self.cleaned_data
        if values["new_password1"] != values["new_password2"]:
            raise InputError("The two new passwords differ.")
        access.change_password(self.request, values["old_password"], values["new_password1"])
        update_session_auth_hash(self.request, self.subject)
        return gettext("Your password was changed.")


class IssueToken(Action):
    key, button = "token", _("Create token")

    name = text(_("What it is for"), required=True)
    expires_on = day(_("Last day, if it is to expire"))
    is_read_only = tick(_("It can only read"))

    def save(self) -> str:
        # By way of the session and not a message, which would put it in a cookie.
        self.request.session["new_token"] = access.issue_token(self.subject, **self.cleaned_data)
        return ""


class RevokeToken(Action):
    key, is_button = "revoke", True

    token = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["token"].queryset = self.subject.tokens.all()

    def save(self) -> str:
        access.revoke_token(self.cleaned_data["token"])
        return gettext("The token no longer works.")
