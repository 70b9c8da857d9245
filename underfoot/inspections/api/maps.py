"""An asset as the map shows it: vector tiles, the rest of the sheet, the strip chart, and places by name."""

from dataclasses import asdict

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from django.views.decorators.gzip import gzip_page
from django_filters.utils import translate_validation
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import language
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import decks, mosaics, places, sheet, slices, strip, tiles
from underfoot.inspections.models import Asset

_MVT = "application/vnd.mapbox-vector-tile"
_FILTERS = [
    OpenApiParameter(name, description=one.extra.get("help_text", "As for defects"))
    for name, one in DefectFilter.base_filters.items()
    if name != "order"
]


class SheetQuery(serializers.Serializer):
    frame = serializers.ChoiceField(["globe", "grid"], default="globe")


class StripQuery(serializers.Serializer):
    from_m = serializers.FloatField(default=0, min_value=0, help_text="Continuous distance along the asset")
    to_m = serializers.FloatField(required=False, min_value=0)
    ticks = serializers.IntegerField(default=8, min_value=1, max_value=100, help_text="The most that are wanted")
    earlier = serializers.IntegerField(required=False, min_value=1, help_text="A survey to compare `survey` with")


class PlaceQuery(serializers.Serializer):
    q = serializers.CharField(max_length=200, help_text="A reference, a chainage, or the name of a segment or cell")


@method_decorator([gzip_page, language.for_pages], "dispatch")
class Maps(ProjectViewSet):
    queryset = Asset.objects.select_related("project").defer("geometry", "chainage", "segment_table", "design")
    filter_backends = ()

    @extend_schema(parameters=_FILTERS, responses={(200, _MVT): OpenApiTypes.BINARY})
    @action(detail=True, url_path=r"tiles/(?P<z>\d{1,2})/(?P<x>\d{1,9})/(?P<y>\d{1,9})")
    def tile(self, request: Request, pk: str, z: str, x: str, y: str) -> HttpResponse:
        """A Mapbox vector tile, in Web Mercator."""
        content = tiles.tile(*self._chosen(), int(z), int(x), int(y))
        return HttpResponse(content, _MVT, headers={"Cache-Control": "private, no-cache"})

    @extend_schema(parameters=[SheetQuery, *_FILTERS], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def sheet(self, request: Request, pk: str) -> Response:
        """Styles, extents, coverage, structures and linked lines; and for a local grid, what tiles would hold."""
        asset, chosen = self._chosen()
        with wording.in_units(asset.project):
            return Response(sheet.sheet_of(asset, chosen, **self.asked(SheetQuery)))

    @extend_schema(parameters=[StripQuery, *_FILTERS], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def strip(self, request: Request, pk: str) -> Response:
        """Ratings, findings, channels, structures and coverage along a centre-line."""
        asset, chosen = self._chosen()
        asset.refresh_from_db(fields=["geometry", "chainage"])
        return Response(asdict(strip.strip_of(asset, chosen, **self.asked(StripQuery))))

    @extend_schema(parameters=[PlaceQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def place(self, request: Request, pk: str) -> Response:
        """Where a reference or a chainage is."""
        return Response(asdict(places.find_place(self.get_object(), self.asked(PlaceQuery)["q"])))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def slices(self, request: Request, pk: str) -> Response:
        """The asset's sets of depth slices, latest survey first, and the surveys whose slices are still being made."""
        return Response(slices.listing(self.get_object()))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def mosaics(self, request: Request, pk: str) -> Response:
        """The asset's mosaics and orthomosaics, latest flight first, and the surveys whose own are being made."""
        return Response(mosaics.listing(self.get_object()))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def decks(self, request: Request, pk: str) -> Response:
        """The asset's maps of attenuation and cover, latest survey first, each with the key to its colours."""
        asset = self.get_object()
        with wording.in_units(asset.project):
            return Response(decks.listing(asset))

    def _chosen(self) -> tuple[Asset, DefectFilter]:
        asset = self.get_object()
        chosen = DefectFilter(self.request.query_params.dict() | {"asset": asset.pk}, asset.defects.current())
        if not chosen.is_valid():
            raise translate_validation(chosen.errors)
        return asset, chosen
