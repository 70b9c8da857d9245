"""A user's second factor and their account at the sign-on provider; and the roles that its groups give."""

import time
from typing import Any

from django import forms
from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.frontend.forms.accounts import Confirmed, code_field
from underfoot.frontend.forms.action import Action, choice, text
from underfoot.inspections.accounts import identities, second_factor, signing_in
from underfoot.inspections.models import Role

CONNECTING_S = 600


def is_connected(user: Any) -> bool:
    return hasattr(user, "identity") and user.identity.issuer == settings.OIDC_ISSUER


class EnterCode(Action):
    """The second step of signing in. Its subject has given the right password."""

    key, button, look = "code", _("Sign in"), "primary"

    code = code_field(_("Code"), _("From your authenticator app, or one of your recovery codes."))

    def prepare(self) -> None:
        self.fields["code"].widget.attrs["autofocus"] = True

    def save(self) -> str:
        signing_in.finish_sign_in(self.subject, self.cleaned_data["code"])
        return ""


class TurnOnSecondFactor(Confirmed):
    key, title, button, look = "on", _("2. Enter the app's code"), _("Turn on"), "primary"

    first_code = code_field(_("Code"), _("The six digits that the app now shows."))

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.has_usable_password() and not second_factor.is_on(subject)

    def save_confirmed(self) -> str:
        session = self.request.session
        session["recovery_codes"] = second_factor.turn_on(self.subject, session["secret"], self.data["first_code"])
        del session["secret"]
        return ""


class TurnOffSecondFactor(Confirmed):
    key, title, button = "off", _("Turn it off"), _("Turn off")
    intro = _("For a new phone or new recovery codes, turn it off and then on again.")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return second_factor.is_on(subject)

    def save_confirmed(self) -> str:
        second_factor.turn_off(self.subject)
        self.next = reverse("account")
        return gettext("Your password alone now signs you in.")


class Connect(Confirmed):
    key, title, button = "connect", _("Single sign-on"), _("Connect")
    intro = _("Connect your organisation's account, to sign in with it and to have the roles that your groups give.")

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(settings.OIDC_ISSUER) and subject.has_usable_password() and not is_connected(subject)

    def save_confirmed(self) -> str:
        # The page then offers a link, since the content security policy lets no form lead to another site.
        self.request.session["connect_until"] = time.time() + CONNECTING_S
        return ""


class Disconnect(Confirmed):
    key, title, button = "disconnect", _("Single sign-on"), _("Disconnect")
    intro = _(
        "Your organisation's account is connected. If you disconnect it, you lose the roles that your groups give."
    )

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return subject.has_usable_password() and is_connected(subject)

    def save_confirmed(self) -> str:
        identities.disconnect(self.subject)
        return gettext("Only your password signs you in now.")


class SetGroupRole(Action):
    key, role, title, button = "group", Role.MANAGER, _("Give a role to a group"), _("Give the role")
    intro = _("Its members have the role once they have used single sign-on. A role given by name takes precedence.")

    group = text(_("Group"), _("Exactly as your sign-on provider names it."), required=True)
    new_role = choice(_("Role"), Role.choices)

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(settings.OIDC_ISSUER)

    def save(self) -> str:
        given = identities.set_group_role(self.subject, self.cleaned_data["group"], self.cleaned_data["new_role"])
        return gettext("The role of the group {group} was saved.").format(group=given.group)


class RemoveGroupRole(Action):
    key, role, is_button = "ungroup", Role.MANAGER, True

    group = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["group"].queryset = self.subject.group_roles.all()

    def save(self) -> str:
        identities.remove_group_role(given := self.cleaned_data["group"])
        if not type(self.subject).objects.visible_to(self.request.user).filter(pk=self.subject.pk).exists():
            self.next = reverse("projects")
        return gettext("The group {group} no longer gives a role here.").format(group=given.group)
