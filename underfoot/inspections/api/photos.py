"""The photos of flights, as GeoJSON whose geometry is the ground that each shows."""

from django.http import HttpResponse
from django_filters import CharFilter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from underfoot.inspections.api import fields
from underfoot.inspections.api.base import GeoJsonViewSet, SurveyPartFilter
from underfoot.inspections.browsing import evidence
from underfoot.inspections.models import Photo


class PhotoSerializer(GeoFeatureModelSerializer):
    read, used, warnings = fields.Record(), fields.Record(), fields.texts()
    warning_codes, not_assessed_code = fields.warning_codes(), fields.Code(source="not_assessed")
    picture = serializers.HyperlinkedIdentityField("api:photo-picture")

    class Meta:
        model = Photo
        geo_field = "footprint"
        id_field = "id"
        exclude = ["search", "searched", "stored_name"]


class PictureQuery(serializers.Serializer):
    side = serializers.IntegerField(default=1600, min_value=64, max_value=8192, help_text="The most pixels either way")


class PhotoFilter(SurveyPartFilter):
    kind = CharFilter()


class Photos(GeoJsonViewSet):
    queryset = Photo.objects.all()
    serializer_class = PhotoSerializer
    filterset_class = PhotoFilter

    @extend_schema(parameters=[PictureQuery], responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(detail=True, filter_backends=())
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """Upright, and without its tags. The file itself is among its survey's."""
        jpeg = evidence.picture(self.get_object(), **self.asked(PictureQuery))
        return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
