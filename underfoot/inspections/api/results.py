"""Profiles along lines, and rasters of surveys."""

from typing import Any

from django.http import Http404
from django_filters import CharFilter
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from underfoot.inspections.api.base import A_FILE, ProjectViewSet, SurveyPartFilter
from underfoot.inspections.api.downloads import download
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import AnalysisResult


class ResultSerializer(serializers.ModelSerializer):
    rasters = serializers.SerializerMethodField()

    class Meta:
        model = AnalysisResult
        exclude = ["attempt", "tries_left", "lease_until", "worker", "inputs_sha256"]

    def get_rasters(self, result: AnalysisResult) -> list[dict[str, Any]]:
        return [{key: value for key, value in raster.items() if key != "stored_name"} for raster in result.rasters]


class ResultFilter(SurveyPartFilter):
    line, analysis = IdFilter(), CharFilter()


class RasterChoiceSerializer(serializers.Serializer):
    raster = serializers.IntegerField(min_value=0, default=0, help_text="Its index among the result's rasters")


class Results(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = AnalysisResult.objects.all()
    serializer_class = ResultSerializer
    filterset_class = ResultFilter

    @extend_schema(parameters=[RasterChoiceSerializer], responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> Any:
        rasters, index = self.get_object().rasters, self.asked(RasterChoiceSerializer)["raster"]
        if index >= len(rasters):
            raise Http404
        return download(rasters[index]["stored_name"], rasters[index]["name"], rasters[index]["size_bytes"])
