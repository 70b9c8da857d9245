"""The parameters with which a GIS asks for features."""

from datetime import date, datetime
from typing import Any

from django.contrib.gis.geos import Polygon
from django.db.models import Q, QuerySet
from rest_framework import serializers

from underfoot.inspections.api import fields
from underfoot.inspections.api.features.collections import Collection

USUAL_LIMIT, GREATEST_LIMIT = 1000, 5000
_ID = {"required": False, "min_value": 0, "max_value": 2**63 - 1}


class ItemsQuery(serializers.Serializer):
    limit = serializers.IntegerField(
        default=USUAL_LIMIT, min_value=1, help_text=f"A page holds at most {GREATEST_LIMIT:,}"
    )
    after = serializers.IntegerField(help_text="The id of the last feature of the page before", **_ID)
    bbox = fields.Box(required=False, help_text="West, south, east and north, in degrees")
    datetime = serializers.CharField(required=False, help_text="A day or a time, or two with / between; .. is open")
    project_id = serializers.IntegerField(**_ID)
    asset_id = serializers.IntegerField(**_ID)
    f = serializers.CharField(required=False, help_text="It is ignored: every answer is JSON")

    def validate_limit(self, limit: int) -> int:
        return min(limit, GREATEST_LIMIT)

    def validate_datetime(self, text: str) -> tuple[date, date]:
        first, last = text.split("/", 1) if "/" in text else (text, text)
        try:
            return _day(first, date.min), _day(last, date.max)
        except ValueError:
            raise serializers.ValidationError("Give a day such as 2026-05-01, or a range: 2026-05-01/..") from None

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        """A filter that was ignored would pass for one that was applied."""
        if unknown := self.initial_data.keys() - self.fields.keys():
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such parameter."))
        return values


def _day(text: str, if_open: date) -> date:
    return if_open if text in ("", "..") else datetime.fromisoformat(text.upper()).date()


def matching(collection: Collection, user: Any, asked: dict[str, Any]) -> QuerySet:
    """As the standard requires, a feature with no place is in every box, and one with no day in every period."""
    records = collection.records.visible_to(user)
    for name, path in (("asset_id", collection.asset_path), ("project_id", f"{collection.asset_path}__project")):
        if name in asked:
            records = records.filter(**{path: asked[name]})
    if "bbox" in asked:
        west, south, east, north = asked["bbox"]
        sides = [(west, east)] if west <= east else [(west, 180), (-180, east)]  # across the antimeridian
        inside = (Q(geometry__intersects=Polygon.from_bbox((left, south, right, north))) for left, right in sides)
        records = records.filter(Q(Q(geometry=None), *inside, _connector=Q.OR))
    if "datetime" in asked and collection.day:
        records = records.filter(Q(**{f"{collection.day}__range": asked["datetime"]}) | Q(**{collection.day: None}))
    return records
