"""Mosaics as the map shows them. The id is that of their result, whose `file` is a sheet's GeoTIFF."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.analyses.mosaic import ANALYSIS
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.raster_tiles import CACHED, RasterTileQuery, tile_response
from underfoot.inspections.maps import mosaics
from underfoot.inspections.models import AnalysisResult
from underfoot.inspections.presentation.rasters import StoredRaster


class Mosaics(ProjectViewSet):
    queryset = AnalysisResult.objects.filter(analysis=ANALYSIS.key)
    filter_backends = ()

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def sheets(self, request: Request, pk: str) -> Response:
        """Each raster's index, kind, size and corners."""
        return Response({"sheets": mosaics.sheets(self.get_object())})

    @extend_schema(parameters=[RasterTileQuery], responses={(200, "image/webp"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """A pixel for each cell. `X-Corners` says where it lies."""
        sheets = StoredRaster.all_of([self.get_object()])
        return tile_response(sheets, self.asked(RasterTileQuery), mosaics.tile, "image/webp", CACHED)
