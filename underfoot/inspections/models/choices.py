"""The members of a `TextChoices`."""

from typing import Any, cast


def labelled(value: str, label: Any) -> str:
    """Django makes the pair into a string that has a label, which a type checker cannot see."""
    return cast(str, (value, label))
