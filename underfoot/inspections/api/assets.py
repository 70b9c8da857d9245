"""Assets, with their segments, markers, structures and design."""

from typing import Any

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.fields import GeometryField

from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.assignments import WorkAssignmentSerializer
from underfoot.inspections.api.base import WHOLE, ProjectViewSet
from underfoot.inspections.api.history import WorkLengthSerializer
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Asset, Project, Role, Segment, Structure, Survey
from underfoot.inspections.rating.work_lengths import work_lengths
from underfoot.inspections.reviewing import assignments
from underfoot.inspections.shapes import geojson_of
from underfoot.pipeline.decks.detector import GREATEST_THRESHOLD_DB, LEAST_THRESHOLD_DB

_LAYER = "Or a LandXML alignment. Part several with commas"


class QuickGeometry(GeometryField):
    def to_representation(self, value: Any) -> Any:
        return geojson_of(value)


class ShownQuery(serializers.Serializer):
    geometry = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Whether to give it. By default a list does not, since it may be long",
    )


class AssetSerializer(serializers.ModelSerializer):
    geometry = QuickGeometry(required=False, allow_null=True)
    chainage, grid, design = fields.Record(), fields.Record(), fields.Record(allow_null=True)
    warnings, warning_codes = fields.texts(), fields.warning_codes()

    class Meta:
        model = Asset
        exclude = ["imports", "segment_table", "last_defect_number", "longest_m", "last_analysed_on", "is_stale"]

    def get_fields(self) -> dict[str, Any]:
        shown = super().get_fields()
        if not self.context.get("has_geometry", True):
            del shown["geometry"]
        return shown


class AssetChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200)
    kind = serializers.ChoiceField(Asset.Kind.choices)
    geometry = fields.Record(required=False, allow_null=True, help_text="A GeoJSON line or polygon, in WGS 84")
    chainage = fields.Record(required=False, help_text="notation, start, against_line, markers, equations")
    grid = fields.Record(required=False, help_text="origin (lon, lat, bearing_deg), size_m")
    segment_size_m = serializers.FloatField(required=False, allow_null=True, min_value=0.1, max_value=1e6)
    minimum_cover_m = serializers.FloatField(required=False, allow_null=True, min_value=0.01, max_value=20)
    deterioration_db = serializers.FloatField(
        required=False, min_value=LEAST_THRESHOLD_DB, max_value=GREATEST_THRESHOLD_DB
    )
    water_side = serializers.ChoiceField(
        Asset.Hand.choices, required=False, allow_blank=True, help_text="Facing increasing chainage"
    )
    design = fields.Record(required=False, allow_null=True, help_text="depth_m, depth_tolerance_m, spacing_m, drawing")


class NewAssetSerializer(AssetChangeSerializer):
    project = serializers.IntegerField()
    file = serializers.FileField(required=False, help_text="In place of the geometry")
    crs = fields.crs()
    layer = serializers.CharField(required=False, help_text=_LAYER)


class GeodataSerializer(serializers.Serializer):
    file = serializers.FileField()
    crs = fields.crs()
    layer = serializers.CharField(required=False, help_text=_LAYER)


class GeometrySourceSerializer(GeodataSerializer):
    file = serializers.FileField(required=False)
    survey = serializers.IntegerField(required=False, help_text="Take it from this survey's track")


class MarkersSerializer(GeodataSerializer):
    column = serializers.CharField(required=False, help_text="The one that holds the chainage")
    unit = serializers.ChoiceField(["m", "km", "hm", "ft", "mi"], required=False)


class DrawingSerializer(GeodataSerializer):
    unit = serializers.CharField(required=False, help_text="Of a drawing on the site's own grid, such as m or mm")


class SegmentTableSerializer(serializers.Serializer):
    file = serializers.FileField()


class SegmentSerializer(serializers.ModelSerializer):
    length_m = serializers.FloatField(allow_null=True)

    class Meta:
        model = Segment
        exclude = ["asset"]


class StructureSerializer(serializers.ModelSerializer):
    class Meta:
        model = Structure
        exclude = ["asset", "record"]


class StructureListSerializer(serializers.Serializer):
    structures = serializers.ListField(child=fields.Record(), help_text="Each has name, kind, start, end or geometry")


class AssetFilter(FilterSet):
    project = IdFilter()
    kind = CharFilter()


class GapQuery(serializers.Serializer):
    gap_m = serializers.FloatField(required=False, min_value=0, help_text="By default 25 m on a railway, else 10 m")


