"""What a thread is working on, which is added to every line that it logs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

_fields: ContextVar[Mapping[str, object]] = ContextVar("log_fields", default=MappingProxyType({}))


def current() -> Mapping[str, object]:
    return _fields.get()


def add(**fields: object) -> None:
    """Add log fields until the enclosing `about` ends. A field that is None is left out."""
    _fields.set({**current(), **{name: value for name, value in fields.items() if value is not None}})


@contextmanager
def about(**fields: object) -> Iterator[None]:
    before = _fields.set(current())
    add(**fields)
    try:
        yield
    finally:
        _fields.reset(before)
