"""What every page needs for its language."""

from django import template
from django.utils.html import json_script
from django.utils.translation import get_language

from underfoot.languages import catalogues
from underfoot.messages import reworded

register = template.Library()
register.filter(reworded)


@register.simple_tag
def script_words() -> str:
    """For js/words.js. They are data, so the content security policy lets them be in the page."""
    words = catalogues.words("scripts", get_language())
    return json_script(words, "words") if words else ""


@register.simple_tag
def other_languages() -> dict[str, str]:
    return {code: name for code, name in catalogues.NAMES.items() if code != get_language()}
