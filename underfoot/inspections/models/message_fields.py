"""Columns that keep a `Message` with its code and values. Plain text, as earlier releases stored it, stays plain."""

import json
from functools import lru_cache
from typing import Any

from django.db import models

from underfoot.messages import Message

_MARK = "\x1e"  # begins a message in a text column, as it does a JSON text in RFC 7464
_DECODER = json.JSONDecoder(
    object_hook=lambda one: Message(one["code"], one["template"], *one["values"]) if "template" in one else one
)


def _encoded(value: Any) -> Any:
    if isinstance(value, Message):
        return {"code": value.code, "template": value.template, "values": list(map(_encoded, value.values))}
    if isinstance(value, dict):
        return {key: _encoded(one) for key, one in value.items()}
    if isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
        return [_encoded(one) for one in value]
    return value


class JsonWithMessages(models.JSONField):
    """Never for JSON that a user sent unchecked, which could then pass for a message."""

    def from_db_value(self, value: Any, *_: Any) -> Any:
        return _DECODER.decode(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Any) -> Any:
        return _encoded(value)


class MessageField(models.TextField):
    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return _loaded(value) if value and value.startswith(_MARK) else value

    def get_prep_value(self, value: Any) -> Any:
        return _dumped(value) if isinstance(value, Message) else value


@lru_cache(maxsize=1024)  # Many rows have the same rule.
def _dumped(message: Message) -> str:
    return _MARK + json.dumps(_encoded(message))


@lru_cache(maxsize=1024)
def _loaded(text: str) -> Message:
    return _DECODER.decode(text.removeprefix(_MARK))
