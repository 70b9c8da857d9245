"""Frozen dataclasses to JSON and back."""

import hashlib
import json
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from underfoot.errors import InputError


@cache
def _adapter(kind: Any) -> TypeAdapter:
    # pydantic takes a configuration for a container, and passes it on to the plain dataclasses inside.
    return TypeAdapter(list[kind], config=ConfigDict(allow_inf_nan=False, extra="forbid"))


def to_json(record: Any) -> Any:
    """Plain dicts, lists, numbers and strings for a record, or for a list of records. Warnings keep their codes."""
    data = _adapter(Any).dump_python([record], mode="json")[0]
    return data | {"warnings": list(record.warnings)} if hasattr(record, "warnings") else data


def sha256_of_json(values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def from_json(kind: Any, data: Any) -> Any:
    """The record of this type (such as `Chainage`, `Positioning` or `list[Segment]`), checked as users' input."""
    if isinstance(data, dict) and (options := getattr(kind, "__args__", ())):
        kinds = {option.kind: option for option in options if hasattr(option, "kind")}
        if kinds and str(data.get("kind")) not in kinds:
            raise InputError("kind: must be one of {}.", ", ".join(kinds))
        kind = kinds.get(data.get("kind"), kind)
    try:
        return _adapter(kind).validate_python([data])[0]
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            raise cause from None
        raise InputError("{}.", fault["msg"], about=".".join(map(str, fault["loc"][1:])) or "value") from None
