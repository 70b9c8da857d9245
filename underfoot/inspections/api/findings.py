"""Findings, linked lines and spans, as GeoJSON."""

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.utils.decorators import method_decorator
from django_filters import CharFilter, ChoiceFilter, NumberFilter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from underfoot.errors import InputError
from underfoot.inspections.accounts import access, language
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import WHOLE, GeoJsonViewSet, SurveyPartFilter
from underfoot.inspections.api.lines import SureSerializer
from underfoot.inspections.api.reviews import ReviewSerializer
from underfoot.inspections.browsing import evidence, other_views, tiers
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import (
    Defect,
    Finding,
    LinkedLine,
    Photo,
    Project,
    RadarLine,
    Role,
    Span,
    SpanReview,
    State,
)
from underfoot.inspections.models.findings import IS_POSSIBLE
from underfoot.inspections.rating import spans
from underfoot.inspections.reviewing import known_depths, marking, span_reviews

_LINES = Prefetch("line", RadarLine.objects.defer(*RadarLine.BULKY))
_DEFECTS = Prefetch("defect", Defect.objects.only("asset", "number", "state", "version"))


class FindingFilter(SurveyPartFilter):
    label = CharFilter()
    state = ChoiceFilter("defect__state", choices=State.choices)
    min_score = NumberFilter("score", "gte")
    line, photo, defect = IdFilter(), IdFilter(), IdFilter()
    possible = ChoiceFilter(choices=tiers.Possible.choices, method="_later", help_text=tiers.HELP)

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return tiers.of_tier(super().filter_queryset(queryset), self.form.cleaned_data.get("possible"), IS_POSSIBLE)

    def _later(self, findings: QuerySet, *_: str) -> QuerySet:
        """A filter's own method is not called when it is not given, and this one has a default."""
        return findings


class FindingSerializer(GeoFeatureModelSerializer):
    source = serializers.CharField(source="source.name")
    channel = serializers.IntegerField(source="line.channel", default=None, allow_null=True)
    detector = serializers.CharField(source="model.detector")
    evidence = serializers.CharField(source="model.evidence", help_text="How its model has been tested")
    model_name = serializers.CharField(source="model.name")
    model_sha256 = serializers.CharField(source="model.sha256")
    reference = serializers.CharField(source="defect.reference")
    state = serializers.ChoiceField(State.choices, source="defect.state")
    version = serializers.IntegerField(source="defect.version")
    is_simulated = serializers.BooleanField(source="survey.is_simulated")
    is_possible = serializers.BooleanField(help_text="It is weak or doubted, and neither corroborated nor confirmed")
    is_below_reach = serializers.BooleanField(help_text="Its echo comes from below its line's reach")
    structure = serializers.StringRelatedField(allow_null=True)
    crop = serializers.HyperlinkedIdentityField("api:finding-crop")

    class Meta:
        model = Finding
        geo_field = "geometry"
        id_field = "id"
        exclude = [
            "model",
            "appearance",
            "pin",
            "entered_m_per_ns",
            "observation",
            "lines_agreeing",
            "is_unsupported",
            "repaired_on",
        ]


class DepthSerializer(SureSerializer):
    depth_m = serializers.FloatField()


class BoxSerializer(serializers.Serializer):
    box = serializers.ListField(child=serializers.FloatField(), help_text="Left, top, right and bottom")


class AdjustmentSerializer(BoxSerializer):
    version, note = fields.version(), fields.note()


class VelocitySerializer(serializers.Serializer):
    velocity_m_per_ns = serializers.FloatField(
        min_value=0.02, max_value=0.3, allow_null=True, help_text="Null takes it back"
    )
    version, note = fields.version(), fields.note()


class OtherViewSerializer(serializers.Serializer):
    relation = serializers.ChoiceField([one.value for one in other_views.Relation])
    outcome = serializers.ChoiceField([one.value for one in other_views.Outcome])
    photo, survey = serializers.IntegerField(source="photo.pk"), serializers.IntegerField(source="photo.survey_id")
    pixels = serializers.ListField(child=serializers.IntegerField(), help_text="A box round the spot, by the poses")


class OtherPhotoQuery(serializers.Serializer):
    photo = serializers.IntegerField(help_text="Of the same asset")


class NewFindingSerializer(BoxSerializer):
    line, photo = serializers.IntegerField(required=False), serializers.IntegerField(required=False)
    label = serializers.CharField()
    note = fields.note()


