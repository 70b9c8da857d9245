"""A user's e-mail address and choice of alerts, a lost password, and a project's webhooks."""

from typing import Any

from django import forms
from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from underfoot.errors import InputError
from underfoot.frontend.forms.accounts import Confirmed, password_field
from underfoot.frontend.forms.action import Action, choice, shown, text
from underfoot.inspections.accounts import access
from underfoot.inspections.alerts import account_links, deliveries, gathering, webhooks
from underfoot.inspections.models import Role
from underfoot.inspections.models.alerts import Event, Subscription, Webhook


def _kinds() -> forms.Field:
    options = {"widget": forms.CheckboxSelectMultiple, "initial": Event.Kind.values, "required": False}
    return shown(forms.MultipleChoiceField(label=_("Events"), choices=Event.Kind.choices, **options), wide=True)


class SetAddress(Confirmed):
    key, title, button = "address", _("E-mail address"), _("Send a link to confirm it")
    intro = _("Alerts go to it, and so does the link to replace a lost password.")

    address = forms.EmailField(label=_("New address"), max_length=254)

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(settings.EMAIL_HOST) and subject.has_usable_password()

    def save_confirmed(self) -> str:
        account_links.ask_for_address(self.subject, address := self.cleaned_data["address"])
        return gettext("A link is on its way to {address}. The address is used once you open it.").format(
            address=address
        )


class Subscribe(Action):
    key, title = "subscribe", _("Alerts by e-mail")
    intro = _("They cover the projects of which you are a member. The digest also lists your own work.")

    pace = shown(choice(_("Send me"), Subscription.Pace.choices, widget=forms.RadioSelect), wide=True)
    kinds = _kinds()

    @classmethod
    def applies_to(cls, subject: Any) -> bool:
        return bool(settings.EMAIL_HOST and subject.email)

    def prepare(self) -> None:
        now = Subscription.objects.filter(user=self.subject).first() or Subscription(pace=Subscription.Pace.NOTHING)
        self.initial = {"pace": now.pace, "kinds": [kind for kind in Event.Kind.values if kind not in now.muted]}

    def save(self) -> str:
        gathering.subscribe(self.subject, **self.cleaned_data)
        return gettext("Your choice was saved.")


class AskForReset(Action):
    key, title, button = "lost", _("A lost password"), _("Send me a link")

    name = text(_("Username or e-mail address"), required=True, max_length=254)

    def save(self) -> str:
        account_links.ask_for_reset(self.cleaned_data["name"])
        self.next = reverse("sign-in")
        return gettext(
            "If that user has an e-mail address here, a link is on its way. If not, ask whoever runs this server."
        )


class SetNewPassword(Action):
    key, title, button = "new", _("A new password"), _("Set the password")
    intro = _("You are signed out everywhere, and your API tokens are revoked.")

    new_password1 = password_field(_("New password"), "new-password", _("At least 8 characters."))
    new_password2 = password_field(_("New password again"), "new-password")

    def save(self) -> str:
        if self.cleaned_data["new_password1"] != self.cleaned_data["new_password2"]:
            raise InputError("The two new passwords differ.")
        access.reset_password(self.subject, self.cleaned_data["new_password1"])
        self.next = reverse("sign-in")
        return gettext("Sign in with your new password.")


class AddWebhook(Action):
    key, role, title, button = "webhook", Role.MANAGER, _("Add a webhook"), _("Add")
    intro = _("Whoever reads it learns this project's events, with the places of its defects.")

    name = text(_("Name"), required=True)
    format = choice(_("It takes"), Webhook.Format.choices)
    url = shown(
        text(
            _("Address"),
            _(
                "For a chat service, its webhook's address or its Apprise URL, such as dingtalk://SECRET@TOKEN. "
                "It is not shown again."
            ),
            required=True,
            max_length=2000,
            widget=forms.TextInput({"autocomplete": "off"}),
        ),
        wide=True,
    )
    kinds = _kinds()

    def save(self) -> str:
        self.request.session["new_secret"] = webhooks.create(self.subject, **self.cleaned_data).secret
        return gettext("The webhook was added. Send it a test.")


class TryWebhook(Action):
    key, role, is_button = "test", Role.MANAGER, True

    webhook = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["webhook"].queryset = self.subject.webhooks.all()

    def save(self) -> str:
        webhooks.queue_test(self.cleaned_data["webhook"])
        return gettext("A test is on its way. Reload this page in a few seconds, to see in the log whether it arrived.")


class RemoveWebhook(TryWebhook):
    key = "remove"

    def save(self) -> str:
        webhooks.delete(self.cleaned_data["webhook"])
        return gettext("The webhook was removed.")


class RetryDelivery(Action):
    key, role, is_button = "retry", Role.MANAGER, True

    delivery = forms.ModelChoiceField(None)

    def prepare(self) -> None:
        self.fields["delivery"].queryset = self.subject.deliveries.all()

    def save(self) -> str:
        deliveries.retry(self.cleaned_data["delivery"])
        return gettext("It is being tried again.")
