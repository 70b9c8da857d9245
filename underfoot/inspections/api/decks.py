"""What a survey measured of a deck or slab. The id is that of the survey."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.raster_tiles import RasterTileQuery, tile_response
from underfoot.inspections.browsing.bar_picks import BarPicks
from underfoot.inspections.models import Survey
from underfoot.inspections.presentation import attributes, decks
from underfoot.pipeline.decks.detector import EVIDENCE


class DeckTileQuery(RasterTileQuery):
    measure = serializers.ChoiceField(list(decks.TITLES), default="attenuation_db")


class Decks(ProjectViewSet):
    queryset = Survey.objects.select_related("asset")
    filter_backends = ()

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, pk: str) -> Response:
        """Its figures and its maps. `share` is null where nothing was assessed."""
        deck = decks.Deck.of(self.get_object())
        maps = [
            {"result": one.result.pk, "raster": one.index, **one.facts, "share": round(one.share, 4)}
            for one in deck.rasters
        ]
        return Response(deck.figures | {"evidence": EVIDENCE, "maps": maps})

    @extend_schema(
        parameters=[OpenApiParameter("page", int), OpenApiParameter("page_size", int)], responses=OpenApiTypes.OBJECT
    )
    @action(detail=True)
    def bars(self, request: Request, pk: str) -> Response:
        """Each bar pick's time, amplitude, cover, attenuation and place."""
        page = self.paginate_queryset(BarPicks(self.get_object()))
        return self.get_paginated_response([attributes.finished(row) for row in page])

    @extend_schema(parameters=[DeckTileQuery], responses={(200, "image/png"): OpenApiTypes.BINARY})
    @action(detail=True)
    def tile(self, request: Request, pk: str) -> HttpResponse:
        """A tile of one map. `X-Corners` says where it lies."""
        survey, asked = self.get_object(), self.asked(DeckTileQuery)
        maps = decks.DeckRaster.all_of(decks.results_of(survey.asset).filter(survey=survey))
        return tile_response(maps, asked, lambda one, *cells: one.png(asked["measure"], *cells), "image/png")
