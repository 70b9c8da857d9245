"""Metres or feet. Everything is stored in metres, and converted only as it is put into words or written out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

FOOT_M, YARD_M, CHAIN_M, MILE_M = 0.3048, 0.9144, 20.1168, 1609.344


@dataclass(frozen=True)
class Unit:
    symbol: str
    size_m: float
    long_symbol: str  # for a scale bar
    long_size_m: float


METRE, FOOT = Unit("m", 1.0, "km", 1000.0), Unit("ft", FOOT_M, "mi", MILE_M)
INCH = Unit("in", FOOT_M / 12, "ft", FOOT_M)
_METRES = re.compile(r"(?<![\d,.])\d+(?:\.\d+)?(?:(?: to | 至 )\d+(?:\.\d+)?)? m\b", re.ASCII)
_spoken = ContextVar("unit", default=METRE)


def current() -> Unit:
    return _spoken.get()


def fine() -> Unit:
    """For cover, which is given in inches where lengths are in feet."""
    return INCH if current() == FOOT else METRE


def of(length_m: float) -> float:
    """The same length in the current unit."""
    return length_m / current().size_m


def is_length(name: str) -> bool:
    """By the unit that ends a name, as in `depth_m` and `velocity_m_per_ns`."""
    return "m" in name.split("_")


def converted(text: str) -> str:
    """A limit from a model card, which holds only free text, with its lengths in the current unit."""
    if current() == METRE:
        return text
    return _METRES.sub(lambda found: _in_current_unit(found[0].removesuffix(" m")), text)


def _in_current_unit(sizes_m: str) -> str:
    return re.sub(r"[\d.]+", lambda size: f"{of(float(size[0])):,.2f}", sizes_m) + f" {current().symbol}"


@contextmanager
def using(unit: Unit) -> Iterator[None]:
    token = _spoken.set(unit)
    try:
        yield
    finally:
        _spoken.reset(token)
