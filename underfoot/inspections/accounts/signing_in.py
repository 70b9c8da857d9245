"""Checks a password and a second factor, and slows down whoever guesses.

A wrong password is counted against several allowances, in PostgreSQL, so every web process sees the same count. Those
that strangers share do not apply to a browser or an address from which the user has signed in before, so no stranger
can lock that user out.
"""

import math
import secrets
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit, second_factor
from underfoot.inspections.accounts.addresses import client_address, network_of
from underfoot.inspections.models.audit import AuditEntry, FailedSignIn
from underfoot.messages import phrase

WINDOW = timedelta(minutes=15)
FOR_A_NAME_AT_ONE_PLACE, FOR_AN_ADDRESS, FOR_A_NAME = 10, 50, 100
FOR_CODES = 5  # from all addresses: only someone who has the password can use them up
BROWSER_COOKIE, _BROWSER_AGE = "browser", timedelta(days=365)


class TooManyTries(InputError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(math.ceil(wait.total_seconds()), 1)
        minutes = math.ceil(self.seconds / 60)
        if minutes > 1:
            super().__init__(phrase("Too many wrong tries. Try again in {} minutes."), minutes)
        else:
            super().__init__(phrase("Too many wrong tries. Try again in 1 minute."))


class CodeNeeded(InputError):
    """The password was right."""

    code = "code_needed"

    def __init__(self, user: User) -> None:
        super().__init__(
            phrase("This account has a second factor. Send its code too, or make a token on the account page.")
        )
        self.user = user


def sign_in(request: HttpRequest, username: str, password: str, code: str = "") -> User:
    """The one way in by a password, for pages and the API alike."""
    if (user := check_password(request, username, password)) is None:
        raise InputError("The user name or the password is wrong.")
    finish_sign_in(user, code)
    return user


def finish_sign_in(user: User, code: str) -> None:
    """For a user whose password was right."""
    _require_code(user, code)
    audit.record("sign_in.succeeded", user, by=user)


def confirm(request: HttpRequest, password: str, code: str) -> None:
    """Before a change to how the caller signs in, which an open session alone must not be enough for."""
    if not check_password(request, request.user.username, password):
        raise InputError("The present password was entered incorrectly.")
    _require_code(request.user, code)


def _require_code(user: User, code: str) -> None:
    if not second_factor.is_on(user):
        return
    if not code:
        raise CodeNeeded(user)
    allowances = {f"codes of {user.pk}": FOR_CODES}
    if not _counted(user.username, user, allowances, lambda: user if second_factor.use_code(user, code) else None):
        raise InputError("The code is wrong, or has been used. Wait for the next one.")


def check_password(request: HttpRequest, username: str, password: str) -> User | None:
    named = User.objects.filter(username=username).first()
    allowances = _allowances(request, username, named)
    return _counted(username, named, allowances, lambda: authenticate(request, username=username, password=password))


@transaction.atomic
def _counted(
    username: str, named: User | None, allowances: dict[str, int], check: Callable[[], User | None]
) -> User | None:
    """Run a check, and count it if it fails. Past an allowance, even the right answer is refused, unchecked."""
    with connection.cursor() as cursor:  # so that guesses sent all at once are counted one by one
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [_name(username)])
    now = timezone.now()
    recent = FailedSignIn.objects.filter(at__gt=now - WINDOW).order_by("-at").values_list("at", flat=True)
    if full := [at for key, most in allowances.items() for at in recent.filter(allowance=key)[most - 1 : most]]:
        wait = max(full) + WINDOW - now
        raise TooManyTries(wait)
    if (user := check()) is None:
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
