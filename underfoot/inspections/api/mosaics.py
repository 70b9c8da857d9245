"""Mosaics as the map shows them. The id is that of their result, whose `file` is a sheet's GeoTIFF."""

import json

from django.http import HttpResponse
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.analyses.mosaic import ANALYSIS
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.slices import SliceTileQuery
from underfoot.inspections.maps import mosaics
from underfoot.inspections.models import AnalysisResult


class Mosaics(ProjectViewSet):
    queryset = AnalysisResult.objects.filter(analysis=ANALYSIS.key)
    filter_backends = ()

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def sheets(self, request: Request, pk: str) -> Response:
        """Each raster's index, kind, size and corners."""
        return Response({"sheets": mosaics.sheets(self.get_object())})

    @extend_schema(parameters=[SliceTileQuery], responses={(200, "image/webp"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """A pixel for each cell. `X-Corners` says where it lies."""
        rasters, asked = self.get_object().rasters, self.asked(SliceTileQuery)
        if (index := asked.pop("raster")) >= len(rasters):
            raise NotFound
        try:
            content, corners = mosaics.tile(rasters[index], **asked)
        except FileNotFoundError as error:
            raise NotFound(gettext("This mosaic is missing from the server's files. Run the survey again.")) from error
        headers = {"X-Corners": json.dumps(corners), "Cache-Control": "private, max-age=600", "Vary": "Cookie"}
        return HttpResponse(content, "image/webp", headers=headers)