class Findings(GeoJsonViewSet):
    queryset = (
        Finding.objects.exclude(defect=None)
        .order_by("survey_id", "id")
        .prefetch_related("survey", _LINES, "photo", "model", _DEFECTS, "structure")
    )
    serializer_class = FindingSerializer
    filterset_class = FindingFilter

    @extend_schema(request=NewFindingSerializer)
    def create(self, request: Request) -> Response:
        """Add what the detector missed, on a line or on a photo. It is confirmed."""
        given = self.given(NewFindingSerializer)
        kinds = {"line": RadarLine, "photo": Photo}
        sources = [access.find(kinds[key], request.user, given.pop(key), self.writer) for key in kinds if key in given]
        if len(sources) != 1:
            raise InputError("Name either a line or a photo.")
        return self.answer(marking.add_finding(sources[0], request.user, **given), 201)

    @extend_schema(request=AdjustmentSerializer, responses={201: ReviewSerializer, 409: OpenApiTypes.OBJECT})
    @action(["post"], detail=True)
    def box(self, request: Request, pk: str) -> Response:
        """Put its box right. Its size, position and depth follow."""
        review = marking.adjust_box(self.get_object(), request.user, **self.given(AdjustmentSerializer))
        return Response(ReviewSerializer(review).data, 201)

    @extend_schema(request=VelocitySerializer, responses={201: ReviewSerializer, 409: OpenApiTypes.OBJECT})
    @action(["post"], detail=True)
    def velocity(self, request: Request, pk: str) -> Response:
        """Give it a velocity of its own. Its depth follows."""
        review = marking.set_velocity(self.get_object(), request.user, **self.given(VelocitySerializer))
        return Response(ReviewSerializer(review).data, 201)

    @extend_schema(responses={(200, kind): OpenApiTypes.BINARY for kind in ("image/png", "image/jpeg")})
    @action(detail=True)
    @method_decorator(language.for_pages)
    def crop(self, request: Request, pk: str) -> HttpResponse:
        """The processed radargram, or the photo, round the finding."""
        finding = self.get_object()
        with wording.in_units(Project.objects.get(assets__surveys=finding.survey_id)):
            picture = evidence.crop(finding)
        return HttpResponse(picture, evidence.media_type(finding), headers={"Cache-Control": "private, no-cache"})

    @extend_schema(responses=OtherViewSerializer(many=True))
    @action(**WHOLE)
    def views(self, request: Request, pk: str) -> Response:
        """The photos that show its place in the previous flight, in the latest, and by the other camera."""
        return Response(OtherViewSerializer(other_views.other_views(self.get_object()), many=True).data)

    @extend_schema(parameters=[OtherPhotoQuery], responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(detail=True)
    @method_decorator(language.for_pages)
    def view(self, request: Request, pk: str) -> HttpResponse:
        """Its spot in another photo, turned to lie as in its crop."""
        finding = self.get_object()
        photo = access.find(Photo, request.user, self.asked(OtherPhotoQuery)["photo"], Role.VIEWER)
        return HttpResponse(other_views.view_jpeg(finding, photo), "image/jpeg")

    @extend_schema(request=DepthSerializer)
    @action(["post"], detail=True, url_path="known-depth")
    def known_depth(self, request: Request, pk: str) -> Response:
        """Give the true depth of this target, which calibrates every line that saw it."""
        known_depths.set_for_finding(finding := self.get_object(), **self.given(DepthSerializer))
        return self.answer(finding)


class LinkedLineSerializer(GeoFeatureModelSerializer):
    class Meta:
        model = LinkedLine
        geo_field = "geometry"
        fields = "__all__"


class LinkedLines(GeoJsonViewSet):
    """Conductors, pipes and bars: picks that line up across a survey's lines."""

    queryset = LinkedLine.objects.all()
    serializer_class = LinkedLineSerializer
    filterset_class = SurveyPartFilter


class SpanSerializer(GeoFeatureModelSerializer):
    assignee = serializers.SlugRelatedField("username", read_only=True, allow_null=True)

    class Meta:
        model = Span
        geo_field = "geometry"
        fields = "__all__"


class SpanReviewSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField()
    version = serializers.IntegerField(source="pk", help_text="Of the span, once this review was made")

    class Meta:
        model = SpanReview
        fields = ["id", "user", "created_at", "verdict", "on_site", "repaired_on", "note", "version"]


class SpanVerdictSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField(required=False, allow_null=True, help_text="Of the span, as you saw it")
    note = fields.note()

    class Meta:
        model = SpanReview
        fields = ["verdict", "on_site", "repaired_on", "note", "version"]


class Spans(GeoJsonViewSet):
    """Lengths that are shallower than designed, or that were designed and not detected."""

    queryset = Span.objects.prefetch_related("assignee")
    serializer_class = SpanSerializer
    filterset_class = SurveyPartFilter

    @extend_schema(responses=SpanReviewSerializer(many=True))
    @action(**WHOLE)
    def reviews(self, request: Request, pk: str) -> Response:
        return Response(SpanReviewSerializer(spans.history(self.get_object()), many=True).data)

    @extend_schema(request=SpanVerdictSerializer, responses={201: SpanReviewSerializer, 409: OpenApiTypes.OBJECT})
    @reviews.mapping.post
    def review(self, request: Request, pk: str) -> Response:
        """Give a verdict. The picks of a shallow span take it too, unless it is a rejection."""
        review = span_reviews.review(self.get_object(), request.user, **self.given(SpanVerdictSerializer))
        return Response(SpanReviewSerializer(review).data, 201)
