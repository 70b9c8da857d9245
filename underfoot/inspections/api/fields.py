"""JSON that the services check, described for the schema."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from underfoot.inspections.api.parsing import Decoder
from underfoot.inspections.placing.positioning import KINDS
from underfoot.inspections.surveying import flights
from underfoot.inspections.surveying.corrections import RANGES
from underfoot.messages import code_of


@extend_schema_field({"type": "object", "additionalProperties": True})
class Record(serializers.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(decoder=Decoder, **options)  # for one that comes as text in a multipart request

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(value := super().to_internal_value(data), dict):
            raise serializers.ValidationError("A JSON object is needed.")
        return value


def _numbers(ranges: Mapping[str, tuple[float, float]]) -> dict[str, Any]:
    limits = {name: {"minimum": least, "maximum": most} for name, (least, most) in ranges.items()}
    return {
        "type": "object",
        "properties": {name: {"type": "number", "nullable": True} | one for name, one in limits.items()},
    }


@extend_schema_field(_numbers(RANGES))
class SetupField(Record):
    pass


@extend_schema_field(_numbers(flights.RANGES))
class FlightField(Record):
    pass


@extend_schema_field(
    {
        "type": "object",
        "properties": {"kind": {"type": "string", "description": ", ".join(KINDS)}},
        "required": ["kind"],
        "additionalProperties": True,
    }
)
class PositioningField(Record):
    pass


class Box(serializers.CharField):
    """West, south, east and north. With six numbers, the third and the sixth are heights, and are ignored."""

    default_error_messages = {"box": "A box is four numbers, in degrees: west, south, east, north."}

    def to_internal_value(self, data: Any) -> Any:
        try:
            numbers = [float(text) for text in super().to_internal_value(data).split(",")]
            west, south, east, north = numbers[:2] + numbers[3:5] if len(numbers) == 6 else numbers
        except ValueError:
            self.fail("box")
        # A GIS that shows the whole world asks for more than there is.
        if not (all(abs(number) < 1e4 for number in (west, south, east, north)) and south <= north):
            self.fail("box")
        return west, south, east, north


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class Code(serializers.CharField):
    """Of a message, for programs. It is empty for one that an earlier release stored."""

    to_representation = staticmethod(code_of)


def warning_codes() -> serializers.ListField:
    return serializers.ListField(child=Code(), source="warnings", help_text="One for each of the `warnings`")


def crs() -> serializers.CharField:
    return serializers.CharField(required=False, help_text="Such as EPSG:28992, where the file does not say")


def note() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=10_000)


def version() -> serializers.IntegerField:
    return serializers.IntegerField(required=False, allow_null=True, help_text="Of the defect, as you saw it")
