"""Sets the language for Django and for `Message` together."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from gettext import NullTranslations

from django.utils import translation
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


@cache
def _chinese() -> NullTranslations:
    trans_real.translation(catalogues.CHINESE).merge(catalogues.compiled())
    return catalogues.compiled()
