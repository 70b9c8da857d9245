"""Writes and sends one e-mail. What its reader may see, and still wants, is decided now, at delivery."""

import logging
import smtplib
from ssl import SSLError
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils.translation import gettext

from underfoot.errors import InputError
from underfoot.inspections import events
from underfoot.inspections.accounts import language
from underfoot.inspections.alerts import account_links, texts
from underfoot.inspections.browsing import worklist
from underfoot.inspections.models.alerts import Delivery, Subscription
from underfoot.languages.speaking import speaking
from underfoot.messages import Message

log = logging.getLogger(__name__)


def send(delivery: Delivery) -> bool:
    """Returns whether there was anything to send. An InputError says why it did not arrive."""
    to = delivery.new_address or delivery.user.email
    if not (to and delivery.user.is_active and (text := _text(delivery))):
        return False
    if not settings.EMAIL_HOST:
        raise InputError(Message("no_mail_server", "This worker has no mail server in its settings."))
    headers = {
        "Message-ID": f"<{delivery.key}@{urlsplit(settings.PUBLIC_URL).hostname}>",
        "Auto-Submitted": "auto-generated",
    }
    try:
        EmailMessage(" ".join(text[0].split()), text[1], to=[to], headers=headers).send()
    except (OSError, ValueError) as error:
        # A mail server's own words may hold an address, so only the server's log has them.
        log.warning("Delivery %s was not sent: %r", delivery.pk, error)
        raise InputError(_reason(error)) from error
    return True


def _text(delivery: Delivery) -> texts.Text | None:
    with speaking(language.of_user(delivery.user)):
        return _worded(delivery)


def _worded(delivery: Delivery) -> texts.Text | None:
    user = delivery.user
    if delivery.purpose == Delivery.Purpose.NEW_ADDRESS:
        return account_links.confirmation_text(user, delivery.new_address)
    if delivery.purpose == Delivery.Purpose.LOST_PASSWORD:
        return account_links.reset_text(user)
    wanted = Subscription.objects.filter(user=user).exclude(pace=Subscription.Pace.NOTHING).first()
    if wanted is None:
        return None
    seen = list(delivery.events.visible_to(user).exclude(kind__in=wanted.muted).select_related("asset__project"))
    if delivery.purpose == Delivery.Purpose.DIGEST:
        own_work = events.of_defects(worklist.assigned_to(user))
        own_places = worklist.places_assigned_to(user)
        has_news = seen or own_work["defects"] or own_places
        text = texts.digest(delivery.digest_on, seen, own_work, own_places) if has_news else None
    else:
        text = texts.alert(seen) if seen else None
    footer = gettext("To choose which messages you get: {link}").format(link=texts.address("own-alerts"))
    return text and (text[0], f"{text[1]}\n\n-- \n{footer}\n")


def _reason(error: Exception) -> Message:
    if isinstance(error, smtplib.SMTPRecipientsRefused | ValueError) and not isinstance(error, SSLError):
        return Message("address_refused", "The mail server did not take the address.")
    if isinstance(error, smtplib.SMTPResponseException):
        return Message("mail_refused", "The mail server answered with the code {}.", error.smtp_code)
    return Message("mail_server_away", "The mail server could not be used. The server's log has the details.")
