"""The resources of OGC API Features, Part 1: Core, in GeoJSON."""

from functools import cache
from typing import Any

from django.contrib.gis.db.models import Extent
from django.http import Http404
from django.urls import path, re_path, reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.gzip import gzip_page
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.api.features.authentication import TokenAsPassword
from underfoot.inspections.api.features.collections import COLLECTIONS, Collection
from underfoot.inspections.api.features.queries import GREATEST_LIMIT, USUAL_LIMIT, ItemsQuery, matching
from underfoot.inspections.browsing.listing import MOST_COUNTED
from underfoot.inspections.models import Asset

_JSON, _GEOJSON, _SCHEMA = "application/json", "application/geo+json", "application/schema+json"
_OPENAPI = "application/vnd.oai.openapi+json;version=3.0"
_CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
_CONFORMS_TO = [
    f"http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/{name}" for name in ("core", "geojson", "oas30")
]
_NAMED = OpenApiParameter("collection", location=OpenApiParameter.PATH, enum=list(COLLECTIONS))


def _described(name: str, *parameters: Any, media_type: str = _JSON) -> Any:
    responses = {(200, media_type): OpenApiTypes.OBJECT}
    return extend_schema(operation_id=f"features_{name}", parameters=list(parameters), responses=responses)


@method_decorator(gzip_page, "dispatch")
class FeatureService(ProjectViewSet):
    # The first says how to sign in, and a GIS knows what to make of that one.
    authentication_classes = (TokenAsPassword, *ProjectViewSet.authentication_classes)
    queryset = Asset.objects.none()
    filter_backends = ()
    pagination_class = None

    @_described("landing")
    def landing(self, request: Request) -> Response:
        """The address to give to a GIS."""
        links = [
            self._link("self", ""),
            self._link("service-desc", "api", _OPENAPI),
            self._link("conformance", "conformance"),
            self._link("data", "collections"),
            {"rel": "service-doc", "type": "text/html", "href": request.build_absolute_uri(reverse("api:docs"))},
        ]
        caution = "A finding is a place to check, and no finding is no proof that the ground is clear."
        return Response({"title": "Underfoot", "description": caution, "links": links})

    @_described("api", media_type=_OPENAPI)
    def api(self, request: Request) -> Response:
        """OpenAPI, of these routes alone."""
        return Response(_openapi() | {"servers": [{"url": self._url("").rstrip("/")}]}, content_type=_OPENAPI)

    @_described("conformance")
    def conformance(self, request: Request) -> Response:
        return Response({"conformsTo": _CONFORMS_TO})

    @_described("collections")
    def collections(self, request: Request) -> Response:
        listed = [self._about(one) for one in COLLECTIONS.values()]
        return Response({"collections": listed, "links": [self._link("self", "collections")]})

    @_described("collection", _NAMED)
    def collection(self, request: Request, collection: str) -> Response:
        return Response(self._about(_find(collection)))

    @_described("schema", _NAMED, media_type=_SCHEMA)
    def types(self, request: Request, collection: str) -> Response:
        """A JSON Schema of one feature, with the types of its properties."""
        return Response(_find(collection).schema(), content_type=_SCHEMA)

    @_described("items", _NAMED, ItemsQuery, media_type=_GEOJSON)
    def items(self, request: Request, collection: str) -> Response:
        """A page of features. Pages go by id, so that none is skipped or repeated if others change meanwhile."""
        layer, asked = _find(collection), self.asked(ItemsQuery)
        found, limit, here = matching(layer, request.user, asked), asked["limit"], request.build_absolute_uri()
        ids = list(found.filter(pk__gt=asked.get("after", 0)).order_by("pk").values_list("pk", flat=True)[: limit + 1])
        links = [{"rel": "self", "type": _GEOJSON, "href": here}]
        if ids[limit:]:
            links.append({"rel": "next", "type": _GEOJSON, "href": replace_query_param(here, "after", ids[limit - 1])})
        features, count = list(layer.features(ids[:limit])), found.order_by().values("pk")[: MOST_COUNTED + 1].count()
        page = {"type": "FeatureCollection", "numberReturned": len(features), "timeStamp": timezone.now()}
        if count <= MOST_COUNTED:
            page["numberMatched"] = count
        return Response(page | {"links": links, "features": features}, content_type=_GEOJSON)

    @_described("item", _NAMED, OpenApiParameter("id", int, OpenApiParameter.PATH), media_type=_GEOJSON)
    def item(self, request: Request, collection: str, pk: str) -> Response:
        layer = _find(collection)
        ids = matching(layer, request.user, {}).filter(pk=pk).values_list("pk", flat=True)
        if (feature := next(layer.features(list(ids)), None)) is None:
            raise Http404
        own = f"collections/{layer.id}"
        links = [self._link("self", f"{own}/items/{pk}", _GEOJSON), self._link("collection", own)]
        return Response(feature | {"links": links}, content_type=_GEOJSON)

    def _about(self, layer: Collection) -> dict[str, Any]:
        own = f"collections/{layer.id}"
        links = [
            self._link("self", own),
            self._link("items", f"{own}/items", _GEOJSON),
            self._link("describedby", f"{own}/schema", _SCHEMA),
        ]
        about = {"id": layer.id, "title": layer.title, "description": layer.description, "itemType": "feature"}
        box = matching(layer, self.request.user, {}).aggregate(box=Extent("geometry"))["box"]
        return about | {"links": links} | ({"extent": {"spatial": {"bbox": [box], "crs": _CRS84}}} if box else {})

    def _url(self, tail: str) -> str:
        return self.request.build_absolute_uri(reverse("api:features-landing")) + tail

    def _link(self, relation: str, tail: str, media_type: str = _JSON) -> dict[str, str]:
        return {"rel": relation, "type": media_type, "href": self._url(tail)}


def _find(name: str) -> Collection:
    if name not in COLLECTIONS:
        raise Http404
    return COLLECTIONS[name]


@cache
def _openapi() -> dict[str, Any]:
    """Not by `get_schema`, whose naming of enumerations would keep what it saw here for the whole API's schema."""
    generator = SchemaGenerator(patterns=urlpatterns)
    paths = {address.rstrip("/") or "/": one for address, one in generator.parse(None, public=True).items()}
    # QGIS looks here for the size of a page.
    limit = {"type": "integer", "minimum": 1, "maximum": GREATEST_LIMIT, "default": USUAL_LIMIT}
    components = generator.registry.build({"parameters": {"limit": {"name": "limit", "in": "query", "schema": limit}}})
    return {
        "openapi": "3.0.3",
        "info": {"title": "Underfoot", "version": "1"},
        "paths": paths,
        "components": components,
    }


def _route(pattern: str, name: str) -> Any:
    return re_path(f"^{pattern}/?$", FeatureService.as_view({"get": name}), name=f"features-{name}")


_ONE = r"collections/(?P<collection>[a-z]+)"
urlpatterns = [
    path("", FeatureService.as_view({"get": "landing"}), name="features-landing"),
    _route("api", "api"),
    _route("conformance", "conformance"),
    _route("collections", "collections"),
    _route(_ONE, "collection"),
    _route(f"{_ONE}/schema", "types"),
    _route(f"{_ONE}/items", "items"),
    _route(rf"{_ONE}/items/(?P<pk>\d{{1,18}})", "item"),
]
