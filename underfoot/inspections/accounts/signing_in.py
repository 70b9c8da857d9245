"""Checks a password, and slows down whoever guesses.

A wrong password is counted against several allowances, in PostgreSQL, so every web process sees the same count. Those
that strangers share do not apply to a browser or an address from which the user has signed in before, so no stranger
can lock that user out.
"""

import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.accounts.addresses import client_address, network_of
from underfoot.inspections.models.audit import AuditEntry, FailedSignIn

WINDOW = timedelta(minutes=15)
FOR_A_NAME_AT_ONE_PLACE, FOR_AN_ADDRESS, FOR_A_NAME = 10, 50, 100
BROWSER_COOKIE, _BROWSER_AGE = "browser", timedelta(days=365)


class TooManyTries(InputError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(math.ceil(wait.total_seconds()), 1)
        minutes = math.ceil(self.seconds / 60)
        super().__init__(f"Too many wrong passwords. Try again in {minutes} minute{'s' if minutes > 1 else ''}.")


def sign_in(request: HttpRequest, username: str, password: str) -> User:
    if (user := check_password(request, username, password)) is None:
        raise InputError("The user name or the password is wrong.")
    audit.record("sign_in.succeeded", user, by=user)
    return user


@transaction.atomic
def check_password(request: HttpRequest, username: str, password: str) -> User | None:
    """Past an allowance, even the right password is refused, unchecked."""
    with connection.cursor() as cursor:  # so that guesses sent all at once are counted one by one
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [_name(username)])
    named = User.objects.filter(username=username).first()
    allowances, now = _allowances(request, username, named), timezone.now()
    recent = FailedSignIn.objects.filter(at__gt=now - WINDOW).order_by("-at").values_list("at", flat=True)
    if full := [at for key, most in allowances.items() for at in recent.filter(allowance=key)[most - 1 : most]]:
        raise TooManyTries(max(full) + WINDOW - now)
    if (user := authenticate(request, username=username, password=password)) is None:
        stale = FailedSignIn.objects.filter(at__lte=now - WINDOW).select_for_update(skip_locked=True)
        FailedSignIn.objects.filter(pk__in=stale.values("pk")).delete()
        FailedSignIn.objects.bulk_create(FailedSignIn(allowance=key) for key in allowances)
        audit.record("sign_in.failed", named)  # A name that nobody has may be a password, typed in the wrong box.
    return user


def clear_failures(user: User) -> None:
    """Guesses at a password that has been replaced no longer count."""
    FailedSignIn.objects.filter(allowance__startswith=_name(user.username)).delete()


def remember_browser(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_hex(8),
        salt=_name(user.username),
        max_age=_BROWSER_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _allowances(request: HttpRequest, username: str, named: User | None) -> dict[str, int]:
    name, address = _name(username), client_address(request)
    if browser := request.get_signed_cookie(BROWSER_COOKIE, None, salt=name, max_age=_BROWSER_AGE):
        return {f"{name} in {browser}": FOR_A_NAME_AT_ONE_PLACE}
    own = {f"{name} at {network_of(address)}": FOR_A_NAME_AT_ONE_PLACE}
    earlier = AuditEntry.objects.filter(action="sign_in.succeeded", subject_kind="user", address=address)
    if named and earlier.filter(subject_id=named.pk).exists():
        return own
    return own | {f"at {network_of(address)}": FOR_AN_ADDRESS, name: FOR_A_NAME}


def _name(username: str) -> str:
    return salted_hmac(__name__, username, algorithm="sha256").hexdigest()
