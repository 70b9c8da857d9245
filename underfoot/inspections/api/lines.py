"""Radar lines."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.api import fields
from underfoot.inspections.api.base import ProjectViewSet, SurveyPartFilter
from underfoot.inspections.models import RadarLine
from underfoot.inspections.reviewing import known_depths
from underfoot.pipeline.lines.reach import LIMITS


class SureSerializer(serializers.Serializer):
    is_sure = serializers.BooleanField(default=False, help_text="Take a depth that implies an impossible velocity")


class KnownDepthSerializer(serializers.Serializer):
    trace = serializers.FloatField()
    depth_m = serializers.FloatField()
    finding = serializers.IntegerField(source="finding_id", read_only=True, allow_null=True, help_text="That it is of")


class KnownDepthsSerializer(SureSerializer):
    known_depths = KnownDepthSerializer(many=True)


class ReachSerializer(serializers.Serializer):
    depth_m = serializers.FloatField(allow_null=True, help_text="Null with no time scale")
    sample = serializers.FloatField()
    limited_by = serializers.ChoiceField(list(LIMITS))
    velocity_m_per_ns = serializers.FloatField(allow_null=True)
    velocity_source = serializers.CharField(allow_null=True)


def reach_field() -> ReachSerializer:
    return ReachSerializer(allow_null=True, help_text="Nothing below it was assessed. Null if it was not measured")


class LineSerializer(serializers.ModelSerializer):
    read, entered, used = fields.SetupField(), fields.SetupField(), fields.SetupField()
    measured, sources = fields.Record(allow_null=True), fields.Record()
    positioning, warnings, warning_codes = fields.PositioningField(), fields.texts(), fields.warning_codes()
    known_depths = KnownDepthSerializer(many=True)
    not_assessed = serializers.ListField(child=fields.Record())
    reach = reach_field()

    class Meta:
        model = RadarLine
        exclude = [
            "files",
            "plate",
            "fingerprint",
            "read_warnings",
            "surveyed_cover",
            "assessed_cover",
            "assessed_paths",
        ]


class Lines(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """One channel of one file: what was read, measured, assumed and entered, and where it ran."""

    queryset = RadarLine.objects.prefetch_related("known_depths")
    serializer_class = LineSerializer
    filterset_class = SurveyPartFilter

    @extend_schema(request=KnownDepthsSerializer)
    @action(["put"], detail=True, url_path="known-depths")
    def known_depths(self, request: Request, pk: str) -> Response:
        """Replace the depths that calibrate the line's velocity."""
        line, given = self.get_object(), self.given(KnownDepthsSerializer)
        known_depths.set_for_line(line, given.pop("known_depths"), **given)
        return self.answer(line)
