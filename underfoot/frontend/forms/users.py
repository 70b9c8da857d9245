"""An administrator's care of the other users."""

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext

from underfoot.frontend.forms.accounts import password_field
from underfoot.frontend.forms.action import Action, text, tick
from underfoot.inspections.accounts import access, second_factor


class CreateUser(Action):
    key, title, button = "user", "New user", "Create user"
    intro = "A new user sees nothing until a manager adds them to a project, or they start their own."

    username = text("Username", required=True, widget=forms.TextInput({"autocomplete": "off"}))
    password = password_field("First password", "new-password", "They can change it on their account page.")
    email = forms.EmailField(label="E-mail address", help_text="For alerts, and a lost password.", required=False)
    is_administrator = tick("An administrator, who sees every project and looks after users")

    def save(self) -> str:
        return f"The user {access.create_user(**self.cleaned_data)} can now sign in."


class _OfAnother(Action):
    user = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["user"].queryset = User.objects.exclude(pk=self.subject.pk).order_by("username")


class ResetPassword(_OfAnother):
    key, title, button = "reset", "A lost password", "Set their password"
    intro = "They are signed out everywhere, and their tokens are revoked."

    password = password_field("Their new password", "new-password")

    def save(self) -> str:
        access.reset_password(**self.cleaned_data)
        return f"{self.cleaned_data['user']} has a new password."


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
        return f"{user} can sign in again." if is_active else f"{user} can no longer sign in or use a token."


class SetAdministrator(SetActive):
    key = "administrator"

    def save(self) -> str:
        user, is_administrator = self.cleaned_data["user"], self.cleaned_data["to"]
        access.set_administrator(user, is_administrator, self.subject)
        return f"{user} is {'now' if is_administrator else 'no longer'} an administrator."
