"""A length is typed and shown in the project's unit, and cleaned to metres."""

from typing import Any, Self

from django import forms

from underfoot import units


class Length(forms.FloatField):
    """Its limits are given in metres, and its label is followed by its unit. Each form takes the unit then in use."""

    def __init__(self, *, is_fine: bool = False, per: str = "", **options: Any) -> None:
        self.limits_m = options.pop("min_value", None), options.pop("max_value", None)
        super().__init__(**options)
        self.title: str = options["label"]
        self.is_fine, self.per = is_fine, per
        self._take_unit()

    def _take_unit(self) -> None:
        self.unit = units.fine() if self.is_fine else units.current()
        self.label = f"{self.title} ({self.unit.symbol}{self.per})"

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
