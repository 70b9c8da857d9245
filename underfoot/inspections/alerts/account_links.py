"""Links that are sent by e-mail: one confirms a new address, and one lets a user replace a lost password.

A link is made at delivery, so that none is ever stored. Its key is in the query, which is not logged.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext

from underfoot.errors import InputError
from underfoot.inspections.accounts import access
from underfoot.inspections.alerts import texts
from underfoot.inspections.models.alerts import Delivery

MOST_IN_AN_HOUR = 3  # of each kind, for one user
_CONFIRM_WITHIN = timedelta(days=1)


@transaction.atomic
def _queue(user: User, purpose: Any, new_address: str = "") -> bool:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    recent = user.deliveries.filter(purpose=purpose, created_at__gt=timezone.now() - timedelta(hours=1))
    return recent.count() < MOST_IN_AN_HOUR and bool(user.deliveries.create(purpose=purpose, new_address=new_address))


def ask_for_address(user: User, address: str) -> None:
    """The address is not used until its link is opened, so a slip in it sends no stranger alerts or a way in."""
    if not _queue(user, Delivery.Purpose.NEW_ADDRESS, address):
        raise InputError("You have asked for {} such links in the last hour. Try again later.", MOST_IN_AN_HOUR)


def _salt(user: User) -> str:
    return f"new address of {user.pk} after {user.email} {user.get_session_auth_hash()}"


def confirmation_text(user: User, address: str) -> texts.Text:
    link = texts.address("confirm-address", key=signing.dumps(address, salt=_salt(user)))
    body = gettext(
        "To use this address for the user {user} on Underfoot, open this link within a day:\n\n{link}\n\n"
        "If you did not ask for this, do nothing."
    )
    return gettext("Confirm your address for Underfoot"), body.format(user=user, link=link)


def confirm_address(user: User, key: str) -> None:
    try:
        access.set_email(user, signing.loads(key, salt=_salt(user), max_age=_CONFIRM_WITHIN))
    except signing.BadSignature:
        raise InputError("This link has been used, is too old, or is for another user.") from None


def ask_for_reset(name_or_address: str) -> None:
    """It never says whether there is such a user."""
    named = Q(username__iexact=name_or_address) | Q(email__iexact=name_or_address)
    for user in User.objects.filter(named, is_active=True).exclude(email=""):
        if settings.EMAIL_HOST and user.has_usable_password():
            _queue(user, Delivery.Purpose.LOST_PASSWORD)


def reset_text(user: User) -> texts.Text:
    link = texts.address("new-password", user=user.pk, key=default_token_generator.make_token(user))
    body = gettext(
        "To set a new password for the user {user} on Underfoot, open this link within an hour:\n\n{link}\n\n"
        "If you did not ask for this, do nothing: your password stays as it is."
    )
    return gettext("Set a new password for Underfoot"), body.format(user=user, link=link)


def user_of_reset(pk: str, key: str) -> User | None:
    """A key stops working once the password or the address changes, or the user signs in."""
    user = User.objects.filter(pk=pk, is_active=True).first() if pk.isdecimal() and len(pk) < 10 else None
    return user if default_token_generator.check_token(user, key) else None
