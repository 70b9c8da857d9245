"""Faults, warnings and reasons, as a code with values. Programs test the code, and never the words."""

import math
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from functools import reduce
from gettext import NullTranslations
from string import Formatter
from typing import Any, Self

from underfoot import units

ENGLISH = NullTranslations()
language = ContextVar("language", default=ENGLISH)  # a gettext catalogue, whose keys are the templates
SHIPPED = "shipped"  # the context, in a catalogue, of the words of default rules and model cards
_NAMED = ("{}: {}", "{}, {}")


class Message(str):
    """As a string it is the sentence in English and metres. `str()` gives it in the language and the unit now in use.

    The template is as for `str.format`, or plain text if there are no values. `{:.1f m}` and `{:m}` are lengths,
    given in metres. `{!l}` lowers a first letter. A value may be another message, or an error that holds one.
    """

    code: str
    template: str
    values: list[Any]

    def __new__(cls, code: str, template: str, *values: Any) -> Self:
        plain = [_storable(value) for value in values]
        self = super().__new__(cls, _Filler(is_shown=False).format(template, *plain) if values else template)
        self.code, self.template, self.values = code, str.__str__(template), plain
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, self.template, *self.values

    def __str__(self) -> str:
        if units.current() is units.METRE and language.get() is ENGLISH:
            return str.__str__(self)
        template = language.get().gettext(self.template)
        return _Filler(is_shown=True).format(template, *self.values) if self.values else template

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> dict[str, Any]:
        return {"type": "is-instance", "cls": str}  # Validating it as a string would copy it without its code.


class Warnings(list[Message]):
    def add(self, code: str, template: str, *values: Any) -> None:
        self.append(Message(code, template, *values))


def phrase(text: str) -> Message:
    """Marks a title, a label or a template for translation. It compares, and is stored, as the English."""
    return Message("", text)


def shipped(text: str) -> str:
    """Marks default wording that is stored as plain text, in a place where users may put their own."""
    return text


def reworded(text: str) -> str:
    """Stored text in the language now in use if it is `shipped` wording, and otherwise as it was typed."""
    return language.get().pgettext(SHIPPED, text) if text else text


def code_of(text: str | None) -> str:
    """Empty for the plain text that an earlier release stored."""
    return getattr(text, "code", "")


def coded(warnings: Sequence[str]) -> dict[str, list[str]]:
    """As the command's JSON gives them."""
    return {"warnings": list(warnings), "warning_codes": list(map(code_of, warnings))}


def about(name: Any, text: str, template: str = "{}: {}", *more: Any) -> Message:
    """The same message, naming the file or the line that it concerns."""
    return Message(code_of(text), template, name, text, *more)


def split(text: str) -> tuple[str, str]:
    """Undoes `about`. The name is empty if it has none."""
    return (text.values[0], text.values[1]) if isinstance(text, Message) and text.template in _NAMED else ("", text)


def joined(texts: Iterable[str | None], separator: str = "; ") -> str:
    """As one message, with the code of the first; or empty."""
    first, *others = [text for text in texts if text] or [""]
    template = "{}" + f"{separator}{{}}" * len(others)
    return Message(code_of(first), template, first, *others) if others else first


def all_of(texts: Iterable[str]) -> str:
    first, *others = [*texts] or [""]
    return reduce(lambda some, last: Message("", "{} and {}", some, last), others, first)


def any_of(texts: Iterable[str]) -> str:
    first, *others = [*texts] or [""]
    return reduce(lambda some, last: Message("", "{} or {}", some, last), others, first)


def and_more(listed: str, more: int) -> str:
    """A list that may have been cut short."""
    return Message("", "{} and {:,} more", listed, more) if more > 0 else listed


def _storable(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else getattr(value, "message", value)  # from numpy; from an error
    return value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else str(value)


class _Filler(Formatter):
    def __init__(self, *, is_shown: bool) -> None:
        self.unit, self.words = (units.current(), str) if is_shown else (units.METRE, str.__str__)

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        value = self.words(value) if isinstance(value, str) else value
        return value[:1].lower() + value[1:] if conversion == "l" else value

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str) or not format_spec.endswith("m"):
            return value if isinstance(value, str) else format(value, format_spec)
        figures = format_spec[:-1].strip() or (".10g" if self.unit is units.METRE else ".4g")
        return f"{value / self.unit.size_m:{figures}} {self.unit.symbol}"
