"""An administrator's care of the other users."""

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.accounts import password_field
from underfoot.frontend.forms.action import Action, text, tick
from underfoot.inspections.accounts import access, second_factor


class CreateUser(Action):
    key, title, button = "user", _("New user"), _("Create user")
    intro = _("A new user sees nothing until a manager adds them to a project, or they start their own.")

    username = text(_("Username"), required=True, widget=forms.TextInput({"autocomplete": "off"}))
    password = password_field(_("First password"), "new-password", _("They can change it on their account page."))
    email = forms.EmailField(label=_("E-mail address"), help_text=_("For alerts, and a lost password."), required=False)
    is_administrator = tick(_("An administrator, who sees every project and looks after users"))

    def save(self) -> str:
        return gettext("The user {user} can now sign in.").format(user=access.create_user(**self.cleaned_data))


class _OfAnother(Action):
    user = forms.ModelChoiceField(None, label=_("User"))

    def prepare(self) -> None:
        self.fields["user"].queryset = User.objects.exclude(pk=self.subject.pk).order_by("username")


class ResetPassword(_OfAnother):
    key, title, button = "reset", _("A lost password"), _("Set their password")
    intro = _("They are signed out everywhere, and their tokens are revoked.")

    password = password_field(_("Their new password"), "new-password")

    def save(self) -> str:
        access.reset_password(**self.cleaned_data)
        return gettext("{user} has a new password.").format(user=self.cleaned_data["user"])


class RemoveSecondFactor(_OfAnother):
    key, is_button = "second_factor", True

    def save(self) -> str:
        second_factor.remove_lost(user := self.cleaned_data["user"], self.subject)
        return gettext("{user} can now sign in with their password alone.").format(user=user)


class SetActive(_OfAnother):
    key, is_button = "active", True

    to = forms.BooleanField(required=False)

    def save(self) -> str:
        user, is_active = self.cleaned_data["user"], self.cleaned_data["to"]
        access.set_active(user, is_active, self.subject)
        if is_active:
            return gettext("{user} can sign in again.").format(user=user)
        return gettext("{user} can no longer sign in or use a token.").format(user=user)


class SetAdministrator(SetActive):
    key = "administrator"

    def save(self) -> str:
        user, is_administrator = self.cleaned_data["user"], self.cleaned_data["to"]
        access.set_administrator(user, is_administrator, self.subject)
        if is_administrator:
            return gettext("{user} is now an administrator.").format(user=user)
        return gettext("{user} is no longer an administrator.").format(user=user)
