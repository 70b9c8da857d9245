"""A line as a viewer sees it."""

from typing import Any

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import language
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.lines import reach_field
from underfoot.inspections.browsing import radargrams, tiers
from underfoot.inspections.browsing.listing import Listing
from underfoot.inspections.models import Finding, RadarLine
from underfoot.pipeline.lines import tiles


class RadargramSerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="__str__")
    used = fields.SetupField()
    not_assessed = serializers.ListField(child=fields.Record())
    reach = reach_field()
    channels = serializers.SerializerMethodField(help_text="The lines that were recorded with it, from left to right")
    depth = serializers.SerializerMethodField(help_text="Depths at evenly spaced samples, and their velocity")
    tiles = serializers.SerializerMethodField()
    geometry = serializers.SerializerMethodField(help_text="What shapes a hyperbola on it, beside the velocity")
    elevations = serializers.SerializerMethodField(help_text="By trace, from its own GPS side file")

    class Meta:
        model = RadarLine
        fields = [
            *("id", "title", "traces", "samples", "offset_m", "used"),
            *("not_assessed", "reach", "channels", "depth", "tiles", "geometry", "elevations", "survey"),
        ]

    def get_channels(self, line: RadarLine) -> list[int]:
        return [one.pk for one in radargrams.channels_of(line)]

    def get_depth(self, line: RadarLine) -> dict[str, Any] | None:
        return radargrams.depth_scale(line)

    def get_geometry(self, line: RadarLine) -> dict[str, float] | None:
        return radargrams.geometry(line)

    def get_elevations(self, line: RadarLine) -> dict[str, list[float]] | None:
        return radargrams.elevations(line)

    def get_tiles(self, line: RadarLine) -> dict[str, float]:
        return {
            "columns": tiles.COLUMNS,
            "top_level": tiles.top_level(line.traces),
            "samples_to_a_row": tiles.rows_to_samples(line.samples, radargrams.tiles_of(line).signal.period_samples),
            "averaged": tiles.AVERAGED,
            "knee": tiles.KNEE,
            "limit": tiles.LIMIT,
        }


class TileQuery(serializers.Serializer):
    level = serializers.IntegerField(
        min_value=0, max_value=32, default=0, help_text="A column stands for 2^level traces"
    )
    index = serializers.IntegerField(min_value=0, default=0)
    raw = serializers.BooleanField(default=False, help_text="As recorded, whatever the rest say")
    low_mhz = serializers.FloatField(required=False, min_value=0, max_value=1e5, help_text="Of the band-pass")
    high_mhz = serializers.FloatField(required=False, min_value=1, max_value=1e5)
    background = serializers.BooleanField(default=False, help_text="Keep it")
    auto_gain = serializers.BooleanField(default=True)
    migrate_m_per_ns = serializers.FloatField(required=False, min_value=0.02, max_value=0.3)
    envelope = serializers.BooleanField(default=False)


class TierQuery(serializers.Serializer):
    possible = serializers.ChoiceField(tiers.Possible.choices, default=tiers.Possible.EXCLUDE, help_text=tiers.HELP)


class WindowQuery(TierQuery):
    first = serializers.IntegerField(min_value=0, max_value=2**40, default=0, help_text="Trace")
    last = serializers.IntegerField(min_value=0, max_value=2**40, default=2**40)
    ticks = serializers.IntegerField(min_value=1, max_value=200, default=10)


class NeighbourQuery(TierQuery):
    trace = serializers.FloatField(min_value=-(2**40), max_value=2**40, default=-1)
    finding = serializers.IntegerField(default=0, min_value=0, max_value=2**62, help_text="Whose box starts there")
    back = serializers.BooleanField(default=False)


class MarkSerializer(serializers.ModelSerializer):
    reference = serializers.CharField(source="defect.reference")
    label = serializers.CharField(source="defect.label")
    state = serializers.CharField(source="defect.state")
    is_possible = serializers.BooleanField()

    class Meta:
        model = Finding
        fields = [
            "id",
            "line",
            "defect",
            "reference",
            "label",
            "state",
            "is_possible",
            "score",
            "box",
            "keypoints",
            "curve",
            "apex",
            "velocity_m_per_ns",
        ]


class WindowSerializer(serializers.Serializer):
    stations = fields.Record(help_text="Lists of one length: trace, position_m, chainage, lon, lat, x_m and y_m")
    ticks = serializers.ListField(child=fields.Record(), help_text="Round chainages, with their traces")
    findings = MarkSerializer(many=True)
    left_out = serializers.IntegerField(
        help_text="Findings beyond the limit, which are those of lowest score. Counting stops past 10,000 in all"
    )


@method_decorator(language.for_pages, "dispatch")
class Radargrams(mixins.RetrieveModelMixin, ProjectViewSet):
    """A line's picture and scales. Its id is the line's."""

    queryset = RadarLine.objects.select_related("survey").defer(*RadarLine.BULKY)
    serializer_class = RadargramSerializer

    @extend_schema(parameters=[TileQuery], responses={(200, "image/png"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """Grey level g is the amplitude knee * sinh((g - 127.5) / 127.5 * asinh(limit / knee)); 1 is a strong echo."""
        line, asked = self.get_object(), self.asked(TileQuery)
        tile = {name: asked.pop(name) for name in ("level", "index", "raw")}
        png = radargrams.tiles_of(line).png(**tile, processing=radargrams.processing_of(line, **asked))
        return HttpResponse(png, "image/png", headers={"Cache-Control": "private, max-age=600", "Vary": "Cookie"})

    @extend_schema(parameters=[WindowQuery], responses=WindowSerializer)
    @action(detail=True)
    def window(self, request: Request, pk: str) -> Response:
        """Where the traces from `first` to `last` lie, and the findings among them."""
        line, asked = self.get_object(), self.asked(WindowQuery)
        between = radargrams.findings_between(line, asked["first"], asked["last"], asked.pop("possible"))
        findings = Listing(between, 1, radargrams.MOST_FINDINGS)
        shown = {
            "findings": MarkSerializer(findings[: radargrams.MOST_FINDINGS], many=True).data,
            "left_out": max(findings.count() - radargrams.MOST_FINDINGS, 0),
        }
        return Response(radargrams.ruler(line, **asked) | shown)

    @extend_schema(parameters=[NeighbourQuery], responses={200: MarkSerializer, 204: None})
    @action(detail=True)
    def neighbour(self, request: Request, pk: str) -> Response:
        """The next finding along the line, on any of its channels."""
        found = radargrams.neighbour(self.get_object(), **self.asked(NeighbourQuery))
        return Response(MarkSerializer(found).data) if found else Response(status=204)
