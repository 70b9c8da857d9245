"""The photos of flights, as GeoJSON whose geometry is the ground that each shows."""

import json

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from django_filters import CharFilter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from underfoot.errors import InputError
from underfoot.inspections.accounts import language
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import A_FILE, GeoJsonViewSet, SurveyPartFilter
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
    @method_decorator(language.for_pages)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """Upright, and without its tags. The file itself is among its survey's."""
        jpeg = evidence.picture(self.get_object(), **self.asked(PictureQuery))
        return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @extend_schema(responses=A_FILE)
    @action(detail=True, filter_backends=())
    def values(self, request: Request, pk: str) -> HttpResponse:
        """A thermal frame's sensor values: relative, and not degrees. Little-endian 32-bit floats, row after row.

        `X-Size` gives their columns and rows, which span the whole picture. NaN is unknown.
        """
        photo = self.get_object()
        if (values := evidence.thermal_values(photo)) is None:
            raise InputError("{} holds no thermal sensor values.", photo.name)
        headers = {"X-Size": json.dumps(values.shape[::-1]), "Cache-Control": "private, max-age=3600"}
        return HttpResponse(values.astype("<f4").tobytes(), "application/octet-stream", headers=headers)
