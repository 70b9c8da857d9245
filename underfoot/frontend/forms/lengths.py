"""A length is typed and shown in the project's unit, and cleaned to metres."""

import re
from typing import Any, Self

from django import forms

from underfoot.inspections.formatting import units

_METRES = re.compile(r"\(m(?=\)|/ns\))")


def is_length(label: str) -> bool:
    return bool(_METRES.search(label))


def in_unit(label: str, unit: units.Unit | None = None) -> str:
    """Such as "Depth (m)" or "Velocity (m/ns)", by default in the unit now in use."""
    return _METRES.sub(f"({(unit or units.current()).symbol}", label)


class Length(forms.FloatField):
    """Its label and limits are given in metres. Each form takes the unit that is in use when it is made."""

    def __init__(
        self, *, label: str, min_value: Any = None, max_value: Any = None, is_fine: bool = False, **options: Any
    ) -> None:
        super().__init__(**options)
        self.label_m, self.limits_m, self.is_fine = label, (min_value, max_value), is_fine
        self._take_unit()

    def _take_unit(self) -> None:
        self.unit = units.fine() if self.is_fine else units.current()
        self.label = in_unit(self.label_m, self.unit)

    def __deepcopy__(self, memo: dict) -> Self:
        copy = super().__deepcopy__(memo)
        copy._take_unit()
        return copy

    def _shown(self, length_m: float | None) -> float | None:
        return length_m if length_m is None or self.unit is units.METRE else round(length_m / self.unit.size_m, 4)

    def prepare_value(self, value: Any) -> Any:
        return self._shown(value) if isinstance(value, int | float) else value  # What was typed is still text.

    def clean(self, value: Any) -> float | None:
        least, most = map(self._shown, self.limits_m)
        typed = forms.FloatField(required=self.required, min_value=least, max_value=most).clean(value)
        return None if typed is None else round(typed * self.unit.size_m, 9)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self._shown(initial), data)
