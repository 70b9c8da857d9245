"""How work is given to someone."""

from typing import Any

from rest_framework import serializers


def _ids(**options: Any) -> serializers.ListField:
    one = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    return serializers.ListField(child=one, max_length=100_000, **options)


class _AssignmentSerializer(serializers.Serializer):
    assignee = serializers.CharField(required=False, allow_null=True, allow_blank=True, help_text="A username")
    order_number = serializers.CharField(required=False, allow_null=True, allow_blank=True, max_length=50)


class DefectAssignmentSerializer(_AssignmentSerializer):
    defects = _ids(allow_empty=False, help_text="Of one asset: one defect, or those of a work length")


class WorkAssignmentSerializer(_AssignmentSerializer):
    defects = _ids(source="defect_ids", required=False)
    segments = _ids(source="segment_ids", required=False, help_text="Those of a work length")
    spans = _ids(source="span_ids", required=False)
