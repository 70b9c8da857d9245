"""The layers of track beds and pavements, segments' figures, corrections to interfaces, and cores."""

from typing import Any

from django.utils.decorators import method_decorator
from django.views.decorators.gzip import gzip_page
from django_filters import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import access, language
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import WHOLE, ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.maps import layers as charts
from underfoot.inspections.models import Asset, RadarLine, Role
from underfoot.inspections.models.layers import Core, LayerCorrection
from underfoot.inspections.presentation import figures, samples
from underfoot.inspections.presentation import layers as shown
from underfoot.inspections.reviewing import layers


def _depths(**options: Any) -> serializers.DictField:
    about = "Below the surface: clean_ballast_m and ballast_bottom_m, or asphalt_m and base_bottom_m"
    return serializers.DictField(child=serializers.FloatField(), help_text=about, **options)


def _samples(**options: Any) -> serializers.DictField:
    about = "Measured in a sample of ballast: fouling_percent and moisture_percent"
    return serializers.DictField(child=serializers.FloatField(), help_text=about, **options)


class LayerStripQuery(serializers.Serializer):
    from_m = serializers.FloatField(default=0, min_value=0, help_text="Continuous distance along the asset")
    to_m = serializers.FloatField(required=False, min_value=0)
    survey = serializers.IntegerField(required=False, min_value=1, help_text="By default, the latest at each place")
    earlier = serializers.IntegerField(required=False, min_value=1, help_text="A survey to compare with")


class LayerWindowQuery(serializers.Serializer):
    first = serializers.FloatField(default=0, min_value=0, help_text="A trace")
    last = serializers.FloatField(required=False, min_value=0)


class FigureSerializer(serializers.Serializer):
    segment, survey = (serializers.IntegerField(source=f"figure.{name}_id") for name in ("segment", "survey"))
    measure, lane = (serializers.CharField(source=f"figure.{name}") for name in ("measure", "lane"))
    median, worst_tenth, measured, corrected = (
        serializers.FloatField(source=f"figure.{name}") for name in ("median", "worst_tenth", "measured", "corrected")
    )
    limit, share_beyond = serializers.FloatField(allow_null=True), serializers.FloatField(allow_null=True)
    median_percent, worst_tenth_percent = (
        serializers.FloatField(allow_null=True, help_text="Of an index that samples have calibrated") for _ in range(2)
    )
    velocity_source = serializers.CharField(source="figure.source", help_text="Several are parted by commas")


class ResidualSerializer(serializers.Serializer):
    core, measure = serializers.IntegerField(source="core.pk"), serializers.CharField()
    depth_m = serializers.FloatField()
    uncalibrated_m = serializers.FloatField(
        allow_null=True, help_text="The radar's depth less the core's, with no core"
    )
    held_out_m = serializers.FloatField(allow_null=True, help_text="Likewise, with all the other cores")
    calibrated_m = serializers.FloatField(allow_null=True, help_text="Likewise, with all")
    use, use_code = serializers.CharField(), fields.Code(source="use")


class SampleResidualSerializer(serializers.Serializer):
    core, sample = serializers.IntegerField(source="core.pk"), serializers.CharField(source="kind.key")
    percent, index = serializers.FloatField(), serializers.FloatField(allow_null=True, help_text="The radar's, there")
    residual = serializers.FloatField(allow_null=True, help_text="The fitted percentage less the sample's")
    held_out = serializers.FloatField(allow_null=True, help_text="Likewise, as fitted on the other samples")
    use, use_code = serializers.CharField(), fields.Code(source="use")


class DesignThicknessSerializer(serializers.Serializer):
    design_thickness = _depths()


