"""Depth slices as the map shows them. The id is that of their result, whose `file` is the GeoTIFF."""

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.analyses.slices import ANALYSIS
from underfoot.inspections.accounts import language
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.raster_tiles import CACHED, RasterTileQuery, chosen, tile_response
from underfoot.inspections.api.results import RasterChoiceSerializer
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import slices
from underfoot.inspections.models import AnalysisResult
from underfoot.inspections.presentation.slices import SliceSet


class NearestQuery(RasterChoiceSerializer):
    x = serializers.FloatField(min_value=-1e9, max_value=1e9, help_text="Longitude; or metres, on a local grid")
    y = serializers.FloatField(min_value=-1e9, max_value=1e9)
    depth_m = serializers.FloatField(min_value=0, max_value=1e4)


@method_decorator(language.for_pages, "dispatch")
class SliceSets(ProjectViewSet):
    queryset = AnalysisResult.objects.filter(analysis=ANALYSIS.key).select_related("survey").defer("assessed_cover")
    filter_backends = ()

    @extend_schema(parameters=[RasterTileQuery], responses={(200, "application/gzip"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """A byte for each cell, row after row and slice after slice. `X-Corners` says where it lies."""
        return tile_response(self._sets(), self.asked(RasterTileQuery), slices.tile, "application/gzip", CACHED)

    @extend_schema(parameters=[RasterChoiceSerializer], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def overlay(self, request: Request, pk: str) -> Response:
        """The slice that each defect and linked line shows in, and notes on how the slices were made."""
        one = chosen(self._sets(), self.asked(RasterChoiceSerializer)["raster"])
        with wording.in_units(one.result.survey.asset.project):
            return Response(slices.overlay(one))

    @extend_schema(parameters=[NearestQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def nearest(self, request: Request, pk: str) -> Response:
        """The line, trace and sample nearest a place and a depth."""
        sets, asked = self._sets(), self.asked(NearestQuery)
        return Response(slices.nearest_trace(chosen(sets, asked.pop("raster")), **asked))

    def _sets(self) -> list[SliceSet]:
        return SliceSet.all_of([self.get_object()])
