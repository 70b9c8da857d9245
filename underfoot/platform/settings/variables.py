"""Reads environment variables. One that is empty is as if unset, and one that cannot be meant is refused by name."""

import os
from contextlib import suppress

from underfoot.errors import InputError


def listed(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def require(reason: str, *needed: str) -> None:
    """The variables that must be set because the variable `reason` is."""
    if missing := [variable for variable in needed if not os.environ.get(variable, "").strip()]:
        raise InputError(f"{reason} is set, so {' and '.join(missing)} must be too.")


def chosen(variable: str, default: str, *choices: str) -> str:
    if (value := (os.environ.get(variable) or default).strip().lower()) not in choices:
        raise InputError(f"{variable} is {value!r}, and must be one of {', '.join(choices)}.")
    return value


def is_on(variable: str) -> bool:
    on, off = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
    return chosen(variable, "0", *on, *off) in on


def count(variable: str, default: int) -> int:
    if not (text := (os.environ.get(variable) or str(default)).strip()).isdecimal():
        raise InputError(f"{variable} is {text!r}; it must be a whole number.")
    return int(text)


def above_zero(variable: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (number := float(os.environ.get(variable) or default)) < 1e9:
            return number
    raise InputError(f"{variable} is {os.environ[variable]!r}; it must be a number above 0.")
