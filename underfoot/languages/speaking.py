"""Sets the language for Django and for `Message` together."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from gettext import NullTranslations
from typing import Any

from django.utils import translation
from django.utils.functional import Promise
from django.utils.translation import trans_real

from underfoot import messages
from underfoot.languages import catalogues


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Use this, and never Django's `activate` or `override`, which know nothing of the catalogues."""
    token = messages.language.set(_chinese() if language == catalogues.CHINESE else messages.ENGLISH)
    try:
        with translation.override(language):
            yield
    finally:
        messages.language.reset(token)


def worded(value: Any) -> Any:
    """For JSON that is written later: each message and lazy text in the language now in use."""
    if isinstance(value, str | Promise):
        return str(value)
    if isinstance(value, list | tuple):
        return [worded(one) for one in value]
    if isinstance(value, dict):
        return {key: worded(one) for key, one in value.items()}
    return worded(vars(value)) if is_dataclass(value) else value


@cache
def _chinese() -> NullTranslations:
    trans_real.translation(catalogues.CHINESE).merge(catalogues.compiled())
    return catalogues.compiled()
