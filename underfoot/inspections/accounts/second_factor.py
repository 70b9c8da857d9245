"""Codes from an authenticator app, and recovery codes for the day on which the phone is lost."""

import hashlib
import secrets
import unicodedata

import pyotp
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.accounts import audit
from underfoot.inspections.models.sign_on import SecondFactor

RECOVERY_CODES = 10
_STEP_S = 30


def is_on(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def new_secret() -> str:
    return pyotp.random_base32()


def app_link(user: User, secret: str) -> str:
    """What an authenticator app reads from a QR code."""
    return pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="Underfoot")


@transaction.atomic
def turn_on(user: User, secret: str, code: str) -> list[str]:
    """The code shows that the app has the secret. Returns the recovery codes, which cannot be shown again."""
    if (step := _step_of(secret, _plain(code))) is None:
        raise InputError("That is not the app's code. Check that the phone's clock is right, and try the next one.")
    codes = ["-".join(secrets.token_hex(2) for _ in range(5)) for _ in range(RECOVERY_CODES)]
    values = {"secret": secret, "last_step": step, "recovery_hashes": [_hash(_plain(one)) for one in codes]}
    if not SecondFactor.objects.get_or_create(user=user, defaults=values)[1]:
        raise InputError("You already have a second factor.")
    audit.record("user.second_factor_added", user)
    return codes


@transaction.atomic
def turn_off(user: User) -> None:
    if SecondFactor.objects.filter(user=user).delete()[0]:
        audit.record("user.second_factor_removed", user)


def remove_lost(user: User, by: User) -> None:
    if user == by:
        raise InputError("Turn off your own second factor on your account page, with its code.")
    turn_off(user)


@transaction.atomic
def use_code(user: User, code: str) -> bool:
    """Whether it is a code of the app or a recovery code. Each works once. The caller counts the wrong ones."""
    if (factor := SecondFactor.objects.select_for_update().filter(user=user).first()) is None:
        return False
    code = _plain(code)
    if (step := _step_of(factor.secret, code) or 0) > factor.last_step:
        factor.last_step = step
    elif _hash(code) in factor.recovery_hashes:
        factor.recovery_hashes.remove(_hash(code))
        audit.record("user.recovery_code_used", user, by=user, left=len(factor.recovery_hashes))
    else:
        return False
    factor.save()
    return True


def _step_of(secret: str, code: str) -> int | None:
    """The half minute in which this is the code: the present one, or the one before or after it."""
    now, app = int(timezone.now().timestamp()) // _STEP_S, pyotp.HOTP(secret)
    return next((step for step in (now + 1, now, now - 1) if app.verify(code, counter=step)), None)


def _plain(code: str) -> str:
    """Without the spaces and hyphens with which codes are shown, or the wide digits of a Chinese keyboard."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code))).lower()


def _hash(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()
