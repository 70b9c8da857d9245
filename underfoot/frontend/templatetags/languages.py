"""What every page needs for its language."""

from django import template
from django.utils.html import json_script
from django.utils.translation import get_language, pgettext_lazy

from underfoot.languages import catalogues
from underfoot.messages import reworded

register = template.Library()
register.filter(reworded)

_KEYS = {
    "visible": pgettext_lazy("kind of photo", "visible"),
    "thermal": pgettext_lazy("kind of photo", "thermal"),
    "multispectral": pgettext_lazy("kind of photo", "multispectral"),
    "take-off level": pgettext_lazy("places a photo", "take-off level"),
    "laser range": pgettext_lazy("places a photo", "laser range"),
    "terrain model": pgettext_lazy("places a photo", "terrain model"),
    "orthomosaic": pgettext_lazy("places a photo", "orthomosaic"),
    "entered": pgettext_lazy("source of a setting", "entered"),
    "read": pgettext_lazy("source of a setting", "read"),
    "measured": pgettext_lazy("source of a setting", "measured"),
    "assumed": pgettext_lazy("source of a setting", "assumed"),
    "unknown": pgettext_lazy("source of a setting", "unknown"),
}


@register.filter
def in_words(key: str) -> str:
    """A stored key that is its own English."""
    return str(_KEYS.get(key, key))


@register.simple_tag
def script_words() -> str:
    """For js/words.js. They are data, so the content security policy lets them be in the page."""
    words = catalogues.words("scripts", get_language())
    return json_script(words, "words") if words else ""


@register.simple_tag
def other_languages() -> dict[str, str]:
    return {code: name for code, name in catalogues.NAMES.items() if code != get_language()}