@method_decorator([gzip_page, language.for_pages], "dispatch")
class Layers(ProjectViewSet):
    """By the asset's id."""

    queryset = Asset.objects.select_related("project").defer("geometry", "chainage", "segment_table", "design")
    filter_backends = ()
    writer = Role.MANAGER

    @extend_schema(parameters=[LayerStripQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def strip(self, request: Request, pk: str) -> Response:
        """Each lane's values in up to 1,000 even bins, of half a metre or more. Null is a gap."""
        return Response(charts.strip_of(self.get_object(), **self.asked(LayerStripQuery)))

    @extend_schema(responses=FigureSerializer(many=True))
    @action(**WHOLE)
    def figures(self, request: Request, pk: str) -> Response:
        """The figures that stand in each segment."""
        asset = self.get_object()
        return Response(FigureSerializer(figures.rows_of(asset, asset.segments.all()), many=True).data)

    @extend_schema(responses=ResidualSerializer(many=True))
    @action(**WHOLE)
    def residuals(self, request: Request, pk: str) -> Response:
        """The radar's depths against those of the cores and trial pits."""
        return Response(ResidualSerializer(shown.residuals(self.get_object()), many=True).data)

    @extend_schema(responses=SampleResidualSerializer(many=True))
    @action(**WHOLE)
    def samples(self, request: Request, pk: str) -> Response:
        """The relative indices against what was measured in samples from trial pits."""
        return Response(SampleResidualSerializer(samples.residuals(self.get_object()), many=True).data)

    @extend_schema(request=DesignThicknessSerializer, responses=DesignThicknessSerializer)
    @action(["put"], detail=True)
    def design(self, request: Request, pk: str) -> Response:
        """Replace the design thicknesses. The segments are rated again."""
        asset = layers.set_design_thickness(
            self.get_object(), self.given(DesignThicknessSerializer)["design_thickness"]
        )
        return Response(DesignThicknessSerializer(asset).data)


@method_decorator([gzip_page, language.for_pages], "dispatch")
class Interfaces(ProjectViewSet):
    """By the line's id."""

    queryset = RadarLine.objects.defer(*RadarLine.BULKY)
    filter_backends = ()

    @extend_schema(parameters=[LayerWindowQuery], responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, pk: str) -> Response:
        """The interfaces between two traces: sample, depth, confidence and velocity at each station."""
        return Response(charts.window_of(self.get_object(), **self.asked(LayerWindowQuery)))


class LayerCorrectionSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField()
    points = serializers.ListField(child=serializers.ListField(child=serializers.FloatField(allow_null=True)))

    class Meta:
        model = LayerCorrection
        fields = "__all__"


class NewLayerCorrectionSerializer(serializers.Serializer):
    line, measure = serializers.IntegerField(), serializers.CharField(help_text="Such as asphalt_m")
    kind = serializers.ChoiceField(LayerCorrection.Kind.choices)
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        max_length=layers.MOST_POINTS,
        help_text="Traces and samples: the course, a rough one to re-track, or the ends of what to erase",
    )


class LayerCorrectionFilter(FilterSet):
    line = IdFilter()


class LayerCorrections(mixins.ListModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    queryset = LayerCorrection.objects.select_related("user")
    serializer_class = LayerCorrectionSerializer
    filterset_class = LayerCorrectionFilter

    @extend_schema(request=NewLayerCorrectionSerializer)
    def create(self, request: Request) -> Response:
        """Redraw, re-track or erase a stretch of an interface. It is kept through reruns."""
        given = self.given(NewLayerCorrectionSerializer)
        line = access.find(RadarLine, request.user, given.pop("line"), self.writer)
        return self.answer(layers.correct(line, request.user, **given), 201)

    def perform_destroy(self, correction: LayerCorrection) -> None:
        layers.take_back(correction)


class CoreSerializer(serializers.ModelSerializer):
    user, depths_m, samples = serializers.StringRelatedField(), _depths(), _samples()

    class Meta:
        model = Core
        exclude = ["tie", "readings"]


class NewCoreSerializer(serializers.Serializer):
    asset, chainage = (
        serializers.IntegerField(),
        serializers.CharField(max_length=50, help_text="In the asset's notation"),
    )
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    occurrence = serializers.IntegerField(required=False, min_value=1, max_value=100)
    offset_m = serializers.FloatField(required=False, allow_null=True, min_value=-100, max_value=100)
    depths_m, samples = _depths(required=False), _samples(required=False)
    taken_on = serializers.DateField(required=False, help_text="By default, today")


class CoreTableSerializer(serializers.Serializer):
    asset, file = serializers.IntegerField(), serializers.FileField()


class CoreFilter(FilterSet):
    asset = IdFilter()


class Cores(mixins.ListModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    """Cores and trial pits, which calibrate the depths of all passes nearby."""

    queryset = Core.objects.select_related("user")
    serializer_class = CoreSerializer
    filterset_class = CoreFilter

    @extend_schema(request=NewCoreSerializer)
    def create(self, request: Request) -> Response:
        given = self.given(NewCoreSerializer)
        asset = access.find(Asset, request.user, given.pop("asset"), self.writer)
        return self.answer(layers.add_core(asset, request.user, **given), 201)

    @extend_schema(request=CoreTableSerializer, responses={201: OpenApiTypes.OBJECT})
    @action(["post"], detail=False)
    def table(self, request: Request) -> Response:
        """Add those of a CSV file or a workbook."""
        given = self.given(CoreTableSerializer)
        asset = access.find(Asset, request.user, given["asset"], self.writer)
        made, warnings = layers.import_cores(asset, request.user, given["file"])
        return Response({"cores": [one.pk for one in made], "warnings": warnings}, 201)

    def perform_destroy(self, core: Core) -> None:
        layers.delete_core(core)