@extend_schema_view(**dict.fromkeys(("list", "retrieve", "partial_update"), extend_schema(parameters=[ShownQuery])))
class Assets(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    """Any change moves the findings and rates the segments before it is answered."""

    queryset = Asset.objects.all()
    serializer_class = AssetSerializer
    filterset_class = AssetFilter
    writer = Role.MANAGER

    def get_queryset(self) -> QuerySet:
        return super().get_queryset() if self._has_geometry() else super().get_queryset().defer("geometry")

    def get_serializer_context(self) -> dict[str, Any]:
        is_for_schema = getattr(self, "swagger_fake_view", False)
        return super().get_serializer_context() | {"has_geometry": is_for_schema or self._has_geometry()}

    def _has_geometry(self) -> bool:
        return self.action != "list" if (asked := self.asked(ShownQuery).get("geometry")) is None else asked

    @extend_schema(request=NewAssetSerializer)
    def create(self, request: Request) -> Response:
        given = self.given(NewAssetSerializer)
        project = access.find(Project, request.user, given.pop("project"), self.writer)
        file, crs, layer = (given.pop(name, None) for name in ("file", "crs", "layer"))
        if file:
            return self.answer(assets.create_asset_from(file, project, crs=crs, layer=layer, **given), 201)
        return self.answer(assets.create_asset(project, **given), 201)

    @extend_schema(request=AssetChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        return self.answer(assets.change_asset(self.get_object(), **self.given(AssetChangeSerializer, partial=True)))

    def perform_destroy(self, instance: Asset) -> None:
        assets.delete_asset(instance)

    @extend_schema(request=GeometrySourceSerializer)
    @action(["post"], detail=True)
    def geometry(self, request: Request, pk: str) -> Response:
        """Take the geometry from geodata, a drawing, LandXML or a table, or from a survey."""
        asset, given = self.get_object(), self.given(GeometrySourceSerializer)
        if "file" in given:
            changes = assets.geometry_in(given["file"], asset, given.get("crs"), given.get("layer"))
        elif "survey" in given:
            changes = {"geometry": assets.geometry_of_survey(access.find(Survey, request.user, given["survey"]))}
        else:
            raise InputError("Send a file, or name a survey.")
        return self.answer(assets.change_asset(asset, **changes))

    @extend_schema(request=MarkersSerializer)
    @action(["post"], detail=True)
    def markers(self, request: Request, pk: str) -> Response:
        """Replace the markers and equations with those in a file."""
        asset, given = self.get_object(), self.given(MarkersSerializer)
        return self.answer(assets.import_markers(asset, given.pop("file"), **given))

    @extend_schema(responses=SegmentSerializer(many=True))
    @action(**WHOLE)
    def segments(self, request: Request, pk: str) -> Response:
        return Response(SegmentSerializer(self.get_object().segments.all(), many=True).data)

    @extend_schema(request=SegmentTableSerializer, responses=SegmentSerializer(many=True))
    @segments.mapping.post
    def import_segments(self, request: Request, pk: str) -> Response:
        """Cut the asset as a table of names and from-to chainages says."""
        assets.import_segments(self.get_object(), self.given(SegmentTableSerializer)["file"])
        return self.segments(request, pk)

    @extend_schema(responses=StructureSerializer(many=True))
    @action(**WHOLE)
    def structures(self, request: Request, pk: str) -> Response:
        return Response(StructureSerializer(self.get_object().structures.all(), many=True).data)

    @extend_schema(request=GeodataSerializer, responses=StructureSerializer(many=True))
    @structures.mapping.post
    def import_structures(self, request: Request, pk: str) -> Response:
        """Replace the structures with those in a file."""
        asset, given = self.get_object(), self.given(GeodataSerializer)
        assets.import_structures(asset, given.pop("file"), **given)
        return self.structures(request, pk)

    @extend_schema(request=StructureListSerializer, responses=StructureSerializer(many=True))
    @structures.mapping.put
    def set_structures(self, request: Request, pk: str) -> Response:
        """Replace the structures with these."""
        assets.set_structures(self.get_object(), self.given(StructureListSerializer)["structures"])
        return self.structures(request, pk)

    @extend_schema(request=DrawingSerializer)
    @action(["post"], detail=True)
    def design(self, request: Request, pk: str) -> Response:
        """Take the designed lines from a drawing."""
        asset, given = self.get_object(), self.given(DrawingSerializer)
        return self.answer(assets.import_design(asset, given.pop("file"), **given))

    @extend_schema(parameters=[GapQuery], responses=WorkLengthSerializer(many=True))
    @action(**WHOLE, url_path="work-lengths")
    def work_lengths(self, request: Request, pk: str) -> Response:
        """Neighbouring defects, or measured segments, that need a visit, the most urgent first."""
        return Response(WorkLengthSerializer(work_lengths(self.get_object(), **self.asked(GapQuery)), many=True).data)

    @extend_schema(request=WorkAssignmentSerializer, responses={204: None})
    @action(["post"], detail=True, writer=Role.INSPECTOR)
    def assign(self, request: Request, pk: str) -> Response:
        """Set the assignee or the order number of any work. Null clears one, and one that is left out stays."""
        assignments.assign(self.get_object(), **self.given(WorkAssignmentSerializer))
        return Response(status=204)
