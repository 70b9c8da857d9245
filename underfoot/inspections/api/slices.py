"""Depth slices as the map shows them. The id is that of their result, whose `file` is the GeoTIFF."""

import json

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.analyses.slices import ANALYSIS
from underfoot.inspections.accounts import language
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.results import RasterChoiceSerializer
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import slices
from underfoot.inspections.models import AnalysisResult
from underfoot.inspections.presentation.slices import SliceSet


class SliceTileQuery(RasterChoiceSerializer):
    level = serializers.IntegerField(min_value=0, max_value=32, default=0, help_text="A cell stands for 2^level cells")
    column = serializers.IntegerField(min_value=0, default=0)
    row = serializers.IntegerField(min_value=0, default=0)


class NearestQuery(RasterChoiceSerializer):
    x = serializers.FloatField(min_value=-1e9, max_value=1e9, help_text="Longitude; or metres, on a local grid")
    y = serializers.FloatField(min_value=-1e9, max_value=1e9)
    depth_m = serializers.FloatField(min_value=0, max_value=1e4)


@method_decorator(language.for_pages, "dispatch")
class Slices(ProjectViewSet):
    queryset = AnalysisResult.objects.filter(analysis=ANALYSIS.key).select_related("survey").defer("assessed_cover")
    filter_backends = ()

    @extend_schema(parameters=[SliceTileQuery], responses={(200, "application/gzip"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """A byte for each cell, row after row and slice after slice. `X-Corners` says where it lies."""
        result, asked = self.get_object(), self.asked(SliceTileQuery)
        try:
            content, corners = slices.tile(_set(result, asked.pop("raster")), **asked)
        except FileNotFoundError as error:
            raise NotFound(
                gettext("These slices are missing from the server's files. Run the survey again.")
            ) from error
        headers = {"X-Corners": json.dumps(corners), "Cache-Control": "private, max-age=600", "Vary": "Cookie"}
        return HttpResponse(content, "application/gzip", headers=headers)

    @extend_schema(parameters=[RasterChoiceSerializer], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def overlay(self, request: Request, pk: str) -> Response:
        """The slice that each defect and linked line shows in, and notes on how the slices were made."""
        one = _set(self.get_object(), self.asked(RasterChoiceSerializer)["raster"])
        with wording.in_units(one.result.survey.asset.project):
            return Response(slices.overlay(one))

    @extend_schema(parameters=[NearestQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def nearest(self, request: Request, pk: str) -> Response:
        """The line, trace and sample nearest a place and a depth."""
        result, asked = self.get_object(), self.asked(NearestQuery)
        return Response(slices.nearest_trace(_set(result, asked.pop("raster")), **asked))


def _set(result: AnalysisResult, index: int) -> SliceSet:
    if index >= len(result.rasters):
        raise NotFound
    return SliceSet(result, index)
